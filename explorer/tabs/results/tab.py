"""The Results tab: select features of the present data, judge them, and take them away."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import panel as pn
import panel_material_ui as pmui

from jumpforest.engine import Dataset, Settings
from jumpforest.engine.phrases import quoted
from jumpforest.engine.selection.fitting.ranking import Ranking
from jumpforest.engine.selection.fitting.request import Request
from jumpforest.engine.selection.results.result import Result
from jumpforest.engine.selection.results.summary import cautions, provenance
from jumpforest.engine.storage.archive import SUFFIX
from jumpforest.engine.storage.exports import ranking_csv, transformed_csv
from jumpforest.engine.tables.dataset import in_name_order
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.session.project import Project
from jumpforest.explorer.tabs.base import AppContext, Tab
from jumpforest.explorer.tabs.results.board import Board
from jumpforest.explorer.tabs.results.form import RequestForm
from jumpforest.explorer.tabs.results.report import report_html
from jumpforest.explorer.tabs.results.script import file_name, python_script
from jumpforest.explorer.tabs.results.tables import RULES
from jumpforest.explorer.widgets.buttons import SMALL, Download
from jumpforest.explorer.widgets.components import Lines
from jumpforest.explorer.widgets.style import Theme

_INVITATION = (
    "“Select features” runs several chains on all rows, with settings chosen from the data, and "
    "ranks what they find. It then repeats the whole search inside each fold, to measure the error "
    "on rows that it never saw, beside the F-test and all columns."
)
_UNJUDGED = "This ranking is yet to be judged."
_FOLDS = "Even noise has a ranking. The cross-validation shows whether this one beats chance."
_PAIRS = {"display": "grid", "grid-template-columns": "1fr 1fr", "gap": "6px"}


class ResultsTab(Tab):
    def __init__(self, host: AppContext) -> None:
        self._host, self._selection, self._board = host, host.workspace.selection, Board()
        self._project: Project | None = None
        self._result: Result | None = None
        self._ranking: Ranking | None = None
        self._drawn: object = None

        self._form = RequestForm()
        self._settings: Settings | None = None
        self._go = pmui.Button(label="Select features", margin=(4, 0, 0, 0), **SMALL)
        self._go.on_click(lambda _: self._toggle())
        watch = pmui.Button(label="Watch a chain", variant="outlined", margin=0, **SMALL)
        watch.on_click(lambda _: self._watch())
        exports: dict[str, tuple[str, Callable[[Result], bytes]]] = {
            "Ranking": ("-ranking.csv", ranking_csv),
            "Table": ("-features.csv", transformed_csv),
            "Report": ("-report.html", lambda result: report_html(result, self._name).encode()),
            "Python": ("-repeat.py", lambda result: python_script(result, self._name).encode()),
            "Save result": (SUFFIX, lambda _: host.workspace.save()),
        }
        self._files = {end: self._download(label, make) for label, (end, make) in exports.items()}
        self._downloads = pn.Column(
            *self._files.values(),
            watch,
            sizing_mode="stretch_width",
            styles=_PAIRS,
            margin=(16, 0, 0, 0),
        )
        self._offer_downloads()
        self.controls = pn.Column(
            *self._form.widgets,
            self._go,
            self._downloads,
            sizing_mode="stretch_width",
            margin=(16, 14, 6, 14),
        )
        self._verdict = Lines(
            sizing_mode="stretch_width", margin=(0, 6, 4, 6), css_classes=["verdicts"]
        )
        self._bar = pmui.LinearProgress(
            value=0, variant="determinate", sizing_mode="stretch_width", margin=6, visible=False
        )
        self.layout = pn.Column(
            self._verdict, self._bar, self._board.layout, sizing_mode="stretch_both"
        )

    def is_stale(self, snapshot: Snapshot) -> bool:
        return self._state(snapshot) != self._drawn

    def draw(self, snapshot: Snapshot) -> None:
        project = self._host.workspace.project
        assert project
        if project is not self._project:
            self._change_project(project)
        is_running, self._settings = self._selection.is_running(project), _settings_of(snapshot)
        if is_running and project.task:
            # A change on the Chain tab is for the next selection, and not for this one.
            self._settings = project.task.request.settings or self._settings
            # A number that was typed can reach the server after the click that follows it.
            if project.task.request != self._request():
                self._selection.start(project, self._request(), self._form.n_jobs)
        self._form.show(self._settings, is_running)
        self._drawn = self._state(snapshot)
        # An earlier result stays until the new one has something to show.
        state, result = project.task.state if project.task else None, project.result
        if state and state.ranking and (is_running or not result):
            result = None
        else:
            state = result.work if result else None
        ranked = result.dataset if result else in_name_order(project.dataset)
        self._show(ranked, state.ranking if state else None, result)
        stopped = project.unfinished(self._request())
        self._go.label = "Cancel" if is_running else "Continue" if stopped else "Select features"
        self._bar.param.update(visible=is_running, value=self._percent())
        self._verdict.lines = self._sentences(ranked, state.request if state else None)

    def caption(self, snapshot: Snapshot) -> str:
        if result := self._result:
            return provenance(result.dataset, result.work.request, result.ranking).removesuffix(".")
        return super().caption(snapshot)

    def restyle(self, theme: Theme) -> None:
        self._board.restyle(theme)

    def notices(self) -> list[list[str]]:
        project = self._project
        if self._selection.error and self._selection.project is project:
            return [["error", self._selection.error]]
        if project and project.task and self._selection.is_running(project):
            stage = project.task.state.stage if project.task.state else "Preparing"
            return [["busy", f"{stage}… {self._percent()}% done"]]
        return [["note", RULES if self._result else "Space starts the selection, or cancels it"]]

    def press(self, key: str) -> None:
        if key == " ":
            self._toggle()

    def pause(self) -> None:
        """A selection comes to an end by itself, so it goes on while another tab is shown."""

    @property
    def _name(self) -> str:
        return self._project.bundled_name if self._project else ""

    def _show(self, dataset: Dataset, ranking: Ranking | None, result: Result | None) -> None:
        if ranking is not self._ranking or result is not self._result:
            self._ranking, self._result = ranking, result
            self._board.show(dataset, ranking, result)
            self._offer_downloads()

    def _offer_downloads(self) -> None:
        for button in self._downloads:
            button.disabled = self._result is None
        if self._result:
            for ending, button in self._files.items():
                button.filename = file_name(self._result, ending)

    def _state(self, snapshot: Snapshot) -> object:
        project, worker = self._host.workspace.project, self._selection
        task = project and (project.task, worker.is_running(project))
        return (
            project,
            task,
            worker.n_done,
            self._percent(),
            self._request(),
            _settings_of(snapshot),
        )

    def _percent(self) -> int:
        task = self._project and self._project.task
        return int(100 * task.state.share_done) if task and task.state else 0

    def _request(self) -> Request:
        request = self._form.request(self._project.seed if self._project else 0, self._settings)
        return replace(request, plugins=self._host.workspace.plugins.names)

    def _change_project(self, project: Project) -> None:
        self._project = project
        latest = project.task or (project.result and project.result.work)
        self._form.open(project.dataset, latest.request if latest else Request())
        self._ranking = self._result = None
        self._board.show(project.dataset, None, None)
        self._offer_downloads()

    def _sentences(self, dataset: Dataset, request: Request | None) -> list[list[str]]:
        """`request` is that of the ranking on show."""
        found = self._result.cautions if self._result else cautions(dataset, self._ranking)
        warnings = [["warning", warning] for warning in found]
        if self._ranking is None or request is None:
            heading = f"Which features of {quoted(dataset.name)} {dataset.target.aim}?"
            return [["heading", heading], ["verdict", _INVITATION], *warnings]
        source = provenance(dataset, request, self._ranking)
        if request != self._request():
            source += " The choices on the left differ, and are for the next selection."
        headline, figures = self._result.verdict() if self._result else (_UNJUDGED, _FOLDS)
        kind = "heading warning" if self._result and not self._result.beats_chance else "heading"
        return [[kind, headline], ["verdict", figures], ["help", source], *warnings]

    def _toggle(self) -> None:
        if self._project and self._selection.is_running(self._project):
            self._selection.cancel()
        elif self._project:
            self._selection.start(self._project, self._request(), self._form.n_jobs)

    def _watch(self) -> None:
        if self._project and self._project.result:
            self._host.workspace.watch_result(self._project)
            self._host.show_tab("chain")

    def _download(self, label: str, make: Callable[[Result], bytes]) -> Any:
        return Download(label, label, lambda: make(self._result) if self._result else b"")


def _settings_of(snapshot: Snapshot) -> Settings | None:
    """The Chain tab's, unless it has a classifier of the user's, which no request can hold."""
    return snapshot.settings if snapshot.recipe.classifier is None else None
