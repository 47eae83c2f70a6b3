"""Several chains with the present settings: traces, ranks, R-hat, acceptance and agreement."""

from typing import Any

import panel as pn
import panel_material_ui as pmui

from jumpforest.engine.forest.diagnostics.diagnosis import ChainDiagnosis
from jumpforest.engine.runs.export import obstacle
from jumpforest.engine.runs.quantities import LARGEST_RHAT, LEAST_ESS
from jumpforest.explorer.session.captions import describe_settings, file_stem
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.tabs.base import AppContext, Tab
from jumpforest.explorer.tabs.diagnostics import plots
from jumpforest.explorer.tabs.diagnostics.worker import EnsembleWorker
from jumpforest.explorer.widgets.buttons import Download
from jumpforest.explorer.widgets.cards import Card, CardGrid
from jumpforest.explorer.widgets.components import Lines
from jumpforest.explorer.widgets.drawing import canvas
from jumpforest.explorer.widgets.style import GREY, Theme, shorten

_TITLES = (
    "Traces",
    "Rank plot",
    "Autocorrelation",
    "R-hat and ESS",
    "Acceptance",
    "Occupation measure",
)
_ABOUT = (
    "Chains start from different seeds, with the settings that the Chain tab has now. "
    "The first half of each is warm-up, and is left out of every figure."
)


