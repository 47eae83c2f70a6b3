"""A random intercept for each group of rows, which is integrated out as the coefficients are.

The intercepts have a prior variance τ. Once they are gone, a row's curvature w no longer acts on
that row alone: W·x is w·x, less w·Σ(w·x)/(Σw + 1/τ), where the sums are over its group.
"""

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.forest.evidence.models import linear


class RandomIntercepts:
    def __init__(self, groups: Ints) -> None:
        self.groups = np.unique(groups, return_inverse=True)[1]
        self._sizes = np.bincount(self.groups)

    def __len__(self) -> int:
        return len(self._sizes)

    def totals(self, values: Floats) -> Floats:
        """The sum over each group. `values` may be of the first rows only."""
        return np.asarray(np.bincount(self.groups[: len(values)], values, len(self)))

    def describe(self, rows: Floats, variance: float) -> None:
        """Fill in the parts of `rows` that follow its residuals and curvatures."""
        groups, totals = self.groups[: rows.shape[1]], self.totals(rows[1])
        # Numbered below the count of the rows, so that one part of `rows` can hold their sums.
        is_all = len(groups) == len(self.groups)
        rows[linear.GROUP] = groups if is_all else np.unique(groups, return_inverse=True)[1]
        rows[linear.POOLED] = rows[1] / (totals + 1 / variance)[groups]
        rows[linear.OCCAM] = 0
        rows[linear.OCCAM, 0] = np.log1p(variance * totals).sum() / 2


def log_marginal(slopes: Floats, curvatures: Floats, variance: float) -> float:
    """What the intercepts add to the log evidence, from each group's slope and curvature at 0."""
    explained = np.square(slopes) / (curvatures + 1 / variance)
    return float((explained - np.log1p(variance * curvatures)).sum()) / 2


def log_prior(log_variance: float) -> float:
    """The intercepts' standard deviation has a half-Cauchy prior."""
    return log_variance / 2 - float(np.logaddexp(0, log_variance))
