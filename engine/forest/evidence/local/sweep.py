"""A run of local jumps: from the objective's fit into the kernels' arrays, and back."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.forest.evidence.local import decisions, factors
from jumpforest.engine.forest.evidence.local.layout import (
    JUMP,
    SPARE_SLOTS,
    STATUS,
    Factors,
    JumpLaw,
    Leaves,
    Records,
    Trees,
)
from jumpforest.engine.forest.evidence.local.leaves import leaves_of
from jumpforest.engine.forest.evidence.objective import EvidenceObjective
from jumpforest.engine.forest.evidence.rules.leaf_table import OFFSET_BITS, VARIABLE
from jumpforest.engine.forest.features.trees import MAX_LEAVES, Tree


class Sweep:
    """Call `begin`, then `run` as often as needed, and then `end`."""

    def __init__(self, objective: EvidenceObjective, move_odds: Sequence[float]) -> None:
        self._objective, prior, model = objective, objective.prior, objective.model
        vocabulary = objective.vocabulary
        self._table = vocabulary.shared(Leaves, lambda: leaves_of(vocabulary))
        self._law = JumpLaw(
            np.array(prior.log_sizes),
            np.cumsum(prior.size_odds),
            vocabulary.family_odds,
            prior.subsets,
            np.divide(move_odds, sum(move_odds)),
            prior.log_decay,
            int(objective.settings.most_trees),
            model.typical_scale,
            model.largest_scale,
            objective.settings.temperature == 0,
        )
        self._status = np.zeros(1, STATUS)
        self._allocate(self._law.most_trees)

    def begin(self, forest: Sequence[Tree]) -> None:
        """Take up the state that the objective holds. The trees' serials count from 1."""
        objective, n_trees = self._objective, len(forest)
        if n_trees > self._capacity:
            self._allocate(n_trees)
        held, fit, trees, size = objective.fit, self._fit, self._trees, n_trees + 1
        for place, tree in enumerate(forest, 1):
            trees.leaves[place, : tree.size], trees.sizes[place] = tree.codes, tree.size
        trees.serials[:size] = range(size)
        trees.by_size[:] = np.bincount(trees.sizes[1:size], minlength=MAX_LEAVES + 1)
        cells = [code >> OFFSET_BITS for tree in forest for code in tree.codes]
        trees.uses[:] = np.bincount(self._table.whole[cells, VARIABLE], minlength=len(trees.uses))

        fit.slots[0, :size], fit.variances[0, 1:size] = held.slots, held.prior_variances
        fit.roots[0, :, :size, :size], fit.modes[0, :, :size] = held.roots, held.coefficients
        for root, mode, whitened in zip(
            fit.roots[0], held.coefficients, fit.whitened[0], strict=True
        ):
            factors.whiten(root, mode, whitened)
        if objective.model.is_quadratic:
            fit.normal_rows[:] = held.expansion.rows[0]
        else:
            fit.rows[0], fit.origins[0, :, :size] = held.expansion.rows, held.expansion.origin
        self._status[0] = (
            *(n_trees, len(cells), np.count_nonzero(trees.uses), 0, size, 0),
            held.scale,
            objective.prior.log_sparsity(forest),
            objective.model.log_evidence(held),
            held.expansion.height - 2 * held.gain,
            objective.power,
        )
        self._find_free_slots()

    def run(
        self, jumps: Records, rng: np.random.Generator, proposes: bool = True, judges: bool = True
    ) -> None:
        """Fill in records of zeros. A caller may add to a proposal's prior before it is judged."""
        while len(jumps):
            if self._status["n_free"][0] < SPARE_SLOTS:
                self._objective.design.grow()
                self._find_free_slots()
            arrays = self._table, self._law, self._trees, self._fit, self._objective.design.values
            jumps = jumps[decisions.sweep(jumps, proposes, judges, *arrays, self._status, rng) :]

    def end(self) -> tuple[list[Tree], Floats]:
        """Hand the state back to the objective, and return the trees and their weights."""
        objective, status, fit = self._objective, self._status[0], self._fit
        side, order = status["side"], np.argsort(self._trees.serials[: status["n_trees"] + 1])
        rows = zip(
            self._trees.leaves[order].tolist(), self._trees.sizes[order].tolist(), strict=True
        )
        trees: list[Tree] = [objective.vocabulary.tree(tuple(row[:n])) for row, n in rows if n]
        slots, variances = fit.slots[side, order], fit.variances[side, order[1:]]
        weights, origin = variances / variances.sum(), fit.origins[side].take(order, axis=1)
        objective.take_up(trees, slots, weights, float(status["scale"]), origin)
        return trees, weights

    def _allocate(self, capacity: int) -> None:
        model, self._capacity, size = self._objective.model, capacity, capacity + 3
        n_responses, n_rows = model.n_responses, len(model.row_weights)
        n_normal, n_logistic = (n_rows, 0) if model.is_quadratic else (0, n_rows)
        shapes = (size, MAX_LEAVES), size, size, len(self._table.related), MAX_LEAVES + 1, 0
        arrays: list[Any] = [np.zeros(shape, dtype=np.int64) for shape in shapes]
        self._trees = Trees._make([*arrays, np.zeros(3, JUMP)])
        self._fit = Factors(
            slots=np.zeros((2, size), dtype=np.int64),
            variances=np.ones((2, size)),
            roots=np.zeros((2, n_responses, size, size)),
            modes=np.zeros((2, n_responses, size)),
            whitened=np.zeros((2, n_responses, size)),
            origins=np.zeros((2, n_responses, size)),
            rows=np.zeros((2, n_responses, model.n_row_parts, n_logistic), dtype=np.float32),
            normal_rows=np.zeros((model.n_row_parts, n_normal)),
            signs=model.signs,
            handle=model.handle,
            products=np.zeros((n_responses, size)),
            work=np.zeros((3, size)),
            weighted=np.zeros(n_logistic, dtype=np.float32),
            normal_weighted=np.zeros(n_normal),
            share=model.share,
            n_rows=model.n_rows,
        )

    def _find_free_slots(self) -> None:
        status = self._status[0]
        is_free = np.ones(len(self._objective.design.values), dtype=bool)
        is_free[self._fit.slots[status["side"], : status["n_trees"] + 1]] = False
        status["n_free"] = is_free.sum()
        # The others follow, only to give the stack room for every slot.
        self._trees = self._trees._replace(free_slots=np.argsort(~is_free, kind="stable"))
