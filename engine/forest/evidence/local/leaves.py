"""The vocabulary as a sweep needs it, and blind draws of one leaf."""

import math

import numpy as np

from jumpforest.engine.arrays import Ints
from jumpforest.engine.compiling.kernels import inner_kernel
from jumpforest.engine.forest.evidence.local.layout import Leaves, Record, Trees
from jumpforest.engine.forest.evidence.rules.leaf_table import (
    CELL_SIZE,
    END_RANK,
    FIRST_KNOT,
    FIRST_RAMP,
    FORM,
    OFFSET_BITS,
    OFFSET_MASK,
    VARIABLE,
)
from jumpforest.engine.forest.evidence.rules.prior import log_leaf_odds
from jumpforest.engine.forest.evidence.rules.vocabulary import Vocabulary

_COPIED, _USED_VARIABLE = 0.2, 0.45
"""The odds of a leaf of another tree, and of a new leaf on its variable. The rest: the prior's."""
_MOST_RELATED, _LEAST_CORRELATION = 4, 0.5
_CORRELATED_ROWS, _MOST_CORRELATED_VARIABLES = 1000, 2000


def leaves_of(vocabulary: Vocabulary) -> Leaves:
    whole, odds = vocabulary.definitions[2], np.exp(vocabulary.log_odds)
    first_cells = [cells.start for cells in vocabulary.by_variable] + [len(whole)]
    first_knots = np.cumsum([0, *(len(own.knots) for own in vocabulary.thresholds)])
    totals = [odds[cells.start : cells.stop].cumsum() for cells in vocabulary.by_variable]
    firsts = np.flatnonzero(whole[:, FORM] == 0)
    return Leaves(
        *vocabulary.definitions,
        np.column_stack([first_cells, first_knots]),
        np.concatenate([[], *totals]),
        firsts.repeat(whole[firsts, CELL_SIZE]).astype(np.int32),
        _related(vocabulary.definitions[0]),
        _opposites(whole),
        int(whole[:, FORM].max(initial=0)) + 1,
        vocabulary.least_rows,
    )


def _opposites(whole: Ints) -> Ints:
    """A variable lists each condition, and each ramp, beside its negation."""
    pairs = np.flatnonzero((whole[:, END_RANK] > 0) | (whole[:, FORM] >= FIRST_RAMP)).reshape(-1, 2)
    opposites = np.full(len(whole), -1)
    opposites[pairs] = pairs[:, ::-1]
    return opposites


def _related(ranks: Ints) -> Ints:
    """Pairs in which each variable is among the few that are most correlated with the other."""
    related = np.zeros((len(ranks), _MOST_RELATED + 1), dtype=np.int64)
    if len(ranks) > _MOST_CORRELATED_VARIABLES:
        return related
    # Sums of whole numbers are exact, so every processor finds the same pairs.
    sample = ranks[:, :_CORRELATED_ROWS].astype(np.float64)
    sums = sample.sum(axis=1)
    covariances = sample.shape[1] * (sample @ sample.T) - np.outer(sums, sums)
    spreads = np.sqrt(covariances.diagonal().clip(1))
    strengths = np.abs(covariances) / np.outer(spreads, spreads) - np.eye(len(ranks))
    nearest = np.argsort(-strengths, axis=1, kind="stable")[:, :_MOST_RELATED].tolist()
    for own, others in enumerate(nearest):
        close = [o for o in others if own in nearest[o] and strengths[own, o] > _LEAST_CORRELATION]
        related[own, : len(close)] = np.add(close, 1) * np.sign(covariances[own, close])
        related[own, -1] = len(close)
    return related


@inner_kernel
def uniform_below(end: int, rng: np.random.Generator) -> int:
    return int(end * rng.random())


@inner_kernel
def variable_of(leaf: int, table: Leaves) -> int:
    return int(table.whole[leaf >> OFFSET_BITS, VARIABLE])


@inner_kernel
def opposite_of(leaf: int, table: Leaves) -> int:
    """It is negative if there is none."""
    return int(table.opposites[leaf >> OFFSET_BITS] << OFFSET_BITS | leaf & OFFSET_MASK)


@inner_kernel
def knot_of(leaf: int, table: Leaves) -> int:
    return int(table.whole[leaf >> OFFSET_BITS, FIRST_KNOT] + (leaf & OFFSET_MASK))


@inner_kernel
def leaf_at(knot: int, form: int, table: Leaves) -> int:
    cell = table.cell_of_knot[knot] + form
    return int(cell << OFFSET_BITS | knot - table.whole[cell, FIRST_KNOT])


@inner_kernel
def draw_from_variable(variable: int, table: Leaves, rng: np.random.Generator) -> int:
    """A leaf of the variable, drawn from the prior."""
    cell, last = table.variables[variable, 0], table.variables[variable + 1, 0] - 1
    level = rng.random()
    while cell < last:
        middle = (cell + last) // 2
        cell, last = (middle + 1, last) if table.totals[middle] <= level else (cell, middle)
    return int(cell << OFFSET_BITS | uniform_below(table.whole[cell, CELL_SIZE], rng))


@inner_kernel
def draw_leaf(
    skipped: int, table: Leaves, trees: Trees, status: Record, rng: np.random.Generator
) -> int:
    """A leaf of a tree other than `skipped`, a new one on its variable, or one from the prior."""
    n_others, choice = status.n_leaves - trees.sizes[skipped], rng.random()
    if n_others == 0 or choice >= _COPIED + _USED_VARIABLE:
        return draw_from_variable(uniform_below(len(trees.uses), rng), table, rng)
    left, place = uniform_below(n_others, rng), 1
    while place == skipped or left >= trees.sizes[place]:
        left -= 0 if place == skipped else trees.sizes[place]
        place += 1
    leaf = int(trees.leaves[place, left])
    return leaf if choice < _COPIED else draw_from_variable(variable_of(leaf, table), table, rng)


@inner_kernel
def leaf_chance(leaf: int, skipped: int, table: Leaves, trees: Trees, status: Record) -> float:
    """The probability that `draw_leaf` gives it."""
    variable = variable_of(leaf, table)
    odds = math.exp(log_leaf_odds(leaf, table.whole, table.real))
    n_others = status.n_leaves - trees.sizes[skipped]
    if n_others == 0:
        return odds / len(trees.uses)
    n_uses, n_copies = trees.uses[variable], 0
    for place in range(1, status.n_trees + 1 if n_uses else 0):
        for own in range(trees.sizes[place]):
            if place != skipped:
                n_copies += trees.leaves[place, own] == leaf
            elif variable_of(trees.leaves[place, own], table) == variable:
                n_uses -= 1
    like_others = (_COPIED * n_copies + _USED_VARIABLE * n_uses * odds) / n_others
    return float(like_others + (1 - _COPIED - _USED_VARIABLE) * odds / len(trees.uses))
