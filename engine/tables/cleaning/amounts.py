"""Whether whole numbers are amounts, or the codes of classes."""

import numpy as np
from scipy import stats

from jumpforest.engine.arrays import Floats, Ints

_FEWEST_VALUES, _MOST_GRADES = 5, 10
_MOST_ROWS, _MOST_COLUMNS = 5000, 2000
_LEVEL = 1e-3


def are_amounts(numbers: Floats, X: Floats) -> bool:
    """True if they spread like counts or have many values, unless X shows no order in them."""
    values, labels, sizes = np.unique(numbers, return_inverse=True, return_counts=True)
    if len(values) < _FEWEST_VALUES:
        return False
    if len(values) > _MOST_GRADES and np.median(sizes) < 3 and np.ptp(values) > len(values):
        return True
    is_count = _spread_as_counts(values, sizes)
    if not is_count and len(values) <= _MOST_GRADES:
        return False
    rows = slice(None, None, 1 + len(X) // _MOST_ROWS)
    has_trend, is_unordered = _order_in(X[rows, :_MOST_COLUMNS], labels[rows])
    is_uneven = stats.chisquare(sizes).pvalue < _LEVEL
    return not is_unordered and bool(is_count or has_trend or is_uneven)


def _spread_as_counts(values: Floats, sizes: Ints) -> bool:
    """Whether they are close to a negative binomial law, with a thin upper tail."""
    shares, n_rows = sizes / sizes.sum(), sizes.sum()
    mean = shares @ values
    variance = shares @ np.square(values - mean)
    if values[0] < 0 or (values % 1).any() or variance < 0.7 * mean:
        return False
    size = mean**2 / max(variance - mean, 1e-3 * mean)
    excess = (shares - stats.nbinom.pmf(values, size, size / (size + mean))).clip(0).sum()
    is_near = excess < 0.1 + 0.4 * np.sqrt(len(values) / n_rows)
    return bool(is_near and sizes[-1] <= min(max(3, 0.04 * n_rows), sizes.max() / 3))


def _order_in(X: Floats, labels: Ints) -> tuple[bool, bool]:
    """Whether the columns' means follow the order of the labels, and whether they mostly do not."""
    labels = np.unique(labels, return_inverse=True)[1]
    n_rows, sizes = len(labels), np.bincount(labels)
    ranks = stats.rankdata(X[:, np.ptp(X, axis=0) > 0], axis=0)
    if not ranks.size or len(sizes) < 4 or n_rows < len(sizes) + 5:
        return False, False
    ranks = (ranks - ranks.mean(axis=0)) / ranks.std(axis=0)
    sums = np.array([np.bincount(labels, column) for column in ranks.T])
    between = np.square(sums) @ (1 / sizes)
    order = stats.zscore(stats.rankdata(labels))
    curves = np.linalg.qr(np.vander(order, 3, increasing=True))[0][:, 1:]
    trend = np.square(curves.T @ ranks).sum(axis=0)
    noise = np.maximum(n_rows - between, 1e-9) / (n_rows - len(sizes))
    n_rest, rest = len(sizes) - 3, between - trend
    has_trend = stats.f.sf((trend / 2 / noise).max(), 2, n_rows - len(sizes))
    has_rest = stats.f.sf(rest / n_rest / noise, n_rest, n_rows - len(sizes)) < _LEVEL / len(rest)
    is_unordered = (rest - n_rest * noise)[has_rest].sum() > 0.4 * trend[has_rest].sum()
    return bool(has_trend < _LEVEL / len(rest)), bool(is_unordered)
