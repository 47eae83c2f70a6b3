"""The tree that each local move proposes.

Each kernel edits `jump.leaves`, which begin as those of the tree at `jump.place`, and returns the
log probability of undoing the edit less that of making it. It sets `jump.obstacle` if it cannot.
"""

import math

import numpy as np

from jumpforest.engine.compiling.kernels import inner_kernel
from jumpforest.engine.forest.evidence.local.layout import (
    EMPTY,
    NO_LEAF,
    NO_THRESHOLD,
    WRONG_SIZE,
    JumpLaw,
    Leaves,
    Record,
    Trees,
)
from jumpforest.engine.forest.evidence.local.leaves import (
    draw_from_variable,
    draw_leaf,
    knot_of,
    leaf_at,
    leaf_chance,
    uniform_below,
    variable_of,
)
from jumpforest.engine.forest.evidence.rules.leaf_table import FORM, OFFSET_BITS
from jumpforest.engine.forest.evidence.rules.prior import log_leaf_odds

_OTHER_FORM, _SAME_VARIABLE, _RELATED_VARIABLE = 0.15, 0.25, 0.2
"""The odds of each kind of change. The rest draw any leaf."""
_ON_A_TREE, _BESIDE_A_TREE = 0.3, 0.25
"""The odds of a birth that is a tree with one more leaf, or with one leaf changed."""


@inner_kernel
def shift(jump: Record, table: Leaves, rng: np.random.Generator) -> float:
    """Move a threshold by a log-uniform number of places, as no one distance suits every rule."""
    own = uniform_below(jump.n_leaves, rng)
    leaf = jump.leaves[own]
    variable, form = variable_of(leaf, table), table.whole[leaf >> OFFSET_BITS, FORM]
    if form < 0:
        jump.obstacle = NO_THRESHOLD
        return 0.0
    first, end = table.variables[variable, 1], table.variables[variable + 1, 1]
    distance = int((2 + (end - first) / 3) ** rng.random())
    knot = knot_of(leaf, table) + (distance if rng.random() < 0.5 else -distance)
    if first <= knot < end:
        jump.leaves[own] = leaf_at(knot, form, table)
    else:
        jump.obstacle = NO_LEAF
    return 0.0


@inner_kernel
def change(
    jump: Record, table: Leaves, trees: Trees, status: Record, rng: np.random.Generator
) -> float:
    own, choice = uniform_below(jump.n_leaves, rng), rng.random()
    old = jump.leaves[own]
    if choice < _OTHER_FORM:
        form = table.whole[old >> OFFSET_BITS, FORM]
        if form < 0:
            jump.obstacle = NO_THRESHOLD
            return 0.0
        form = (form + 1 + uniform_below(table.n_forms - 1, rng)) % table.n_forms
        jump.leaves[own] = leaf_at(knot_of(old, table), form, table)
        return 0.0
    if choice < _OTHER_FORM + _SAME_VARIABLE:
        new = jump.leaves[own] = draw_from_variable(variable_of(old, table), table, rng)
        whole, real = table.whole, table.real
        return log_leaf_odds(old, whole, real) - log_leaf_odds(new, whole, real)
    if choice < _OTHER_FORM + _SAME_VARIABLE + _RELATED_VARIABLE:
        return _move_to_related(jump, own, table, rng)
    new = jump.leaves[own] = draw_leaf(jump.place, table, trees, status, rng)
    back = leaf_chance(old, jump.place, table, trees, status)
    return math.log(back / leaf_chance(new, jump.place, table, trees, status))


@inner_kernel
def _move_to_related(jump: Record, own: int, table: Leaves, rng: np.random.Generator) -> float:
    """Move a leaf to a correlated variable, with its threshold at the same quantile."""
    old, starts = jump.leaves[own], table.variables
    cell, source = old >> OFFSET_BITS, variable_of(old, table)
    n_related = table.related[source, -1]
    jump.obstacle = NO_LEAF
    if n_related == 0:
        return 0.0
    signed = table.related[source, uniform_below(n_related, rng)]
    target, form = abs(signed) - 1, table.whole[cell, FORM]
    odds = n_related / table.related[target, -1]
    if form < 0:
        cell += starts[target, 0] - starts[source, 0]
        if cell < starts[target + 1, 0] and table.whole[cell, FORM] < 0:
            jump.leaves[own], jump.obstacle = cell << OFFSET_BITS, 0
        return math.log(odds)
    n_before = starts[source + 1, 1] - starts[source, 1]
    n_after = starts[target + 1, 1] - starts[target, 1]
    if n_after == 0:
        return 0.0
    quantile = (knot_of(old, table) - starts[source, 1] + rng.random()) / n_before
    knot = min(int(quantile * n_after), n_after - 1)
    if signed < 0:
        knot, form = n_after - 1 - knot, form ^ 1
    jump.leaves[own], jump.obstacle = leaf_at(starts[target, 1] + knot, form, table), 0
    return math.log(odds * n_after / n_before)


