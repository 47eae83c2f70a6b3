"""A quick additive model of a number, for what must be decided before any chain runs."""

import math

import numpy as np
from scipy import stats

from jumpforest.engine.arrays import Floats

_PILOT_COLUMNS = 12
_KEPT_SHARE = 0.95


def additive_basis(X: Floats, y: Floats, *, bends: bool = True, tails: bool = False) -> Floats:
    """The best few columns, clipped, as orthogonal rows of variance 1.

    `bends` adds their squares and hinges. `tails` adds them unclipped: a sum follows a skewed
    column to its end, but rows that are held out would then be predicted wildly.
    """
    X = X[:, np.ptp(X, axis=0) > 0].astype(np.float64)
    if not X.size:
        return np.zeros((0, len(y)))
    whole, ranks = stats.zscore(X, axis=0), stats.zscore(stats.rankdata(y))
    codes = whole.clip(-4, 4)
    merits = np.maximum(np.abs(ranks @ codes), np.abs(ranks @ np.abs(codes)))
    chosen = np.argsort(-merits, kind="stable")[: min(_PILOT_COLUMNS, 1 + len(y) // 50)]
    best = codes[:, chosen]
    hinges = [np.maximum(best - knot, 0) for knot in np.quantile(best, [0.25, 0.5, 0.75], axis=0)]
    columns = np.hstack([best, *[np.square(best), *hinges] * bends, *[whole[:, chosen]] * tails])
    vectors, lengths, _ = np.linalg.svd(columns - columns.mean(axis=0), full_matrices=False)
    return np.asarray(vectors[:, lengths > 1e-6 * lengths[0]].T * math.sqrt(len(y)))


def trimmed_residuals(X: Floats, y: Floats) -> Floats:
    """Of a second fit, which leaves out the rows that the first fitted worst."""
    basis, centred = additive_basis(X, y), y - y.mean()
    misses = np.abs(centred - basis @ centred @ basis / len(y))
    is_kept = misses <= np.quantile(misses, _KEPT_SHARE)
    design = np.vstack([np.ones(len(y)), basis]).T
    return np.asarray(centred - design @ np.linalg.lstsq(design[is_kept], centred[is_kept])[0])
