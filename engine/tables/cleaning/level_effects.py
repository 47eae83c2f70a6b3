"""A category of many levels as one feature: each level's random intercept.

This is target encoding. A level's effect is the mean of a pilot's residuals in its rows, shrunk
towards 0 as far as the levels' variance says. A training row gets the effect that other rows give,
or a forest would read the row's own target from it.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.tables.dataset import Dataset, Input
from jumpforest.engine.tables.targets.error_model import ErrorModel
from jumpforest.engine.tables.targets.outliers import winsorised

_N_FOLDS = 20


def with_level_effects(dataset: Dataset, exposure: Floats | None = None) -> Dataset:
    """The effects are learned from these rows alone. Without `level_codes`, X holds the codes."""
    if not dataset.level_effects:
        return dataset
    places, codes = _places(dataset), dataset.level_codes
    codes = dataset.X[:, places].astype(np.int64) if codes is None else codes
    X, effects = dataset.X.copy(), {}
    X[:, places] = 0
    residuals, weights = _working_residuals(dataset, X, exposure)
    units = np.arange(len(X)) if dataset.groups is None else pd.factorize(dataset.groups)[0]
    turns = np.random.default_rng(0).permutation(len(X))[units] % _N_FOLDS
    for place, own, (name, levels) in zip(
        places, codes.T, dataset.level_effects.items(), strict=True
    ):
        ridge, cells = _ridge(own, residuals, weights), own * _N_FOLDS + turns
        sums, sizes = (
            np.bincount(cells, values, len(levels) * _N_FOLDS).reshape(-1, _N_FOLDS)
            for values in (weights * residuals, weights)
        )
        totals, counts = sums.sum(axis=1), sizes.sum(axis=1) + ridge
        effects[name] = dict(zip(levels, (totals / counts).tolist(), strict=True))
        X[:, place] = (totals[own] - sums[own, turns]) / (counts[own] - sizes[own, turns])
        residuals = residuals - X[:, place]
    unfilled = dataset.unfilled
    if unfilled is not None:
        unfilled = np.where(np.isfinite(unfilled), X, unfilled)
    return replace(dataset, X=X, unfilled=unfilled, level_effects=effects, level_codes=codes)


def with_effects_of(training: Dataset, X: Floats, codes: Ints) -> Floats:
    """Other rows of the same table, with the effects that `training` has for their levels."""
    X = X.copy()
    for place, own, effects in zip(
        _places(training), codes.T, training.level_effects.values(), strict=True
    ):
        X[:, place] = np.array(list(effects.values()))[own]
    return X


def _places(dataset: Dataset) -> list[int]:
    return [dataset.inputs.index(Input(name)) for name in dataset.level_effects]


def _working_residuals(
    dataset: Dataset, X: Floats, exposure: Floats | None
) -> tuple[Floats, Floats]:
    """On the scale of the link, with their weights. Of many classes, along their leading axis."""
    target = dataset.target
    if exposure is not None:
        target = replace(target, y=target.y / exposure, weights=exposure)
    target = replace(target, has_frequencies=False)
    _, slopes, curvatures = target.terms_at(ErrorModel(X, target, None).scores)
    if len(slopes) > 1:
        first = (
            dataset.X[:, _places(dataset)[0]]
            if dataset.level_codes is None
            else dataset.level_codes[:, 0]
        )
        by_level = pd.DataFrame(slopes.T).groupby(first).sum().to_numpy()
        axis = np.linalg.svd(by_level, full_matrices=False)[2][:1]
        axis = axis * np.sign(axis[0, np.abs(axis).argmax()])
        slopes, curvatures = axis @ slopes, np.square(axis) @ curvatures
    # The mean curvature keeps a row whose own is nearly 0 from having an endless residual.
    curvatures = (curvatures[0] + curvatures.mean()) / 2
    residuals = winsorised(slopes[0]) / curvatures
    weights = curvatures if target.weights is None else curvatures * target.weights
    return residuals - np.average(residuals, weights=weights), weights / weights.mean()


def _ridge(codes: Ints, residuals: Floats, weights: Floats) -> float:
    """The variance within levels over that between them, by the analysis of variance."""
    sizes = np.bincount(codes, weights)
    n_levels, means = (
        np.count_nonzero(sizes),
        np.bincount(codes, weights * residuals) / sizes.clip(1e-300),
    )
    within = weights @ np.square(residuals - means[codes]) / max(len(codes) - n_levels, 1)
    between = (sizes @ np.square(means) - within * (n_levels - 1)) / sizes.sum()
    return float(np.clip(within / max(between, 1e-300), 1e-6, len(codes)))
