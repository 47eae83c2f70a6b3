"""The law of a new observation: a draw of the fit, with a draw of the noise about it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import stats

from jumpforest.engine.arrays import Floats
from jumpforest.engine.selection.posterior.ensemble import DrawnFunctions
from jumpforest.engine.tables.targets.numeric import Numbers

_N_OBSERVATIONS, _ROWS_AT_ONCE = 2000, 1000


def observations(
    ensemble: DrawnFunctions, target: Numbers, X: Floats, exposure: Floats | float = 1.0
) -> Iterator[Floats]:
    """For each block of rows of a new group, values of shape (n_observations, n_rows)."""
    n_each, offsets = -(-_N_OBSERVATIONS // ensemble.n_draws), np.log(exposure) + np.zeros(len(X))
    variances, degrees, dispersions, group_variances = ensemble.noise.repeat(n_each, axis=1)
    for rows in np.array_split(np.arange(len(X)), 1 + len(X) // _ROWS_AT_ONCE):
        rng = np.random.default_rng(0)
        scores = (ensemble.scores(X[rows])[0] - ensemble.shifts[0]).repeat(n_each, axis=0)
        # Evenly spread quantiles, which all rows share, so that an interval is smooth in X.
        levels = [(rng.permutation(len(scores)) + 0.5) / len(scores) for _ in range(2)]
        shifts = stats.norm.ppf(levels[0]) * np.sqrt(group_variances * variances)
        if target.has_noise:
            shifts += stats.t.ppf(levels[1], np.where(degrees, degrees, 1e9)) * np.sqrt(variances)
        scores += shifts[:, np.newaxis] + offsets[rows]
        if target.has_noise:
            yield target.forecasts(scores.reshape(-1, 1)).reshape(scores.shape)
        else:
            laws = (replace(target, dispersion=float(own)) for own in dispersions[::n_each])
            parts = zip(laws, scores.reshape(ensemble.n_draws, -1), strict=True)
            yield np.reshape([law.draw(own, rng) for law, own in parts], scores.shape)
