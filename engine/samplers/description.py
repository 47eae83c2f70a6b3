"""What a sampler tells before it runs: its prior of k, and the picture of its data."""

from collections.abc import Mapping

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.runs.info import CURVE_POINTS, RunInfo
from jumpforest.engine.runs.ragged import component_bytes, spaced
from jumpforest.engine.samplers.harness import Harness, Values

_N_DRAWS, _MOST_POINTS = 4000, 2000
_ENDS = 0.001, 0.999


def describe(harness: Harness, values: Values) -> RunInfo:
    """Where the sampler does not say, the prior of k and the axis come from draws of its prior."""
    sampler, rng, width = harness.sampler, np.random.default_rng(0), len(harness.parameters)
    with harness.applied(values, [0]):
        points = ((), ()) if sampler.data is None else sampler.points(sampler.data)
        observed = np.array(points, np.float64).reshape(2, -1)
        observed = observed[:, np.isfinite(observed).all(axis=0)]
        places = observed[0] if sampler.x is None else np.asarray(sampler.x, np.float64)
        prior, published = _by_size(sampler.size_prior, 0.0), _by_size(sampler.published, np.nan)
        if not (len(prior) and places.size):
            states = (sampler.draw_prior(rng) for _ in range(_N_DRAWS))
            draws = harness.ragged([component_bytes(sampler.components(s), width) for s in states])
            prior = prior if len(prior) else np.bincount(draws.sizes) / _N_DRAWS
            if not places.size:
                places = np.quantile(draws.values[:, 0] if len(draws.values) else [0, 1], _ENDS)
    n_points = CURVE_POINTS if harness.has("curve") else 0
    return RunInfo(
        harness.name,
        size_prior=prior,
        published=published,
        grid=np.linspace(places.min(), places.max(), n_points),
        observed=observed[:, spaced(observed.shape[1], _MOST_POINTS)],
        labels=(sampler.labels[0] or harness.parameters[0], sampler.labels[1]),
    )


def _by_size(probabilities: Mapping[int, float], missing: float) -> Floats:
    sizes = range(1 + max(probabilities, default=-1))
    return np.array([probabilities.get(k, missing) for k in sizes], np.float64)
