"""Choosing the data: a set from the catalogue, an uploaded table, or a saved run."""

from collections.abc import Callable
from typing import Any

import panel as pn
import panel_material_ui as pmui

from jumpforest.engine import Dataset, Settings
from jumpforest.engine.phrases import counted
from jumpforest.engine.storage.archive import SUFFIX
from jumpforest.engine.tables.datasets.catalogue import CATALOGUE
from jumpforest.explorer.app.navigation import Navigator
from jumpforest.explorer.app.scene import OPENINGS
from jumpforest.explorer.app.upload.button import UploadButton
from jumpforest.explorer.app.upload.dialog import PreviewDialog
from jumpforest.explorer.app.upload.reader import Reader
from jumpforest.explorer.session.captions import file_stem
from jumpforest.explorer.session.limits import LARGEST_SEED
from jumpforest.explorer.session.project import OWN, Opening, Project
from jumpforest.explorer.session.workspace import Workspace
from jumpforest.explorer.widgets.buttons import SMALL, Download, small_button
from jumpforest.explorer.widgets.components import Lines

# They would leave room for three digits, and a seed may have ten.
_NO_STEPPERS = {
    "& .MuiInputAdornment-root": {"display": "none"},
    "& input": {"paddingLeft": "10px !important", "fontSize": "13px"},
}
_BUNDLED = {entry.title: key for key, entry in CATALOGUE.items()}


class DataPicker:
    def __init__(self, workspace: Workspace, navigator: Navigator) -> None:
        self._workspace, self._navigator = workspace, navigator
        self.reader = Reader(workspace.plugins)
        self.dialog: PreviewDialog | None = None
        self._following = False
        self._shown: object = None
        self.choice = pmui.Select(label="Data set", options=_BUNDLED, margin=0, **SMALL)
        self.seed = pmui.IntInput(
            label="Seed",
            start=0,
            end=LARGEST_SEED,
            size="small",
            width=92,
            format="0",
            margin=(0, 0, 0, 8),
            sx=_NO_STEPPERS,
        )
        self.about = Lines(sizing_mode="stretch_width", margin=(6, 0, 0, 0), css_classes=["about"])
        self.save = Download("Save run", f"run{SUFFIX}", workspace.save)
        flat = {"variant": "text", "margin": 0, "sizing_mode": "stretch_width"}
        self.edit = small_button("Label and columns…", self._edit, visible=False, **flat)
        self.opening_chain = small_button(
            "Opening chain", lambda: self._restart(lambda p: OPENINGS[p.key]), **flat
        )
        self.results_chain = small_button(
            "Results' chain",
            lambda: self._restart(lambda p: Opening.of(p.dataset).recipe.settings),
            **flat,
        )
        self._overlay = pn.Column(height=0, margin=0)
        row = {"sizing_mode": "stretch_width", "styles": {"gap": "6px"}, "margin": (6, 0, 0, 0)}
        self.layout = pn.Column(
            pn.Row(self.choice, self.seed, sizing_mode="stretch_width"),
            self.about,
            pn.Row(UploadButton("Open a file", self.read, self._refuse), self.save, **row),
            pn.Row(self.edit, self.opening_chain, self.results_chain, **row),
            self._overlay,
            sizing_mode="stretch_width",
            margin=(14, 14, 2, 14),
        )
        self._watch(self.choice, navigator.choose)
        self._watch(self.seed, lambda n: workspace.player.reset(min(max(n or 0, 0), LARGEST_SEED)))

    @property
    def has_dialog(self) -> bool:
        return bool(self.dialog and self.dialog.layout.open)

    def await_first(self, key: str) -> None:
        """Name the first data set while it loads, and if it fails to."""
        if key in CATALOGUE:
            self._set(self.choice, value=key)

    def show(self, project: Project) -> None:
        """Follow the run. After a load that failed, this puts the menu back."""
        workspace, about = self._workspace, _describe(project)
        name = workspace.name_of(project)
        state = name, workspace.player.n_done, about
        if state == self._shown:  # A seed that is being typed is left alone.
            return
        self._shown = state
        own = {name: name for name in sorted(workspace.projects) if name not in CATALOGUE}
        self._set(self.choice, options=_BUNDLED | own, value=name)
        self._set(self.seed, value=min(project.seed, LARGEST_SEED))
        self.about.lines = about
        self.save.filename = file_stem(project.dataset) + SUFFIX
        self.edit.visible = project.draft is not None
        self.opening_chain.visible = project.key != OWN

    def read(self, content: bytes, name: str) -> None:
        self.reader.open(content, name)
        self._preview()

    def poll(self) -> None:
        """Show what the reader has done since the last call."""
        if self.dialog is None:
            return
        if run := self.reader.run:
            self.reader.run = None
            self.dialog.close()
            self._navigator.open_own(run.dataset.name, lambda: Opening.of_saved(run))
        self.dialog.poll()

    def close(self) -> None:
        self.reader.close()

    def _set(self, widget: Any, **values: Any) -> None:
        self._following = True
        try:
            widget.param.update(**values)
        finally:
            self._following = False

    def _watch(self, widget: Any, act: Callable[[Any], None]) -> None:
        widget.param.watch(lambda event: None if self._following else act(event.new), "value")

    def _restart(self, choose: Callable[[Project], Settings]) -> None:
        if project := self._workspace.project:
            self._navigator.end_lesson()
            self._workspace.restart(project, lambda: choose(project))

    def _refuse(self, reason: str) -> None:
        self._start_from(None)
        self.reader.refuse(reason)
        self._preview()

    def _edit(self) -> None:
        if project := self._workspace.project:
            self._start_from(project.draft)
            self._preview()

    def _start_from(self, draft: Any) -> None:
        self.reader.submit(lambda: setattr(self.reader, "draft", draft))

    def _preview(self) -> None:
        self.dialog = PreviewDialog(self.reader, self._use)
        self.dialog.poll()
        self._overlay.objects = [self.dialog.layout]

    def _use(self, dataset: Dataset) -> None:
        draft, seed = self.reader.draft, self.seed.value or 0
        names = [name for name, kept in self._workspace.projects.items() if kept.draft is draft]
        if names:
            self._navigator.choose(names[0])
        else:
            self._navigator.open_own(
                dataset.name,
                lambda: Opening.of(dataset, seed, self._workspace.plugins)._replace(draft=draft),
            )


def _describe(project: Project) -> list[list[str]]:
    dataset, own = project.dataset, project.key == OWN
    n_rows, n_features = dataset.X.shape
    shape = f"{counted(n_rows, 'row')}, {counted(n_features, 'feature')}"
    lines = [f"{shape} and {dataset.target.brief}." if own else CATALOGUE[project.key].summary]
    # The preview has shown its own notes, and the sidebar is short of room.
    lines += dataset.notes if own and project.draft is None else ()
    if project.recipe.seed != project.seed:
        lines.append(f"The chain's own seed, {project.recipe.seed}, was drawn from this one.")
    if project.result:
        lines.append("Its ranking is on the Results tab.")
    warnings = dataset.warnings if own else ()
    return [["help", line] for line in lines] + [["help warning", line] for line in warnings]
