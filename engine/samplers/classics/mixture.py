"""Richardson and Green's (1997) sampler: a mixture of an unknown number of normal laws."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.samplers.classics import shared
from jumpforest.engine.samplers.classics.data import galaxy_velocities
from jumpforest.engine.samplers.decisions import decide
from jumpforest.engine.samplers.sampler import CustomSampler

_SHAPE, _SHAPE_OF_BETA = 2.0, 0.2
_REDRAWS = 10
_FROM_THREE = 0.061, 0.128, 0.182, 0.199, 0.160, 0.109, 0.071, 0.040, 0.023, 0.013, 0.006, 0.003
"""The paper's p(k), as quoted in the vignette of the R package sBIC."""


class Normals(NamedTuple):
    parts: Floats
    """A row for each component: its mean, its variance and its weight."""
    beta: float
    """The rate of the precisions' prior."""


class MixtureSampler(CustomSampler):
    """A mixture of normal laws, with an unknown number of components.

    A priori k is uniform from 1 to `most`, and so are the weights. With R the range of the data,
    means are normal about its middle with variance R². Precisions are gamma(2, β), and β is
    gamma(0.2, 10 / R²), both by rate. A split is judged with the allocations summed out.

    Parameters
    ----------
    values : array, optional
        The sample. By default, the velocities of 82 galaxies, in 1,000 km/s.
    most : int
        The largest k.
    mistake : {"none", "no Jacobian", "no factor at the ends of k", "redraw"}
        A classic mistake to plant.

    Examples
    --------
    >>> from jumpforest.engine import run_sampler
    >>> run_sampler(MixtureSampler(), 10).components.columns.tolist()
    ['step', 'mean', 'sd', 'weight', 'chain']
    """

    name = "Richardson and Green's mixture"
    parameters = "mean", "sd", "weight"

    def __init__(self, values: Any = None, most: int = 30, mistake: str = "none") -> None:
        self.data = data = shared.sample_of(galaxy_velocities() if values is None else values, most)
        self._middle, self._range = (data[0] + data[-1]) / 2, data[-1] - data[0]
        self.x = data[0] - 0.15 * self._range, data[-1] + 0.15 * self._range
        self.labels = "velocity" if values is None else "value", "density"
        self.most, self.mistake, self.knobs = most, mistake, {"mistake": shared.MISTAKES}
        self.size_prior = dict.fromkeys(range(1, most + 1), 1 / most)
        if values is None and most == 30:
            self.published = dict(enumerate(_FROM_THREE, start=3))
        self.kernels = {"Gibbs": self._gibbs, "split": self._split, "birth": self._birth}

    def draw_prior(self, rng: Generator) -> Normals:
        beta = rng.gamma(_SHAPE_OF_BETA) * self._range**2 / 10
        weights = rng.dirichlet(np.ones(rng.integers(1, self.most + 1)))
        return Normals(self._new_parts(weights, beta, rng), beta)

    def simulate(self, state: Normals, rng: Generator) -> Floats:
        counts = rng.multinomial(len(self.data), state.parts[:, 2])
        means, variances, _ = state.parts.repeat(counts, axis=0).T
        return np.asarray(rng.normal(means, np.sqrt(variances)))

    def log_likelihood(self, state: Normals, data: Floats | None) -> float:
        if data is None:
            return 0.0
        logs = _log_densities(state, data)
        largest = logs.max(axis=0)
        return float((largest + np.log(np.exp(logs - largest).sum(axis=0))).sum())

    def components(self, state: Normals) -> Floats:
        means, variances, weights = state.parts.T
        return np.column_stack([means, np.sqrt(variances), weights])

    def curve(self, state: Normals, x: Floats) -> Any:
        return np.exp(_log_densities(state, x)).sum(axis=0)

    def track(self, state: Normals) -> dict[str, float]:
        return {"β": state.beta}

    def points(self, data: Floats) -> tuple[Any, Any]:
        heights, edges = np.histogram(data, 40, self.x, density=True)
        return (edges[1:] + edges[:-1]) / 2, heights

    def _new_parts(self, weights: Floats, beta: float, rng: Generator) -> Floats:
        means = rng.normal(self._middle, self._range, len(weights))
        return np.column_stack([means, beta / rng.gamma(_SHAPE, size=len(weights)), weights])

    def _gibbs(self, state: Normals, data: Any, rng: Generator) -> Normals:
        """Draw the allocations, weights, means, variances and β, each given the rest."""
        y, k = np.zeros(0) if data is None else data, len(state.parts)
        owners = _allocations(state, y, rng)
        counts, variances = np.bincount(owners, minlength=k), state.parts[:, 1]
        weights = rng.dirichlet(1 + counts)
        precisions = counts / variances + self._range**-2
        totals = np.bincount(owners, y, k) / variances + self._middle / self._range**2
        means = totals / precisions + rng.normal(size=k) / np.sqrt(precisions)
        squares = np.bincount(owners, (y - means[owners]) ** 2, k)
        variances = (state.beta + squares / 2) / rng.gamma(_SHAPE + counts / 2)
        beta = rng.gamma(_SHAPE_OF_BETA + k * _SHAPE) / (
            10 / self._range**2 + (1 / variances).sum()
        )
        return Normals(np.column_stack([means, variances, weights]), beta)

    def _split(self, state: Normals, data: Any, rng: Generator) -> Normals:
        """Split a component, or combine two neighbours. Both keep the weight and two moments."""
        parts, k = state.parts, len(state.parts)
        if rng.random() < shared.chance_of_going_up(k, self.most):
            move, j = "split", rng.integers(k)
            whole, rest = parts[j], np.delete(parts, j, axis=0)
            pair = _halves(whole, rng)
            for _ in range(_REDRAWS if self.mistake == "redraw" else 0):
                if _has_between(pair, rest):
                    pair = _halves(whole, rng)
            if _has_between(pair, rest) or pair[0, 0] == pair[1, 0]:
                return decide(move, state, None, rng)  # No combine could undo it.
            new = Normals(np.vstack([parts[:j], pair, parts[j + 1 :]]), state.beta)
            terms, details = self._split_terms(k, whole, pair, state.beta)
        else:
            move, first = "combine", rng.integers(k - 1)
            both = np.argsort(parts[:, 0])[first : first + 2]
            pair, whole = parts[both], _combined(parts[both])
            new = Normals(np.insert(np.delete(parts, both, 0), both.min(), whole, 0), state.beta)
            terms, details = self._split_terms(k - 1, whole, pair, state.beta)
            terms = shared.reversed_terms(terms)
            details = {"It undoes this split": "so each term has the other sign", **details}
        gain = self.log_likelihood(new, data) - self.log_likelihood(state, data)
        return decide(move, state, new, rng, details, likelihood=gain, **terms)

    def _split_terms(
        self, k: int, whole: Floats, pair: Floats, beta: float
    ) -> tuple[dict[str, float], dict[str, Any]]:
        """The terms of a split from k components, and what the inspector says of it."""
        (mean, variance, weight), ((m1, v1, w1), (m2, v2, w2)) = whole.tolist(), pair.tolist()
        within = w1 * v1 + w2 * v2
        u1, u2, u3 = (
            w1 / weight,
            (m2 - m1) * math.sqrt(w1 * w2 / variance) / weight,
            w1 * v1 / within,
        )
        narrowing = within / (weight * variance)  # It is 1 − u₂², without the rounding.
        determinant = variance**1.5 * weight * narrowing / (w1 * w2 / weight**2) ** 1.5
        density = 36 * u1 * w2 / weight * u2 * narrowing / (1 + u2)
        priors = [self._log_prior(m, v, beta) for m, v in ((m1, v1), (m2, v2), (mean, variance))]
        terms = {
            "prior": math.log(k * (k + 1)) + priors[0] + priors[1] - priors[2],
            "proposal": shared.log_odds_of_return(k, self.most, self.mistake) - math.log(density),
            "Jacobian": 0.0 if self.mistake == "no Jacobian" else math.log(determinant),
        }
        return terms, {
            "Random numbers u₁, u₂, u₃": (u1, u2, u3),
            "The map": "w₁ = u₁w, μ₁ = μ − u₂σ√(w₂/w₁), σ₁² = u₃(1 − u₂²)σ²w/w₁",
            "For the other": "the same, with 1 − u₁, −u₂, 1 − u₃, and w₁ and w₂ swapped",
            "From mean μ, variance σ², weight w": (mean, variance, weight),
            "To one": (m1, v1, w1),
            "And the other": (m2, v2, w2),
            "Its determinant, w σ³ (1 − u₂²) / √(u₁ (1 − u₁))³": determinant,
        }

    def _log_prior(self, mean: float, variance: float, beta: float) -> float:
        scaled = (mean - self._middle) / self._range
        of_mean = -(scaled**2) / 2 - math.log(self._range * math.sqrt(2 * math.pi))
        of_variance = _SHAPE * math.log(beta / variance) - math.log(variance) - beta / variance
        return float(of_mean + of_variance - math.lgamma(_SHAPE))

    def _birth(self, state: Normals, data: Any, rng: Generator) -> Normals:
        """Add a component that owns no point, drawn from the prior, or remove such a one."""
        y, parts, k = np.zeros(0) if data is None else data, state.parts, len(state.parts)
        empty = np.flatnonzero(np.bincount(_allocations(state, y, rng), minlength=k) == 0)
        if rng.random() < shared.chance_of_going_up(k, self.most):
            weight = rng.beta(1, k)
            born = self._new_parts(np.array([weight]), state.beta, rng)
            new = Normals(np.vstack([parts * (1, 1, 1 - weight), born]), state.beta)
            terms = self._birth_terms(k, 1 - weight, len(y), len(empty) + 1)
            return decide("birth", state, new, rng, None, **terms)
        if not len(empty):
            return decide("death", state, None, rng)
        rest = np.delete(parts, empty[rng.integers(len(empty))], axis=0)
        left = rest[:, 2].sum()
        terms = shared.reversed_terms(self._birth_terms(k - 1, left, len(y), len(empty)))
        return decide("death", state, Normals(rest / (1, 1, left), state.beta), rng, None, **terms)

    def _birth_terms(self, k: int, left: float, n_points: int, n_empty: int) -> dict[str, float]:
        """The other k weights shrink to the share `left`. The new mean's prior cancels its draw."""
        odds = shared.log_odds_of_return(k, self.most, self.mistake)
        shrinking = (k - 1) * math.log(left)
        return {
            "likelihood": n_points * math.log(left),
            "prior": math.log(k * (k + 1)),
            "proposal": odds - math.log(n_empty * k) - shrinking,
            "Jacobian": 0.0 if self.mistake == "no Jacobian" else shrinking,
        }


