"""One-dimensional kernel estimates on a fixed lattice, in time linear in the number of rows.

Rows are spread over three nodes by a quadratic B-spline. Unlike linear binning this leaves the
estimate continuously differentiable in each row's position, which quasi-Newton methods need.
"""

from functools import lru_cache

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.compiling.kernels import inner_kernel, kernel

REACH = 8.0
SPACING = 1 / 32
N_NODES = 513
NODES = np.linspace(-REACH, REACH, N_NODES)

# The nodes that are drawn: 129 points on [−4, 4].
SHOWN = slice(128, 385, 2)
GRID = NODES[SHOWN].copy()

# The binned standard normal law.
NORMAL_MASS = np.exp(-0.5 * NODES**2) * SPACING / np.sqrt(2 * np.pi)

for _constant in (NODES, GRID, NORMAL_MASS):
    _constant.flags.writeable = False


def rule_of_thumb(n_rows: float) -> float:
    """Silverman's bandwidth for a projection of unit variance."""
    return float(1.06 * n_rows**-0.2)


@inner_kernel
def _locate(position: float) -> tuple[int, float]:
    """The nearest inner node, and the offset from it in node spacings."""
    scaled = min(max((position + REACH) / SPACING, 1.0), N_NODES - 2.0)
    node = int(scaled + 0.5)
    return node, scaled - node


@kernel
def _spread(positions: Floats, groups: Ints, mass: Floats) -> None:
    share = 1.0 / len(positions)
    for row in range(len(positions)):
        node, offset = _locate(positions[row])
        group = groups[row]
        mass[group, node - 1] += share * 0.5 * (0.5 - offset) * (0.5 - offset)
        mass[group, node] += share * (0.75 - offset * offset)
        mass[group, node + 1] += share * 0.5 * (0.5 + offset) * (0.5 + offset)


def bin_mass(positions: Floats, groups: Ints | None = None, n_groups: int = 1) -> Floats:
    """Each group's share of the rows at each node, shape (n_groups, N_NODES). It sums to 1."""
    mass = np.zeros((n_groups, N_NODES))
    _spread(positions, np.zeros(len(positions), np.intp) if groups is None else groups, mass)
    return mass


@kernel
def slopes_at(curves: Floats, positions: Floats, groups: Ints) -> Floats:
    """The derivative, at each row, of the B-spline whose coefficients are its group's curve."""
    slopes = np.empty(len(positions))
    for row in range(len(positions)):
        node, offset = _locate(positions[row])
        group = groups[row]
        rise_before = curves[group, node] - curves[group, node - 1]
        rise_after = curves[group, node + 1] - curves[group, node]
        slope = (rise_before * (0.5 - offset) + rise_after * (0.5 + offset)) / SPACING
        # Rows beyond the lattice are held at its end, so moving them changes nothing.
        slopes[row] = slope if abs(positions[row]) < REACH - SPACING else 0.0
    return slopes


@lru_cache(maxsize=64)
def _gaussian_taps(bandwidth: float) -> Floats:
    half_width = min(int(5 * bandwidth / SPACING) + 1, N_NODES - 1)
    taps = np.exp(-0.5 * (np.arange(-half_width, half_width + 1) * SPACING / bandwidth) ** 2)
    return np.asarray(taps / (taps.sum() * SPACING))


@kernel
def _convolve(mass: Floats, taps: Floats, padded: Floats) -> None:
    for group in range(mass.shape[0]):
        for node in range(N_NODES):
            amount = mass[group, node]
            if amount != 0.0:
                window = padded[group, node:]
                for tap in range(len(taps)):
                    window[tap] += amount * taps[tap]


def smooth(mass: Floats, bandwidth: float) -> Floats:
    """K∗mass for each row of `mass`: the Gaussian Parzen estimate (1.1) at the nodes."""
    if not 0 < bandwidth < np.inf:
        raise ValueError(f"The bandwidth must be positive and finite, not {bandwidth}.")
    taps = _gaussian_taps(bandwidth)
    padded = np.zeros((len(mass), N_NODES + len(taps) - 1))
    _convolve(mass, taps, padded)
    return padded[:, len(taps) // 2 : len(taps) // 2 + N_NODES]
