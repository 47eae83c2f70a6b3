"""Shows any diagnosis: its verdict, one quantity's chains, p(k), and the table of all."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import panel as pn

from jumpforest.engine.runs.comparison import RunComparison
from jumpforest.engine.runs.diagnosis import Diagnosis
from jumpforest.engine.runs.export import obstacle
from jumpforest.engine.runs.quantities import LARGEST_RHAT, LEAST_ESS, Quantity
from jumpforest.explorer.tabs.diagnostics import plots
from jumpforest.explorer.views.any_run.size_bars import SizeBars
from jumpforest.explorer.widgets.buttons import Download
from jumpforest.explorer.widgets.cards import CARD_STYLE, Arrangement, Card, CardGrid
from jumpforest.explorer.widgets.components import Lines
from jumpforest.explorer.widgets.drawing import canvas
from jumpforest.explorer.widgets.form import Field, Form
from jumpforest.explorer.widgets.style import CHAIN_STYLES, GREY, Theme

_TITLES = (
    "Traces",
    "Rank plot",
    "Autocorrelation",
    "R-hat and ESS",
    "Number of components",
    "Acceptance",
    "Occupation measure",
    "Transitions",
)
_TABLE, _SIZES, _ACCEPTANCE, _OCCUPATION, _TRANSITIONS, _VERDICT = range(3, 9)
_KINDS = {"converged": "verdict passed", "not converged": "verdict error"}


class DiagnosisBoard:
    def __init__(self) -> None:
        self._theme = Theme()
        self._diagnosis: Diagnosis | None = None
        self._chosen: Quantity | None = None
        self._models: dict[int, Any] = {}
        self._cards = [Card(title, canvas()) for title in _TITLES]
        styles = CARD_STYLE | {"padding": "8px 12px 4px"}
        self._verdict = Lines(
            sizing_mode="stretch_both", margin=0, styles=styles, css_classes=["diagnosis"]
        )
        self._grid = CardGrid((), n_columns=3)
        self._grid.arrange(Arrangement([[_VERDICT]], ["auto"]))
        self._grid.add({**dict(enumerate(self._cards)), _VERDICT: self._verdict})
        self._menu = Form(self._choose)
        self._notes = Lines(sizing_mode="stretch_width", margin=(6, 14), css_classes=["agreement"])
        self.export = Download(
            "Export for ArviZ", "chains.nc", self._netcdf, disabled=True, margin=(8, 14)
        )
        self.layout = self._grid.layout
        self.controls = pn.Column(self._menu, self._notes, self.export, sizing_mode="stretch_width")

    @property
    def status(self) -> object:
        """Changes when the user asks for another picture."""
        return self._chosen

    def clear(self, line: list[str]) -> None:
        self._diagnosis, self.export.disabled = None, True
        self._verdict.lines, self._notes.lines = [line], []
        self._menu.show({})
        self._grid.arrange(Arrangement([[_VERDICT]], ["auto"]))
        self._grid.mount()

    def show(
        self,
        diagnosis: Diagnosis,
        stem: str,
        notes: Sequence[str],
        comparison: RunComparison | None = None,
    ) -> None:
        models = {}
        if diagnosis is not self._diagnosis:
            self._diagnosis, self._chosen = diagnosis, diagnosis.worst
            self.export.param.update(disabled=bool(obstacle()), filename=f"{stem}-chains.nc")
            lines = [[_KINDS.get(diagnosis.grade, "verdict warning"), diagnosis.verdict]]
            self._verdict.lines = lines + (
                [["verdict", comparison.verdict]] if comparison is not None else []
            )
            self._notes.lines = [
                ["note", note] for note in (*notes, *diagnosis.notes, obstacle()) if note
            ]
            models = self._summaries(diagnosis, comparison)
            lower = [number for number in models if number not in (_SIZES, _TABLE)]
            below = [number for number in lower for _ in range(14 // len(lower))]
            below = [_TABLE] * (24 - len(below)) + below
            cells = [[_VERDICT] * 24, [0] * 7 + [1] * 5 + [2] * 5 + [_SIZES] * 7, below]
            self._grid.arrange(Arrangement(cells, ["auto", "minmax(0, 0.8fr)"]))
        assert self._chosen
        options = [(own.name, place) for place, own in enumerate(diagnosis.quantities)]
        place = diagnosis.quantities.index(self._chosen)
        self._menu.show({"": [Field("quantity", "menu", "Quantity", place, options)]})
        models |= self._paths(diagnosis, self._chosen)
        self._models |= models
        with pn.io.hold():
            for number, model in models.items():
                self._theme.apply(model)
                self._cards[number].show(model)
            self._grid.mount()

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        for model in self._models.values():
            theme.apply(model)

    def _paths(self, diagnosis: Diagnosis, quantity: Quantity) -> dict[int, Any]:
        legends = (
            [("", "", quantity.name), ("■", GREY, "warm-up")],
            [("╌", GREY, "flat, if the chains agree")],
            [("", "", "a fast fall is good")],
        )
        for card, legend in zip(self._cards, legends, strict=False):
            card.set_legend(legend)
        return dict(
            enumerate(
                [plots.traces(quantity), plots.ranks(quantity), plots.autocorrelations(quantity)]
            )
        )

    def _summaries(self, diagnosis: Diagnosis, comparison: RunComparison | None) -> dict[int, Any]:
        info, bars = diagnosis.record.info, SizeBars("diagnosed size")
        theirs, whose = info.published, "published"
        if comparison is not None:
            theirs, whose = comparison.diagnoses[1].size_law.probability, "the other run"
            theirs = np.where(theirs > 0, theirs, np.nan)
        bars.draw(diagnosis.size_law, diagnosis.size.name, info.size_prior, theirs, whose)
        bars.add_chains(diagnosis.size_law)
        chains = [
            (s, c, str(n)) for n, (s, c, _) in enumerate(CHAIN_STYLES[: len(diagnosis.proposed)])
        ]
        wanted = f"wanted: up to {LARGEST_RHAT}, and {LEAST_ESS} or more"
        drawn = {
            _TABLE: (plots.convergence(diagnosis), [("", "", wanted)]),
            _SIZES: (bars.plot, [*bars.keys, ("•", "", "each chain")]),
        }
        if diagnosis.proposed.any():
            drawn[_ACCEPTANCE] = plots.acceptance(diagnosis), [("", "", "chain"), *chains]
        if diagnosis.feature_names:
            drawn[_OCCUPATION] = plots.occupations(diagnosis), [("", "", "chain"), *chains]
        elif not diagnosis.size.is_constant:
            drawn[_TRANSITIONS] = (
                plots.transitions(diagnosis),
                [("", "", "where k goes next, in %")],
            )
        for number, (_, legend) in drawn.items():
            self._cards[number].set_legend(legend)
        return {number: plot for number, (plot, _) in drawn.items()}

    def _choose(self, _: str, place: int) -> None:
        if self._diagnosis:
            self._chosen = self._diagnosis.quantities[place]

    def _netcdf(self) -> bytes:
        return self._diagnosis.to_netcdf() if self._diagnosis else b""