class DiagnosticsTab(Tab):
    def __init__(self, host: AppContext) -> None:
        self._player = host.workspace.player
        self._worker = EnsembleWorker()
        self._theme = Theme()
        self._models: list[Any] = []
        self._drawn: tuple[ChainDiagnosis | None, str] | None = None
        self._asked: object = None

        common = {"size": "small", "sizing_mode": "stretch_width", "margin": (8, 14, 4, 14)}
        self._n_chains = pmui.Select(label="Chains", options=[2, 4, 8], value=4, **common)
        lengths = {f"{n:,}": n for n in (500, 1000, 2000, 4000, 10_000, 40_000)}
        self._n_steps = pmui.Select(label="Steps of each", options=lengths, value=4000, **common)
        self._quantity = pmui.Select(
            label="Quantity", options=["1. loss"], value="1. loss", **common
        )
        run = pmui.Button(label="Run the chains", on_click=lambda _: self.press(" "), **common)
        cancel = pmui.Button(
            label="Cancel", variant="text", on_click=lambda _: self._worker.cancel(), **common
        )
        self._export = Download(
            "Export for ArviZ", "chains.nc", self._netcdf, disabled=True, **common
        )
        self._summary = Lines(
            lines=[["help", _ABOUT]],
            sizing_mode="stretch_width",
            margin=(6, 14),
            css_classes=["agreement"],
        )
        self.controls = pn.Column(
            self._n_chains,
            self._n_steps,
            pn.Row(run, cancel, sizing_mode="stretch_width"),
            self._quantity,
            self._summary,
            self._export,
            sizing_mode="stretch_width",
        )
        self._cards = [Card(title, canvas()) for title in _TITLES]
        self._grid = CardGrid(self._cards, n_columns=3)
        self.layout = self._grid.layout

    @property
    def _diagnosis(self) -> ChainDiagnosis | None:
        """That of the data and settings on screen. No other is ever shown or exported."""
        if (frame := self._player.frame) is None:
            return None
        return self._worker.diagnosis_of(frame.snapshot.dataset, frame.snapshot.fresh_recipe)

    def is_stale(self, snapshot: Snapshot) -> bool:
        if self._asked != (snapshot.dataset, snapshot.fresh_recipe):
            self._start(snapshot)
        return self._drawn != (self._diagnosis, self._quantity.value)

    def draw(self, snapshot: Snapshot) -> None:
        diagnosis = self._diagnosis
        is_new = self._drawn is None or self._drawn[0] is not diagnosis
        if is_new:
            self._introduce(diagnosis)
        self._drawn = diagnosis, self._quantity.value
        self._export.disabled = diagnosis is None or bool(obstacle())
        models = (
            self._plots(diagnosis, everything=is_new)
            if diagnosis
            else [plots.waiting() for _ in _TITLES]
        )
        self._models[: len(models)] = models
        with pn.io.hold():
            for card, model in zip(self._cards, models, strict=False):
                self._theme.apply(model)
                card.show(model)
            self._grid.mount()

    def _introduce(self, diagnosis: ChainDiagnosis | None) -> None:
        """Say where a diagnosis came from, and offer its quantities; or clear all that."""
        quantities = [q.name for q in diagnosis.quantities] if diagnosis else ["loss"]
        # The menu redraws its label only for a new value, so the names are the values.
        names = [f"{n}. {shorten(name, 28)}" for n, name in enumerate(quantities, start=1)]
        worst = diagnosis.quantities.index(diagnosis.worst) if diagnosis else 0
        self._quantity.param.update(options=names, value=names[worst])
        if diagnosis is None:
            self._summary.lines = [["help", _ABOUT]]
            for card in self._cards:
                card.set_legend([])
            return
        ensemble = diagnosis.ensemble
        self._export.filename = f"{file_stem(ensemble.dataset)}-chains.nc"
        agreement = (
            f"On average, two chains give {diagnosis.agreement:.0%} of their weight "
            "to the same features."
        )
        unresolved = ", ".join(f"{share:.0%}" for share in diagnosis.unresolved)
        origin = (
            f"{ensemble.dataset.name}: {len(ensemble.seeds)} chains of {ensemble.n_steps:,} steps, "
            f"with {describe_settings(ensemble.recipe)}."
        )
        verdict = ["verdict" if diagnosis.converged else "warning", diagnosis.verdict]
        lines = [verdict, ["note", f"{agreement} {origin}"], ["help", _ABOUT]]
        if diagnosis.unresolved.any():
            lines.insert(
                1, ["note", f"Accepted jumps that were unresolved, by chain: {unresolved}."]
            )
        self._summary.lines = lines

    def _plots(self, diagnosis: ChainDiagnosis, *, everything: bool) -> list[Any]:
        chosen = self._quantity.options.index(self._quantity.value)
        quantity, seeds = diagnosis.quantities[chosen], diagnosis.ensemble.seeds
        chains = [
            (s, c, f"seed {seed}" if seed == seeds[0] else str(seed))
            for (s, c, _), seed in zip(plots.CHAIN_STYLES, seeds, strict=False)
        ]
        named = ("", "", shorten(quantity.name, 24))
        unresolved = diagnosis.unresolved.mean()
        legends = (
            [named, *chains, ("■", GREY, "warm-up")],
            [named, ("╌", GREY, "flat, if the chains agree")],
            [named, ("", "", "a fast fall means good mixing")],
            [("", "", f"wanted: R-hat up to {LARGEST_RHAT}, ESS of {LEAST_ESS} or more")],
            [*chains, ("", "", f"{unresolved:.0%} of accepted unresolved")]
            if unresolved
            else chains,
            [("", "", "the heaviest features"), *chains],
        )
        for card, legend in zip(self._cards, legends, strict=True):
            card.set_legend(legend)
        label = quantity.name if chosen < 2 else "weight"
        models = [
            plots.traces(diagnosis, quantity, label),
            plots.ranks(quantity),
            plots.autocorrelations(diagnosis, quantity),
        ]
        if everything:
            models += [
                plots.convergence(diagnosis),
                plots.acceptance(diagnosis),
                plots.occupations(diagnosis),
            ]
        return models

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        for model in self._models:
            theme.apply(model)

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
        if (diagnosis := self._diagnosis) and diagnosis.unexplored:
            return [["warning", diagnosis.verdict]]
        if diagnosis and not diagnosis.converged:
            return [
                ["warning", f"The chains have not converged. The worst is {diagnosis.worst.name}."]
            ]
        return [["note", f"Space runs the chains again. {obstacle()}"]]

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
        self._worker.start(*problem, self._n_chains.value, self._n_steps.value)

    def _netcdf(self) -> bytes:
        return diagnosis.to_netcdf() if (diagnosis := self._diagnosis) else b""
