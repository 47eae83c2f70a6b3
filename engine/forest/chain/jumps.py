"""The jumps of a chain: choosing a move, and the test of what it proposes."""

import math
from bisect import bisect_right
from itertools import accumulate

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.forest.chain.events import DecidedBy, Jump, Terms
from jumpforest.engine.forest.features.trees import Forest
from jumpforest.engine.forest.moves import move_types
from jumpforest.engine.forest.moves.base import Impossible, MoveType, Proposal
from jumpforest.engine.forest.objectives.base import Objective
from jumpforest.engine.forest.plugins.bundle import Plugins
from jumpforest.engine.forest.plugins.energies import energy_terms
from jumpforest.engine.forest.plugins.involution import Involution
from jumpforest.engine.forest.plugins.states import as_state, state_after
from jumpforest.engine.tables.dataset import Dataset


class JumpKernel:
    """The moves of one chain, and the user's energies. It is made anew when settings change."""

    def __init__(self, objective: Objective, plugins: Plugins, dataset: Dataset) -> None:
        self.objective, settings = objective, objective.settings
        own = {move.name: move._bound(dataset, objective) for move in plugins.moves}
        self.moves: list[MoveType | Involution] = [
            *(kind(objective) for kind in move_types(settings.objective) if not kind.is_local),
            *(Involution(move, own[move.reverse]) for move in own.values()),
        ]
        self.energies = [energy._bound(dataset, objective) for energy in plugins.energies]
        self._odds = settings.odds_by_move
        self._thresholds = list(accumulate(self._odds[kind.name] for kind in self.moves))
        self._is_greedy = settings.temperature == 0
        self.has_moves = self._thresholds[-1] > 0

    def jump(self, forest: Forest, weights: Floats, rng: np.random.Generator) -> Jump:
        """Propose a move and judge it. The objective is told if it is accepted."""
        choice = rng.random() * self._thresholds[-1]
        kind = self.moves[bisect_right(self._thresholds, choice, hi=len(self.moves) - 1)]
        jump = self.judge(kind, kind.propose(forest, weights, rng), forest, weights, rng)
        if jump.accepted:
            self.objective.accept()
        return jump

    def judge(
        self,
        kind: MoveType | Involution,
        proposal: Proposal | Impossible,
        forest: Forest,
        weights: Floats,
        rng: np.random.Generator,
    ) -> Jump:
        """The Metropolis–Hastings–Green test (7). At T = 0 only the energies count."""
        if isinstance(proposal, Proposal) and not kind.is_reversible:
            proposal = kind.irreversible(proposal.move)
        if isinstance(proposal, Impossible):
            return refusal(proposal, forest, weights)
        objective, change = self.objective, proposal.change
        removed = tuple([forest.trees[position] for position in change.removed])
        size, information, reference = objective.prior.change(forest.trees, removed, change.added)
        energies: tuple[tuple[str, float], ...] = ()
        if self.energies:
            states = as_state(forest, weights), state_after(forest, change)
            for name, term in (energies := energy_terms(self.energies, *states)):
                if term == -math.inf:
                    return refusal(Impossible(proposal.move, f"{name} forbids it"), forest, weights)
                size += term
        if self._is_greedy:
            log_uniform = odds = jacobian = reference = 0.0
        else:
            log_uniform = -rng.standard_exponential()
            odds = math.log(self._odds[kind.reverse] / self._odds[kind.name]) + proposal.log_odds
            jacobian = proposal.log_jacobian
        margin = size + information + odds + jacobian + reference - log_uniform
        energy = objective.energy_term(forest, weights, change, margin, log_uniform, rng)
        if energy.obstacle:
            return refusal(Impossible(proposal.move, energy.obstacle), forest, weights)
        terms = Terms(energy.value, -energy.penalty, size, information, odds, jacobian, reference)
        return Jump(
            move=proposal.move,
            accepted=sum(terms) > log_uniform,
            basis=energy.basis,
            forest=forest,
            before=weights,
            after=change.weights,
            removed=removed,
            added=change.added,
            terms=terms,
            log_uniform=log_uniform,
            error_spread=energy.spread,
            n_losses=energy.n_losses,
            parents=proposal.parents,
            energies=energies,
        )

    def allows(self, forest: Forest, start: Floats, end: Floats, rng: np.random.Generator) -> bool:
        """A Metropolis test of a diffusion step by the user's energies, of which it is unaware."""
        terms = energy_terms(self.energies, as_state(forest, start), as_state(forest, end))
        log_ratio = sum(term for _, term in terms)
        return log_ratio >= 0 or (not self._is_greedy and log_ratio > -rng.standard_exponential())


def refusal(proposal: Impossible, forest: Forest, weights: Floats) -> Jump:
    unchanged = forest, weights, weights
    return Jump(proposal.move, False, DecidedBy.IMPOSSIBLE, *unchanged, obstacle=proposal.obstacle)


def outcome(jump: Jump) -> tuple[Forest, Floats]:
    """The forest and the weights that a jump proposes."""
    removed = [jump.forest.trees.index(tree) for tree in jump.removed]
    is_kept = np.ones(len(jump.after), dtype=bool)
    for position in removed:
        is_kept[position] = False
    return jump.forest.with_trees(jump.added).without(removed), jump.after[is_kept]
