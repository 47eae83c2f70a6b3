"""The test of a local proposal, and the loop that makes many."""

import math

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.compiling.intrinsics import copy_into
from jumpforest.engine.compiling.kernels import inner_kernel, kernel
from jumpforest.engine.forest.evidence.design import fill_feature
from jumpforest.engine.forest.evidence.local.factors import quadratic_change, update, whiten
from jumpforest.engine.forest.evidence.local.layout import (
    BIRTH,
    CHANGE,
    CONSTANT,
    DEATH,
    MERGE,
    REWEIGH,
    SINGULAR,
    SPARE_SLOTS,
    Factors,
    JumpLaw,
    Leaves,
    Record,
    Records,
    Trees,
)
from jumpforest.engine.forest.evidence.local.proposals import (
    complete,
    count_leaves,
    log_tree_odds,
    propose,
)
from jumpforest.engine.forest.evidence.models.linear import INTERCEPT_PRECISION, LEAST_NOISE
from jumpforest.engine.forest.evidence.models.modes import laplace, own_handle

_SLACK = 0.5
"""A proposal goes on to Laplace's test if the quadratic one fails it by less."""
_ALWAYS, _ROUNDING = -1e9, 1e-9


@kernel
def sweep(
    jumps: Records,
    proposes: bool,
    judges: bool,
    table: Leaves,
    law: JumpLaw,
    trees: Trees,
    fit: Factors,
    values: Floats,
    statuses: Records,
    rng: np.random.Generator,
) -> int:
    """Make a jump for each record, or as many as the free slots allow, and return how many."""
    status: Record = statuses[0]
    for number in range(len(jumps)):
        jump: Record = jumps[number]
        if status.n_free < SPARE_SLOTS:
            return number
        if proposes:
            propose(jump, table, law, trees, fit.variances[status.side], status, rng)
        if judges and not jump.obstacle and jump.move < MERGE:
            _judge(jump, table, trees, fit, values, status)
        elif judges and not jump.obstacle:
            _judge_in_stages(jump, table, law, trees, fit, values, status)
    return len(jumps)


@inner_kernel
def _judge_in_stages(
    jump: Record,
    table: Leaves,
    law: JumpLaw,
    trees: Trees,
    fit: Factors,
    values: Floats,
    status: Record,
) -> None:
    """A merge is an edit and then a death. A split is a birth and then an edit.

    Both pass through one forest, whose prior is raised by what the edit costs. Each stage has a
    test of its own, so this is delayed acceptance too. If the second fails, the first is undone.
    """
    first, second, undoing = trees.stages[0], trees.stages[1], trees.stages[2]
    old, new = trees.leaves[jump.place, : trees.sizes[jump.place]], jump.leaves[: jump.n_leaves]
    cost = log_tree_odds(old, table, law) - log_tree_odds(new, table, law)
    edit, other = (first, second) if jump.move == MERGE else (second, first)
    _begin_stage(edit, CHANGE, jump.place, new, cost)
    if jump.move == MERGE:  # The edited tree goes to the end of the forest.
        _begin_stage(other, DEATH, jump.other_place - (jump.other_place > jump.place), new[:0], 0.0)
        _begin_stage(undoing, CHANGE, status.n_trees, old, 0.0)
    else:
        _begin_stage(other, BIRTH, 0, jump.other_leaves[: jump.n_other_leaves], 0.0)
        _begin_stage(undoing, DEATH, status.n_trees + 1, new[:0], 0.0)
    other.prior, other.odds, other.variance = jump.prior - cost, jump.odds, jump.variance

    n_serials, log_chance = status.n_serials, 0.0
    jump.prior = 0.0
    for number in range(3):
        stage: Record = trees.stages[number]
        complete(stage, table, law, trees, fit.variances[status.side], status)
        stage.log_uniform = jump.log_uniform - log_chance
        if number == 2:
            stage.obstacle, stage.log_uniform = 0, _ALWAYS
        if not stage.obstacle:
            _judge(stage, table, trees, fit, values, status)
        if number < 2:
            ratio = stage.error + stage.penalty + _margin(stage) + stage.log_uniform
            log_chance += min(ratio, 0.0)
            jump.error, jump.prior = jump.error + stage.error, jump.prior + stage.prior
            jump.jacobian, jump.reference = other.jacobian, other.reference
            jump.obstacle, jump.is_screened = stage.obstacle, stage.is_screened
        if not first.accepted or second.accepted:
            break
    jump.accepted = second.accepted
    if first.accepted and not second.accepted:
        status.n_serials = n_serials
        if jump.move == MERGE:
            trees.serials[status.n_trees] = jump.serial
    total = jump.error + _margin(jump) + jump.log_uniform
    if log_chance < min(total, 0.0) - _ROUNDING:
        jump.penalty = log_chance - total


@inner_kernel
def _begin_stage(stage: Record, move: int, place: int, leaves: Ints, prior: float) -> None:
    stage.move, stage.place, stage.n_leaves, stage.prior = move, place, len(leaves), prior
    copy_into(leaves, stage.leaves)
    stage.error = stage.penalty = stage.odds = stage.jacobian = stage.reference = 0.0
    stage.accepted = stage.is_screened = False


