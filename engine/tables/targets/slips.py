"""Values that lie far from all the others, and which of a target's are slips of the pen."""

import numpy as np

from jumpforest.engine.arrays import Bools, Floats
from jumpforest.engine.tables.targets.pilot import trimmed_residuals

LEAST_ROWS = 10
_STRAY_SHARE = 0.05
_PILOT_ROWS, _RESIDUAL_GAP = (30, 20_000), 2.0
_FEWEST_ALIKE = 3
_LEAST_CORRELATION = 0.3
_STEEPEST_POWER, _TREND_SLACK = 4, 10.0
"""Beyond the other rows, a trend may grow as this power, times this for its noise."""


def strays(values: Floats, gap: float) -> Bools:
    """The few beyond a gap of `gap` times the range of the others. NaN is never one."""
    rising = np.sort(values[np.isfinite(values)])
    if len(rising) < LEAST_ROWS:
        return np.zeros(len(values), dtype=bool)
    return (values > _upper_fence(rising, gap)) | (-values > _upper_fence(-rising[::-1], gap))


def stray_residuals(values: Floats, X: Floats, is_skipped: Bools) -> Bools:
    """The rows far from what their columns suggest, though they may be near other values.

    Among many rows one of these has no sway, and nor has a miss that is small beside the target.
    """
    found, rows = np.zeros_like(is_skipped), np.flatnonzero(~is_skipped)
    if _PILOT_ROWS[0] <= len(rows) <= _PILOT_ROWS[1] and np.ptp(values[rows]):
        residuals = trimmed_residuals(X[rows], values[rows])
        found[rows] = strays(residuals, _RESIDUAL_GAP) & (np.abs(residuals) > values[rows].std())
    return found


def slips(values: Floats, X: Floats, is_stray: Bools) -> Bools:
    """The strays of a target that the columns do not account for.

    A forest can isolate any one row, and would gain more by that than by any true rule.
    """
    if not is_stray.any():
        return is_stray
    return is_stray & ~_continue_a_trend(values, X, is_stray) & ~_share_a_rule(X, is_stray)


def _upper_fence(rising: Floats, gap: float) -> float:
    """The last value below a wide gap among the largest few, or infinity."""
    n_tail = max(1, int(_STRAY_SHARE * len(rising)))
    tail = rising[-n_tail - 1 :]
    spreads = tail[:-1] - rising[n_tail]
    wide = np.flatnonzero((np.diff(tail) > gap * spreads) & (spreads > 0))
    return float(tail[wide[0]]) if wide.size else np.inf


def _continue_a_trend(values: Floats, X: Floats, is_stray: Bools) -> Bools:
    """The rows that lie far enough beyond all others in a column which the target follows."""
    is_usual = ~is_stray & np.isfinite(values)
    usual, centred = X[is_usual], values[is_usual] - values[is_usual].mean()
    spreads = usual.std(axis=0) * centred.std() * len(usual)
    correlations = centred @ usual / np.where(spreads > 0, spreads, np.inf)
    trends = np.sign(correlations) * (np.abs(correlations) > _LEAST_CORRELATION)
    heights = _reach(values[is_stray, np.newaxis], values[is_usual, np.newaxis])
    lengths = (_reach(X[is_stray], usual) * trends * np.sign(heights)).max(axis=1, initial=0)
    # Some row is the last in each column, so being the last does not account for any value.
    is_near = np.abs(heights[:, 0]) <= _TREND_SLACK * lengths**_STEEPEST_POWER
    found = np.zeros_like(is_stray)
    found[is_stray] = (lengths > 1) & is_near
    return found


def _reach(rows: Floats, usual: Floats) -> Floats:
    """Signed distances from each column's mean, where 1 is that of its last usual value."""
    centres = usual.mean(axis=0)
    ends = np.where(rows > centres, usual.max(axis=0) - centres, centres - usual.min(axis=0))
    return np.asarray((rows - centres) / np.where(ends > 0, ends, np.inf))


def _share_a_rule(X: Floats, is_stray: Bools) -> Bools:
    """The rows where a rule of up to four conditions holds for several strays and little else."""
    if is_stray.sum() < _FEWEST_ALIKE:
        return np.zeros_like(is_stray)
    from sklearn.tree import DecisionTreeClassifier  # It is slow to import.

    tree = DecisionTreeClassifier(max_depth=4, class_weight="balanced", random_state=0)
    cells = tree.fit(X - np.median(X, axis=0), is_stray).apply(X - np.median(X, axis=0))
    n_strays, n_rows = np.bincount(cells, is_stray), np.bincount(cells)
    return np.asarray(((n_strays >= _FEWEST_ALIKE) & (n_strays > n_rows / 2))[cells])
