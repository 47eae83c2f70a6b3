"""A fit under the evidence: its chains sample a posterior, and the features are read from that."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jumpforest.engine.chain.progress import ChainProgress
from jumpforest.engine.features.leaves import Feature
from jumpforest.engine.fitting.budget import Costs
from jumpforest.engine.fitting.strategy import Strategy
from jumpforest.engine.objectives.kinds import EVIDENCE
from jumpforest.engine.posterior.draws import Posterior
from jumpforest.engine.screening.problem import Problem
from jumpforest.engine.screening.screen import Screen
from jumpforest.engine.settings import Settings

_FIRST_BLOCK, _WARM_UP, _JUMP_RATE = 40, 0.4, 10.0
_LOCAL_SECONDS, _LOCAL_RATIOS, _USUAL_TREES = 6e-4, (5, 250), 20
_STEADY_ERROR, _BUDGET = 0.05, 4.0


class EvidenceStrategy(Strategy):
    objective, default_chains = EVIDENCE, 8

    def plan(self, problem: Problem) -> tuple[Settings, int]:
        options, n_steps = self.options, self.options.n_steps or _FIRST_BLOCK
        local_jump = Costs(problem.dataset, _USUAL_TREES).local_jump
        chosen: dict[str, Any] = {
            "objective": self.objective.name,
            "max_leaves": 4 if options.compose else 1,
            "warm_up_steps": int(_WARM_UP * n_steps),
            "jump_rate": _JUMP_RATE,
            "local_ratio": float(np.clip(round(_LOCAL_SECONDS / local_jump), *_LOCAL_RATIOS)),
        }
        return Settings(**(chosen | options.overrides)), n_steps

    def prepare(self, screen: Screen, settings: Settings) -> None:
        if settings.screen_interactions:
            _ = screen.interacting_triples

    def more_steps(self, problem: Problem, chains: Sequence[ChainProgress]) -> int:
        if self.options.n_steps:
            return 0
        posterior, n_steps = Posterior(problem.dataset, chains), chains[0].n_steps
        excess = posterior.sets.largest_error / _STEADY_ERROR
        if excess <= 1:
            return 0
        n_trees = float(np.mean([len(state.trees) for state in posterior.draws]))
        step = Costs(problem.dataset, n_trees).step(posterior.settings)
        most = int(_BUDGET / step / self.default_chains)
        wanted = min(int(n_steps * min(max(excess**2, 1.3), 2)), most)
        return wanted - n_steps if wanted > 1.1 * n_steps else 0

    def summarise(
        self,
        problem: Problem,
        chains: Sequence[ChainProgress],
        count: int | None,
        seed: int,
        deadline: float,
    ) -> tuple[tuple[Feature, ...], Posterior]:
        posterior = Posterior(problem.dataset, chains)
        features = posterior.short_list(count, problem.screen, deadline)
        # Programs from before there was a choice of objective count on some feature.
        if not features and self.options.objective == "auto":
            features = posterior.short_list(1, problem.screen, deadline)
        return features, posterior
