"""Mixtures of normal or Student-t components: the starting densities p0 of (2.1)."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from jumpforest.engine.arrays import Floats, Ints

DOFS = (3.0, 4.0, 6.0, 10.0, 20.0, 50.0, math.inf)

# The least variance of a component, in sphered units. Ties cannot shrink one to a spike.
_VARIANCE_FLOOR = 2e-4


def log_sum_exp(terms: Floats) -> Floats:
    """log Σ exp over the first axis. SciPy's general version is several times slower."""
    top = terms.max(axis=0)
    return np.asarray(top + np.log(np.exp(np.maximum(terms - top, -80)).sum(axis=0)))


@dataclass(frozen=True)
class EllipticalMixture:
    """Components with scatter factor·factorᵀ and shared degrees of freedom (∞ is normal)."""

    weights: Floats
    means: Floats
    factors: Floats
    dof: float

    @classmethod
    def standard(cls, n_dims: int, dof: float = math.inf) -> Self:
        """One component at the origin, with scatter I."""
        return cls(np.ones(1), np.zeros((1, n_dims)), np.eye(n_dims)[None], dof)

    @property
    def n_dims(self) -> int:
        return int(self.means.shape[1])

    @property
    def name(self) -> str:
        if len(self.weights) > 1:
            return "mixture"
        return "gaussian" if self.dof == math.inf else "student"

    def squared_distances(self, rows: Floats) -> Floats:
        """Mahalanobis distances squared, shape (n_components, n_rows)."""
        columns = np.ascontiguousarray(rows.T)
        distances = np.empty((len(self.weights), len(rows)))
        for component, inverse in enumerate(np.linalg.inv(self.factors)):
            white = inverse @ (columns - self.means[component][:, None])
            distances[component] = np.einsum("ij,ij->j", white, white)
        return distances

    def log_joint(self, distances: Floats) -> Floats:
        """The log of each component's weight times its density, at these squared distances."""
        n_dims, dof = self.n_dims, self.dof
        log_volumes = np.log(np.diagonal(self.factors, axis1=1, axis2=2)).sum(axis=1)
        if dof == math.inf:
            constant, decay = -n_dims / 2 * math.log(2 * math.pi), 0.5 * distances
        else:
            constant = math.lgamma((dof + n_dims) / 2) - math.lgamma(dof / 2)
            constant -= n_dims / 2 * math.log(dof * math.pi)
            decay = (dof + n_dims) / 2 * np.log(1 + distances / dof)
        return np.asarray((np.log(self.weights) - log_volumes + constant)[:, None] - decay)

    def log_density(self, rows: Floats) -> Floats:
        return log_sum_exp(self.log_joint(self.squared_distances(rows)))

    def draw(self, n_rows: int, rng: np.random.Generator) -> Floats:
        components = np.repeat(np.arange(len(self.weights)), rng.multinomial(n_rows, self.weights))
        noise = self.noise(components, rng)
        if self.dof < math.inf:
            noise *= np.sqrt(self.dof / rng.chisquare(self.dof, (n_rows, 1)))
        rows = self.means[components] + noise
        return rows if len(self.weights) == 1 else rows[rng.permutation(n_rows)]

    def noise(self, sorted_components: Ints, rng: np.random.Generator) -> Floats:
        """Centred normal draws, each with the scatter of its component."""
        noise = rng.standard_normal((len(sorted_components), self.n_dims))
        edges = np.searchsorted(sorted_components, np.arange(len(self.weights) + 1))
        for factor, first, last in zip(self.factors, edges[:-1], edges[1:], strict=True):
            noise[first:last] = noise[first:last] @ factor.T
        return noise

    def draw_latents(self, rows: Floats, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """A component and a scale for each row, given which the row is normal."""
        if self.name == "gaussian":
            return np.zeros(len(rows), np.intp), np.ones(len(rows))
        distances = self.squared_distances(rows)
        joint = self.log_joint(distances)
        cumulative = np.exp(np.maximum(joint - joint.max(axis=0), -80)).cumsum(axis=0)
        components = (cumulative < rng.random(len(rows)) * cumulative[-1]).sum(axis=0)
        if self.dof == math.inf:
            return components, np.ones(len(rows))
        own = distances[components, np.arange(len(rows))]
        precisions = rng.chisquare(self.dof + self.n_dims, len(rows)) / (self.dof + own)
        return components, precisions**-0.5


def maximise(
    rows: Floats, memberships: Floats, precisions: Floats | float, dof: float, pooling: float
) -> EllipticalMixture:
    """EM's M step. Each scatter shrinks to the pooled one, by `pooling` pseudo-observations."""
    counts = memberships.sum(axis=1)
    # A component of under two rows describes those rows and nothing else.
    alive = counts >= min(2.0, counts.max())
    counts, pulls = counts[alive], (memberships * precisions)[alive]
    means = pulls @ rows / pulls.sum(axis=1, keepdims=True)
    columns = np.ascontiguousarray(rows.T)
    sums = np.array([(columns * pull) @ rows for pull in pulls])
    sums -= pulls.sum(axis=1)[:, None, None] * means[:, :, None] * means[:, None, :]
    identity = np.eye(rows.shape[1])
    pooled = (sums.sum(axis=0) + identity) / (counts.sum() + 1)
    scatters = (sums + pooling * pooled) / (counts + pooling)[:, None, None]
    factors = np.linalg.cholesky(scatters + _VARIANCE_FLOOR * identity)
    return EllipticalMixture(counts / counts.sum(), means, factors, dof)


def em_step(
    mixture: EllipticalMixture, rows: Floats, pooling: float, dofs: tuple[float, ...] = ()
) -> tuple[EllipticalMixture, float]:
    """The next mixture, and the likelihood per row before the step. It may switch to a `dofs`."""
    distances = mixture.squared_distances(rows)
    if dofs:
        candidates = (replace(mixture, dof=dof) for dof in dofs)
        mixture = max(candidates, key=lambda law: log_sum_exp(law.log_joint(distances)).sum())
    joint, dof = mixture.log_joint(distances), mixture.dof
    log_density = log_sum_exp(joint)
    precisions = 1.0 if dof == math.inf else (dof + mixture.n_dims) / (dof + distances)
    memberships = np.exp(np.maximum(joint - log_density, -80))
    return maximise(rows, memberships, precisions, dof, pooling), float(log_density.mean())
