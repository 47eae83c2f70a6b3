"""Drawing subsets ω of k trees from the weights, alone or in coupled pairs."""

import math

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.compiling.kernels import inner_kernel, kernel


def draw_positions(weights: Floats, uniforms: Floats) -> Ints:
    """Positions with law `weights`, one for each uniform number."""
    cumulative = weights.cumsum()
    positions: Ints = cumulative.searchsorted(uniforms * cumulative[-1], side="right")
    return positions


def probability_of_differing(distance: float, subset_size: int) -> float:
    """q = 1 − (1 − t)^k, for subsets whose slots each differ with probability t."""
    return 1.0 if distance >= 1 else -math.expm1(subset_size * math.log1p(-distance))


@kernel
def coupling(before: Floats, after: Floats) -> tuple[Floats, float]:
    """The cumulative shared, lost and gained mass of two laws, and their distance t."""
    parts = np.empty((3, len(before)))
    shared = lost = gained = 0.0
    for position in range(len(before)):
        overlap = min(before[position], after[position])
        shared += overlap
        lost += before[position] - overlap
        gained += after[position] - overlap
        parts[0, position], parts[1, position], parts[2, position] = shared, lost, gained
    return parts, 1.0 if shared == 0 else min(lost, gained, 1.0)


@inner_kernel
def _pick(cumulative: Floats, uniform: float) -> int:
    """The first position past the given share of the mass."""
    return int(np.searchsorted(cumulative[:-1], uniform * cumulative[-1], side="right"))


@kernel
def draw_differing_pairs(parts: Floats, distance: float, uniforms: Floats) -> Ints:
    """Maximally coupled subsets, given that they differ: shape (n_pairs, 2, k).

    `uniforms` has shape (n_pairs, k, 2): one number decides whether a slot differs, and the
    other fills it.
    """
    n_pairs, subset_size, _ = uniforms.shape
    # Until one slot differs, the next must be the first among those that are left.
    chance_first = np.ones(subset_size)
    for slot in range(subset_size - 1):
        if distance < 1:
            left = subset_size - slot
            chance_first[slot] = -distance / math.expm1(left * math.log1p(-distance))
    pairs = np.empty((n_pairs, 2, subset_size), dtype=np.int64)
    for pair in range(n_pairs):
        differs = False
        for slot in range(subset_size):
            decision, filling = uniforms[pair, slot, 0], uniforms[pair, slot, 1]
            if decision < (distance if differs else chance_first[slot]):
                differs = True
                pairs[pair, 0, slot] = _pick(parts[1], filling)
                pairs[pair, 1, slot] = _pick(parts[2], filling)
            else:
                pairs[pair, 0, slot] = pairs[pair, 1, slot] = _pick(parts[0], filling)
    return pairs
