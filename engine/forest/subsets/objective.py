"""The paper's energy E_err(P): the mean loss of a classifier on k trees drawn from P."""

import math
from itertools import product

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.forest.features.trees import Forest, Tree
from jumpforest.engine.forest.objectives.base import (
    Change,
    DecidedBy,
    Diffusion,
    EnergyTerm,
    Objective,
)
from jumpforest.engine.forest.screening.screen import Screen
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.forest.subsets import diffusion
from jumpforest.engine.forest.subsets.coupling import (
    coupling,
    draw_differing_pairs,
    probability_of_differing,
)
from jumpforest.engine.forest.subsets.losses.base import Loss
from jumpforest.engine.forest.subsets.prior import GrammarPrior

_FIRST_PAIRS = 6
_CLEAR_BY = 2.5
"""Standard errors between an estimate and the value at which the decision would change."""
_LARGEST_PENALTY = 2.0


class SubsetsObjective(Objective):
    prior: GrammarPrior

    def __init__(self, settings: Settings, screen: Screen, loss: Loss) -> None:
        super().__init__(settings, screen)
        self.prior = GrammarPrior(settings, screen.table)
        self._loss = loss

    def first_trees(self) -> list[Tree]:
        return [Tree.leaf(c) for c in sorted(self.screen.start_columns(self.settings).tolist())]

    def longest_step(self, n_trees: int) -> float:
        return diffusion.longest_step(self.settings, n_trees)

    def diffuse(
        self, forest: Forest, weights: Floats, step_size: float, rng: np.random.Generator
    ) -> Diffusion:
        return diffusion.diffuse(forest, weights, step_size, self.settings, self._loss, rng)

    def energy_term(
        self,
        forest: Forest,
        weights: Floats,
        change: Change,
        margin: float,
        log_uniform: float,
        rng: np.random.Generator,
    ) -> EnergyTerm:
        """Scores no more subsets than the decision needs."""
        is_greedy, scale = self.settings.temperature == 0, 1 / (self.settings.temperature or 1.0)
        subset_size = self.settings.subset_size
        before = np.zeros(len(change.weights))
        before[: len(weights)] = weights
        parts, distance = coupling(before, change.weights)
        # Losses lie in [0, 1], and the coupled subsets differ with probability q.
        bound = scale * probability_of_differing(distance, subset_size)
        if abs(margin) >= bound:
            return EnergyTerm(DecidedBy.BOUND)

        leaves = forest.with_trees(change.added).leaves
        if len(leaves) ** subset_size <= self.settings.exact_limit:
            subsets = all_subsets(len(leaves), subset_size)
            losses = self._loss(leaves, subsets[np.newaxis], rng)[0]
            shift = before[subsets].prod(axis=1) - change.weights[subsets].prod(axis=1)
            return EnergyTerm(DecidedBy.EXACT, scale * float(shift @ losses), 0, 0, len(losses))

        n_pairs, total, squares = 0, 0.0, 0.0
        while True:
            n_new = min(max(n_pairs, _FIRST_PAIRS), self.settings.max_pairs - n_pairs)
            pairs = draw_differing_pairs(parts, distance, rng.random((n_new, subset_size, 2)))
            losses = self._loss(leaves, pairs, rng)
            gains = losses[:, 0] - losses[:, 1]
            n_pairs += n_new
            total += float(gains.sum())
            squares += float(gains @ gains)
            value = bound * total / n_pairs
            variance = bound**2 * max(squares - total**2 / n_pairs, 0) / (n_pairs * (n_pairs - 1))
            # Noise in the exponent inflates acceptance by exp(variance/2).
            penalty = 0.0 if is_greedy else min(variance / 2, _LARGEST_PENALTY)
            spread = math.sqrt(variance)
            is_clear = abs(value - penalty + margin) >= _CLEAR_BY * spread
            if is_clear or (variance < 1 and not is_greedy):
                return EnergyTerm(DecidedBy.ESTIMATE, value, spread, penalty, 2 * n_pairs)
            if n_pairs >= self.settings.max_pairs:
                return EnergyTerm(DecidedBy.UNRESOLVED, value, spread, penalty, 2 * n_pairs)


def all_subsets(n_trees: int, subset_size: int) -> Ints:
    """F^k, as positions."""
    return np.array(list(product(range(n_trees), repeat=subset_size)))
