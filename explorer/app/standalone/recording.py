"""Draws the app's views and inspector at each step of a run, and keeps what they show."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from bokeh.document import Document
from bokeh.models import LayoutDOM, Plot

from jumpforest.engine.forest.features.axes import input_columns
from jumpforest.engine.forest.objectives.kinds import objective_of
from jumpforest.engine.runs.events import RecordedJump
from jumpforest.explorer.app.scene import Scene
from jumpforest.explorer.app.standalone.tracks import Tracks
from jumpforest.explorer.session.captions import describe_run
from jumpforest.explorer.session.history.run import Run
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.session.history.watcher import Watcher
from jumpforest.explorer.session.snapshot import Focus
from jumpforest.explorer.tabs.chain import status
from jumpforest.explorer.tabs.chain.inspector.base import InspectorPage
from jumpforest.explorer.tabs.chain.inspector.jump import JumpPage
from jumpforest.explorer.tabs.chain.inspector.law import LawPage
from jumpforest.explorer.tabs.chain.inspector.step import StepPage
from jumpforest.explorer.views.any_run.base import Actions
from jumpforest.explorer.views.any_run.fit import FitView
from jumpforest.explorer.views.any_run.jumps import lane_groups
from jumpforest.explorer.views.catalogue import (
    FIT_SHARE,
    KEYS,
    STRIP_PIXELS,
    VIEWS,
    arrange,
)
from jumpforest.explorer.views.forest.data import DataView
from jumpforest.explorer.widgets.cards import Key
from jumpforest.explorer.widgets.components import Lines
from jumpforest.explorer.widgets.drawing import assume_size
from jumpforest.explorer.widgets.glossary import EXPLANATIONS
from jumpforest.explorer.widgets.record import recording
from jumpforest.explorer.widgets.style import Theme

MOST_FRAMES, MOST_JUMPS = 2000, 5000
SLOW_EVERY = 10
"""Frames between drawings of the views that cover the whole run, the marginals and a surface."""
STAGE = 1240, 530
"""The pixels of the grid of views. The page shows it at this size, or a larger one."""
_TIMELINES = {"cardinality", "weights"}
_INSPECTOR, _HEADER, _GAP = (380, 230), 48, 8

Report = Callable[[str], None]


class RunRecorder:
    def __init__(self, scene: Scene, run: Run, focus: Focus) -> None:
        self._run, self._watcher = run, Watcher(run, focus)
        self._theme = Theme(scene.theme == "dark")
        self._arrangement = arrange(scene.shown_views(run.dataset, run.settings))
        self._views = {
            number: VIEWS[number](Actions.none()) for number in sorted(self._arrangement.shown)
        }
        self._slow_views = _TIMELINES | {"marginals"}
        for view in self._views.values():
            if isinstance(view, FitView):
                view.options = scene.fit_options
                is_curve = len(scene.fit or input_columns(run.dataset)) == 1
                if objective_of(run.settings).uses_loss or not is_curve:
                    self._slow_views.add(view.key)
        self._dated_views = self._slow_views - _TIMELINES
        self._jump_page = JumpPage(lambda: None)
        self._jump_page.offers_motion = False
        self._opens_jump = scene.inspect == "jump"
        self._side: InspectorPage | None = None
        if scene.inspect == "law":
            self._side = LawPage(lambda _: None, lambda: None)
            self._watcher.look(checks_balance=True)
        elif scene.inspect == "step":
            self._side = StepPage(lambda: None, None)
        self._frames, self._jumps = Tracks(), Tracks()
        self._documents: list[Document] = []
        self._place_views()

    def record(self, n_steps: int, start: int, report: Report) -> dict[str, Any]:
        """All that the page needs to play the run. It opens at step `start`."""
        run, stride = self._run, -(-n_steps // MOST_FRAMES) or 1
        roots = [view.model for view in self._views.values()]
        side = self._side.plots if self._side else ()
        items = self._embed([*roots, *side], self._frames) | self._embed(
            self._jump_page.plots[:2], self._jumps
        )
        marks = _inspectable(self._all_jumps(n_steps, report))
        numbers = {(mark.step, mark.number): number for number, mark in enumerate(marks)}
        run.seek(0)
        self._watcher.settle()
        steps: list[int] = []
        while True:
            is_end = run.n_steps in (start, n_steps)
            if not steps or run.n_steps // stride > steps[-1] // stride or is_end:
                report(f"Recording step {run.n_steps:,} of {n_steps:,}…")
                self._draw_frame(len(steps) % SLOW_EVERY == 0 or is_end)
                steps.append(run.n_steps)
            if run.n_steps >= n_steps:
                break
            run.advance()
            self._draw_jumps(numbers)
        groups = lane_groups(run.record.layout.moves)
        lanes = {move: lane for lane, (_, moves) in enumerate(groups) for move in moves}
        return {
            "steps": steps,
            "start": start,
            "template": self._arrangement.template,
            "cards": [
                {
                    "area": n,
                    "key": v.key,
                    "title": v.title,
                    "target": v.model.id,
                    "explanation": EXPLANATIONS.get(v.key, ""),
                }
                for n, v in self._views.items()
            ],
            "items": items,
            "frames": self._frames.as_list(),
            "side": _parts(self._side) if self._side else [],
            "jumps": [[mark.step, lanes[mark.move], mark.accepted] for mark in marks],
            "n_jumps": self._n_jumps,
            "inspector_place": self._inspector_place(),
            "inspector": _parts(self._jump_page),
            "verdicts": self._jumps.as_list(),
        }

    def _inspector_place(self) -> str:
        """Its classes in the style sheet. It has room of its own, or lies away from the Forest."""
        columns = np.nonzero(np.array(self._arrangement.cells) == KEYS.index("forest"))[1]
        if self._opens_jump:
            return ""
        return "over left" if columns.size and columns.min() else "over"

    def _place_views(self) -> None:
        """No browser has measured the plots, so each is told the size that the page gives it."""
        cells = np.array(self._arrangement.cells)
        has_strip = len(cells) > 1 and VIEWS[cells[0, -1]] is DataView is not VIEWS[cells[1, 0]]
        width = STAGE[0] - (_INSPECTOR[0] + 3 * _GAP if self._side or self._opens_jump else 0)
        shares = np.ones(len(cells))
        shares[0] = not has_strip
        shares[int(has_strip)] = FIT_SHARE if len(self._arrangement.heights) > has_strip else 1
        lines = (STAGE[1] - (STRIP_PIXELS if has_strip else 0)) * shares / shares.sum()
        for number, view in self._views.items():
            rows, columns = (cells == number).any(axis=1), (cells == number).any(axis=0).sum()
            is_strip = has_strip and cells[0, -1] == number
            height = STRIP_PIXELS - _HEADER * 0.6 if is_strip else lines @ rows - _HEADER - _GAP
            assume_size(view.model, width * columns / cells.shape[1] - 2 * _GAP, height)
            view.is_interactive = False
            view.fit_type(self._theme)
        for page in filter(None, (self._jump_page, self._side)):
            page.restyle(self._theme)
            for plot in page.plots:
                assume_size(plot, *_INSPECTOR)

    def _embed(self, roots: Sequence[LayoutDOM], tracks: Tracks) -> dict[str, Any]:
        """Each as `Bokeh.embed.embed_item` takes it. Its later changes go to `tracks`."""
        items = {}
        for root in roots:
            self._documents.append(document := Document())
            tracks.follow(document)
            document.add_root(root)
            items[root.id] = {"root_id": root.id, "doc": document.to_json(deferred=False)}
        return items

    def _all_jumps(self, n_steps: int, report: Report) -> list[RecordedJump]:
        run, marks = self._run, list[RecordedJump]()
        run.seek(0)
        while run.n_steps < n_steps:
            report(f"Reading step {run.n_steps:,} of {n_steps:,}…")
            run.advance()
            marks += run.record.proposals(run.n_steps - 1)
        self._n_jumps = len(marks)
        return marks

    def _draw_frame(self, is_whole: bool) -> None:
        frames, run = self._frames, self._run
        frames.moment = run.n_steps
        if is_whole and any(view.key == "marginals" for view in self._views.values()):
            self._watcher.settle()
        snapshot = self._watcher.snapshot()
        with recording(frames):
            for view in self._views.values():
                if is_whole or view.key not in self._slow_views:
                    view.draw(snapshot)
                    # It stays on screen at later steps, and must not pass for a picture of those.
                    keys = list(view.legend(snapshot))
                    if view.key in self._dated_views:
                        keys.insert(0, Key("", "", f"step {run.n_steps:,}:"))
                    frames.set(view.key, "keys", keys)
            self._draw_side(snapshot, is_whole)
        frames.set("page", "status", status.position(snapshot))
        frames.set("page", "caption", describe_run(run.dataset, run.recipe, run.n_steps))

    def _draw_side(self, snapshot: Snapshot, is_whole: bool) -> None:
        if isinstance(self._side, StepPage):
            if step := self._run.driver.recall(snapshot.now.number):
                self._side.show(step, snapshot, -1)
        elif isinstance(self._side, LawPage) and is_whole:
            self._side.draw(snapshot)
        if self._side:
            _keep_words(self._side, self._frames)

    def _draw_jumps(self, numbers: dict[tuple[int, int], int]) -> None:
        run = self._run
        jumps = [jump for jump in run.record.proposals(run.n_steps - 1) if jump[:2] in numbers]
        if not jumps:
            return
        step, snapshot = run.driver.recall(run.n_steps), self._watcher.snapshot()
        for jump in jumps:
            self._jumps.moment = numbers[jump.step, jump.number]
            with recording(self._jumps):
                self._jump_page.show_of(jump, step, snapshot)
            _keep_words(self._jump_page, self._jumps)


def _inspectable(marks: list[RecordedJump]) -> list[RecordedJump]:
    """All, or else the accepted ones and an even sample of the rest."""
    chosen: list[RecordedJump] = []
    for is_accepted, most in ((True, 4 * MOST_JUMPS // 5), (False, MOST_JUMPS)):
        own = [mark for mark in marks if mark.accepted == is_accepted]
        count = min(len(own), most - len(chosen))
        chosen += [own[place] for place in np.linspace(0, len(own) - 1, count).round().astype(int)]
    return sorted(chosen, key=lambda mark: mark[:2])


def _plot_of(part: Any) -> Plot | None:
    return next(
        (pane.object for pane in part.select() if isinstance(getattr(pane, "object", None), Plot)),
        None,
    )


def _parts(page: InspectorPage) -> list[dict[str, Any]]:
    """Its paragraphs and plots, from top to bottom."""
    parts = []
    for part in page.parts:
        if isinstance(part, Lines):
            parts.append({"owner": part.name})
        elif plot := _plot_of(part):
            parts.append({"owner": part.name, "plot": plot.id, "styles": part.styles})
    return parts


def _keep_words(page: InspectorPage, tracks: Tracks) -> None:
    for part in page.parts:
        tracks.set(part.name, "visible", part.visible)
        if isinstance(part, Lines):
            tracks.set(part.name, "lines", part.lines)