@inner_kernel
def _margin(jump: Record) -> float:
    """The terms other than the evidence's, less the uniform draw."""
    return float(jump.prior + jump.odds + jump.jacobian + jump.reference - jump.log_uniform)


@inner_kernel
def _judge(
    jump: Record, table: Leaves, trees: Trees, fit: Factors, values: Floats, status: Record
) -> None:
    side, size, slot = status.side, status.n_trees + 1, 0
    if jump.move == REWEIGH:
        slot = fit.slots[side, jump.place]
    elif jump.n_leaves:
        slot, leaves = trees.free_slots[status.n_free - 1], jump.leaves[: jump.n_leaves]
        definitions = table.ranks, table.codes, table.whole, table.real, table.knots
        if not fill_feature(leaves, *definitions, table.least_rows, values, slot):
            jump.obstacle = CONSTANT
            return
    margin = _margin(jump)
    change = jump.place, slot, jump.variance
    explained, occam = quadratic_change(fit, values, side, size, *change)
    if len(fit.signs):
        jump.error = status.power * fit.share * (explained - occam) / 2
        jump.is_screened = jump.error + margin + _SLACK <= 0
        if not jump.is_screened:
            _judge_exactly(jump, slot, margin, fit, values, status)
    else:
        least = LEAST_NOISE * fit.n_rows
        ratio = max(status.unexplained - explained, least) / max(status.unexplained, least)
        jump.error = -status.power * (occam + fit.n_rows * math.log(ratio)) / 2
        jump.accepted = jump.error + margin > 0
        if jump.accepted:
            update(fit, side, size, *change)
            status.unexplained -= explained
    if jump.accepted:
        _accept(jump, table, trees, fit, status)


@inner_kernel
def _judge_exactly(
    jump: Record, slot: int, margin: float, fit: Factors, values: Floats, status: Record
) -> None:
    """By delayed acceptance, as `EvidenceObjective.energy_term` does."""
    side, other, log_evidence = status.side, 1 - status.side, 0.0
    size = update(fit, side, status.n_trees + 1, jump.place, slot, jump.variance)
    slots, precisions = fit.slots[other, :size], fit.work[2, :size]
    precisions[0] = INTERCEPT_PRECISION
    for place in range(1, size):
        precisions[place] = 1 / fit.variances[other, place]
        log_evidence += len(fit.signs) * math.log(precisions[place]) / 2
    for response in range(len(fit.signs)):
        root, mode = fit.roots[other, response], fit.modes[other, response, :size]
        origin, rows = fit.origins[other, response, :size], fit.rows[other, response]
        likelihood = fit.signs[response], own_handle(fit.handle, response)
        log_evidence += laplace(values, slots, *likelihood, precisions, root, mode, origin, rows)
        whiten(root, mode, fit.whitened[other, response])
    log_evidence *= fit.share
    jump.error = status.power * (log_evidence - status.log_evidence)
    if not math.isfinite(jump.error):
        jump.obstacle = SINGULAR
    elif jump.error + margin > 0:
        place, old_slot = size - 1 if slot else 0, fit.slots[side, jump.place]
        back = place, old_slot, fit.variances[side, jump.place]
        explained, occam = quadratic_change(fit, values, other, size, *back)
        reverse = status.power * fit.share * (explained - occam) / 2 - (margin + jump.log_uniform)
        jump.penalty = min(0.0, reverse + _SLACK)
        jump.accepted = jump.error + jump.penalty + margin > 0
    if jump.accepted:
        status.log_evidence = log_evidence


@inner_kernel
def _accept(jump: Record, table: Leaves, trees: Trees, fit: Factors, status: Record) -> None:
    """The other side of the fit holds the new state already."""
    serial = jump.serial
    if jump.move != REWEIGH and jump.n_leaves:
        serial = status.n_serials
        status.n_serials += 1
        status.n_free -= 1
    if jump.move != REWEIGH and jump.place:
        trees.free_slots[status.n_free] = fit.slots[status.side, jump.place]
        status.n_free += 1
    if jump.place:
        count_leaves(trees.leaves[jump.place, : trees.sizes[jump.place]], -1, table, trees, status)
        for place in range(jump.place, status.n_trees):
            trees.sizes[place], trees.serials[place] = (
                trees.sizes[place + 1],
                trees.serials[place + 1],
            )
            for own in range(trees.sizes[place]):
                trees.leaves[place, own] = trees.leaves[place + 1, own]
        status.n_trees -= 1
    if jump.n_leaves:
        last = status.n_trees = status.n_trees + 1
        trees.sizes[last], trees.serials[last] = jump.n_leaves, serial
        for own in range(jump.n_leaves):
            trees.leaves[last, own] = jump.leaves[own]
        count_leaves(trees.leaves[last, : jump.n_leaves], 1, table, trees, status)
    status.side, status.scale, status.sparsity = 1 - status.side, jump.scale, jump.sparsity
