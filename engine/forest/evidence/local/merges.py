"""The proposals that merge a rule written as a difference, A − A′·¬b → A·b, and that split one.

A′ has the variables of A, and perhaps other leaves of them. Each kernel returns the log probability
of undoing its proposal less that of making it, or sets `jump.obstacle`.
"""

import math

import numpy as np

from jumpforest.engine.arrays import Ints
from jumpforest.engine.compiling.kernels import inner_kernel
from jumpforest.engine.forest.evidence.local.edits import copy_leaves
from jumpforest.engine.forest.evidence.local.layout import (
    NO_LEAF,
    NO_PARTNER,
    WRONG_SIZE,
    Leaves,
    Record,
    Trees,
)
from jumpforest.engine.forest.evidence.local.leaves import (
    draw_from_variable,
    opposite_of,
    uniform_below,
    variable_of,
)
from jumpforest.engine.forest.evidence.rules.prior import log_leaf_odds

_SAME_LEAF = 0.7
"""That a split gives A′ a leaf of A, and not a new one of its variable."""


@inner_kernel
def merge(
    jump: Record, table: Leaves, trees: Trees, status: Record, rng: np.random.Generator
) -> float:
    """The tree at `other_place` is to die, and that at `place` to take its negated leaf."""
    jump.other_place = 1 + uniform_below(status.n_trees, rng)
    jump.other_serial = trees.serials[jump.other_place]
    larger, n_partners = trees.leaves[jump.other_place, : trees.sizes[jump.other_place]], 0
    for place in range(1, status.n_trees + 1):
        if _extra_leaf(larger, trees.leaves[place, : trees.sizes[place]], table) >= 0:
            n_partners += 1
            if uniform_below(n_partners, rng) == 0:
                jump.place = place
    if n_partners == 0:
        jump.obstacle = NO_PARTNER
        return 0.0
    jump.serial = trees.serials[jump.place]
    copy_leaves(jump.place, jump, trees)
    smaller = trees.leaves[jump.place, : jump.n_leaves]
    extra = _extra_leaf(larger, smaller, table)
    jump.leaves[jump.n_leaves] = opposite_of(larger[extra], table)
    if jump.leaves[jump.n_leaves] < 0:
        jump.obstacle = NO_LEAF
    jump.n_leaves += 1
    return _log_odds_of_merge(larger, smaller, extra, status.n_trees, n_partners, table)


@inner_kernel
def split(
    jump: Record, table: Leaves, trees: Trees, status: Record, rng: np.random.Generator
) -> float:
    """The tree at `place` is to lose a leaf, and a new one of `other_leaves` to have it negated."""
    whole, extra = trees.leaves[jump.place, : jump.n_leaves], uniform_below(jump.n_leaves, rng)
    if len(whole) == 1 or opposite_of(whole[extra], table) < 0:
        jump.obstacle = WRONG_SIZE if len(whole) == 1 else NO_LEAF
        return 0.0
    jump.n_other_leaves, jump.n_leaves = len(whole), len(whole) - 1
    for own, leaf in enumerate(whole):
        if own == extra:
            jump.other_leaves[own] = opposite_of(leaf, table)
            continue
        jump.leaves[own - (own > extra)] = jump.other_leaves[own] = leaf
        if rng.random() >= _SAME_LEAF:
            jump.other_leaves[own] = draw_from_variable(variable_of(leaf, table), table, rng)
    larger, smaller, n_partners = jump.other_leaves[: len(whole)], jump.leaves[: jump.n_leaves], 1
    for place in range(1, status.n_trees + 1):
        n_partners += _extra_leaf(larger, trees.leaves[place, : trees.sizes[place]], table) >= 0
    return -_log_odds_of_merge(larger, smaller, extra, status.n_trees + 1, n_partners, table)


@inner_kernel
def _extra_leaf(larger: Ints, smaller: Ints, table: Leaves) -> int:
    """The place of the one leaf whose variable the smaller tree lacks, or else −1."""
    if len(larger) != len(smaller) + 1:
        return -1
    extra = len(smaller)
    for own in range(len(smaller)):
        variable = variable_of(smaller[own], table)
        if own < extra and variable != variable_of(larger[own], table):
            extra = own
        if own >= extra and variable != variable_of(larger[own + 1], table):
            return -1
    return extra


@inner_kernel
def _log_odds_of_merge(
    larger: Ints, smaller: Ints, extra: int, n_trees: int, n_partners: int, table: Leaves
) -> float:
    """`n_trees` is the count before the merge."""
    total = math.log(n_trees * n_partners / ((n_trees - 1) * len(larger)))
    for own, leaf in enumerate(smaller):
        other = larger[own + (own >= extra)]
        afresh = math.exp(log_leaf_odds(other, table.whole, table.real))
        total += math.log(_SAME_LEAF * (other == leaf) + (1 - _SAME_LEAF) * afresh)
    return total
