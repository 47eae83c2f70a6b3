"""The run on the Chain tab beside one of its branches: both forests, on one timeline."""

from typing import Any

import panel as pn

from jumpforest.engine.forest.chain.driver import Branch
from jumpforest.explorer.session.captions import describe_differences
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.session.pair import Pair, PairWorker
from jumpforest.explorer.tabs.base import AppContext, Tab
from jumpforest.explorer.views.any_run.base import Actions
from jumpforest.explorer.views.any_run.timelines import Timelines
from jumpforest.explorer.views.forest.forest import ForestView
from jumpforest.explorer.widgets.cards import Arrangement, Card, CardGrid, Key
from jumpforest.explorer.widgets.components import Lines, Scrubber
from jumpforest.explorer.widgets.drawing import (
    on_resize,
)
from jumpforest.explorer.widgets.form import Field, Form
from jumpforest.explorer.widgets.style import CHAIN_STYLES, Theme, shorten

_COLOURS = [colour for _, colour, _ in CHAIN_STYLES[:2]]
_ABOUT = (
    "A branch is another run on this table. Keep this run, then change the seed or a setting on "
    "the Chain tab, and come back. Any run that another replaces is kept too."
)
_LONGEST_NAME = 60


class CompareTab(Tab):
    def __init__(self, host: AppContext) -> None:
        self._workspace, self.worker = host.workspace, PairWorker()
        self._theme, self._step, self._n_edits = Theme(), 0, 0
        self._asked: tuple[Pair | None, int] = None, 0
        self._drawn: object = None
        self._forests = [ForestView(Actions.none()) for _ in _COLOURS]
        self._both = Timelines("loss", _COLOURS), Timelines("k", _COLOURS)
        for view in self._forests:
            view.is_interactive = False
            on_resize(view.plot, self._touch)
        models = [*(view.model for view in self._forests), *(both.plot for both in self._both)]
        titles = {"This run": "forest", "The branch": "forest", "Loss": "", "Trees": ""}
        self._cards = [
            Card(t, model, key) for (t, key), model in zip(titles.items(), models, strict=True)
        ]
        self._grid = CardGrid(self._cards, n_columns=2)
        self._grid.arrange(Arrangement([[0, 1], [2, 3]], ["minmax(0, 1.7fr)"]))
        self.scrubber = Scrubber(is_main=False, sizing_mode="stretch_width", margin=(4, 4, 1, 0))
        self.scrubber.param.watch(lambda event: self._go_to(int(event.new[0])), "requested")
        self._stage = pn.Column(self._grid.layout, self.scrubber, sizing_mode="stretch_both")
        self._waiting = Lines(lines=[["waiting", _ABOUT]], sizing_mode="stretch_width")
        self.layout = pn.Column(self._waiting, self._stage, sizing_mode="stretch_both")
        self.controls = Form(self._edited)

    @property
    def _branch(self) -> Branch | None:
        return project.compared if (project := self._workspace.project) else None

    def is_stale(self, snapshot: Snapshot) -> bool:
        pair = None
        if (project := self._workspace.project) and (branch := project.compared):
            length = max(snapshot.furthest, branch.n_steps)
            pair = Pair(project.dataset, (snapshot.run, branch._replace(name="")), length)
        if pair and pair != self._asked[0]:
            self._step = snapshot.now.number or pair.length
        if (pair, self._step) != self._asked:
            self._asked = pair, self._step
            self.worker.show(pair, self._step) if pair else self.worker.cancel()
        return self._drawn != (self.worker.status, self._n_edits, snapshot)

    def draw(self, snapshot: Snapshot) -> None:
        self._drawn = self.worker.status, self._n_edits, snapshot
        self._show_form(snapshot)
        moment, branch = self.worker.outcome, self._branch
        self._stage.visible = is_ready = bool(moment and branch and moment.pair == self._asked[0])
        self._waiting.visible = branch is None
        if not (moment and branch and is_ready):
            return
        step, recipes = moment.step, [run.recipe for run in moment.pair.runs]
        names = "this run", shorten(branch.name, 30)
        for side, (view, own) in enumerate(zip(self._forests, moment.snapshots, strict=True)):
            view.fit_type(self._theme)
            view.draw(own)
            differences = describe_differences(recipes[side], recipes[1 - side], step)
            keys = [Key("━", _COLOURS[side], names[side]), Key("", "", shorten(differences, 70))]
            if own.now.number != step:
                keys.insert(1, Key("", "", f"as stored at step {own.now.number:,}"))
            self._cards[side].set_legend(keys)
        for both, card in zip(self._both, self._cards[2:], strict=True):
            both.draw(moment.timelines, moment.pair.length, step)
            card.set_legend([Key("━", *pair) for pair in zip(_COLOURS, names, strict=True)])
        self.scrubber.position = [step, moment.pair.length, f"step {step:,}"]
        self._grid.mount()

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        for both in self._both:
            theme.apply(both.plot)
        self._touch()

    def notices(self) -> list[list[str]]:
        if self.worker.error:
            return [["error", self.worker.error]]
        if self.worker.is_busy and self.worker.progress:
            return [["busy", self.worker.progress]]
        return [["note", "Drag the timeline, or press S for a step. The address holds both runs."]]

    def press(self, key: str) -> None:
        if key == "s":
            self._go_to(self._step + 1)

    def pause(self) -> None:
        """Nothing moves by itself."""

    def close(self) -> None:
        self.worker.close()

    def _touch(self) -> None:
        self._n_edits += 1

    def _go_to(self, step: int) -> None:
        if pair := self._asked[0]:
            self._step = min(max(step, 0), pair.length)

    def _show_form(self, snapshot: Snapshot) -> None:
        project, branch = self._workspace.project, self._branch
        reason = "" if snapshot.furthest else "This run has no steps yet"
        fields = [Field("keep", "button", "Keep this run as a branch", reason=reason)]
        if project and branch:
            options = [(f"{b.name} ({b.n_steps:,} steps)", b.name) for b in project.branches]
            fields += [
                Field("branch", "menu", "Compare with", branch.name, options),
                Field("name", "text", "Its name", branch.name),
                Field("switch", "button", "Switch to it", narrow=True),
                Field("delete", "button", "Delete it", narrow=True),
            ]
        if project and project.deleted:
            name = shorten(project.deleted[-1].name, 20)
            fields.append(Field("undo", "button", f"Bring back “{name}”"))
        self.controls.show({"": fields})

    def _edited(self, name: str, value: Any) -> None:
        self._touch()
        if not (frame := self._workspace.player.frame):
            return
        project, branch = frame.project, self._branch
        if name == "keep":
            project.keep_branch(frame.snapshot.run)
        elif name == "undo":
            project.undo_deletion()
        elif name == "branch":
            project.compared_name = value
        elif branch and name == "name":
            project.rename_branch(branch, str(value).strip()[:_LONGEST_NAME])
        elif branch and name == "switch":
            self._workspace.switch_to(project, branch)
        elif branch:
            project.delete_branch(branch)
