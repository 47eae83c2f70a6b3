"""A random intercept for each group of rows, which is integrated out as the coefficients are.

The intercepts have a prior variance τ. Those of groups are independent. Those of periods of time
are an autoregression that forgets only over the whole series, so nearly a random walk. Either way
their prior precision Q is tridiagonal. With Z the rows' groups and w their curvatures, W·x is then
w·x less w·Z(ZᵀwZ + Q)⁻¹Zᵀ(w·x).
"""

import math

import numpy as np
from scipy.linalg.lapack import dpttrf, dpttrs

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.forest.evidence.models import linear
from jumpforest.engine.forest.features.groups import varies_within_groups
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.tables.dataset import Dataset


def intercept_groups(dataset: Dataset, settings: Settings) -> Ints | None:
    """Each row's group or, in a table without groups, its period. None if neither counts."""
    if not settings.random_intercepts:
        return None
    if dataset.groups is None:
        return dataset.error_model.periods
    return dataset.groups if varies_within_groups(dataset) else None


class RandomIntercepts:
    def __init__(self, groups: Ints, is_series: bool = False) -> None:
        self.groups = np.unique(groups, return_inverse=True)[1]
        count = self.groups.max() + 1
        correlation = 1 - 1 / count if is_series else 0.0
        innovation = 1 - correlation**2
        self._diagonal = np.full(count, (1 + correlation**2) / innovation)
        self._diagonal[[0, -1]] = 1 / innovation
        self._link = -correlation / innovation
        self._log_determinant = -(count - 1) * math.log(innovation)

    def __len__(self) -> int:
        return len(self._diagonal)

    def totals(self, values: Floats) -> Floats:
        """The sum over each group. `values` may be of the first rows only."""
        return np.asarray(np.bincount(self.groups[: len(values)], values, len(self)))

    def pull(self, intercepts: Floats, variance: float) -> Floats:
        """Q times the intercepts."""
        neighbours = np.append(intercepts[1:], 0) + np.append(0, intercepts[:-1])
        return np.asarray((self._diagonal * intercepts + self._link * neighbours) / variance)

    def solve(self, slopes: Floats, curvatures: Floats, variance: float) -> tuple[Floats, float]:
        """The intercepts' mode and their Occam term, from each group's slope and curvature at 0."""
        pivots, links, occam = self._factorised(curvatures, variance)
        return dpttrs(pivots, links, slopes)[0], occam

    def draw(
        self, slopes: Floats, curvatures: Floats, variance: float, rng: np.random.Generator
    ) -> Floats:
        pivots, links, _ = self._factorised(curvatures, variance)
        noise = np.sqrt(pivots) * rng.standard_normal(len(self))
        return np.asarray(
            dpttrs(pivots, links, slopes + noise + np.append(0, links * noise[:-1]))[0]
        )

    def describe(self, rows: Floats, variance: float) -> None:
        """Fill in the parts of `rows` that follow its residuals and curvatures."""
        groups, totals = self.groups[: rows.shape[1]], self.totals(rows[1])
        pivots, links, occam = self._factorised(totals, variance)
        if len(groups) < len(self.groups):
            # These rows only guide proposals, and have room only for the groups that they hold.
            held, groups = np.unique(groups, return_inverse=True)
            pivots, links = totals[held] + 1 / variance, np.zeros(len(held) - 1)
        rows[linear.GROUP], rows[linear.PIVOT :] = groups, 0
        rows[linear.PIVOT, : len(pivots)], rows[linear.LINK, 1 : len(pivots)] = 1 / pivots, links
        rows[linear.OCCAM, 0] = occam

    def _factorised(self, curvatures: Floats, variance: float) -> tuple[Floats, Floats, float]:
        """ZᵀwZ + Q as LDLᵀ, with half the log of its determinant over that of Q."""
        links = np.full(len(self) - 1, self._link / variance)
        pivots, links, _ = dpttrf(curvatures + self._diagonal / variance, links)
        return pivots, links, float(np.log(pivots * variance).sum() - self._log_determinant) / 2


def log_prior(log_variance: float) -> float:
    """The intercepts' standard deviation has a half-Cauchy prior."""
    return log_variance / 2 - float(np.logaddexp(0, log_variance))
