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

_STEPS, _STEPS_PER_ROW, _CELL_STEPS = (300, 600), 0.5, 5e7
"""More rows sharpen the posterior, which then needs more steps, as far as the work allows."""
_WARM_UP = 0.45
"""Of the run. Forests change form most easily then, so it takes nearly all of the burn-in."""


class EvidenceStrategy(Strategy):
    objective = EVIDENCE

    def plan(self, screen: Screen) -> tuple[Settings, int]:
        options, n_rows, n_columns = self.options, screen.table.n_rows, screen.table.n_columns
        wanted = min(_STEPS_PER_ROW * n_rows, _CELL_STEPS / (n_rows * n_columns))
        n_steps = options.n_steps or int(np.clip(wanted, *_STEPS))
        chosen: dict[str, Any] = {
            "objective": self.objective.name,
            "max_leaves": 4 if options.compose else 1,
            "warm_up_steps": int(_WARM_UP * n_steps),
        }
        return Settings(**(chosen | options.overrides)), n_steps

    def prepare(self, screen: Screen, settings: Settings) -> None:
        if settings.screen_interactions:
            _ = screen.interacting_triples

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
