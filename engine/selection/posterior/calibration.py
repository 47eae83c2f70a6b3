"""From the chains' draws to predictions that are means, and to the law of their noise."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from jumpforest.engine.forest.chain.events import ChainState
from jumpforest.engine.forest.evidence.models.intercepts import intercept_groups
from jumpforest.engine.forest.features.leaves import Leaf, Shape
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.selection.posterior.ensemble import (
    DRIFT,
    LOG_VARIANCE,
    SMEARING,
    DrawnFunctions,
)
from jumpforest.engine.selection.posterior.products import Products
from jumpforest.engine.tables.dataset import Dataset
from jumpforest.engine.tables.targets.log_link import LogLink
from jumpforest.engine.tables.targets.outliers import winsorised
from jumpforest.engine.tables.targets.regression import Responses

_ABOVE, _AT_MOST, _EXCESS = Shape("above"), Shape("at most"), Shape("excess")
_N_QUANTILES, _MOST_KNOTS, _CENTRING_ROWS = 400, 60, 1000
_SMEARING_DEPTH, _SMEARING_ROWS, _SMEARING_ERROR = 4, 25, 0.1
"""Rows are parted while that changes their log variance by about so much."""


def calibrated(
    dataset: Dataset, settings: Settings, states: Sequence[ChainState], with_level: bool = True
) -> DrawnFunctions:
    """`with_level` adds the level of a series in time, which is no part of any forest."""
    X, target = dataset.X, dataset.target
    has_intercepts = intercept_groups(dataset, settings) is not None
    functions = DrawnFunctions.of(X, dataset.error_model.target, states)
    if with_level and has_intercepts and dataset.groups is None:
        functions = _with_level(functions, dataset, states)
    if target.has_noise:
        functions = _with_spread(functions, dataset, states)
        if dataset.error_model.is_skewed and not has_intercepts:
            functions = _with_residuals(functions, dataset)
    # Heavy tails and logarithms fit the middle of the target, but its mean is predicted.
    functions = functions.shifted(target.calibration(functions.mean_scores(X).T))
    if target.has_noise and target.takes_exposure:
        return _with_smearing(functions, dataset)
    return functions


def _with_spread(
    functions: DrawnFunctions, dataset: Dataset, states: Sequence[ChainState]
) -> DrawnFunctions:
    """The stumps' mean log variance. Each draw keeps its own mean variance over the rows."""
    steps: dict[Leaf, float] = defaultdict(float)
    for state in states:
        for column, cut, below, above in state.latent.get("stumps", ()):
            if column >= 0:
                steps[Leaf(int(column), cut, 1.0, _ABOVE)] += np.log(below / above) / len(states)
    products = Products.of([(leaf,) for leaf in steps])
    functions = functions.plus(products, noise=(LOG_VARIANCE, np.array(list(steps.values()))))
    factors = np.array([state.latent.get("unevenness", 1.0) for state in states])
    factors /= np.exp(functions.noise_sums(dataset.X)[LOG_VARIANCE]).mean()
    noise = functions.noise.copy()
    noise[0] *= factors
    noise[3] /= factors  # The groups' variance is a ratio to the noise's.
    return replace(functions, noise=noise)


def _with_residuals(functions: DrawnFunctions, dataset: Dataset) -> DrawnFunctions:
    X, target = dataset.X, dataset.target
    variances = functions.noise[0].mean() * np.exp(functions.noise_sums(X)[LOG_VARIANCE])
    # Residuals are smaller than the noise, by about the share of the rows that the terms use up.
    variances *= max(1 - functions.terms.shape[1] / functions.n_draws / len(X), 0.5)
    residuals = winsorised((target.linked - functions.mean_scores(X)[0]) / np.sqrt(variances))
    levels = (np.arange(_N_QUANTILES) + 0.5) / _N_QUANTILES
    return replace(
        functions, residuals=np.quantile(residuals[target.sample(len(X)).drawn(len(X))], levels)
    )


