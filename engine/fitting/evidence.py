"""A fit under the evidence: its chains sample a posterior, and the features are read from that."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jumpforest.engine.chain.progress import ChainProgress
from jumpforest.engine.features.leaves import Feature
from jumpforest.engine.fitting.strategy import Strategy
from jumpforest.engine.objectives.kinds import EVIDENCE
from jumpforest.engine.posterior.draws import Posterior
from jumpforest.engine.screening.problem import Problem
from jumpforest.engine.screening.screen import Screen
from jumpforest.engine.settings import Settings

_FIRST_BLOCK, _WARM_UP, _JUMP_RATE, _LOCAL_RATIO = 80, 0.4, 20.0, 50.0
_STEADY_ERROR, _BUDGET = 0.04, 8.0


class EvidenceStrategy(Strategy):
    objective, default_chains = EVIDENCE, 4

    def plan(self, screen: Screen) -> tuple[Settings, int]:
        options, n_steps = self.options, self.options.n_steps or _FIRST_BLOCK
        chosen: dict[str, Any] = {
            "objective": self.objective.name,
            "max_leaves": 4 if options.compose else 1,
            "warm_up_steps": int(_WARM_UP * n_steps),
            "jump_rate": _JUMP_RATE,
            "local_ratio": _LOCAL_RATIO,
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
        n_trees = np.mean([len(state.trees) for state in posterior.draws])
        n, K = len(problem.dataset.y), len(problem.dataset.target.response_names)
        k = n_trees
        local = (
            2 + n * k * 4.5e-5
            if problem.dataset.is_numeric
            else K * (3 + n * (k + 10) * 2e-4 + k**3 * 1e-4)
        )
        s = posterior.settings
        step = (
            400 + 20 * k + s.jump_rate * s.step_size * (120 + (s.local_ratio + 8) * local)
        ) * 1e-6
        most = int(_BUDGET / step / 4)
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
