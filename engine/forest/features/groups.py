"""Rows that come in groups, such as a patient's visits, and so are not independent."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import fdtrc

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.tables.dataset import Dataset, with_rows

_NEARLY_CONSTANT = 0.8
_MOST_REPEATED = 20_000
"""The rows that a table of frequencies is written out to."""
_LEVEL = 0.01
"""A column is alike within groups if chance would explain that less often than this."""


def row_weights(dataset: Dataset) -> Floats:
    """What each row is worth as evidence: 1 if independent, and down to 1/m in a group of m.

    If ρ is the correlation within a group, a row is worth 1/(1 + (m − 1)ρ), by Kish's design
    effect. For the link between a column and the target, ρ is the product of their own
    correlations, and the largest is taken. So a patient with one label and like rows counts once,
    and a group whose rows have nothing in common counts in full.
    """
    if dataset.groups is None:
        return np.ones(len(dataset.y))
    _, groups, sizes = np.unique(dataset.groups, return_inverse=True, return_counts=True)
    targets = dataset.target.robust_columns()
    correlation = _largest_correlation(targets, groups) * _largest_correlation(dataset.X, groups)
    return np.asarray(1 / (1 + (sizes[groups] - 1) * correlation))


def varies_within_groups(dataset: Dataset) -> bool:
    """False without groups, and if a target belongs to its group, as a patient's diagnosis does.

    Random intercepts would then leave nothing to explain.
    """
    if dataset.groups is None:
        return False
    _, groups, sizes = np.unique(dataset.groups, return_inverse=True, return_counts=True)
    n_values = pd.Series(dataset.y).groupby(groups).nunique()[sizes > 1]
    if not (n_values > 1).any():
        return False
    correlation = _largest_correlation(dataset.target.robust_columns(), groups)
    return bool((n_values > 1).mean() > 0.5 or correlation < _NEARLY_CONSTANT)


def independent_part(dataset: Dataset) -> Dataset:
    """A fixed sample of rows that count alike, with no groups and no weights.

    A group gives as many rows as it is worth, and a row's chance is as its weight.
    """
    if dataset.groups is None and dataset.weights is None:
        return dataset
    rng, strata, rows = np.random.default_rng(0), dataset.strata, np.arange(len(dataset.y))
    if dataset.groups is not None:
        _, groups, sizes = np.unique(dataset.groups, return_inverse=True, return_counts=True)
        worth = np.rint(np.bincount(groups, row_weights(dataset)))
        order = np.lexsort((rng.random(len(groups)), groups))
        place_in_group = np.arange(len(order)) - (np.cumsum(sizes) - sizes)[groups[order]]
        rows = order[place_in_group < worth[groups[order]]]
    if (weights := dataset.target.weights) is not None:
        is_counted = dataset.target.has_frequencies
        most = max(1, weights.sum() / _MOST_REPEATED) if is_counted else np.quantile(weights, 0.9)
        expected = weights[rows] / most if is_counted else np.minimum(weights[rows] / most, 1)
        rows = rows.repeat(np.diff(np.floor(expected.cumsum() + 0.5), prepend=0).astype(int))
    lost = np.setdiff1d(strata, strata[rows])  # A rare class keeps a row.
    rows = np.sort([*rows, *(np.argmax(strata == stratum) for stratum in lost)])
    return replace(with_rows(dataset, rows), groups=None, weights=None)


def _largest_correlation(X: Floats, groups: Ints) -> float:
    """The intraclass correlation of the column that is most alike within groups, by ANOVA."""
    sizes, n_rows = np.bincount(groups), len(groups)
    if not 1 < len(sizes) < n_rows:
        return 0.0
    centred = X - X.mean(axis=0, dtype=np.float64)
    sums = sparse.csr_array((np.ones(n_rows), (groups, np.arange(n_rows)))) @ centred
    explained, total = np.square(sums).T @ (1 / sizes), np.einsum("ij,ij->j", centred, centred)
    share = np.divide(explained, total, out=np.zeros_like(total), where=np.ptp(X, axis=0) > 0).max()
    freedom = len(sizes) - 1, n_rows - len(sizes)
    between, within = share / freedom[0], max(1 - share, 1e-12) / freedom[1]
    if fdtrc(*freedom, between / within) * X.shape[1] > _LEVEL:
        return 0.0
    usual_size = (n_rows - np.square(sizes).sum() / n_rows) / freedom[0]
    return float((between - within) / (between + (usual_size - 1) * within))
