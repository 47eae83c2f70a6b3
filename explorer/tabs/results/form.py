"""The boxes that say what a selection is to do. They show only values that it would run with."""

from dataclasses import replace
from typing import Any

import joblib
import panel as pn
import panel_material_ui as pmui

from jumpforest.engine import Dataset, Settings
from jumpforest.engine.selection.fitting.request import LIMITS, Request
from jumpforest.engine.selection.results.select import fitted_to
from jumpforest.explorer.widgets.buttons import SMALL

_COUNTS = {"top": "Features", "chains": "Chains, 0: auto", "folds": "Folds"}
_OBJECTIVES = {"Chosen from the data": "auto", "The evidence": "evidence", "The paper's": "subsets"}
_STEPPERS = {"& .MuiIconButton-root": {"color": "var(--muted)"}}
_SECONDS = (10, 30, 60, 300, 1800)


def _time_limits(given: float | None) -> dict[str, float]:
    """The menu's choices, with that of a saved result among them. Zero is no limit."""
    limits = sorted({*_SECONDS, given or _SECONDS[0]})
    return {"None": 0} | {f"{s:g} s" if s % 60 else f"{s / 60:g} min": s for s in limits}


class RequestForm:
    def __init__(self) -> None:
        self._dataset: Dataset | None = None
        self.counts = {
            name: pmui.IntInput(
                label=label, value=getattr(Request, name), margin=0, sx=_STEPPERS, **SMALL
            )
            for name, label in _COUNTS.items()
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
        cores = {str(count): count for count in range(1, joblib.cpu_count() + 1)}
        self.cores = pmui.Select(label="Cores", options=cores, value=len(cores), margin=0, **SMALL)
        self.max_time = pmui.Select(
            label="Time limit", options=_time_limits(None), value=0, margin=0, **SMALL
        )
        row = {"sizing_mode": "stretch_width", "styles": {"gap": "6px"}}
        self.widgets = (
            pn.Row(*self.counts.values(), **row),
            self.objective,
            pn.Row(self.max_time, self.cores, margin=(10, 0, 2, 0), **row),
            self.products,
            self.follows_chain,
        )

    @property
    def n_jobs(self) -> int:
        """It makes no difference to the result, and so is not saved with the request."""
        return int(self.cores.value)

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
        self.max_time.param.update(
            options=_time_limits(request.max_time), value=request.max_time or 0
        )

    def show(self, settings: Settings | None, is_running: bool) -> None:
        """`settings` are the Chain tab's, or None if they do not describe its chain in full."""
        if settings is None:
            self.follows_chain.value = False
        elif self.follows_chain.value:
            self.objective.value = settings.objective
            self.products.value = settings.max_leaves > 1
        for box in *self.counts.values(), self.max_time, self.cores:
            box.disabled = is_running
        self.objective.disabled = self.products.disabled = is_running or self.follows_chain.value
        self.follows_chain.disabled = is_running or settings is None

    def request(self, seed: int, settings: Settings | None) -> Request:
        request = replace(self._counted(), seed=seed % 2**32, max_time=self.max_time.value or None)
        if settings and self.follows_chain.value:
            return replace(request, settings=settings)
        return replace(request, objective=self.objective.value, products=self.products.value)

    def _counted(self) -> Request:
        counts: dict[str, Any] = {
            name: min(max(self.counts[name].value or low, low), high)
            for name, (low, high) in LIMITS.items()
            if name in _COUNTS
        }
        if not self.counts["chains"].value:
            counts["chains"] = None
        return fitted_to(self._dataset, Request(**counts)) if self._dataset else Request(**counts)

    def _correct(self, *_: object) -> None:
        request = self._counted()
        for name, box in self.counts.items():
            box.value = getattr(request, name)
