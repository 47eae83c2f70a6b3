"""A regrowth adds, drops or swaps one leaf of a uniform tree. It is its own reverse."""

import numpy as np

from jumpforest.engine.forest.moves.informed import DraftProposal, InformedMove


class Regrow(InformedMove):
    name, noun, reverse, order, formula = "regrow", "regrowth", "regrow", 6, "base·a → base·b"
    colour, marker, symbol = "#E69F00", "circle", "●"
    odds = {"evidence": 0.25}

    def edit(self, draft: DraftProposal, rng: np.random.Generator) -> DraftProposal:
        return self.regrow(draft, self.any_position(draft, rng), rng)
