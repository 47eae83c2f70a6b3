"""The sparse prior on the columns: all the trees draw their variables from one unknown subset.

The subset has m of the p variables with odds 1/m, and is uniform given m. It is summed out, so the
prior of a forest depends only on how many variables it uses and how many trees it has of each size.
A large forest that has not needed a column then makes that column unlikely.
"""

import math

import numpy as np
from scipy.special import gammaln

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.compiling.kernels import in_place_kernel
from jumpforest.engine.forest.features.trees import MAX_LEAVES

_EVERY_SIZE_UP_TO, _SIZE_RATIO = 256, 1.1
"""Larger subsets come only in sizes of this ratio, so that a wide table's sum stays short."""
_NEGLIGIBLE = 20.0
# The columns of a table of subsets. From 1 to MAX_LEAVES they are by the size of a tree.
_SIZE, _LOG_PRIOR = 0, MAX_LEAVES + 1


def subset_table(n_variables: int, size_odds: Floats) -> Floats:
    """A row for each m: m, a tree's log odds against even odds by its size, and log P(m)."""
    sizes = list(range(1, min(n_variables, _EVERY_SIZE_UP_TO) + 1))
    while sizes and sizes[-1] < n_variables:
        sizes.append(min(round(sizes[-1] * _SIZE_RATIO), n_variables))
    m, table = np.array(sizes, dtype=np.int64), np.zeros((len(sizes), _LOG_PRIOR + 1))
    odds = np.diff(m, prepend=0) / m
    table[:, _SIZE], table[:, _LOG_PRIOR] = m, np.log(odds / odds.sum())
    for size in range(1, len(size_odds) + 1):
        large = m[m >= size]
        # A subset of fewer variables than the largest tree shares that size's odds among the rest.
        share = np.cumsum(size_odds)[np.minimum(large, len(size_odds)) - 1] / size_odds.sum()
        more_sets = _log_falling(n_variables, size) - _log_falling(large, size)
        table[m >= size, size] = more_sets - np.log(share)
    return table


def _log_falling(n: Ints | int, length: int) -> Floats:
    """log n(n − 1)…, with `length` factors."""
    logs: Floats = gammaln(np.add(n, 1)) - gammaln(np.add(n, 1 - length))
    return logs


@in_place_kernel
def log_factor(n_used: int, by_size: Ints, subsets: Floats) -> float:
    """The log of a forest's prior, less that under even odds. An empty table gives 0."""
    if n_used == 0 or len(subsets) == 0:
        return 0.0
    n_variables = subsets[-1, _SIZE]
    top, total, holds_used = -math.inf, 0.0, 0.0
    first = min(n_used, _EVERY_SIZE_UP_TO) - 1
    while subsets[first, _SIZE] < n_used:
        first += 1
    for row in range(first, len(subsets)):
        size = subsets[row, _SIZE]
        if row > first and size == subsets[row - 1, _SIZE] + 1:
            holds_used += math.log(size / (size - n_used))
        else:
            holds_used = math.lgamma(size + 1) - math.lgamma(size - n_used + 1)
        term = subsets[row, _LOG_PRIOR] + holds_used
        for n_leaves in range(1, MAX_LEAVES + 1):
            term += by_size[n_leaves] * subsets[row, n_leaves]
        if term > top:
            top, total = term, total * math.exp(top - term) + 1
        elif term > top - _NEGLIGIBLE:
            total += math.exp(term - top)
        else:
            break
    any_used = math.lgamma(n_variables + 1) - math.lgamma(n_variables - n_used + 1)
    return top + math.log(total) - any_used
