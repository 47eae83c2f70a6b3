"""Ties, constants and collinearity in a table's columns, which a density must deal with."""

import numpy as np
from sklearn.preprocessing import StandardScaler

from jumpforest.engine.arrays import Bools, Floats, Ints

# A column is collinear when earlier ones explain all but this share of its variance.
_UNEXPLAINED = 1e-9
# Where no column has more values than this, equal rows are coincidence and not repeats.
_COARSE_LEVELS = 16


def lattice_step(column: Floats) -> float:
    """The typical gap between the values of a discrete column, and 0 for any other column."""
    levels, counts = np.unique(column, return_counts=True)
    if not 1 < len(levels) <= len(column) / 2:
        return 0.0
    gaps = np.diff(levels)
    nearest_gap = np.minimum(np.append(gaps, np.inf), np.append(np.inf, gaps))
    return float(np.median(np.repeat(nearest_gap, counts)))


def dequantise(column: Floats, rng: np.random.Generator) -> Floats:
    """Spread each value of a discrete column over its cell, so that ties make no spikes."""
    step = lattice_step(column)
    return column + step * (rng.random(len(column)) - 0.5) if step else column


def repeat_groups(X: Floats) -> Ints:
    """A number for each row, which the rows that repeat it share."""
    if any(len(np.unique(column)) > _COARSE_LEVELS for column in X.T):
        return np.unique(X, axis=0, return_inverse=True)[1].ravel()
    return np.arange(len(X))


def varying_columns(values: Floats) -> Bools:
    """Which columns change by more than rounding error."""
    return np.asarray(np.ptp(values, axis=0) > 1e-13 * np.abs(values).max(axis=0))


def scaled(values: Floats) -> Floats:
    """Columns of mean 0 and variance 1, as an array whatever scikit-learn's output is set to."""
    return np.asarray(StandardScaler().fit_transform(values))


def independent_columns(correlation: Floats) -> list[int]:
    """The columns that are not linear functions of earlier ones."""
    residual = correlation.copy()
    kept = []
    for column in range(len(residual)):
        if (pivot := residual[column, column]) > _UNEXPLAINED:
            kept.append(column)
            residual -= np.outer(residual[column], residual[column] / pivot)
    return kept


def symmetric_roots(covariance: Floats) -> tuple[Floats, Floats]:
    """Σ^(−1/2) and Σ^(1/2): the sphering that stays closest to the original columns."""
    variances, axes = np.linalg.eigh(covariance)
    deviations = np.sqrt(np.maximum(variances, 1e-14 * variances[-1]))
    return (axes / deviations) @ axes.T, (axes * deviations) @ axes.T
