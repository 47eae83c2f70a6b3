"""Growing the model (2.1) term by term, for as long as the held-out likelihood rises."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.density.elliptical import EllipticalMixture
from jumpforest.engine.density.lattice import bin_mass, rule_of_thumb
from jumpforest.engine.density.optimise.search import Ascent, multistart
from jumpforest.engine.density.pursuit.frames import DensityScene, PursuitFrame
from jumpforest.engine.density.pursuit.indices import DensityIndex
from jumpforest.engine.density.pursuit.particles import RidgeModel, absorb_last, normalise
from jumpforest.engine.density.pursuit.ridges import Ridges, kernel_ratio, window_ratio
from jumpforest.engine.density.pursuit.starts import clearly_positive
from jumpforest.engine.density.sphering import Sphering
from jumpforest.engine.density.steps import FitStep, Steps

REFITTING = "Fitting the ridge functions to all rows"

_MAX_SEARCH_ROWS = 20_000
_WIDTH_FACTORS = (0.5, 1.0, 2.0)
_WINDOW_SHARES = (0.05, 0.1, 0.2)
_DIRECTIONS_TRIED = 4
# Bonferroni's 5% bound, in standard errors, for four directions at three smoothings each.
_N_ERRORS = 2.64
# A gain below this, in nats per row, is not worth the cost of a term.
_LEAST_GAIN = 1e-3


@dataclass(frozen=True)
class TermOptions:
    """The estimator's parameters that shape a term."""

    marginals: str
    bandwidth: str | float
    optimiser: str | float
    n_particles: int
    max_terms: int

    def index_bandwidth(self, n_rows: int) -> float:
        if isinstance(self.bandwidth, str):
            return rule_of_thumb(min(n_rows, self.n_particles))
        return float(self.bandwidth)

    def smoothings(self, n_rows: int) -> list[float]:
        """The bandwidths, or window shares, that the held-out rows choose among."""
        if self.marginals == "window":
            return list(_WINDOW_SHARES)
        factors = _WIDTH_FACTORS if self.bandwidth == "auto" else (1.0,)
        return [factor * self.index_bandwidth(n_rows) for factor in factors]

    def term(self, direction: Floats, rows: Floats, particles: Floats, smoothing: float) -> Ridges:
        """The ridge function (2.2) along `direction`."""
        masses = np.vstack([bin_mass(rows @ direction), bin_mass(particles @ direction)])
        n_rows = min(len(rows), len(particles))
        if self.marginals == "window":
            return Ridges.through(direction, window_ratio(masses, n_rows, smoothing))
        return Ridges.through(direction, kernel_ratio(masses, n_rows, len(particles), smoothing))


class GreedyFit:
    """The greedy fit of section 2.1 from one start."""

    def __init__(
        self,
        start: EllipticalMixture,
        rows: Floats,
        held_out: Floats,
        sphering: Sphering,
        options: TermOptions,
        rng: np.random.Generator,
    ) -> None:
        self.rows, self.held_out, self.sphering = rows, held_out, sphering
        self.options, self.rng = options, rng
        self.model = RidgeModel(start, Ridges.none(start.n_dims))
        self.smoothings: list[float] = []
        self.held_out_path = [float(start.log_density(held_out).mean()) + sphering.log_jacobian]
        self._gains = np.zeros(len(held_out))
        self._particles = start.draw(options.n_particles, rng)
        # The search overfits its own particles, so independent ones measure the normaliser.
        self._spare_particles = start.draw(options.n_particles // 2, rng)

    def run(
        self, starts_for: Callable[[Floats, Floats, np.random.Generator], Floats]
    ) -> Steps[None]:
        """Add terms until no direction raises the held-out likelihood."""
        scene = self._scene()
        while len(self.model.ridges) < self.options.max_terms:
            starts = starts_for(scene.index.rows, self._particles, self.rng)
            ascents = yield from multistart(scene.index, starts, self.options.optimiser)
            for ascent in ascents[:_DIRECTIONS_TRIED]:
                yield from ascent.advance()
                for n_iterates in range(1, len(ascent.path) + 1):
                    yield self._frame("climbing", scene, ascent, n_iterates)
                if accepted := self._try(ascent.end.point):
                    scene = self._scene()
                yield self._frame("accepted" if accepted else "rejected", scene, ascent)
                if accepted:
                    break
            else:
                return

    def _try(self, direction: Floats) -> bool:
        trials = []
        for smoothing in self.options.smoothings(len(self.rows)):
            term = self.options.term(direction, self.rows, self._particles, smoothing)
            growth = math.log(np.exp(term.log_product(self._spare_particles)).mean())
            trials.append((term.log_product(self.held_out) - growth, term, smoothing))
        gains, term, smoothing = max(trials, key=lambda trial: trial[0].mean())
        # Each term must help, and together they must beat the start by more than chance.
        if gains.mean() < _LEAST_GAIN or not clearly_positive(self._gains + gains, _N_ERRORS):
            return False
        start, ridges = self.model.start, self.model.ridges.times(term)
        self._particles = absorb_last(self._particles, start, ridges, self.rng)[0]
        self._spare_particles, growth = absorb_last(self._spare_particles, start, ridges, self.rng)
        self.model = RidgeModel(start, ridges, self.model.log_normaliser + growth)
        self._gains += gains
        self.smoothings.append(smoothing)
        self.held_out_path.append(self.held_out_path[-1] + float(gains.mean()))
        return True

    def _scene(self) -> DensityScene:
        rows = self.rows[:_MAX_SEARCH_ROWS]
        index = DensityIndex(rows, self.options.index_bandwidth(len(rows)), self._particles)
        return DensityScene(self.sphering, index, self.model)

    def _frame(
        self, stage: str, scene: DensityScene, ascent: Ascent, n_iterates: int | None = None
    ) -> PursuitFrame:
        path = ascent.path[:n_iterates]
        return PursuitFrame(
            stage=stage,
            start=self.model.start.name,
            view=scene.view(self.sphering.loadings(path[-1].point)),
            index_path=tuple(iterate.value for iterate in path),
            terms=tuple(map(self.sphering.loadings, self.model.ridges.directions)),
            held_out=tuple(self.held_out_path),
            scene=scene,
        )


def fit_along(
    directions: Floats,
    smoothings: list[float],
    start: EllipticalMixture,
    rows: Floats,
    options: TermOptions,
    rng: np.random.Generator,
) -> Steps[tuple[RidgeModel, Floats]]:
    """The normalised model with one term along each of `directions`, and particles of it."""
    ridges, particles = Ridges.none(start.n_dims), start.draw(options.n_particles, rng)
    for direction, smoothing in zip(directions, smoothings, strict=True):
        ridges = ridges.times(options.term(direction, rows, particles, smoothing))
        particles = absorb_last(particles, start, ridges, rng)[0]
        yield FitStep(REFITTING)
    return (yield from normalise(start, ridges, rng)), particles
