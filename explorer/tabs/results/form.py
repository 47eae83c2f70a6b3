"""The boxes that say what a selection is to do. They show only values that it would run with."""

from dataclasses import replace
from typing import Any

import panel as pn
import panel_material_ui as pmui

from jumpforest.engine import Dataset, Settings
from jumpforest.engine.results.select import fitted_to
from jumpforest.engine.results.state import Request
from jumpforest.explorer.widgets.buttons import SMALL

_COUNTS = {"top": ("Features", 1, 1000), "chains": ("Chains", 1, 16), "folds": ("Folds", 2, 20)}
_OBJECTIVES = {"Chosen from the data": "auto", "The evidence": "evidence", "The paper's": "subsets"}
_STEPPERS = {"& .MuiIconButton-root": {"color": "var(--muted)"}}


class RequestForm:
    def __init__(self) -> None:
        self._dataset: Dataset | None = None
        self.counts = {
            name: pmui.IntInput(
                label=label, value=getattr(Request, name), margin=0, sx=_STEPPERS, **SMALL
            )
            for name, (label, _, _) in _COUNTS.items()
        }
        for box in self.counts.values():
            box.param.watch(self._correct, "value")
        self.objective = pmui.Select(
            label="Objective", options=_OBJECTIVES, value="auto", margin=(12, 0, 2, 0), **SMALL
        )
        self.products = pmui.Checkbox(label="Multiply columns", value=True, size="small", margin=0)
        self.follows_chain = pmui.Checkbox(
            label="Use the Chain tab's settings", size="small", margin=0
        )
        counts = pn.Row(*self.counts.values(), sizing_mode="stretch_width", styles={"gap": "6px"})
        self.widgets = counts, self.objective, self.products, self.follows_chain

    def open(self, dataset: Dataset, request: Request) -> None:
        """Show `request`, as far as this table allows."""
        self._dataset = None  # No box is corrected against the last table.
        for name, box in self.counts.items():
            box.value = getattr(request, name)
        self._dataset = dataset
        self._correct()
        usable = "auto", *dataset.target.objectives
        self.objective.disabled_options = [
            name for name in self.objective.values if name not in usable
        ]
        self.objective.value, self.products.value = request.objective, request.products
        self.follows_chain.value = request.settings is not None

    def show(self, settings: Settings | None, is_running: bool) -> None:
        """`settings` are the Chain tab's, or None if they do not describe its chain in full."""
        if settings is None:
            self.follows_chain.value = False
        elif self.follows_chain.value:
            self.objective.value = settings.objective
            self.products.value = settings.max_leaves > 1
        for box in self.counts.values():
            box.disabled = is_running
        self.objective.disabled = self.products.disabled = is_running or self.follows_chain.value
        self.follows_chain.disabled = is_running or settings is None

    def request(self, seed: int, settings: Settings | None) -> Request:
        request = replace(self._counted(), seed=seed % 2**32)
        if settings and self.follows_chain.value:
            return replace(request, settings=settings)
        return replace(request, objective=self.objective.value, products=self.products.value)

    def _counted(self) -> Request:
        counts: dict[str, Any] = {
            name: min(max(self.counts[name].value or low, low), high)
            for name, (_, low, high) in _COUNTS.items()
        }
        return fitted_to(self._dataset, Request(**counts)) if self._dataset else Request(**counts)

    def _correct(self, *_: object) -> None:
        request = self._counted()
        for name, box in self.counts.items():
            box.value = getattr(request, name)