@inner_kernel
def add(
    jump: Record,
    table: Leaves,
    law: JumpLaw,
    trees: Trees,
    status: Record,
    rng: np.random.Generator,
) -> float:
    if jump.n_leaves == len(law.size_totals):
        jump.obstacle = WRONG_SIZE
        return 0.0
    leaf = jump.leaves[jump.n_leaves] = draw_leaf(jump.place, table, trees, status, rng)
    jump.n_leaves += 1
    return -math.log(jump.n_leaves * leaf_chance(leaf, jump.place, table, trees, status))


@inner_kernel
def drop(
    jump: Record, table: Leaves, trees: Trees, status: Record, rng: np.random.Generator
) -> float:
    if jump.n_leaves == 1:
        jump.obstacle = WRONG_SIZE
        return 0.0
    own = uniform_below(jump.n_leaves, rng)
    chance = jump.n_leaves * leaf_chance(jump.leaves[own], jump.place, table, trees, status)
    jump.n_leaves -= 1
    jump.leaves[own] = jump.leaves[jump.n_leaves]
    return math.log(chance)


@inner_kernel
def birth(
    jump: Record,
    table: Leaves,
    law: JumpLaw,
    trees: Trees,
    status: Record,
    rng: np.random.Generator,
) -> float:
    choice = rng.random()
    if choice >= _ON_A_TREE + _BESIDE_A_TREE:
        jump.n_leaves, level = 1, rng.random()
        while jump.n_leaves < len(law.size_totals) and law.size_totals[jump.n_leaves - 1] < level:
            jump.n_leaves += 1
        for own in range(jump.n_leaves):
            jump.leaves[own] = draw_leaf(0, table, trees, status, rng)
    elif status.n_trees == 0:
        jump.obstacle = EMPTY
        return 0.0
    else:
        copy_leaves(1 + uniform_below(status.n_trees, rng), jump, trees)
        own = jump.n_leaves if choice < _ON_A_TREE else uniform_below(jump.n_leaves, rng)
        if own == len(law.size_totals):
            jump.obstacle = WRONG_SIZE
            return 0.0
        jump.leaves[own] = draw_leaf(0, table, trees, status, rng)
        jump.n_leaves = max(jump.n_leaves, own + 1)
    return -math.log((status.n_trees + 1) * _birth_chance(jump, table, law, trees, status))


@inner_kernel
def death(jump: Record, table: Leaves, law: JumpLaw, trees: Trees, status: Record) -> float:
    chance = _birth_chance(jump, table, law, trees, status)
    jump.n_leaves = 0
    return math.log(status.n_trees * chance)


@inner_kernel
def copy_leaves(place: int, jump: Record, trees: Trees) -> None:
    jump.n_leaves = trees.sizes[place]
    for own in range(jump.n_leaves):
        jump.leaves[own] = trees.leaves[place, own]


@inner_kernel
def _birth_chance(jump: Record, table: Leaves, law: JumpLaw, trees: Trees, status: Record) -> float:
    """The probability that a birth gives `jump.leaves`, without the tree at `jump.place`."""
    size, n_others = jump.n_leaves, status.n_trees - (jump.place > 0)
    afresh = law.size_totals[size - 1] - (law.size_totals[size - 2] if size > 1 else 0.0)
    from_trees = 0.0
    for last in range(size):
        chance = leaf_chance(jump.leaves[last], jump.place, table, trees, status)
        afresh *= (last + 1) * chance
        for place in range(1, status.n_trees + 1):
            other_size = trees.sizes[place]
            if place != jump.place and size - 1 <= other_size <= size:
                n_shared = 0
                for theirs in range(other_size):
                    for own in range(size):
                        n_shared += (own != last) & (
                            jump.leaves[own] == trees.leaves[place, theirs]
                        )
                if n_shared == size - 1:
                    odds = _ON_A_TREE if other_size < size else _BESIDE_A_TREE / size
                    from_trees += odds * chance / n_others
    return float((1 - _ON_A_TREE - _BESIDE_A_TREE) * afresh + from_trees)
