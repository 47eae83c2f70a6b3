"""Rebirth adds a tree drawn from a law ν, and suppression removes one.

ν sets the chain's speed, and leaves its law as it is.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.forest.chain.events import Move
from jumpforest.engine.forest.features.trees import Forest, Tree
from jumpforest.engine.forest.moves.base import Impossible, MoveType, Proposal
from jumpforest.engine.forest.objectives.base import Change
from jumpforest.engine.forest.screening.screen import product_tree
from jumpforest.engine.forest.subsets.objective import SubsetsObjective
from jumpforest.engine.forest.subsets.prior import GrammarPrior

# Without a share of π, a tree that budded at random could never be suppressed.
_GRAMMAR_SHARE = 0.3


class _RebirthOrSuppression(MoveType):
    odds = {"subsets": 0.25}

    def __init__(self, objective: SubsetsObjective) -> None:
        super().__init__(objective)
        self._law: PaperRebirth | InformedRebirth
        if self.settings.rebirth == "paper":
            self._law = PaperRebirth(objective.screen.table.n_columns)
        else:
            is_informed = self.settings.rebirth == "informed"
            shortlists = objective.screen.shortlists(self.settings) if is_informed else []
            self._law = InformedRebirth(objective.prior, shortlists)

    def _rebirth_ratio(self, log_drawn: float, n_trees: int) -> tuple[float, float]:
        """The log odds and log J of a rebirth into `n_trees` trees, which a suppression inverts.

        The density n(1 − x)^(n−1) of the new weight cancels all of the Jacobian but 1/n.
        """
        return -math.log(n_trees + 1) - log_drawn, -math.log(n_trees)


class Suppression(_RebirthOrSuppression):
    """Remove a uniform tree, and share its weight among the others in proportion."""

    name, noun, reverse, order, formula = "suppress", "suppression", "rebirth", 2, "F → F ∖ {A}"
    colour, marker, symbol = "#CC79A7", "square", "■"
    variants = {Move.SUPPRESSION: name}

    def propose(
        self, forest: Forest, weights: Floats, rng: np.random.Generator
    ) -> Proposal | Impossible:
        if not self.is_reversible:
            return self.irreversible(self.move)
        position = int(len(forest) * rng.random())
        proposed = weights.copy()
        proposed[position] = 0.0
        remaining = proposed.sum()
        if remaining <= 0:
            return Impossible(self.move, "the tree holds all the weight")
        log_return = self._law.log_probability(forest.trees[position], forest)
        if log_return == -math.inf:
            return Impossible(self.move, "rebirth could not bring this tree back")
        log_odds, log_jacobian = self._rebirth_ratio(log_return, len(forest) - 1)
        proposed /= remaining
        return Proposal(self.move, Change((position,), (), proposed), -log_odds, -log_jacobian)


class Rebirth(_RebirthOrSuppression):
    """Add a tree drawn from ν, with a weight drawn from Beta(1, n)."""

    name, reverse, order, formula = "rebirth", "suppress", 3, "F → F ∪ {A}, A ~ ν"
    colour, marker, symbol = "#2B8CD8", "diamond", "◆"
    variants = {Move.REBIRTH: name}

    def propose(
        self, forest: Forest, weights: Floats, rng: np.random.Generator
    ) -> Proposal | Impossible:
        if not self.is_reversible:
            return self.irreversible(self.move)
        tree = self._law.draw(forest, rng)
        if tree is None:
            return Impossible(self.move, "no allowed tree was drawn")
        if tree in forest:
            return Impossible(self.move, "the tree is already in the forest")
        return self._adding(tree, rng.beta(1, len(forest)), forest, weights)

    def propose_product(
        self, columns: Sequence[int], forest: Forest, weights: Floats
    ) -> Proposal | Impossible:
        """What it would propose if it drew the product of these columns, with a typical weight."""
        tree = self.prior.adopt(product_tree(columns))
        if tree is None:
            return Impossible(self.move, "the settings allow no tree of so many leaves")
        if self._law.log_probability(tree, forest) == -math.inf:
            return Impossible(self.move, "the paper's rebirth draws single columns only")
        return self._adding(tree, 1 / (len(forest) + 1), forest, weights)

    def _adding(self, tree: Tree, share: float, forest: Forest, weights: Floats) -> Proposal:
        proposed = np.append(weights * (1 - share), share)
        ratio = self._rebirth_ratio(self._law.log_probability(tree, forest), len(forest))
        return Proposal(self.move, Change((), (tree,), proposed), *ratio)


class PaperRebirth:
    """Uniform on the absent single columns. It cannot bring a composed tree back."""

    def __init__(self, n_columns: int) -> None:
        self._n_columns = n_columns

    def draw(self, forest: Forest, rng: np.random.Generator) -> Tree | None:
        is_absent = np.ones(self._n_columns, dtype=bool)
        is_absent[np.delete(forest.leaves[:, 0], forest.composed)] = False
        absent = np.flatnonzero(is_absent)
        return Tree.leaf(int(absent[int(len(absent) * rng.random())])) if len(absent) else None

    def log_probability(self, tree: Tree, forest: Forest) -> float:
        """log ν(tree), when the forest is `forest` without that tree."""
        if tree.children:
            return -math.inf
        n_present = len(forest) - len(forest.composed) - (tree in forest)
        return -math.log(self._n_columns - n_present)


class InformedRebirth:
    """The grammar π, mixed with equal shares of each shortlist of promising trees."""

    def __init__(
        self, grammar: GrammarPrior, shortlists: Sequence[Mapping[Tree, float]] = ()
    ) -> None:
        shortlists = [shortlist for shortlist in shortlists if shortlist]
        self._grammar = grammar
        self._grammar_share = _GRAMMAR_SHARE if shortlists else 1.0
        self._favoured: dict[Tree, float] = {}
        for shortlist in shortlists:
            scale = (1 - self._grammar_share) / (len(shortlists) * sum(shortlist.values()))
            for tree, merit in shortlist.items():
                self._favoured[tree] = self._favoured.get(tree, 0.0) + scale * merit
        self._trees = list(self._favoured)
        self._cumulative = np.cumsum(list(self._favoured.values()))

    def draw(self, forest: Forest, rng: np.random.Generator) -> Tree | None:
        position = int(self._cumulative.searchsorted(rng.random(), side="right"))
        return self._trees[position] if position < len(self._trees) else self._grammar.draw(rng)

    def log_probability(self, tree: Tree, forest: Forest) -> float:
        from_grammar = self._grammar_share * math.exp(self._grammar.log_probability(tree))
        return math.log(from_grammar + self._favoured.get(tree, 0.0))
