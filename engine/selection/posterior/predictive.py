"""The law of a new observation: a draw of the fit, with a draw of the noise about it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import stats

from jumpforest.engine.arrays import Floats
from jumpforest.engine.selection.posterior.ensemble import (
    DRIFT,
    LOG_VARIANCE,
    SMEARING,
    DrawnFunctions,
)
from jumpforest.engine.tables.targets.numeric import Numbers

_N_OBSERVATIONS, _ROWS_AT_ONCE = 2000, 1000


def observations(
    ensemble: DrawnFunctions, target: Numbers, X: Floats, exposure: Floats | float = 1.0
) -> Iterator[Floats]:
    """For each block of rows of a new group, values of shape (n_observations, n_rows)."""
    n_each, exposure = -(-_N_OBSERVATIONS // ensemble.n_draws), exposure + np.zeros(len(X))
    variances, degrees, dispersions, group_variances = ensemble.noise.repeat(n_each, axis=1)
    for rows in np.array_split(np.arange(len(X)), 1 + len(X) // _ROWS_AT_ONCE):
        rng, sums = np.random.default_rng(0), ensemble.noise_sums(X[rows])
        middles = ensemble.scores(X[rows])[0] - ensemble.shifts[0] - sums[SMEARING]
        scores = middles.repeat(n_each, axis=0) + np.log(exposure[rows])
        # Evenly spread quantiles, which all rows share, so that an interval is smooth in X.
        levels = [(rng.permutation(len(scores)) + 0.5) / len(scores) for _ in range(2)]
        of_groups = np.sqrt(np.add.outer(group_variances * variances, sums[DRIFT]))
        scores += stats.norm.ppf(levels[0])[:, np.newaxis] * of_groups
        if target.has_noise:
            noise = stats.t.ppf(levels[1], np.where(degrees, degrees, 1e9))
            if len(ensemble.residuals):
                noise = np.quantile(ensemble.residuals, levels[1])
            sizes = np.exp(sums[LOG_VARIANCE] / 2)
            yield target.responses_at(scores + np.outer(noise * np.sqrt(variances), sizes))
        else:
            units = exposure[rows] if ensemble.pools_exposure else None
            laws = (replace(target, dispersion=float(own)) for own in dispersions[::n_each])
            parts = zip(laws, np.split(scores, ensemble.n_draws), strict=True)
            yield np.vstack([law.draw(own, rng, units) for law, own in parts]).clip(*target.limits)
