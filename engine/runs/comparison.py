"""Whether two runs sample the same law."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import ndtri

from jumpforest.engine.phrases import figure
from jumpforest.engine.runs.diagnosis import Diagnosis
from jumpforest.engine.runs.distances import reference_points
from jumpforest.engine.runs.quantities import Quantity
from jumpforest.engine.runs.ragged import Ragged

_LEVEL = 0.002
"""For all quantities together. Errors are themselves estimates, so alarms are somewhat commoner."""
_SCREENED_DRAWS = 500


class RunComparison:
    """What `compare_runs` returns. It is true if the runs `agree`."""

    def __init__(self, first: Diagnosis, second: Diagnosis) -> None:
        self.diagnoses = first, second
        rows, n_tried = list(_size_rows(first, second)), 0
        theirs = {q.name: q for q in second.quantities if q.n_tried == 1}
        pairs = [(q, theirs[q.name]) for q in first.quantities if q.name in theirs]
        names = first.layout.parameters
        if first.has_places and second.has_places and len(names) == len(second.layout.parameters):
            groups = [Ragged.joined(own.kept_draws(_SCREENED_DRAWS)) for own in self.diagnoses]
            points, n_tried = reference_points(groups)
            pairs += zip(first.distances(points), second.distances(points), strict=True)
        for one, other in pairs:
            error = np.hypot(_error_of_mean(one), _error_of_mean(other))
            rows.append((one.name, one.kept.mean(), other.kept.mean(), error))
        self.table = table = pd.DataFrame(rows, columns=["quantity", "first", "second", "error"])
        """The mean of each quantity in each run, the `error` of their difference, and `z`."""
        table["z"] = ((table["first"] - table["second"]) / table["error"]).fillna(0)
        self._limit = -ndtri(_LEVEL / 2 / (len(rows) + n_tried))

    @property
    def differ(self) -> bool:
        return bool(self.table["z"].abs().max() > self._limit)

    @property
    def agree(self) -> bool:
        """A run that has not converged has errors so wide that it would agree with any."""
        return not self.differ and all(own.grade != "not converged" for own in self.diagnoses)

    @property
    def verdict(self) -> str:
        worst = self.table.loc[self.table["z"].abs().idxmax()]
        gap = (
            f"{worst['quantity']}, at {figure(worst['first'])} against {figure(worst['second'])} "
            f"(± {figure(worst['error'], 2)})"
        )
        if self.differ:
            return f"The runs differ, most in {gap}."
        if self.agree:
            return f"The runs agree within their errors. They are furthest apart in {gap}."
        return f"Undecided, since the runs have not both converged. They differ most in {gap}."

    def __bool__(self) -> bool:
        return self.agree

    def __repr__(self) -> str:
        table = self.table.to_string(index=False, float_format=figure)
        return f"{self.verdict}\n\n{table}"


def _size_rows(first: Diagnosis, second: Diagnosis) -> Iterator[tuple[str, float, float, float]]:
    both = first.sizes.join(second.sizes, how="outer", rsuffix="_second")
    # A run that never reached some k is at least as unsure of it as of its rarest.
    errors = {name: both[name].fillna(both[name].min()) for name in ("error", "error_second")}
    both = both.fillna(0).assign(error=np.hypot(*errors.values()))
    for k, row in both.iterrows():
        yield f"p({first.size.name} = {k})", row.probability, row.probability_second, row.error


def _error_of_mean(quantity: Quantity) -> float:
    n_draws = len(quantity.kept) if quantity.is_stuck else quantity.ess
    return float(quantity.kept.std() / np.sqrt(n_draws))
