"""What one unit of each listed feature adds to the prediction, with its interval."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from jumpforest.engine.data.dataset import Dataset
from jumpforest.engine.features.groups import row_weights
from jumpforest.engine.features.leaves import Feature
from jumpforest.engine.features.scores import standardised
from jumpforest.engine.posterior.regression import Responses

_NORMAL_QUANTILE = 1.96


def with_effects(features: Sequence[Feature], dataset: Dataset) -> list[Feature]:
    """From one regression of the target on these features, as if they had been given."""
    raw = np.array([f.bounded_values(dataset.X) for f in features], dtype=np.float64)
    raw = raw.reshape(len(features), len(dataset.y))
    values, weights = (
        standardised(raw / np.ptp(raw, axis=1, keepdims=True).clip(1e-300)),
        row_weights(dataset),
    )
    target = dataset.target
    responses, unit = target.responses()
    fit = Responses(responses, weights, target, target.penalty).fit(values)
    noise = math.sqrt(target.dispersion(fit.loss, weights.sum() - len(fit.design)))
    spreads = np.where(values.any(axis=1), raw.std(axis=1), np.inf) / unit
    errors = noise * np.sqrt(np.linalg.inv(fit.hessians).diagonal(axis1=1, axis2=2))
    effects, margins = fit.coefficients[:, 1:] / spreads, _NORMAL_QUANTILE * errors[:, 1:] / spreads
    intervals = np.stack([effects - margins, effects + margins], axis=-1)
    return [
        replace(f, effect=tuple(effect.tolist()), interval=tuple(map(tuple, interval.tolist())))
        for f, effect, interval in zip(features, effects.T, intervals.swapaxes(0, 1), strict=True)
    ]
