"""Buds join two trees and cuts part one, in the four variants each of Definition 4.2."""

import math

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.forest.chain.events import Move
from jumpforest.engine.forest.features.trees import Forest
from jumpforest.engine.forest.moves.base import Impossible, MoveType, Proposal
from jumpforest.engine.forest.objectives.base import Change
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.forest.subsets.coupling import draw_positions

# A variant's number is its offset in Move: bit 0 marks the left child, and bit 1 the right.
_LEFT, _RIGHT, _BOTH = 1, 2, 3
_DEGENERATE = "a weight that it needs is zero"


class _BudOrCut(MoveType):
    @classmethod
    def obstacle(cls, settings: Settings) -> str:
        return "Trees are capped at one leaf: see Energy" if settings.max_leaves == 1 else ""


class Bud(_BudOrCut):
    """Join two trees drawn from P, and remove neither, one or both."""

    name, reverse, order, formula = "bud", "cut", 0, "A, B → A::B"
    colour, marker, symbol = "#009E73", "triangle", "▲"
    odds = {"subsets": 0.25, "evidence": 0.02}
    variants = {Move(Move.BUD + v): f"bud{s}" for v, s in enumerate(("", " −l", " −r", " −lr"))}

    def propose(
        self, forest: Forest, weights: Floats, rng: np.random.Generator
    ) -> Proposal | Impossible:
        if not forest.trees:
            return Impossible(Move.BUD, "the forest is empty")
        variant = int(4 * rng.random())
        move = Move(Move.BUD + variant)
        first, second = draw_positions(weights, rng.random(2)).tolist()
        if not self.is_reversible:
            return self.irreversible(move)
        if first == second:
            return Impossible(move, "the same tree was drawn twice")
        left, right = sorted((first, second), key=forest.trees.__getitem__)
        children = forest.trees[left], forest.trees[right]
        tree = self.prior.join(*children)
        if tree is None:
            return Impossible(move, "the tree would be too large, or repeat a leaf")
        if tree in forest:
            return Impossible(move, "the tree is already in the forest")

        parents = float(weights[left]), float(weights[right])
        shares = self._share_out(variant, *parents, rng)
        removed = tuple(child for child, bit in ((left, _LEFT), (right, _RIGHT)) if variant & bit)
        n_composed = len(forest.composed) + 1
        n_composed -= sum(bool(forest.trees[child].children) for child in removed)
        n_cuts = n_composed * len(self.prior.halves(tree))
        ratio = _bud_ratio(self.settings, variant, parents, shares[2], n_cuts)
        if ratio is None:
            return Impossible(move, _DEGENERATE)
        proposed = np.append(weights, 0.0)
        proposed[left], proposed[right], proposed[-1] = shares
        return Proposal(move, Change(removed, (tree,), proposed), *ratio, children)

    def _share_out(
        self, variant: int, left: float, right: float, rng: np.random.Generator
    ) -> tuple[float, float, float]:
        """The weights of the left child, the right child and the new tree after a bud."""
        total = left + right
        if variant == _LEFT:
            return 0.0, right, left
        if variant == _RIGHT:
            return left, 0.0, right
        if variant == _BOTH:
            return 0.0, 0.0, total
        uniform, share = rng.random(), rng.random()
        kept = total * (uniform if self.settings.nested_draws else math.sqrt(uniform))
        return kept * share, kept * (1 - share), total - kept


class Cut(_BudOrCut):
    """Remove a uniform composed tree, and create those of its children that are absent."""

    name, reverse, order, formula = "cut", "bud", 1, "A::B → A, B"
    colour, marker, symbol = "#D55E00", "inverted_triangle", "▼"
    odds = Bud.odds
    variants = {Move(Move.CUT + v): f"cut{s}" for v, s in enumerate(("", " +l", " +r", " +lr"))}

    def propose(
        self, forest: Forest, weights: Floats, rng: np.random.Generator
    ) -> Proposal | Impossible:
        n_composed = len(forest.composed)
        if n_composed == 0:
            return Impossible(Move.CUT, "the forest has no composed tree")
        position = int(forest.composed[int(n_composed * rng.random())])
        halves = self.prior.halves(forest.trees[position])
        children = halves[int(len(halves) * rng.random()) if len(halves) > 1 else 0]
        added = tuple(child for child in children if child not in forest)
        variant = (_LEFT if children[0] in added else 0) | (_RIGHT if children[1] in added else 0)
        move = Move(Move.CUT + variant)
        if not self.is_reversible:
            return self.irreversible(move)

        left, right = (
            len(forest) + added.index(child) if child in added else forest.positions[child]
            for child in children
        )
        proposed = np.append(weights, np.zeros(len(added)))
        freed, proposed[position] = float(weights[position]), 0.0
        if variant in (_LEFT, _RIGHT):
            proposed[-1] = freed
        else:
            total, share = freed + proposed[left] + proposed[right], rng.random()
            proposed[left], proposed[right] = total * share, total * (1 - share)
        parents = float(proposed[left]), float(proposed[right])
        ratio = _bud_ratio(self.settings, variant, parents, freed, n_composed * len(halves))
        if ratio is None:
            return Impossible(move, _DEGENERATE)
        return Proposal(move, Change((position,), added, proposed), -ratio[0], -ratio[1], children)


def _bud_ratio(
    settings: Settings, variant: int, parents: tuple[float, float], budded: float, n_cuts: int
) -> tuple[float, float] | None:
    """The log odds and log J of a bud, which a cut inverts; None if a weight it needs is zero.

    `parents` are the weights before the bud. `budded` is the new tree's, and one in `n_cuts` cuts
    would undo it.
    """
    total = sum(parents)
    split = total - budded if settings.nested_draws else total / 2
    if min(parents) <= 0 or (variant == 0 and split <= 0):
        return None
    log_odds = math.log(2 / n_cuts) - math.log(parents[0]) - math.log(parents[1])
    if not settings.jacobian or variant in (_LEFT, _RIGHT):
        return log_odds, 0.0
    return log_odds, -math.log(total) if variant == _BOTH else math.log(split)
