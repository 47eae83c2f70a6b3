"""The two edits that the evidence's moves are made of: adding a tree, and regrowing one.

Blind proposals never find a tree of four leaves. So each edit takes a *base*, a product of leaves,
and draws one more leaf by how well base·leaf fits what the other trees leave unexplained.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.forest.evidence.design import TOO_FEW_ROWS
from jumpforest.engine.forest.evidence.objective import EvidenceObjective
from jumpforest.engine.forest.evidence.rules.base_proposal import base_odds, base_of
from jumpforest.engine.forest.evidence.rules.leaf_table import OFFSET_BITS
from jumpforest.engine.forest.evidence.rules.vocabulary import Codes
from jumpforest.engine.forest.features.trees import Forest, Tree
from jumpforest.engine.forest.moves.base import Impossible, MoveType, Proposal
from jumpforest.engine.forest.objectives.base import Change


class Blocked(Exception):
    """An edit cannot be made, or could not be undone."""


class DraftProposal(NamedTuple):
    """A proposal after some of its edits. `trees` are the forest's and then the added ones."""

    trees: tuple[Tree, ...]
    weights: Floats
    removed: tuple[int, ...] = ()
    added: tuple[Tree, ...] = ()
    log_odds: float = 0.0
    log_jacobian: float = 0.0

    @property
    def n_trees(self) -> int:
        return len(self.trees) - len(self.removed)


class InformedMove(MoveType):
    objective: EvidenceObjective

    def __init__(self, objective: EvidenceObjective) -> None:
        super().__init__(objective)
        self.base_proposal = objective.base_proposal
        self._no_leaf = objective.vocabulary.no_leaf

    def propose(
        self, forest: Forest, weights: Floats, rng: np.random.Generator
    ) -> Proposal | Impossible:
        try:
            draft = self.edit(DraftProposal(forest.trees, weights), rng)
        except Blocked as obstacle:
            return Impossible(self.move, str(obstacle))
        change = Change(draft.removed, draft.added, draft.weights)
        return Proposal(self.move, change, draft.log_odds, draft.log_jacobian)

    def edit(self, draft: DraftProposal, rng: np.random.Generator) -> DraftProposal:
        raise NotImplementedError

    def any_position(self, draft: DraftProposal, rng: np.random.Generator) -> int:
        if not draft.trees:
            raise Blocked("the forest is empty")
        return int(len(draft.trees) * rng.random())

    def add(
        self, draft: DraftProposal, sources: Sequence[Tree], rng: np.random.Generator
    ) -> DraftProposal:
        """Add a tree whose base may come from `sources`, with a weight from Beta(1, n)."""
        base = self.base_proposal.draw(sources, rng)
        if base is None:
            raise Blocked("no allowed base was drawn")
        leaf, chance, _ = self._draw_leaf(draft, base, rng, -1)
        tree, n_trees = self._new_tree(draft, base, leaf), draft.n_trees
        share = rng.beta(1, n_trees) if n_trees else 1.0
        weights = np.append(draft.weights * (1 - share), share)
        chance *= self.base_proposal.probability(base, sources)
        log_odds, log_jacobian = self._birth_ratio(tree, chance, n_trees)
        return DraftProposal(
            (*draft.trees, tree),
            weights,
            draft.removed,
            (*draft.added, tree),
            draft.log_odds + log_odds,
            draft.log_jacobian + log_jacobian,
        )

    def remove(
        self, draft: DraftProposal, position: int, sources: Sequence[Tree], rng: np.random.Generator
    ) -> DraftProposal:
        """The reverse of `add`, as the first edit. A uniform leaf counts as the last added."""
        tree = draft.trees[position]
        place = int(tree.size * rng.random())
        base = tree.codes[:place] + tree.codes[place + 1 :]
        if (base_chance := self.base_proposal.probability(base, sources)) == 0:
            raise Blocked("no birth could bring this tree back")
        weights = draft.weights.copy()
        weights[position] = 0.0
        if draft.n_trees > 1:
            weights *= 1 / np.add.reduce(weights)
        rest = DraftProposal(draft.trees, weights, (position,))
        chance = self._draw_leaf(rest, base, None, tree.codes[place])[2]
        log_odds, log_jacobian = self._birth_ratio(tree, base_chance * chance, rest.n_trees)
        return DraftProposal(draft.trees, weights, (position,), (), -log_odds, -log_jacobian)

    def regrow(
        self, draft: DraftProposal, position: int, rng: np.random.Generator
    ) -> DraftProposal:
        """Add, drop or swap one leaf of a tree, which keeps its weight. This is its own reverse."""
        old = draft.trees[position]
        base, old_leaf = base_of(old, rng)
        weights = np.append(draft.weights, draft.weights[position])
        weights[position] = 0.0
        removed = (*draft.removed, position)
        rest = DraftProposal(draft.trees, weights[:-1], removed, draft.added)
        asked = self._no_leaf if old_leaf is None else old_leaf
        leaf, chance, chance_back = self._draw_leaf(rest, base, rng, asked, or_none=True)
        if leaf == asked:
            raise Blocked("the tree grew back as it was")
        tree = self._new_tree(draft, base, leaf)
        odds = chance_back * base_odds(tree, base) / (chance * base_odds(old, base))
        trees, added = (*draft.trees, tree), (*draft.added, tree)
        log_odds = draft.log_odds + math.log(odds)
        return DraftProposal(trees, weights, removed, added, log_odds, draft.log_jacobian)

    def _birth_ratio(self, tree: Tree, chance: float, n_trees: int) -> tuple[float, float]:
        """The log odds and log J of a birth into `n_trees` trees, which a death inverts."""
        return -math.log((n_trees + 1) * tree.size * chance), -math.log(n_trees or 1)

    def _draw_leaf(
        self,
        draft: DraftProposal,
        base: Codes,
        rng: np.random.Generator | None,
        asked: int,
        or_none: bool = False,
    ) -> tuple[int, float, float]:
        """A leaf, or −1 without `rng`, with its probability and that of the leaf `asked`."""
        objective, vocabulary = self.objective, self.objective.vocabulary
        fit = objective.fit_of(draft.added, draft.weights) if draft.removed else objective.fit
        if fit is None:
            raise Blocked(TOO_FEW_ROWS)
        uniform = rng.random() if rng else math.nan
        asked_cell, sizes = asked >> OFFSET_BITS, vocabulary.cell_sizes
        cell, chance, back = objective.draw_cell(fit, base, uniform, asked_cell, or_none=or_none)
        if asked >= 0 and not back > 0:
            raise Blocked("the tree could not be brought back")
        leaf = vocabulary.draw_within(cell, rng) if rng and cell >= 0 else -1
        return leaf, chance / sizes[cell], back / sizes[asked_cell]

    def _new_tree(self, draft: DraftProposal, base: Codes, leaf: int) -> Tree:
        if leaf < 0:
            raise Blocked("the base can take no more leaves")
        codes = base if leaf == self._no_leaf else tuple(sorted((*base, leaf)))
        if codes in [tree.codes for tree in draft.trees]:
            raise Blocked("the tree is already in the forest")
        return self.objective.vocabulary.tree(codes)
