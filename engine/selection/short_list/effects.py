"""What one unit of each listed feature adds to the posterior's predictions, with its interval.

Each draw's function is regressed on the features. So an effect allows for the likelihood, heavy
tails and groups, and for the chance that the feature does not matter at all.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from jumpforest.engine.arrays import Bools, Floats
from jumpforest.engine.forest.features.leaves import Feature
from jumpforest.engine.forest.features.scores import standardised
from jumpforest.engine.selection.short_list.imitation import Imitation

_NORMAL_QUANTILE = 1.96
_MOSTLY_DETERMINED = 0.7


def with_effects(features: Sequence[Feature], imitation: Imitation) -> list[Feature]:
    """A feature that mostly repeats those above it, to no clear effect, is fitted after the others.

    Beside them it would only blur their effects, or turn their signs.
    """
    X = imitation.X
    raw = np.array([f.bounded_values(X) for f in features], dtype=np.float64).reshape(-1, len(X))
    values = standardised(raw / np.ptp(raw, axis=1, keepdims=True).clip(1e-300))
    spreads = np.where(values.any(axis=1), raw.std(axis=1), np.inf)
    slopes, is_late = imitation.slopes(values), np.zeros(len(features), dtype=bool)
    gram = values.astype(np.float64) @ values.T / len(X) + 1e-6 * np.eye(len(values))
    is_repeat = 1 - np.square(np.linalg.cholesky(gram).diagonal()) > _MOSTLY_DETERMINED
    while True:
        effects, errors = _in_two_stages(values, slopes, is_late, imitation)
        is_unclear = (np.abs(effects) < _NORMAL_QUANTILE * errors).all(axis=0)
        if not len(found := np.flatnonzero(is_repeat & is_unclear & ~is_late)):
            break
        is_late[found[len(found) // 2 :]] = True
    effects, margins = effects / spreads, _NORMAL_QUANTILE * errors / spreads
    intervals = np.stack([effects - margins, effects + margins], axis=-1)
    return [
        replace(f, effect=tuple(effect.tolist()), interval=tuple(map(tuple, interval.tolist())))
        for f, effect, interval in zip(features, effects.T, intervals.swapaxes(0, 1), strict=True)
    ]


def _in_two_stages(
    values: Floats, slopes: Floats, is_late: Bools, imitation: Imitation
) -> tuple[Floats, Floats]:
    """Coefficients and their standard deviations, each of shape (n_responses, n_features).

    To first order, a draw's coefficients are linear in its scores.
    """
    effects, errors = np.zeros((2, len(slopes), len(values)))
    responses, design = imitation.responses, np.vstack([np.ones(values.shape[1]), values])
    stages = [~is_late, is_late] if is_late.any() else [~is_late]
    for places in map(np.flatnonzero, stages):
        fit = responses.fit(values[places])
        shifts = np.linalg.solve(fit.hessians, slopes[:, np.append(0, places + 1)])
        effects[:, places] = fit.coefficients[:, 1:] * imitation.unit
        errors[:, places] = np.sqrt(np.square(shifts[:, 1:]).mean(axis=2))
        responses = responses._replace(offsets=fit.coefficients @ fit.design)
        slopes = (
            slopes
            - np.array([design * own @ fit.design.T for own in imitation.curvatures]) @ shifts
        )
    return effects, errors
