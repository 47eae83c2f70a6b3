"""An informed birth adds a tree that fits the residuals, and a death removes a uniform one."""

from collections.abc import Sequence

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.forest.features.trees import Forest
from jumpforest.engine.forest.moves.base import Impossible, Proposal
from jumpforest.engine.forest.moves.informed import DraftProposal, InformedMove
from jumpforest.engine.forest.objectives.base import Change


class Death(InformedMove):
    name, reverse, order, formula = "death", "birth", 4, "F → F ∖ {A}"
    colour, marker, symbol = "#CC79A7", "square", "■"
    odds = {"evidence": 0.25}

    def edit(self, draft: DraftProposal, rng: np.random.Generator) -> DraftProposal:
        position = self.any_position(draft, rng)
        others = draft.trees[:position] + draft.trees[position + 1 :]
        return self.remove(draft, position, others, rng)


class Birth(InformedMove):
    name, reverse, order, formula = "birth", "death", 5, "F → F ∪ {base·leaf}"
    colour, marker, symbol = "#2B8CD8", "diamond", "◆"
    odds = Death.odds

    def edit(self, draft: DraftProposal, rng: np.random.Generator) -> DraftProposal:
        return self.add(draft, draft.trees, rng)

    def propose_product(
        self, columns: Sequence[int], forest: Forest, weights: Floats
    ) -> Proposal | Impossible:
        """What it would propose if it drew the best rule on these columns, at a typical weight."""
        share = 1 / (len(forest) + 1)
        proposed = np.append(weights * (1 - share), share)
        tree = self.objective.best_tree(columns, proposed)
        if tree is None:
            return Impossible(self.move, "the settings allow no rule on these columns")
        draft, chances = DraftProposal(forest.trees, weights), []
        for leaf in tree.codes:
            base = tuple(code for code in tree.codes if code != leaf)
            leaf_chance = self._draw_leaf(draft, base, None, leaf)[2]
            chances.append(self.base_proposal.probability(base, forest.trees) * leaf_chance)
        if not max(chances):
            return Impossible(
                self.move, "a birth needs a tree that holds all but one of its leaves"
            )
        ratio = self._birth_ratio(tree, max(chances), len(forest))
        return Proposal(self.move, Change((), (tree,), proposed), *ratio)
