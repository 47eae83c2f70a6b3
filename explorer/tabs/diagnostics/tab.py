"""Several of our own chains with the present settings, and whether they have converged."""

from typing import Any

import panel as pn

from jumpforest.engine.forest.diagnostics.diagnosis import ChainDiagnosis
from jumpforest.explorer.session.captions import describe_settings, file_stem
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.tabs.base import AppContext, Tab
from jumpforest.explorer.tabs.diagnostics.board import DiagnosisBoard
from jumpforest.explorer.tabs.diagnostics.worker import EnsembleWorker
from jumpforest.explorer.widgets.form import Field, Form
from jumpforest.explorer.widgets.style import Theme

_N_CHAINS, _N_STEPS = (2, 4, 8), (500, 1000, 2000, 4000, 10_000, 40_000)
_ABOUT = "Chains run from different seeds, with the settings that the Chain tab has now."


class DiagnosticsTab(Tab):
    def __init__(self, host: AppContext) -> None:
        self._player, self._worker = host.workspace.player, EnsembleWorker()
        self._board, self._form = DiagnosisBoard(), Form(self._edited)
        self._drawn: object = None
        self._asked: object = None
        self._lengths = {"n_chains": 4, "n_steps": 4000}
        self.layout = self._board.layout
        self.controls = pn.Column(self._form, self._board.controls, sizing_mode="stretch_width")
        self._show_form()

    @property
    def _diagnosis(self) -> ChainDiagnosis | None:
        """That of the data and settings on screen. No other is ever shown or exported."""
        if (frame := self._player.frame) is None:
            return None
        return self._worker.diagnosis_of(frame.snapshot.dataset, frame.snapshot.fresh_recipe)

    def is_stale(self, snapshot: Snapshot) -> bool:
        if self._asked != (snapshot.dataset, snapshot.fresh_recipe):
            self._start(snapshot)
        return self._drawn != (self._diagnosis, self._board.status)

    def draw(self, snapshot: Snapshot) -> None:
        if diagnosis := self._diagnosis:
            stem = file_stem(diagnosis.ensemble.dataset.name)
            self._board.show(diagnosis, stem, _notes(diagnosis))
        else:
            self._board.clear(["verdict", f"{_ABOUT} The verdict appears when they have run."])
        self._drawn = diagnosis, self._board.status

    def restyle(self, theme: Theme) -> None:
        self._board.restyle(theme)

    def notices(self) -> list[list[str]]:
        worker = self._worker
        if worker.error:
            return [["error", worker.error]]
        if ensemble := worker.ensemble:
            progress = f"step {ensemble.n_done:,} of {ensemble.n_steps:,}"
            return [
                [
                    "busy",
                    f"Running {len(ensemble.seeds)} chains on {ensemble.dataset.name}: {progress}",
                ]
            ]
        return [["note", "Space runs the chains again."]]

    def press(self, key: str) -> None:
        if key == " " and self._player.frame:
            self._start(self._player.frame.snapshot)

    def pause(self) -> None:
        if self._worker.ensemble and self._asked:
            self._asked = None
            self._worker.cancel()

    def close(self) -> None:
        self._worker.close()

    def _start(self, snapshot: Snapshot) -> None:
        self._asked = problem = snapshot.dataset, snapshot.fresh_recipe
        self._worker.start(*problem, self._lengths["n_chains"], self._lengths["n_steps"])

    def _show_form(self) -> None:
        menus = {"n_chains": ("Chains", _N_CHAINS), "n_steps": ("Steps of each", _N_STEPS)}
        fields = [
            Field(name, "menu", label, self._lengths[name], [(f"{n:,}", n) for n in choices])
            for name, (label, choices) in menus.items()
        ]
        fields += [Field("run", "button", "Run the chains"), Field("cancel", "button", "Cancel")]
        self._form.show({"": [field._replace(narrow=True) for field in fields]})

    def _edited(self, name: str, value: Any) -> None:
        if name == "run":
            self.press(" ")
        elif name == "cancel":
            self._worker.cancel()
        else:
            self._lengths[name] = value
        self._show_form()


def _notes(diagnosis: ChainDiagnosis) -> list[str]:
    ensemble = diagnosis.ensemble
    shared, settings = f"{diagnosis.agreement:.0%}", describe_settings(ensemble.recipe)
    notes = [
        f"On average, two chains give {shared} of their weight to the same features.",
        f"{ensemble.dataset.name}, from seed {ensemble.seeds[0]}, with {settings}.",
    ]
    if diagnosis.unresolved.any():
        shares = ", ".join(f"{share:.0%}" for share in diagnosis.unresolved)
        notes.append(f"Accepted jumps that were unresolved, by chain: {shares}.")
    return notes
