"""A local proposal, with every term of its ratio but the evidence's.

A move changes one coefficient's prior variance d and leaves the others', so that the factorisation
can be updated. The weights P = d/Σd and the scale, which is the mean of d, follow from them.
"""

import math

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.compiling.kernels import inner_kernel
from jumpforest.engine.forest.evidence.local.edits import (
    add,
    birth,
    change,
    copy_leaves,
    death,
    drop,
    shift,
)
from jumpforest.engine.forest.evidence.local.layout import (
    ADD,
    BIRTH,
    CHANGE,
    DEATH,
    DROP,
    EMPTY,
    FULL,
    IRREVERSIBLE,
    MERGE,
    NOT_ALLOWED,
    PRESENT,
    REVERSES,
    REWEIGH,
    SHIFT,
    SPLIT,
    TOO_LARGE,
    JumpLaw,
    Leaves,
    Record,
    Trees,
)
from jumpforest.engine.forest.evidence.local.leaves import uniform_below, variable_of
from jumpforest.engine.forest.evidence.local.merges import merge, split
from jumpforest.engine.forest.evidence.rules.leaf_table import FAMILY, OFFSET_BITS
from jumpforest.engine.forest.evidence.rules.prior import log_allowed_share, log_leaf_odds
from jumpforest.engine.forest.evidence.rules.sparsity import log_factor

_REWEIGH_STEP = 2.0
"""The most by which a reweighing changes log d."""


@inner_kernel
def propose(
    jump: Record,
    table: Leaves,
    law: JumpLaw,
    trees: Trees,
    variances: Floats,
    status: Record,
    rng: np.random.Generator,
) -> None:
    """Fill in a record of zeros."""
    move, level = 0, rng.random()
    while move < SPLIT and level >= law.move_odds[move]:
        move, level = move + 1, level - law.move_odds[move]
    jump.move, reverse_odds = move, law.move_odds[REVERSES[move]]
    if reverse_odds == 0:
        jump.obstacle = IRREVERSIBLE
    elif move in (BIRTH, SPLIT) and status.n_trees >= law.most_trees:
        jump.obstacle = FULL
    elif move != BIRTH and status.n_trees == 0:
        jump.obstacle = EMPTY
    else:
        jump.odds = math.log(reverse_odds / law.move_odds[move])
        jump.odds += _edit(jump, table, law, trees, status, rng)
    if jump.obstacle:
        return
    if move in (BIRTH, SPLIT):
        jump.variance = -status.scale * math.log((1 - rng.random()) * (1 - 1e-12))
    elif move == REWEIGH:
        jump.jacobian = _REWEIGH_STEP * (2 * rng.random() - 1)
    if move < MERGE:
        complete(jump, table, law, trees, variances, status)
    if law.is_greedy:
        jump.odds = 0.0
    elif not jump.obstacle:
        jump.log_uniform = math.log(1 - rng.random())


@inner_kernel
def complete(
    jump: Record, table: Leaves, law: JumpLaw, trees: Trees, variances: Floats, status: Record
) -> None:
    """Add the terms that follow from the edit of one tree, or find why it cannot be made."""
    if jump.move != REWEIGH:
        jump.obstacle = _obstacle(jump, table, trees, status)
    if not jump.obstacle:
        _weigh(jump, law, variances, status)
    jump.sparsity = status.sparsity
    if not jump.obstacle and jump.move != REWEIGH:
        _add_prior(jump, table, law, trees, status)
    if law.is_greedy:
        jump.jacobian = jump.reference = 0.0


@inner_kernel
def _edit(
    jump: Record,
    table: Leaves,
    law: JumpLaw,
    trees: Trees,
    status: Record,
    rng: np.random.Generator,
) -> float:
    if jump.move == BIRTH:
        return birth(jump, table, law, trees, status, rng)
    if jump.move == MERGE:
        return merge(jump, table, trees, status, rng)
    jump.place = 1 + uniform_below(status.n_trees, rng)
    jump.serial = trees.serials[jump.place]
    copy_leaves(jump.place, jump, trees)
    if jump.move == SHIFT:
        return shift(jump, table, rng)
    if jump.move == CHANGE:
        return change(jump, table, trees, status, rng)
    if jump.move == ADD:
        return add(jump, table, law, trees, status, rng)
    if jump.move == DROP:
        return drop(jump, table, trees, status, rng)
    if jump.move == SPLIT:
        return split(jump, table, trees, status, rng)
    return death(jump, table, law, trees, status) if jump.move == DEATH else 0.0


