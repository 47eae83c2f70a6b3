"""Choosing the data: a set from the catalogue, an uploaded table, or a saved run."""

from collections.abc import Callable
from typing import Any

import panel as pn

from jumpforest.engine import Dataset, Settings
from jumpforest.engine.phrases import counted
from jumpforest.engine.runs.frames import RunRecord
from jumpforest.engine.storage.archive import SUFFIX
from jumpforest.engine.tables.datasets.catalogue import CATALOGUE
from jumpforest.explorer.app.navigation import Navigator
from jumpforest.explorer.app.scene import OPENINGS, Scene
from jumpforest.explorer.app.upload.button import UploadButton
from jumpforest.explorer.app.upload.dialog import PreviewDialog
from jumpforest.explorer.app.upload.reader import Reader
from jumpforest.explorer.session.captions import file_stem
from jumpforest.explorer.session.limits import LARGEST_SEED
from jumpforest.explorer.session.playback import Frame
from jumpforest.explorer.session.project import OWN, Opening, Project
from jumpforest.explorer.session.samplers.project import SamplerProject
from jumpforest.explorer.session.workspace import Workspace
from jumpforest.explorer.tabs.sampler import words
from jumpforest.explorer.widgets.buttons import Download, small_button
from jumpforest.explorer.widgets.components import Lines
from jumpforest.explorer.widgets.form import FLUSH, Field, Form

_BUNDLED = {entry.title: key for key, entry in CATALOGUE.items()}
_SEED_NARROW = """
.fields:not([hidden]) { display: flex; gap: 8px; padding: 0 }
.knob-data { flex: 1 1 0 }
.knob-seed { flex: 0 0 84px }
"""


class DataPicker:
    def __init__(self, workspace: Workspace, navigator: Navigator) -> None:
        self._workspace, self._navigator = workspace, navigator
        self.reader = Reader(workspace.plugins)
        self.dialog: PreviewDialog | None = None
        self._shown: object = None
        self._seed, self._seed_error = 0, ""
        self.form = Form(self._edited, stylesheets=[FLUSH, _SEED_NARROW])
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
            self.form,
            self.about,
            pn.Row(UploadButton("Open a file", self.read, self._refuse), self.save, **row),
            pn.Row(self.edit, self.opening_chain, self.results_chain, **row),
            self._overlay,
            sizing_mode="stretch_width",
            margin=(14, 14, 2, 14),
        )

    @property
    def has_dialog(self) -> bool:
        return bool(self.dialog and self.dialog.layout.open)

    def await_first(self, scene: Scene) -> None:
        """Name the first data set while it loads, and if it fails to."""
        self._show_menu(scene.sampler or scene.data, None)

    def show(self, frame: Frame[Any, Any]) -> None:
        """Follow the run. After a load that failed, this puts the menu back."""
        workspace, project = self._workspace, frame.project
        if is_sampler := isinstance(project, SamplerProject):
            recipe, title = frame.snapshot.recipe, frame.snapshot.info.name
            about = [["help", line] for line in words.about(frame.snapshot)]
            name, seed = project.name, recipe.seed if recipe and recipe.harness else None
        else:
            about, title = _describe(project), project.dataset.name
            name, seed = workspace.name_of(project), min(project.seed, LARGEST_SEED)
        if (state := (name, frame.n_commands, about)) == self._shown:
            return
        self._shown, self.about.lines = state, about
        self._show_menu(name, seed)
        self.save.filename = file_stem(title) + SUFFIX
        self.edit.visible = not is_sampler and project.draft is not None
        self.opening_chain.visible = not is_sampler and project.key != OWN
        self.results_chain.visible = not is_sampler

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
            if isinstance(run, RunRecord):
                self._navigator.open_record(run)
            else:
                self._navigator.open_own(run.dataset.name, lambda: Opening.of_saved(run))
        self.dialog.poll()

    def close(self) -> None:
        self.reader.close()

    def _show_menu(self, chosen: str, seed: int | None) -> None:
        workspace = self._workspace
        samplers = {own.name: key for key, own in workspace.offered.items()}
        names = sorted(
            {*workspace.projects, *workspace.samplers.projects} - {*CATALOGUE, *samplers}
        )
        options = _BUNDLED | samplers | {name: name for name in names}
        fields = [
            Field("data", "menu", "Data set", samplers.get(chosen, chosen), [*options.items()])
        ]
        if seed is not None:
            self._seed = seed
            fields.append(Field("seed", "text", "Seed", str(seed), error=self._seed_error))
        self.form.show({"": fields})

    def _edited(self, name: str, value: str) -> None:
        player, self._seed_error = self._workspace.playback, ""
        if name == "data":
            self._navigator.choose(value)
        elif value.strip().isdecimal() and len(value) < 20 and int(value) <= LARGEST_SEED:
            player.reset(int(value))
        else:
            self._seed_error = "Give a whole number."
            player.refresh()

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
        draft, seed = self.reader.draft, self._seed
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
