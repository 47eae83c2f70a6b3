"""Finding target leakage: columns that alone predict nearly every label."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import gammaln
from scipy.stats import rankdata

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.tables.cleaning.treatments import Treatment

_MOST_ROWS = 20_000
_MOST_LEVELS = 50
_MOST_RELATIVE_ERROR = 0.04
"""A column leaks if its error is at most this share of that of guessing the commonest class."""
_SIGNIFICANCE = 0.01
# In 20 rows, chance gives such a rank correlation far less than once in a million columns.
_LEAST_RANK_R2, _LEAST_ROWS = 0.998, 20


def leaking_numbers(treatments: Sequence[Treatment], y: Floats) -> list[str]:
    """The columns that rise or fall with a numeric target almost exactly."""
    rows = np.random.default_rng(0).permutation(len(y))[:_MOST_ROWS]
    found = []
    for treatment in treatments:
        values = treatment.column.numbers[rows]
        known = np.isfinite(values)
        if treatment.kind == "number" and known.sum() >= max(_LEAST_ROWS, len(rows) / 2):
            first, second = (rankdata(each[known]) for each in (values, y[rows]))
            first, second = first - first.mean(), second - second.mean()
            if (first @ second) ** 2 > _LEAST_RANK_R2 * (first @ first) * (second @ second):
                found.append(treatment.column.name)
    return found


def leaking_columns(treatments: Sequence[Treatment], labels: Ints) -> list[str]:
    """The columns that tell nearly every label alone, where chance would not explain it."""
    used = [treatment for treatment in treatments if treatment.levels]
    rows = np.random.default_rng(0).permutation(len(labels))[:_MOST_ROWS]
    labels = np.unique(labels[rows], return_inverse=True)[1]
    sizes = np.bincount(labels)
    log_labellings = gammaln(len(labels) + 1) - gammaln(sizes + 1).sum()
    found = []
    for treatment in used:
        categories, numbers = treatment.categories, treatment.column.numbers
        bins = categories.codes[rows] + 1 if categories else _bins(numbers[rows], labels, sizes)
        n_bins = int(bins.max()) + 1
        counts = np.bincount(bins * len(sizes) + labels, minlength=n_bins * len(sizes))
        n_wrong = len(labels) - counts.reshape(n_bins, -1).max(axis=1).sum()
        log_tries = math.log(len(used)) + n_bins * math.log(len(sizes))
        is_beyond_chance = log_tries - log_labellings < math.log(_SIGNIFICANCE)
        if is_beyond_chance and n_wrong <= _MOST_RELATIVE_ERROR * (len(labels) - sizes.max()):
            found.append(treatment.column.name)
    return found


def _bins(values: Floats, labels: Ints, sizes: Ints) -> Ints:
    """A few values as they are, or else a range for each class. Gaps have a bin of their own."""
    levels, ranks, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(levels) <= min(_MOST_LEVELS, len(values) // 5):
        return ranks
    order = np.argsort(np.bincount(labels, weights=ranks) / sizes)
    ranges = np.searchsorted(np.cumsum(sizes[order]), np.cumsum(counts) - counts / 2)
    return np.where(np.isnan(values), len(sizes), ranges[ranks])
