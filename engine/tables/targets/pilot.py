"""A quick regression of the target, for what must be decided before any chain runs.

It is cross-fitted: each row's score comes from a fit, and a choice of columns, that left it out.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.tables.targets.base import Target
from jumpforest.engine.tables.targets.outliers import LEAST_ROWS, least_rows, winsorised
from jumpforest.engine.tables.targets.regression import Responses

FEWEST_ROWS = 12
_N_FOLDS, _MOST_FITTED_ROWS, _MOST_COLUMNS, _TREE_LEAVES = 4, 1500, 12, 8
_BEND_SCALE = 0.3
"""Bends are penalised about ten times as much as straight lines are."""
_ROBUST_ITERATIONS = 3


def related_columns(X: Floats, values: Floats, count: int) -> Ints:
    """Those whose value or size is most correlated with some column of `values`, best first."""
    centred = X - X.mean(axis=0, dtype=np.float64)
    codes = (centred / centred.std(axis=0).clip(1e-300)).clip(-4, 4)
    aims = (values - values.mean(axis=0)) / values.std(axis=0).clip(1e-300)
    merits = np.maximum(np.abs(aims.T @ codes), np.abs(aims.T @ np.abs(codes))).max(axis=0)
    return np.argsort(-merits, kind="stable")[:count]


class _Basis:
    """The best few columns, then their bends and the leaves of a small tree on them."""

    def __init__(self, X: Floats, aims: Floats) -> None:
        from sklearn.tree import DecisionTreeRegressor  # It is slow to import.

        self._columns = related_columns(X, aims, min(_MOST_COLUMNS, 2 + len(X) // 30))
        self.n_straight = len(self._columns)
        own = X[:, self._columns].astype(np.float64)
        self._centres, self._scales = own.mean(axis=0), own.std(axis=0).clip(1e-300)
        codes = self._codes(X)
        self._knots = np.quantile(codes, [0.25, 0.5, 0.75], axis=0)
        self._ends = codes.min(axis=0), codes.max(axis=0)
        self._tree = DecisionTreeRegressor(
            max_leaf_nodes=_TREE_LEAVES, min_samples_leaf=LEAST_ROWS, random_state=0
        ).fit(codes, aims)
        self._leaves = np.unique(self._tree.apply(codes))

    def values(self, X: Floats) -> Floats:
        """Shape (n_features, n_rows)."""
        codes = self._codes(X)
        inside = codes.clip(*self._ends)
        bends = [np.square(inside), *(np.maximum(inside - knot, 0) for knot in self._knots)]
        leaves = self._tree.apply(codes)[:, np.newaxis] == self._leaves
        return np.hstack([codes, _BEND_SCALE * np.hstack(bends), leaves]).T

    def _codes(self, X: Floats) -> Floats:
        return np.asarray(((X[:, self._columns] - self._centres) / self._scales).clip(-1e6, 1e6))


class Pilot:
    """`target` chooses the columns. `scores` may then be asked of it under any likelihood."""

    def __init__(self, X: Floats, target: Target) -> None:
        aims, self._X = target.robust_columns(), X
        if not target.class_names:  # Ranks alone would hide a large step.
            aims = np.column_stack([aims, winsorised(target.rates)])
            aims = (aims - aims.mean(axis=0)) / aims.std(axis=0).clip(1e-300) * [0.5, 1]
        order = np.random.default_rng(0).permutation(len(X))
        order = order[np.argsort(target.strata()[order], kind="stable")]
        self._folds = []
        for turn in range(_N_FOLDS):
            train = np.delete(order, np.s_[turn::_N_FOLDS])
            train = train[:: 1 + len(train) // _MOST_FITTED_ROWS]
            basis = _Basis(X[train], aims[train])
            self._folds.append((train, order[turn::_N_FOLDS], basis, basis.values(X[train])))

    def scores(self, target: Target) -> Floats:
        """Of straight lines or of bends too, whichever predicts better: (n_responses, n_rows)."""
        both = np.empty((2, len(target.response_names), len(self._X)))
        for train, test, basis, known in self._folds:
            new = basis.values(self._X[test])
            fits = _coefficients(target.of_rows(train), known, basis.n_straight)
            for scores, own in zip(both, fits, strict=True):
                scores[:, test] = own[:, :1] + own[:, 1:] @ new[: own.shape[1] - 1]
        if target.takes_exposure:  # A far row's score would overflow.
            both = both.clip(max=np.log(2 * target.rates.max()))
        straight, bent = (target.terms_at(scores)[0].sum(axis=0) for scores in both)
        return np.asarray(both[int(target.mean(winsorised(straight - bent)) > 0)])


def _coefficients(target: Target, values: Floats, n_straight: int) -> Iterator[Floats]:
    """Of the first `n_straight` features, and then of all."""
    weights = np.ones(len(target.y)) if target.weights is None else target.weights
    weights = weights / weights.mean()
    if target.has_noise:
        yield from (_robust_fit(target, own, weights) for own in (values[:n_straight], values))
        return
    centre, start = target.score_scaling()[0], None
    if target.takes_exposure:
        target = replace(target, y=np.minimum(target.y, winsorised(target.y)))
    responses = Responses(target.responses(), weights, target, 1.0, target.offsets + centre)
    for own in values[:n_straight], values:
        with np.errstate(all="ignore"):
            start = responses.fit(own, start).coefficients
        yield start + centre * (np.arange(start.shape[1]) == 0)


def _robust_fit(target: Target, values: Floats, weights: Floats) -> Floats:
    """Ridge regression, in which a few wild rows have next to no weight."""
    design, centre = np.vstack([np.ones(len(weights)), values]), np.median(target.linked)
    aims = residuals = target.linked - centre
    penalty = np.diag(np.append(0, np.ones(len(values))))
    for _ in range(_ROBUST_ITERATIONS):
        weighted = design * (weights * student_weights(residuals, resistant_degrees(len(aims))))
        coefficients = np.linalg.solve(weighted @ design.T + penalty, weighted @ aims)
        residuals = aims - coefficients @ design
    coefficients[0] += centre
    return np.asarray(coefficients[np.newaxis])


def resistant_degrees(n_rows: float) -> float:
    """The ν at which Student's law ignores up to four wild rows, and follows the mean of more.

    Its scale breaks down once one row in ν + 1 is wild.
    """
    return max(n_rows / least_rows(round(n_rows)), 4.0)


def student_weights(residuals: Floats, degrees: float) -> Floats:
    """Each row's expected precision under Student's law, at about its likeliest scale."""
    squares = np.square(residuals)
    variance = np.square(winsorised(residuals)).mean() + 1e-300
    for _ in range(5):
        weights = (degrees + 1) / (degrees + squares / variance)
        variance = weights @ squares / weights.sum() + 1e-300
    return np.asarray(weights)
