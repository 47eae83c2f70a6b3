"""Where a support-vector density must agree with the data's distribution function."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr
from sklearn.neighbors import NearestNeighbors

from jumpforest.engine.arrays import Floats

_N_DIRECTIONS = 40
_N_LEVELS = 10


def continuous_distribution(rows: Floats, points: Floats) -> Floats:
    """F¹ of (3.17) at `points`: each row's step becomes a ramp as long as its neighbour is far.

    In several dimensions a row contributes the product of its ramps. Equal rows share one ramp.
    """
    distinct = np.unique(rows, axis=0)
    search = NearestNeighbors(n_neighbors=2, metric="chebyshev").fit(distinct)
    lengths = search.kneighbors(rows)[0][:, 1]
    below = np.ones((len(points), len(rows)))
    for at, column in zip(points.T, rows.T, strict=True):
        below *= np.clip((at[:, None] - column) / lengths + 0.5, 0, 1)
    return np.asarray(below.mean(axis=1))


def step_distribution(rows: Floats, points: Floats) -> Floats:
    """The usual empirical distribution function F_l at `points`."""
    below = np.ones((len(points), len(rows)), bool)
    for at, column in zip(points.T, rows.T, strict=True):
        below &= column <= at[:, None]
    return np.asarray(below.mean(axis=1))


@dataclass(frozen=True)
class Constraints:
    """Values of the empirical distribution function that the model must come close to.

    Joint constraints have one of `points` for each, and no `directions`. Projected ones have
    points of shape (n_directions, n_levels): thresholds along each direction.
    """

    points: Floats
    target: Floats
    directions: Floats | None = None

    def design(self, centres: Floats, widths: Floats) -> Floats:
        """A: each kernel's distribution function at each constraint."""
        if self.directions is not None:
            offsets = self.points[:, :, None] - (self.directions @ centres.T)[:, None, :]
            return np.asarray(ndtr(offsets / widths).reshape(-1, len(centres)))
        design = np.ones((len(self.points), len(centres)))
        for at, column in zip(self.points.T, centres.T, strict=True):
            design *= ndtr((at[:, None] - column) / widths)
        return design


def joint_constraints(rows: Floats, continuous: bool) -> Constraints:
    """The constraints of (3.16) and (3.18): the joint distribution function at every row."""
    distribution = continuous_distribution if continuous else step_distribution
    return Constraints(rows, distribution(rows, rows))


def projected_constraints(rows: Floats, continuous: bool, rng: np.random.Generator) -> Constraints:
    """Distribution functions along random directions, which stay informative in many dimensions."""
    n_dims = rows.shape[1]
    n_directions = _N_DIRECTIONS if n_dims > 1 else 1
    n_levels = _N_LEVELS * _N_DIRECTIONS // n_directions
    frames = rng.standard_normal((math.ceil(n_directions / n_dims), n_dims, n_dims))
    directions = np.linalg.qr(frames)[0].reshape(-1, n_dims)[:n_directions]
    distribution = continuous_distribution if continuous else step_distribution
    thresholds, targets = [], []
    for positions in directions @ rows.T:
        levels = (np.arange(n_levels) + rng.random()) / n_levels
        thresholds.append(np.quantile(positions, levels, method="inverted_cdf"))
        targets.append(distribution(positions[:, None], thresholds[-1][:, None]))
    return Constraints(np.array(thresholds), np.concatenate(targets), directions)