def _with_smearing(functions: DrawnFunctions, dataset: Dataset) -> DrawnFunctions:
    """The factor from a logarithm to a mean grows with the noise's variance (Manning 1998).

    So a small tree parts the rows by that variance, and each part's predictions get its own total.
    """
    used = functions.products.only(np.flatnonzero(functions.noise_terms[LOG_VARIANCE]))
    if not len(used):
        return functions
    from sklearn.tree import DecisionTreeRegressor  # It is slow to import.

    X, steps = dataset.X, used.values(dataset.X).T.astype(np.float32)
    model = DecisionTreeRegressor(
        max_depth=_SMEARING_DEPTH,
        min_samples_leaf=_SMEARING_ROWS,
        min_impurity_decrease=_SMEARING_ERROR**2,
        random_state=0,
    ).fit(steps, functions.noise_sums(X)[LOG_VARIANCE])
    tree, conditions = model.tree_, {0: list[Leaf]()}
    for node in np.flatnonzero(tree.children_left >= 0).tolist():
        above, path = used.leaves[used.factors[tree.feature[node], 0]], conditions.pop(node)
        conditions[tree.children_left[node]] = [*path, above._replace(shape=_AT_MOST)]
        conditions[tree.children_right[node]] = [*path, above]
    if len(conditions) == 1:
        return functions
    scores, nodes = functions.mean_scores(X).T, model.apply(steps)
    target = dataset.target.winsorised(scores)
    assert isinstance(target, LogLink)
    sets = (np.flatnonzero(nodes == node) for node in conditions)
    logs = np.concatenate([LogLink.intercepts(target.of_rows(rows), scores[rows]) for rows in sets])
    return functions.plus(
        Products.of(list(conditions.values())), logs[np.newaxis], (SMEARING, logs)
    )


def _with_level(
    functions: DrawnFunctions, dataset: Dataset, states: Sequence[ChainState]
) -> DrawnFunctions:
    """A series' drifting level as a broken line, if its time is a column that new rows have too.

    The level is then known within the series, and is less and less certain beyond its ends.
    """
    X, times, target = dataset.X, dataset.error_model.times, dataset.error_model.target
    assert times is not None
    columns = np.flatnonzero((times[:, np.newaxis] == X).all(axis=0))
    if not len(columns):
        return functions
    column, variance = int(columns[0]), float(np.mean(functions.noise[0] * functions.noise[3]))
    unshrunk = [replace(state, latent=state.latent | {"group_variance": 0.0}) for state in states]
    functions = DrawnFunctions.of(X, target, unshrunk)
    # A draw's intercept trades off against its level, so only their sum is well known.
    rows = X[target.sample(_CENTRING_ROWS).rows]
    departures = (functions.scores(rows) - functions.mean_scores(rows)[:, np.newaxis]).mean(axis=2)
    functions = replace(functions, intercepts=functions.intercepts - departures)
    knots = np.unique(np.quantile(np.unique(times), np.linspace(0, 1, _MOST_KNOTS), method="lower"))
    hinges = [
        (Leaf(column, start, end - start, _EXCESS),) for start, end in pairwise(knots.tolist())
    ]
    ramps = replace(Products.of(hinges), bounds=np.tile([0.0, 1.0], (len(hinges), 1)))

    # The level's rises from knot to knot are independent, so a ridge regression finds them.
    rise, scores = (2 * variance / len(ramps)) ** 0.5, functions.mean_scores(X)
    weights = np.ones(len(X)) if target.weights is None else target.weights
    if target.has_noise:
        noise = functions.noise[0].mean() + rise**2 / 12
        regression = Responses(target.linked[np.newaxis], weights / noise, target, 1.0, scores)
    else:
        law = replace(target, dispersion=functions.noise[2].mean())
        regression = Responses(target.responses(), weights, law, 1.0, scores + target.offsets)
    fit = regression.fit(rise * ramps.values(X))
    functions = functions.plus(ramps, rise * fit.coefficients[:, 1:]).shifted(
        fit.coefficients[:, 0]
    )

    noise, span = functions.noise.copy(), knots[-1] - knots[0]
    noise[3] = rise**2 / 12 / noise[0]  # What the level does between two knots.
    ends = Leaf(column, knots[-1], span, _EXCESS), Leaf(column, knots[0], span, Shape("shortfall"))
    beyond = Products.of([(leaf,) for leaf in ends])
    functions = functions.plus(beyond, noise=(DRIFT, np.full(2, 2 * variance)))
    return replace(functions, noise=noise, shifts=np.zeros(len(scores)))
