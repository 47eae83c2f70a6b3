"""Draws the app's views and inspector at each step of a run, and keeps what they show."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np
from bokeh.document import Document
from bokeh.models import LayoutDOM, Plot

from jumpforest.engine.runs.cursor import Cursor
from jumpforest.engine.runs.events import RecordedJump
from jumpforest.explorer.app.scene import Scene
from jumpforest.explorer.app.standalone.tracks import Tracks
from jumpforest.explorer.session.snapshot import RunSnapshot
from jumpforest.explorer.tabs.chain.inspector.base import InspectorPage
from jumpforest.explorer.views.any_run.base import Actions
from jumpforest.explorer.views.any_run.cardinality import CardinalityView
from jumpforest.explorer.views.any_run.components import ComponentsView
from jumpforest.explorer.views.any_run.fit import FitView
from jumpforest.explorer.views.any_run.jumps import heights_of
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
from jumpforest.explorer.widgets.glossary import EXPLANATIONS, without_gestures
from jumpforest.explorer.widgets.record import recording
from jumpforest.explorer.widgets.style import Theme

MOST_FRAMES, MOST_JUMPS = 2000, 5000
SLOW_EVERY = 10
"""Frames between drawings of the views that cover the whole run, the marginals and a surface."""
STAGE = 1240, 530
"""The pixels of the grid of views. The page shows it at this size, or a larger one."""
_TIMELINES = {"cardinality", "weights", "components", "rates"}
_INSPECTOR, _HEADER, _GAP = (380, 230), 48, 8

Report = Callable[[str], None]


Moment = TypeVar("Moment", bound=RunSnapshot)


class RunRecorder(ABC, Generic[Moment]):
    """`slow` names the views, beside the timelines, that are too costly for every frame."""

    def __init__(
        self,
        scene: Scene,
        cursor: Cursor,
        keys: Sequence[str],
        slow: set[str],
        jump_page: InspectorPage,
        side: InspectorPage | None,
    ) -> None:
        self._cursor, self._jump_page, self._side = cursor, jump_page, side
        self._theme, self._arrangement = Theme(scene.theme == "dark"), arrange(keys)
        self._views = {
            number: VIEWS[number](Actions.none()) for number in sorted(self._arrangement.shown)
        }
        for view in self._views.values():
            if isinstance(view, FitView | ComponentsView):
                view.options = scene.fit_options
        self._slow_views, self._dated_views = _TIMELINES | slow, slow
        self._opens_jump = scene.inspect == "jump"
        self._frames, self._jumps = Tracks(), Tracks()
        self._documents: list[Document] = []
        self._place_views()

    @abstractmethod
    def _advance(self) -> None: ...

    @abstractmethod
    def _snapshot(self, *, is_whole: bool) -> Moment: ...

    @abstractmethod
    def _words(self, snapshot: Moment) -> tuple[str, str]:
        """The status and the caption."""

    @abstractmethod
    def _draw_jump(self, jump: RecordedJump, snapshot: Moment) -> None: ...

    def _draw_side(self, snapshot: Moment, is_whole: bool) -> None:
        pass

    def record(self, n_steps: int, start: int, report: Report) -> dict[str, Any]:
        """All that the page needs to play the run. It opens at step `start`."""
        run, stride = self._cursor, -(-n_steps // MOST_FRAMES) or 1
        roots = [view.model for view in self._views.values()]
        side = self._side.plots if self._side else ()
        items = self._embed([*roots, *side], self._frames) | self._embed(
            self._jump_page.plots[:2], self._jumps
        )
        every = self._all_jumps(n_steps, report)
        marks, end = _inspectable(every), self._snapshot(is_whole=False)
        numbers = {(mark.step, mark.number): number for number, mark in enumerate(marks)}
        run.seek(0)
        steps: list[int] = []
        while True:
            is_end = run.n_steps in (start, n_steps)
            if not steps or run.n_steps // stride > steps[-1] // stride or is_end:
                report(f"Recording step {run.n_steps:,} of {n_steps:,}…")
                self._draw_frame(len(steps) % SLOW_EVERY == 0 or is_end)
                steps.append(run.n_steps)
            if run.n_steps >= n_steps:
                break
            self._advance()
            self._draw_jumps(numbers)
        moves = end.record.layout.moves
        heights = dict(
            zip((move.label for move in moves), heights_of(moves, end.lanes), strict=True)
        )
        counts = Counter(jump.step for jump in every)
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
                    "explanation": without_gestures(EXPLANATIONS.get(v.key, "")),
                }
                for n, v in self._views.items()
            ],
            "items": items,
            "frames": self._frames.as_list(),
            "side": _parts(self._side) if self._side else [],
            "jumps": [
                [
                    mark.step,
                    float(np.nan_to_num(heights[mark.move.label], nan=-9)),
                    mark.accepted,
                    round(mark.step - 1 + (mark.number + 1) / counts[mark.step], 3),
                    mark.move.label,
                ]
                for mark in marks
            ],
            "n_jumps": len(every),
            "inspector_place": self._inspector_place(),
            "inspector": _parts(self._jump_page),
            "verdicts": self._jumps.as_list(),
        }

    def _inspector_place(self) -> str:
        """Its classes in the style sheet. It has room of its own, or spares the Fit or Forest."""
        spared = "fit" if KEYS.index("fit") in self._views else "forest"
        columns = np.nonzero(np.array(self._arrangement.cells) == KEYS.index(spared))[1]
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
            if isinstance(view, CardinalityView):
                view.share_room(self._snapshot(is_whole=False))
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
        run, marks = self._cursor, list[RecordedJump]()
        run.seek(0)
        while run.n_steps < n_steps:
            report(f"Reading step {run.n_steps:,} of {n_steps:,}…")
            self._advance()
            marks += run.record.proposals(run.n_steps - 1)
        return marks

    def _draw_frame(self, is_whole: bool) -> None:
        frames, run = self._frames, self._cursor
        frames.moment, snapshot = run.n_steps, self._snapshot(is_whole=is_whole)
        with recording(frames):
            for view in self._views.values():
                is_due = is_whole or view.key not in self._slow_views
                if is_due and view.needs <= snapshot.tables:
                    view.draw(snapshot)
                    # It stays on screen at later steps, and must not pass for a picture of those.
                    keys = list(view.legend(snapshot))
                    if view.key in self._dated_views:
                        keys.insert(0, Key("", "", f"step {run.n_steps:,}:"))
                    frames.set(view.key, "keys", keys)
            self._draw_side(snapshot, is_whole)
            if self._side:
                _keep_words(self._side, frames)
        for name, text in zip(("status", "caption"), self._words(snapshot), strict=True):
            frames.set("page", name, text)

    def _draw_jumps(self, numbers: dict[tuple[int, int], int]) -> None:
        run = self._cursor
        jumps = [jump for jump in run.record.proposals(run.n_steps - 1) if jump[:2] in numbers]
        if not jumps:
            return
        snapshot = self._snapshot(is_whole=False)
        for jump in jumps:
            self._jumps.moment = numbers[jump.step, jump.number]
            with recording(self._jumps):
                self._draw_jump(jump, snapshot)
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
