"""Whether the features found could be an accident of the search."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.linalg import orth
from scipy.special import betainc, chdtrc, xlogy
from sklearn.utils.extmath import randomized_svd

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.forest.features.forms import MOST_SHAPED_LEAVES, forms_of, kind_of
from jumpforest.engine.forest.features.groups import independent_part
from jumpforest.engine.forest.features.leaves import Feature, Leaf, product_values
from jumpforest.engine.forest.features.rows import capped_rows
from jumpforest.engine.forest.features.scores import standardised
from jumpforest.engine.forest.features.table import FeatureTable
from jumpforest.engine.forest.screening.problem import Problem
from jumpforest.engine.tables.dataset import Dataset

LEVEL = 0.01

_MOST_TESTED = 20
_FORMS_OF_A_CONDITION = 50
"""The most thresholds, bands and levels that the evidence tries on one column."""
_JOINT_SIZES = (2, 3, 4, 5)
_LEAST_ROWS_PER_CELL = 5
_MOST_CELLS = 2**22
_MOST_ROWS_REGRESSED = 60
_SHUFFLES = 999
# The shares of the level: one test for a single strong feature, one for many weak ones.
_STRONG_SHARE = 0.5


def p_value(
    problem: Problem, features: Sequence[Feature], seed: int, bayes: float | None = None
) -> float:
    """About the largest chance of as much evidence, if the labels had nothing to do with X.

    `bayes` is such a chance from the chains' own model, which allows for every role of the rows.
    The other tests need rows that are exchangeable.
    """
    dataset = problem.dataset
    if dataset.weights is not None and dataset.error_model.target.weights is None:
        problem = Problem(replace(dataset, weights=None), problem.screen)
    if bayes is None:
        return _exchangeable_p(problem, features, seed)
    roles = dataset.groups, dataset.exposure, dataset.error_model.periods
    if any(role is not None for role in roles):
        return bayes
    return min(1.0, 2 * bayes, 2 * _exchangeable_p(problem, features, seed))


def _exchangeable_p(problem: Problem, features: Sequence[Feature], seed: int) -> float:
    if problem.dataset.groups is not None or problem.dataset.weights is not None:
        problem = Problem.of(independent_part(problem.dataset))
    table = problem.screen.table
    alone = min((corrected_p(problem, feature) for feature in features[:_MOST_TESTED]), default=1)
    columns = list(dict.fromkeys(leaf.column for feature in features for leaf in feature.factors))
    together = min(_joint_p(table, columns[:size]) for size in _JOINT_SIZES)
    tests = [alone, together, *_regression_ps(problem.dataset, columns)]
    strong = len(tests) * min(tests)
    if strong < 1 / _SHUFFLES:
        return strong / _STRONG_SHARE  # Shuffling could not go lower.
    weak = _shuffled_p(table, np.random.default_rng(seed))
    return min(1.0, strong / _STRONG_SHARE, weak / (1 - _STRONG_SHARE))


def _regression_ps(dataset: Dataset, columns: Sequence[int]) -> list[float]:
    """F-tests of a number on the first few columns, where the rows are too few to be put in bins.

    Each row is predicted from the others, so that no one extreme row can pass for a fit.
    """
    y, n_rows = dataset.y, len(dataset.y)
    if not dataset.is_numeric or n_rows > _MOST_ROWS_REGRESSED or len(np.unique(y)) < n_rows:
        return []
    centred, found = y - y.mean(), []
    for size in range(1, min(len(columns), n_rows // 3, 4) + 1):
        basis = orth(
            np.column_stack([np.ones(n_rows), standardised(dataset.X[:, columns[:size]].T).T])
        )
        leverages = np.square(basis).sum(axis=1).clip(max=1 - 1e-9)
        left = np.square((centred - basis @ (centred @ basis)) / (1 - leverages)).sum()
        chance = betainc((n_rows - size - 1) / 2, size / 2, min(left / (centred @ centred), 1))
        found.append(math.comb(dataset.X.shape[1], size) * 2.0**size * chance)
    return [min(found, default=1.0)]


def corrected_p(problem: Problem, feature: Feature) -> float:
    """A G-test, times the number of features of this size that the search could have found."""
    table, values = problem.screen.table, product_values(feature.factors, problem.dataset.X)
    columns = [leaf.column for leaf in feature.factors]
    size = len(columns)
    n_possible = math.comb(table.n_columns, size) * 2.0**size
    if size <= MOST_SHAPED_LEAVES:
        n_possible *= len(forms_of(tuple(kind_of(table, c) for c in columns))[0])
    n_possible *= math.prod(_FORMS_OF_A_CONDITION for x in feature.factors if _is_cut(x, table))
    if table.is_discrete[columns].all() or np.isin(values, (0, 1)).all():
        return n_possible * _g_test(np.unique(values.round(), return_inverse=True)[1], table.labels)
    cuts = np.quantile(values, [0.5]), np.quantile(values, [0.25, 0.5, 0.75])
    return 2 * n_possible * min(_g_test(np.searchsorted(c, values), table.labels) for c in cuts)


def _is_cut(leaf: Leaf, table: FeatureTable) -> bool:
    return not table.is_discrete[leaf.column] and not leaf.shape.kind.is_whole_column


def _joint_p(table: FeatureTable, columns: Sequence[int]) -> float:
    """The same for the cells of several columns, which may say nothing one by one."""
    cells = np.zeros(table.n_rows, dtype=np.int64)
    for column in columns:
        values = table.columns[column]
        quantiles = [0.25, 0.5, 0.75] if len(columns) == 2 else [0.5]
        cuts = [-0.5, 0.5] if table.is_discrete[column] else np.quantile(values, quantiles)
        cells = 4 * cells + np.searchsorted(cuts, values)
    if table.n_rows < _LEAST_ROWS_PER_CELL * table.n_classes * len(np.unique(cells)):
        return 1.0
    n_possible = math.comb(table.n_columns, len(columns)) * 2.0 ** len(columns)
    return n_possible * _g_test(cells, table.labels)


def _g_test(bins: Ints, labels: Ints) -> float:
    counts = np.zeros((bins.max() + 1, labels.max() + 1))
    np.add.at(counts, (bins, labels), 1)
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    if freedom == 0:
        return 1.0
    by_bin, by_class, total = counts.sum(axis=1), counts.sum(axis=0), len(labels)
    statistic = 2 * xlogy(counts, counts * total / np.outer(by_bin, by_class)).sum()
    # Williams's correction, for small counts.
    excess = (total * (1 / by_bin).sum() - 1) * (total * (1 / by_class).sum() - 1)
    return float(chdtrc(freedom, max(statistic, 0) / (1 + excess / (6 * total * freedom))))


def _shuffled_p(table: FeatureTable, rng: np.random.Generator) -> float:
    """A permutation test of Σ η⁴ over the columns, which many weak ones raise together.

    It is taken with and without the first principal component, since one nuisance that all the
    columns share, such as the brightness of an array, can drown the rest.
    """
    rows = capped_rows(table.labels, max(200, _MOST_CELLS // table.n_columns))
    values, labels = table.columns[:, rows], table.labels[rows]
    values = standardised(values)
    shared = randomized_svd(values, 1, random_state=0)[2]
    versions = values, standardised(values - (values @ shared.T) @ shared)
    shuffles = np.array([labels, *(rng.permutation(labels) for _ in range(_SHUFFLES))])
    n_parts = math.ceil(len(shuffles) * max(values.shape) / _MOST_CELLS)
    parts = np.array_split(shuffles, min(n_parts, len(shuffles)))
    totals = np.array([np.concatenate([_separation(v, part) for part in parts]) for v in versions])
    n_as_high = (totals[:, None, :] >= totals[:, :, None] * (1 - 1e-5)).sum(axis=2).min(axis=0)
    return float(np.mean(n_as_high <= n_as_high[0]))


def _separation(values: Floats, labellings: Ints) -> Floats:
    between = np.zeros((len(values), len(labellings)), dtype=np.float32)
    for label, count in zip(*np.unique(labellings[0], return_counts=True), strict=True):
        between += np.square(values @ (labellings == label).T.astype(np.float32)) / int(count)
    totals: Floats = np.square(between).sum(axis=0, dtype=np.float64)
    return totals
