"""Whether neighbouring rows err alike, as the days of a time series do."""

import numpy as np
from scipy.stats import rankdata

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.tables.dataset import Dataset

_LEAST_CORRELATION, _LEAST_ERRORS = 0.2, 4.0


def neighbour_warning(dataset: Dataset, rows: Ints, forecasts: Floats) -> str:
    """From the forecasts for some rows. Empty if their residuals are unlike their neighbours'."""
    if dataset.target.has_frequencies:
        return ""
    order = np.argsort(rows if dataset.times is None else dataset.times[rows], kind="stable")
    rows, y = rows[order], dataset.y[rows[order]]
    n_runs, steps = 1 + np.count_nonzero(np.diff(y)), np.diff(y)
    if n_runs <= 2 * len(np.unique(dataset.strata)) or not (steps.min() < 0 < steps.max()):
        return ""  # The table is only sorted by its target.
    residuals = dataset.target.residuals(forecasts[order], y)
    ranks = rankdata(residuals, axis=0) - (len(rows) + 1) / 2
    is_pair = np.ones(len(steps), dtype=bool)
    if dataset.groups is not None:  # That a group's rows are alike is allowed for.
        is_pair = np.diff(dataset.groups[rows]) != 0
    products = (ranks[1:] * ranks[:-1])[is_pair]
    if not products.size or not ranks.any():
        return ""
    correlation = products.mean() / np.square(ranks).mean()
    if correlation < max(_LEAST_CORRELATION, _LEAST_ERRORS / len(products) ** 0.5):
        return ""
    found = (
        f"Neighbouring rows have like residuals (correlation {correlation:.2f}), so the rows are "
        "not independent, and unrelated columns can look certain."
    )
    if dataset.times is not None:
        return f"{found} Trust the errors, which are of later rows, and not the probabilities."
    return (
        f"{found} If they are in order of time, name the column that holds it as the time. If they "
        "come in sets, name their column as the group."
    )
