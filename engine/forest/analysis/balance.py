"""A test of detailed balance that needs no run, on a problem whose law is known exactly.

Among states drawn from the law, a move must be accepted as often as its reverse. A wrong ratio
shows here at once, even where other moves hide it from the visits of the chain.
"""

import math
from typing import NamedTuple

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.forest.analysis.exact_law import GibbsLaw
from jumpforest.engine.forest.chain.events import AnyMove
from jumpforest.engine.forest.features.toy import TREES, forest_number, forest_trees
from jumpforest.engine.forest.features.trees import Forest
from jumpforest.engine.forest.moves import move_types
from jumpforest.engine.forest.moves.base import MoveType, Proposal
from jumpforest.engine.forest.screening.screen import Screen
from jumpforest.engine.forest.subsets.losses.named import named_loss
from jumpforest.engine.forest.subsets.objective import SubsetsObjective

_N_STATES = 4000
_CLEAR_BY = 4
"""Standard errors."""


class Balance(NamedTuple):
    move: str
    reverse: str
    ratio: float
    """How often the move is accepted, over how often its reverse is. It should be 1."""
    error: float
    """The standard error of its logarithm."""

    @property
    def is_broken(self) -> bool:
        return abs(math.log(self.ratio)) > _CLEAR_BY * self.error


def check_balance(law: GibbsLaw, screen: Screen, present: int) -> list[Balance]:
    """For each pair of moves that is on, for a chain that is now in forest `present`."""
    settings, rng = law.settings, np.random.default_rng(0)
    objective = SubsetsObjective(settings, screen, named_loss(screen.table, settings))
    odds = settings.odds_by_move if settings.has_jumps else {}
    kinds = [k for k in move_types(settings.objective) if odds.get(k.name) and odds[k.reverse]]
    states = law.sample(_N_STATES, present, rng)
    flows = {kind.name: _flows(kind(objective), law, *states, rng) for kind in kinds}
    balances = []
    for place, kind in enumerate(kinds):
        for reverse in (other for other in kinds[place + 1 :] if other.name == kind.reverse):
            for move, back in zip(kind.variants, reverse.variants, strict=False):
                there, again = flows[kind.name][move], flows[reverse.name][back]
                if there.any() and again.any():
                    spread = (there / there.mean() - again / again.mean()).std()
                    labels = kind.variants[move], reverse.variants[back]
                    ratio = float(there.mean() / again.mean())
                    balances.append(Balance(*labels, ratio, float(spread) / math.sqrt(_N_STATES)))
    return balances


def _flows(
    kind: MoveType, law: GibbsLaw, numbers: Ints, weights: Floats, rng: np.random.Generator
) -> dict[AnyMove, Floats]:
    """For each variant and state, the odds of the move times its chance of being accepted."""
    odds = law.settings.odds_by_move
    forests = {number: Forest(forest_trees(number)) for number in set(numbers.tolist())}
    new_numbers, new_weights = numbers.copy(), weights.copy()
    log_ratios, moves = np.full(len(numbers), -np.inf), []
    for row, number in enumerate(numbers.tolist()):
        forest = forests[number]
        proposal = kind.propose(forest, weights[row, [TREES.index(t) for t in forest.trees]], rng)
        moves.append(proposal.move)
        if isinstance(proposal, Proposal):
            removed, added, proposed = proposal.change
            trees = (*forest.trees, *added)
            if kept := forest_number(tuple(t for n, t in enumerate(trees) if n not in removed)):
                new_numbers[row], log_ratios[row] = kept, proposal.log_odds + proposal.log_jacobian
                new_weights[row, [TREES.index(tree) for tree in trees]] = proposed
    log_ratios += law.log_density(new_numbers, new_weights) - law.log_density(numbers, weights)
    flows = np.minimum(odds[kind.name], odds[kind.reverse] * np.exp(log_ratios.clip(max=50)))
    return {move: flows * [made == move for made in moves] for move in kind.variants}
