"""How few rows are too few to learn from, and which values lie far beyond all the others.

A handful of wild targets may be typing mistakes. More than a handful are part of the noise's law.
"""

import numpy as np

from jumpforest.engine.arrays import Bools, Floats

LEAST_ROWS = 5
FENCE_RATIO = 5.0
_FAR_SHARE = 0.05


def least_rows(n_rows: int, usual: int = LEAST_ROWS) -> int:
    """`usual`, or fewer in a small table."""
    return max(min(usual, n_rows // 5), 1)


def fifth_largest(values: Floats) -> float:
    """Of a few values it is one nearer to the top, as `least_rows` says."""
    place = len(values) - least_rows(len(values))
    return float(np.partition(values, place)[place]) if len(values) else np.inf


def winsorised(values: Floats) -> Floats:
    """With none further from the median than five times the fifth furthest."""
    middle = np.median(values)
    fence = FENCE_RATIO * fifth_largest(np.abs(values - middle)) or np.inf
    return np.asarray(values.clip(middle - fence, middle + fence))


def beyond_a_gap(values: Floats, gap: float) -> Bools:
    """The few values beyond a gap of `gap` times the range of the others. NaN is never one."""
    rising = np.sort(values[np.isfinite(values)])
    if len(rising) < 2 * LEAST_ROWS:
        return np.zeros(len(values), dtype=bool)
    return (values > _last_before(rising, gap)) | (-values > _last_before(-rising[::-1], gap))


def _last_before(rising: Floats, gap: float) -> float:
    """The last value below a wide gap among the largest few, or infinity."""
    n_tail = max(1, int(_FAR_SHARE * len(rising)))
    tail = rising[-n_tail - 1 :]
    spreads = tail[:-1] - rising[n_tail]
    wide = np.flatnonzero((np.diff(tail) > gap * spreads) & (spreads > 0))
    return float(tail[wide[0]]) if wide.size else np.inf
