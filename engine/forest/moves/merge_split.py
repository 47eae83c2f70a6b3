"""A merge is a death and then a regrowth of a related tree, judged as one. A split undoes it.

Without them a chain stays in states such as a·b·c + a·b·¬c, from which either edit alone loses.
"""

import math

import numpy as np

from jumpforest.engine.forest.moves.informed import Blocked, DraftProposal, InformedMove


class _MergeOrSplit(InformedMove):
    odds = {"evidence": 0.25}

    def _related(self, draft: DraftProposal, position: int) -> list[int]:
        """The positions of the other trees that share a variable with one."""
        variable_of = self.objective.vocabulary.variable_of
        own = {variable_of(code) for code in draft.trees[position].codes}
        trees = enumerate(draft.trees)
        sharing = {
            other for other, tree in trees for code in tree.codes if variable_of(code) in own
        }
        return sorted(sharing - {position, *draft.removed})


class Merge(_MergeOrSplit):
    name, reverse, order, formula = "merge", "split", 7, "A, B → C"
    colour, marker, symbol = "#8877DD", "plus", "✚"

    def edit(self, draft: DraftProposal, rng: np.random.Generator) -> DraftProposal:
        position = self.any_position(draft, rng)
        if not (related := self._related(draft, position)):
            raise Blocked("no other tree shares a column with it")
        other = related[int(len(related) * rng.random())]
        merged = self.regrow(self.remove(draft, position, [draft.trees[other]], rng), other, rng)
        return merged._replace(log_odds=merged.log_odds + math.log(len(related) / merged.n_trees))


class Split(_MergeOrSplit):
    name, reverse, order, formula = "split", "merge", 8, "C → A, B"
    colour, marker, symbol = "#999933", "star", "★"

    def edit(self, draft: DraftProposal, rng: np.random.Generator) -> DraftProposal:
        regrown = self.regrow(draft, self.any_position(draft, rng), rng)
        split = self.add(regrown, regrown.added, rng)
        related = self._related(split, len(split.trees) - 1)
        if len(regrown.trees) - 1 not in related:
            raise Blocked("the two trees would share no column")
        return split._replace(log_odds=split.log_odds - math.log(len(related) / draft.n_trees))
