"""A fit under the evidence: its chains sample a posterior, and the features are read from that."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jumpforest.engine.forest.chain.progress import ChainProgress
from jumpforest.engine.forest.features.leaves import Feature
from jumpforest.engine.forest.objectives.kinds import EVIDENCE
from jumpforest.engine.forest.screening.problem import Problem
from jumpforest.engine.forest.screening.screen import Screen
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.selection.fitting.budget import Costs
from jumpforest.engine.selection.fitting.strategy import Strategy
from jumpforest.engine.selection.posterior.draws import Posterior
from jumpforest.engine.selection.short_list.from_posterior import short_list

_FIRST_BLOCK, _WARM_UP_SHARE, _JUMP_RATE = 20, 0.4, 10.0
_STEADY_ERROR = 0.05
"""A fit ends once no set's probability has a larger Monte Carlo error."""
_USUAL_TREES = 20
"""The size of forest for which a fit is planned, before any chain has run."""
_LOCAL_SECONDS, _LOCAL_RATIOS = 6e-4, (8, 250)
"""Local jumps get this long for each informed one: three times what that costs in Python."""
_CHAIN_COUNTS, _CHAINS_TIMES_COST = (8, 24), 7e-4
"""A chain can keep one of several equally good forests for all of its run, so many short chains
err less than a few long ones. Where jumps are costly, fewer chains get far enough to fit well."""
_NARROW_COLUMNS, _WIDEST = 200, 3.0
"""Among more columns a blind jump seldom finds a rule, so informed ones take their place."""
_FEWEST_CHAINS = 4


class EvidenceStrategy(Strategy):
    objective = EVIDENCE

    def default_chains(self, problem: Problem) -> int:
        costs = Costs(problem.dataset, _USUAL_TREES)
        count = int(np.clip(round(_CHAINS_TIMES_COST / costs.local_jump), *_CHAIN_COUNTS))
        settings, n_steps = self.plan(problem)
        if n_steps == _FIRST_BLOCK and not self.request.steps:
            return count
        return int(np.clip(costs.affordable_steps(settings) // n_steps, _FEWEST_CHAINS, count))

    def plan(self, problem: Problem) -> tuple[Settings, int]:
        request, n_steps = self.request, self.request.steps or self.enough_steps(_FIRST_BLOCK)
        width = float(np.clip(problem.dataset.X.shape[1] / _NARROW_COLUMNS, 1, _WIDEST))
        ratio = round(_LOCAL_SECONDS / width**2 / Costs(problem.dataset, _USUAL_TREES).local_jump)
        # A user's energy is Python, and so makes a local jump as costly as an informed one.
        local_ratio = 2.0 if request.code.energies else float(np.clip(ratio, *_LOCAL_RATIOS))
        chosen: dict[str, Any] = {
            "objective": self.objective.name,
            "max_leaves": 4 if request.products else 1,
            "warm_up_steps": int(_WARM_UP_SHARE * n_steps),
            "jump_rate": float(round(_JUMP_RATE * width)),
            "local_ratio": local_ratio,
        }
        return Settings(**(chosen | request.fixed)), n_steps

    def prepare(self, screen: Screen, settings: Settings) -> None:
        if settings.screen_interactions:
            _ = screen.interacting_triples

    def more_steps(self, problem: Problem, chains: Sequence[ChainProgress]) -> int:
        if self.request.steps:
            return 0
        posterior, n_steps = Posterior(problem.dataset, chains), chains[0].n_steps
        excess = posterior.items.largest_error / _STEADY_ERROR
        if excess <= 1:
            return 0
        n_trees = float(np.mean([len(state.trees) for state in posterior.draws]))
        affordable = Costs(problem.dataset, n_trees).affordable_steps(posterior.settings)
        most = affordable // min(len(chains), self.default_chains(problem))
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
        features = short_list(posterior, count, problem.screen, deadline)
        # A pipeline needs a column, and under "auto" the paper's objective would have given one.
        if not features and self.request.objective == "auto":
            features = short_list(posterior, 1, problem.screen, deadline)
        return features, posterior
