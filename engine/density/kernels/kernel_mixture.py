"""Weighted sums of round Gaussian kernels, and the choice of their widths."""

import math
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import check_scalar

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.density.base import SpheredDensity, check_choice
from jumpforest.engine.density.elliptical import log_sum_exp
from jumpforest.engine.density.sphering import SpheredTable
from jumpforest.engine.density.steps import FitStep, Steps, finish

# The most distances that are held at once.
_BLOCK = 1_000_000
_LEAST_QUERIES = 100
_SHAPE_ROWS = 600
# Bandwidths are searched between these multiples of the rule's.
_SEARCH_RANGE = (1 / 30, 4.0)


def _log_kernels(squared_distances: Floats, widths: Floats, n_dims: int) -> Floats:
    """Log kernels, from distances of shape (n_centres, n_rows)."""
    log_peaks = -n_dims * np.log(widths * math.sqrt(2 * math.pi))
    return np.asarray(log_peaks[:, None] - squared_distances * (0.5 / widths**2)[:, None])


@dataclass(frozen=True)
class KernelMixture:
    """Σ β_i·N(x_i, γ_i²·I): Parzen's estimate (1.1), and the sparse ones (3.15) and (3.19)."""

    centres: Floats
    widths: Floats
    weights: Floats

    def log_density(self, rows: Floats) -> Floats:
        n_blocks = min(len(rows), math.ceil(len(rows) * len(self.centres) / _BLOCK))
        return np.concatenate([self._log_block(block) for block in np.array_split(rows, n_blocks)])

    def _log_block(self, rows: Floats) -> Floats:
        terms = _log_kernels(cdist(self.centres, rows, "sqeuclidean"), self.widths, rows.shape[1])
        return log_sum_exp(terms + np.log(self.weights)[:, None])

    def draw(self, n_rows: int, rng: np.random.Generator) -> Floats:
        chosen = rng.choice(len(self.centres), n_rows, p=self.weights)
        noise = rng.standard_normal((n_rows, self.centres.shape[1]))
        return self.centres[chosen] + self.widths[chosen, None] * noise


def normal_reference(n_rows: int, n_dims: int) -> float:
    """Silverman's bandwidth, which is best for sphered normal data."""
    return float((4 / ((n_dims + 2) * n_rows)) ** (1 / (n_dims + 4)))


def neighbour_factors(rows: Floats, groups: Ints, n_neighbours: int) -> Steps[Floats]:
    """Each row's distance to its k-th neighbour, over the geometric mean of those distances."""
    _, first, inverse = np.unique(groups, return_index=True, return_inverse=True)
    distinct = rows[first]
    search = NearestNeighbors(n_neighbors=min(n_neighbours + 1, len(distinct))).fit(distinct)
    blocks = []
    for block in np.array_split(distinct, math.ceil(len(distinct) / 500)):
        blocks.append(search.kneighbors(block)[0][:, -1])
        yield FitStep("Finding neighbours")
    distances = np.concatenate(blocks)[inverse]
    # A tight knot of rows must not get kernels that are spikes.
    distances = np.maximum(distances, 0.1 * np.median(distances) + 1e-6 * distances.max())
    return np.asarray(distances / np.exp(np.log(distances).mean()))


def leave_one_out(
    rows: Floats, groups: Ints, factors: Floats, rng: np.random.Generator
) -> Steps[tuple[float, float]]:
    """The h for which widths h·factors best predict each row from all but its own repeats.

    Also gives that log-likelihood per row, up to a constant.
    """
    n_rows, n_dims = rows.shape
    queries = rng.permutation(n_rows)[: max(4 * _BLOCK // n_rows, _LEAST_QUERIES)]
    trials = np.log(normal_reference(n_rows, n_dims) * np.geomspace(*_SEARCH_RANGE, 15))
    scores = np.zeros(len(trials))
    for block in np.array_split(queries, min(len(queries), 1 + len(queries) * n_rows // 200_000)):
        distances = cdist(rows, rows[block], "sqeuclidean")
        distances[groups[:, None] == groups[block]] = np.inf
        for number, trial in enumerate(np.exp(trials)):
            scores[number] += log_sum_exp(_log_kernels(distances, trial * factors, n_dims)).sum()
        yield FitStep("Choosing the bandwidth")
    best = min(max(int(scores.argmax()), 2), len(trials) - 3)
    near = slice(best - 2, best + 3)
    curve = np.polynomial.Polynomial.fit(trials[near], -scores[near], 4)
    bounds = trials[np.clip(scores.argmax() + np.array([-1, 1]), 0, len(trials) - 1)]
    peak = minimize_scalar(curve, bounds=bounds, method="bounded")
    return math.exp(peak.x), float(scores.max() / len(queries))


class KernelDensity(SpheredDensity):
    """A density of kernels, fitted in the coordinates in which kernels of its `shape` are round."""

    shape: str
    n_neighbours: int

    def _check_parameters(self, n_rows: int) -> None:
        check_choice("shape", self.shape, "auto", "covariance", "diagonal")
        check_scalar(self.n_neighbours, "n_neighbours", Integral, min_val=1)

    def _reshaped(self, table: SpheredTable, rng: np.random.Generator) -> SpheredTable:
        if self.shape != "auto":
            return table if self.shape == "covariance" else table.standardised()
        # Correlation that comes from clusters says nothing of the shape within them, so the
        # leave-one-out likelihood chooses.
        chosen = rng.permutation(np.flatnonzero(table.inliers))[:_SHAPE_ROWS]

        def likelihood(option: SpheredTable) -> float:
            fit = leave_one_out(
                option.rows[chosen], option.groups[chosen], np.ones(len(chosen)), rng
            )
            return finish(fit)[1] + option.sphering.log_jacobian

        return max(table, table.standardised(), key=likelihood)
