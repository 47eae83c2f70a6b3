"""The index (2.7): what a term would add to the class models, less what it adds to the pooled."""

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.density.elliptical import EllipticalMixture
from jumpforest.engine.density.pursuit.indices import DensityIndex
from jumpforest.engine.density.pursuit.particles import absorb_last
from jumpforest.engine.density.pursuit.ridges import Ridges
from jumpforest.engine.density.pursuit.terms import TermOptions

_N_PARTICLES = 8000


class ModelRatioIndex:
    """Σ_k Σ_j [log f_mk(θ·x_j) − log f_m(θ·x_j)] per row, which is (2.6) less a constant.

    f_mk is a class's marginal over that of its model so far, and f_m the same for all the rows.
    Every model starts from the standard normal, and is held as a sample of particles.
    """

    def __init__(
        self, rows: Floats, labels: Ints, bandwidth: float, rng: np.random.Generator
    ) -> None:
        self._start = EllipticalMixture.standard(rows.shape[1])
        self._options = TermOptions("kernel", bandwidth, "bfgs", _N_PARTICLES, 1)
        groups = [*(rows[labels == label] for label in np.unique(labels)), rows]
        self._shares = [len(group) / len(rows) for group in groups[:-1]] + [-1.0]
        self._ridges = [Ridges.none(rows.shape[1])] * len(groups)
        particles = self._start.draw(_N_PARTICLES, rng)
        self._indices = [DensityIndex(group, bandwidth, particles) for group in groups]

    def __call__(self, direction: Floats) -> tuple[float, Floats]:
        values, gradients = zip(*(index(direction) for index in self._indices), strict=True)
        return float(np.dot(self._shares, values)), np.dot(self._shares, gradients)

    def add_term(self, direction: Floats, rng: np.random.Generator) -> None:
        """Multiply each class's model by f_mk along `direction`, and the pooled one by f_m."""
        for place, index in enumerate(self._indices):
            assert index.particles is not None
            particles = np.ascontiguousarray(index.particles)
            term = self._options.term(direction, index.rows, particles, index.bandwidth)
            self._ridges[place] = self._ridges[place].times(term)
            particles = absorb_last(particles, self._start, self._ridges[place], rng)[0]
            self._indices[place] = DensityIndex(index.rows, index.bandwidth, particles)