@inner_kernel
def _obstacle(jump: Record, table: Leaves, trees: Trees, status: Record) -> int:
    """Put the new tree's leaves in order, and say why it cannot join the forest, if it cannot."""
    size = jump.n_leaves
    for last in range(size):
        for own in range(last - 1, -1, -1):
            first, second = jump.leaves[own], jump.leaves[own + 1]
            jump.leaves[own], jump.leaves[own + 1] = min(first, second), max(first, second)
    for last in range(size):
        for own in range(last):
            first, second = jump.leaves[own], jump.leaves[last]
            family = table.whole[first >> OFFSET_BITS, FAMILY]
            is_mixed = family * table.whole[second >> OFFSET_BITS, FAMILY] < 0
            if is_mixed or variable_of(first, table) == variable_of(second, table):
                return NOT_ALLOWED
    for place in range(1, status.n_trees + 1):
        own = 0
        while own < size == trees.sizes[place] and trees.leaves[place, own] == jump.leaves[own]:
            own += 1
        if own == trees.sizes[place]:
            return PRESENT
    return 0


@inner_kernel
def _weigh(jump: Record, law: JumpLaw, variances: Floats, status: Record) -> None:
    """The new tree's variance, the scale that follows, and the Jacobian."""
    n_before, old, drawn = status.n_trees, variances[jump.place], jump.variance
    jump.variance, jump.scale = old, status.scale
    if jump.move < BIRTH:
        return
    n_after = n_before - (jump.place > 0) + (jump.n_leaves > 0)
    if min(n_before, n_after) == 0:  # The first tree has the whole of the scale.
        jump.variance = status.scale
        return
    others = 0.0
    for place in range(1, n_before + 1):
        others += variances[place] if place != jump.place else 0.0
    if jump.move == BIRTH:
        jump.variance = drawn
        jump.scale = (others + jump.variance) / n_after
        jump.jacobian = math.log(status.scale) + jump.variance / status.scale
    elif jump.move == DEATH:
        jump.scale = others / n_after
        jump.jacobian = -math.log(jump.scale) - old / jump.scale
    else:
        jump.variance = old * math.exp(jump.jacobian)
        jump.scale = (others + jump.variance) / n_after
    jump.jacobian += _log_density(n_after, jump.scale, law) - _log_density(
        n_before, status.scale, law
    )
    jump.reference = math.lgamma(n_after) - math.lgamma(n_before)
    if jump.scale > law.largest_scale:
        jump.obstacle = TOO_LARGE


@inner_kernel
def _log_density(n_trees: int, scale: float, law: JumpLaw) -> float:
    """The variances' log prior: the scale's inverse gamma law, over the volume of (scale, P)."""
    log_volume = math.log(n_trees) + (n_trees - 1) * math.log(n_trees * scale)
    return -3 * math.log(scale) - law.typical_scale / scale - log_volume


@inner_kernel
def _add_prior(jump: Record, table: Leaves, law: JumpLaw, trees: Trees, status: Record) -> None:
    """As `RulePrior.change`."""
    old, new = trees.leaves[jump.place, : trees.sizes[jump.place]], jump.leaves[: jump.n_leaves]
    jump.prior += log_tree_odds(new, table, law) - log_tree_odds(old, table, law)
    if jump.move == BIRTH:
        jump.prior += math.log(status.n_trees + 1) - law.log_decay
    elif jump.move == DEATH:
        jump.prior -= math.log(status.n_trees) - law.log_decay

    n_used = status.n_used
    count_leaves(old, -1, table, trees, status)
    count_leaves(new, 1, table, trees, status)
    if status.n_used != n_used or len(old) != len(new):
        jump.sparsity = log_factor(status.n_used, trees.by_size, law.subsets)
        jump.prior += jump.sparsity - status.sparsity
    count_leaves(new, -1, table, trees, status)
    count_leaves(old, 1, table, trees, status)


@inner_kernel
def log_tree_odds(leaves: Ints, table: Leaves, law: JumpLaw) -> float:
    """log π, or 0 of no tree."""
    if len(leaves) == 0:
        return 0.0
    total = law.log_sizes[len(leaves)] - log_allowed_share(leaves, table.whole, law.family_odds)
    for leaf in leaves:
        total += log_leaf_odds(leaf, table.whole, table.real)
    return float(total)


@inner_kernel
def count_leaves(leaves: Ints, sign: int, table: Leaves, trees: Trees, status: Record) -> None:
    """Enter a tree in the forest's counts or, with a sign of −1, take it out of them."""
    trees.by_size[len(leaves)] += sign
    status.n_leaves += sign * len(leaves)
    for leaf in leaves:
        variable = variable_of(leaf, table)
        status.n_used -= trees.uses[variable] > 0
        trees.uses[variable] += sign
        status.n_used += trees.uses[variable] > 0
