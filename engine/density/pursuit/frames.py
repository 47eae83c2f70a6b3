"""Immutable records of a running search, with everything that a display needs to draw them."""

from dataclasses import dataclass, field
from typing import Self

from jumpforest.engine.arrays import Floats
from jumpforest.engine.density.lattice import GRID, SHOWN, smooth
from jumpforest.engine.density.pursuit.indices import DensityIndex, cross_entropy_gain, ridge_ratio
from jumpforest.engine.density.pursuit.particles import RidgeModel
from jumpforest.engine.density.sphering import Sphering
from jumpforest.engine.density.steps import FitStep


@dataclass(frozen=True)
class DensityView:
    """The data's and the model's marginals along a direction, on `grid`, and their ratio."""

    loadings: Floats
    bandwidth: float
    index: float
    grid: Floats
    data_marginal: Floats
    model_marginal: Floats
    ratio: Floats
    masses: Floats = field(repr=False)
    n_rows: int

    @classmethod
    def of(cls, loadings: Floats, masses: Floats, n_rows: int, bandwidth: float) -> Self:
        data, model = smooth(masses, bandwidth)
        index = cross_entropy_gain(masses[0], data, model)
        data, model = data[SHOWN].copy(), model[SHOWN].copy()
        ratio = ridge_ratio(data, model, n_rows, bandwidth)
        return cls(loadings, bandwidth, index, GRID, data, model, ratio, masses, n_rows)

    def resmooth(self, bandwidth: float) -> Self:
        """The same direction at another bandwidth, without a pass over the rows."""
        return self.of(self.loadings, self.masses, self.n_rows, bandwidth)


@dataclass(frozen=True)
class DensityScene:
    """The data and the model so far, which can be looked at from any direction."""

    sphering: Sphering
    index: DensityIndex
    model: RidgeModel

    def view(self, loadings: Floats, bandwidth: float | None = None) -> DensityView:
        """The marginals along `loadings`, a vector over the standardised columns."""
        direction = self.sphering.direction(loadings)
        masses, loadings = self.index.masses(direction), self.sphering.loadings(direction)
        bandwidth = self.index.bandwidth if bandwidth is None else bandwidth
        return DensityView.of(loadings, masses, len(self.index.rows), bandwidth)

    def score_samples(self, X: Floats) -> Floats:
        """The log density of the model so far, in the data's units."""
        return self.model.log_density(self.sphering.forward(X)) + self.sphering.log_jacobian


@dataclass(frozen=True)
class PursuitFrame(FitStep):
    """A moment of PPDE. `stage` is "climbing", "accepted", "rejected" or "fitted".

    `index_path` is the index at each iterate of the present climb. `terms` holds the loadings of
    the accepted terms, and `held_out` the held-out log-likelihood per row, in the data's units,
    of the start alone and then after each of them. The scene's model includes those terms.
    """

    start: str
    view: DensityView
    index_path: tuple[float, ...]
    terms: tuple[Floats, ...]
    held_out: tuple[float, ...]
    scene: DensityScene = field(repr=False)
