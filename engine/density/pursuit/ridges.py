"""Ridge functions f(θ·x) of (2.2), stored as cubic splines of log f."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.interpolate import CubicSpline

from jumpforest.engine.arrays import Floats
from jumpforest.engine.compiling.kernels import kernel
from jumpforest.engine.density.lattice import NODES, SPACING, smooth
from jumpforest.engine.density.pursuit.indices import ridge_ratio

# Knots on every second node of [−6, 6]. A ridge function is constant beyond them.
_KNOTS = slice(64, 449, 2)
KNOT_REACH = 6.0
_KNOT_SPACING = 2 * SPACING
_N_PIECES = 192


def kernel_ratio(masses: Floats, n_rows: float, n_particles: int, bandwidth: float) -> Floats:
    """f at the nodes, from Parzen estimates of the binned data and model."""
    data, model = smooth(masses, bandwidth)
    # Where no particle lies the model's mass is unknown. Raising it there would go unnoticed, and
    # term after term would pile mass on an outlier.
    particles_nearby = model * n_particles * bandwidth * math.sqrt(2 * math.pi)
    return ridge_ratio(data, model, n_rows, bandwidth).clip(max=1 + particles_nearby / 2)


def window_ratio(masses: Floats, n_rows: float, share: float) -> Floats:
    """Friedman's f at the nodes: the data in a window that holds `share` of the model, over it."""
    edges = np.append(NODES - SPACING / 2, NODES[-1] + SPACING / 2)
    data, model = np.pad(masses.cumsum(axis=1), ((0, 0), (1, 0)))

    def inside(cumulative: Floats, reach: Floats) -> Floats:
        upper = np.interp(NODES + reach, edges, cumulative)
        return np.asarray(upper - np.interp(NODES - reach, edges, cumulative))

    low, high = np.zeros_like(NODES), np.full_like(NODES, np.ptp(edges))
    for _ in range(20):
        middle = (low + high) / 2
        enough = inside(model, middle) >= share
        low, high = np.where(enough, low, middle), np.where(enough, middle, high)
    # Half a row keeps an empty window from giving the density a hole.
    return (inside(data, high) + 0.5 / n_rows) / (share + 0.5 / n_rows)


@kernel
def _add_splines(pieces: Floats, positions: Floats, total: Floats) -> None:
    for term in range(positions.shape[0]):
        for row in range(positions.shape[1]):
            from_left = min(max(positions[term, row] + KNOT_REACH, 0.0), 2 * KNOT_REACH)
            piece = max(min(int(from_left / _KNOT_SPACING), _N_PIECES - 1), 0)
            offset = from_left - piece * _KNOT_SPACING
            value = pieces[term, piece, 0]
            for power in range(1, 4):
                value = value * offset + pieces[term, piece, power]
            total[row] += value


@dataclass(frozen=True)
class Ridges:
    """The product Π f_m(θ_m·x) of (2.1), with one row of `directions` for each term."""

    directions: Floats
    pieces: Floats

    @classmethod
    def none(cls, n_dims: int) -> Self:
        """The empty product."""
        return cls(np.empty((0, n_dims)), np.empty((0, _N_PIECES, 4)))

    @classmethod
    def through(cls, direction: Floats, ratio: Floats) -> Self:
        """One term, through the values `ratio` at the lattice's nodes."""
        spline = CubicSpline(NODES[_KNOTS], np.log(ratio[_KNOTS]), bc_type="clamped")
        return cls(direction[None], np.ascontiguousarray(spline.c.T)[None])

    def __len__(self) -> int:
        return len(self.directions)

    def __getitem__(self, terms: slice) -> "Ridges":
        return Ridges(self.directions[terms], self.pieces[terms])

    def times(self, other: "Ridges") -> "Ridges":
        return Ridges(
            np.vstack([self.directions, other.directions]), np.vstack([self.pieces, other.pieces])
        )

    def log_product(self, rows: Floats) -> Floats:
        total = np.zeros(len(rows))
        _add_splines(self.pieces, self.directions @ rows.T, total)
        return total
