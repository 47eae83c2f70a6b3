"""The model p0·Πf of (2.1): Monte Carlo draws from it, and its normaliser.

Accept–reject sampling fails after a few terms, as its rate falls geometrically. Particles follow
the terms one at a time instead: reweight, resample, move.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.density.elliptical import EllipticalMixture, log_sum_exp
from jumpforest.engine.density.pursuit.ridges import Ridges
from jumpforest.engine.density.steps import FitStep, Steps

_STEP_SIZES = (0.9, 0.5, 0.25, 0.5)
_BATCH = 20_000
_MAX_BATCHES = 10
_WANTED_ERROR = 0.003
_ANNEALED_RUNS = 8
_ANNEALED_PARTICLES = 1500


def move(
    particles: Floats, start: EllipticalMixture, ridges: Ridges, rng: np.random.Generator
) -> Floats:
    """A few Metropolis moves that leave start·ridges invariant.

    Given its component and scale a particle is normal under p0. Crank–Nicolson proposals keep
    that law, so only the ridge functions enter the acceptance ratio.
    """
    components, scales = start.draw_latents(particles, rng)
    order = np.argsort(components, kind="stable")
    particles, components, scales = particles[order], components[order], scales[order, None]
    means = start.means[components]
    current = ridges.log_product(particles)
    for size in _STEP_SIZES:
        proposals = start.noise(components, rng)
        proposals *= size * scales
        proposals += means + math.sqrt(1 - size**2) * (particles - means)
        proposed = ridges.log_product(proposals)
        accepted = rng.standard_exponential(len(particles)) > current - proposed
        np.copyto(particles, proposals, where=accepted[:, None])
        current = np.where(accepted, proposed, current)
    return particles


def absorb_last(
    particles: Floats, start: EllipticalMixture, ridges: Ridges, rng: np.random.Generator
) -> tuple[Floats, float]:
    """Reweight, resample and move for the last term. Also gives the rise in log Z."""
    cumulative = np.exp(ridges[-1:].log_product(particles)).cumsum()
    mean_weight = cumulative[-1] / len(particles)
    # Systematic resampling: evenly spaced thresholds, with one random offset.
    thresholds = (rng.random() + np.arange(len(particles))) * mean_weight
    survivors = np.searchsorted(cumulative[:-1], thresholds)
    return move(particles[survivors], start, ridges, rng), math.log(mean_weight)


def anneal(
    start: EllipticalMixture, ridges: Ridges, n_particles: int, rng: np.random.Generator
) -> tuple[Floats, float]:
    """Fresh particles of the whole model, and the log of an unbiased estimate of its normaliser."""
    particles, log_normaliser = start.draw(n_particles, rng), 0.0
    for n_terms in range(1, len(ridges) + 1):
        particles, growth = absorb_last(particles, start, ridges[:n_terms], rng)
        log_normaliser += growth
    return particles, log_normaliser


def _log_mean(log_values: Floats) -> tuple[float, float]:
    """The log of the mean of exp(log_values), and its standard error."""
    values = np.exp(log_values - log_values.max())
    error = values.std(ddof=1) / values.mean() / math.sqrt(len(values))
    return float(log_values.max() + np.log(values.mean())), max(float(error), 1e-12)


def _log_weights(start: EllipticalMixture, ridges: Ridges, rng: np.random.Generator) -> Floats:
    """Importance weights for Z, from an even blend of p0 and a heavy-tailed copy of it.

    Ridges that cross far out can pile up mass where p0 alone would never look.
    """
    wide = replace(start, dof=2.0)
    draws = np.vstack([law.draw(_BATCH // 2, rng) for law in (start, wide)])
    distances = start.squared_distances(draws)
    log_start, log_wide = (log_sum_exp(law.log_joint(distances)) for law in (start, wide))
    log_blend = np.logaddexp(log_start, log_wide) - math.log(2)
    return np.asarray(ridges.log_product(draws) + log_start - log_blend)


@dataclass(frozen=True)
class RidgeModel:
    """p_M = p0·Πf / Z. `normaliser_error` is the standard error of log Z."""

    start: EllipticalMixture
    ridges: Ridges
    log_normaliser: float = 0.0
    normaliser_error: float = 0.0

    def log_density(self, rows: Floats) -> Floats:
        return self.start.log_density(rows) + self.ridges.log_product(rows) - self.log_normaliser

    def draw(self, n_rows: int, rng: np.random.Generator) -> Floats:
        if not len(self.ridges):
            return self.start.draw(n_rows, rng)
        # Resampling duplicates particles. Drawing from many, and moving them, decorrelates them.
        particles = anneal(self.start, self.ridges, n_rows + 12_000, rng)[0]
        particles = particles[rng.choice(len(particles), n_rows, replace=False)]
        for _ in range(8):
            particles = move(particles, self.start, self.ridges, rng)
        return particles[rng.permutation(n_rows)]


def normalise(
    start: EllipticalMixture, ridges: Ridges, rng: np.random.Generator
) -> Steps[RidgeModel]:
    """The model, with Z from fresh draws: the particles that shaped the ridges would bias it.

    Importance sampling comes first. Where it stays imprecise, independent annealed runs
    join it, and the error widens to cover any disagreement between the two.
    """
    if not len(ridges):
        return RidgeModel(start, ridges)
    log_weights = []
    for _ in range(_MAX_BATCHES):
        log_weights.append(_log_weights(start, ridges, rng))
        direct, direct_error = _log_mean(np.concatenate(log_weights))
        yield FitStep("Normalising by importance sampling")
        if direct_error < _WANTED_ERROR:
            break
    if direct_error < 3 * _WANTED_ERROR:
        return RidgeModel(start, ridges, direct, direct_error)
    runs = []
    for _ in range(_ANNEALED_RUNS):
        runs.append(anneal(start, ridges, _ANNEALED_PARTICLES, rng)[1])
        yield FitStep("Normalising by annealed runs")
    annealed, annealed_error = _log_mean(np.array(runs))
    share = annealed_error**2 / (direct_error**2 + annealed_error**2)
    if abs(direct - annealed) > 3 * math.hypot(direct_error, annealed_error):
        # Both are unbiased for Z, and fail by missing mass. So the larger is the safer.
        share = float(direct > annealed)
    error = max(
        math.hypot(share * direct_error, (1 - share) * annealed_error), abs(direct - annealed) / 2
    )
    return RidgeModel(start, ridges, share * direct + (1 - share) * annealed, error)
