"""Fitting the starting density p0, with its size and regularisation chosen on held-out rows."""

import math
from dataclasses import dataclass

import numpy as np
from sklearn.cluster import k_means

from jumpforest.engine.arrays import Floats
from jumpforest.engine.density.elliptical import DOFS, EllipticalMixture, em_step, maximise
from jumpforest.engine.density.steps import FitStep, Steps

STARTS = ("gaussian", "student", "mixture")

_SIZES = (2, 3, 4, 6, 9, 13, 19, 28, 40)
_MAX_ROWS = 6000
_TOLERANCE = 5e-4


@dataclass(frozen=True)
class FittedStart:
    """A fitted p0, with what is needed to go on fitting it to more rows."""

    mixture: EllipticalMixture
    pooling: float
    dofs: tuple[float, ...]

    def improved(self, rows: Floats, n_iterations: int = 40) -> Steps["FittedStart"]:
        """The same kind of start after at most `n_iterations` of EM on `rows`."""
        mixture, previous = self.mixture, -math.inf
        for iteration in range(n_iterations):
            dofs = self.dofs if iteration % 4 == 1 else ()
            mixture, likelihood = em_step(mixture, rows, self.pooling, dofs)
            yield FitStep(f"Fitting a start of {len(mixture.weights)} component(s)")
            if iteration > 5 and abs(likelihood - previous) < _TOLERANCE:
                break
            previous = likelihood
        return FittedStart(mixture, self.pooling, self.dofs)


def clearly_positive(gains: Floats, n_errors: float) -> bool:
    """Whether the mean of `gains` is more than `n_errors` standard errors above 0."""
    return bool(gains.mean() > n_errors * gains.std() / math.sqrt(len(gains)))


def fit_single(rows: Floats, heavy_tailed: bool) -> Steps[FittedStart]:
    """One normal component, or one Student-t component."""
    dofs = DOFS[:-1] if heavy_tailed else DOFS[-1:]
    initial = EllipticalMixture.standard(rows.shape[1], 10.0 if heavy_tailed else math.inf)
    return (yield from FittedStart(initial, 0.0, dofs).improved(rows[:_MAX_ROWS]))


def fit_mixture(
    rows: Floats, held_out: Floats, unsphere: Floats, rng: np.random.Generator
) -> Steps[FittedStart]:
    """Mixtures of growing size, until two in a row do no better on `held_out`."""
    rows, held_out, n_dims = rows[:_MAX_ROWS], held_out[:_MAX_ROWS], rows.shape[1]

    def score(start: FittedStart) -> float:
        return float(start.mixture.log_density(held_out).mean())

    fitted: list[FittedStart] = []
    n_distinct = len(np.unique(rows, axis=0))
    for size in _SIZES:
        if fitted and size * (n_dims + 5) > n_distinct:
            break
        # Sphering shrinks the directions that separate clusters, so k-means runs without it.
        seed = int(rng.integers(2**31))
        clusters = k_means(rows @ unsphere, size, max_iter=7, tol=0, random_state=seed)[1]
        initial = maximise(rows, np.eye(size)[:, clusters], 1.0, 20.0, n_dims / 2)
        fitted.append((yield from FittedStart(initial, n_dims / 2, DOFS).improved(rows)))
        if np.argmax([score(start) for start in fitted]) < len(fitted) - 2:
            break
    best = max(fitted, key=score)
    candidates = [best]
    for pooling in (n_dims / 8, 4.0 * n_dims, 100.0 * n_dims):
        candidates.append((yield from FittedStart(best.mixture, pooling, DOFS).improved(rows, 10)))
    return max(candidates, key=score)


def candidate_starts(
    kind: str, rows: Floats, held_out: Floats, unsphere: Floats, rng: np.random.Generator
) -> Steps[list[FittedStart]]:
    """The starts that are worth a pursuit, the simplest first."""
    if kind == "mixture":
        return [(yield from fit_mixture(rows, held_out, unsphere, rng))]
    single = yield from fit_single(rows, heavy_tailed=kind == "student")
    if kind != "auto":
        return [single]

    def beats_single(candidate: FittedStart, n_errors: float) -> bool:
        gains = candidate.mixture.log_density(held_out) - single.mixture.log_density(held_out)
        return clearly_positive(gains, n_errors)

    student = yield from fit_single(rows, heavy_tailed=True)
    single = student if beats_single(student, 1.0) else single
    mixture = yield from fit_mixture(rows, held_out, unsphere, rng)
    return [single, mixture] if beats_single(mixture, 1.0) else [single]