def _log_densities(state: Normals, y: Floats) -> Floats:
    """Of each component with its weight, at each point."""
    means, variances, weights = state.parts.T[..., np.newaxis]
    logs = np.log(weights / np.sqrt(2 * np.pi * variances)) - (y - means) ** 2 / (2 * variances)
    return np.asarray(logs)


def _allocations(state: Normals, y: Floats, rng: Generator) -> Ints:
    """The component that each point came from, drawn by adding Gumbel noise."""
    logs = _log_densities(state, y)
    return np.asarray((logs + rng.gumbel(size=logs.shape)).argmax(axis=0))


def _halves(whole: Floats, rng: Generator) -> Floats:
    (mean, variance, weight), u1, u2, u3 = whole, rng.beta(2, 2), rng.beta(2, 2), rng.random()
    reach, within = u2 * math.sqrt(variance), (1 - u2**2) * variance
    first = mean - reach * math.sqrt((1 - u1) / u1), within * u3 / u1, weight * u1
    second = (
        mean + reach * math.sqrt(u1 / (1 - u1)),
        within * (1 - u3) / (1 - u1),
        weight * (1 - u1),
    )
    return np.array([first, second])


def _combined(pair: Floats) -> Floats:
    means, variances, weights = pair.T
    shares = weights / weights.sum()
    between = shares.prod() * (means[1] - means[0]) ** 2
    return np.array([shares @ means, shares @ variances + between, weights.sum()])


def _has_between(pair: Floats, others: Floats) -> bool:
    return bool(((pair[0, 0] < others[:, 0]) & (others[:, 0] < pair[1, 0])).any())
