"""A fit under the evidence: its chains sample a posterior, and the features are read from that."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from jumpforest.engine.forest.chain.progress import ChainProgress, advance
from jumpforest.engine.forest.features.leaves import Feature
from jumpforest.engine.forest.objectives.kinds import EVIDENCE
from jumpforest.engine.forest.screening.problem import Problem
from jumpforest.engine.forest.screening.screen import Screen
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.selection.fitting.budget import MOST_JUMPS, affordable_jumps
from jumpforest.engine.selection.fitting.strategy import Strategy
from jumpforest.engine.selection.posterior.draws import Posterior
from jumpforest.engine.selection.short_list.from_posterior import short_list
from jumpforest.engine.tables.dataset import Dataset

_FIRST_BLOCK, _WARM_UP_SHARE, _JUMP_RATE = 16, 0.35, 10.0
_STEADY_ERROR = 0.04
"""A fit ends once nothing drifts, and no set's probability has a larger error."""
_USUAL_TREES = 20
"""The size of forest for which a fit is planned, before any chain has run."""
_FIRST_SHARE = 0.14
"""Of the budget, for the first block."""
_LOCAL_RATIOS = 8, 400
_CHAIN_COUNTS, _JUMPS_PER_CHAIN = (8, 24), 15_000
"""A chain can keep one of several equally good forests for all of its run, so many short chains
err less than a few long ones. Where jumps are costly, fewer chains get far enough to fit well."""
_NARROW_COLUMNS, _WIDEST = 200, 3.0
"""Among more columns a blind jump seldom finds a rule, so informed ones take their place."""
_FEWEST_CHAINS = 4
_INFORMED_JUMP = 300
"""In local jumps on a tiny table, with its share of the step's other work."""


class EvidenceStrategy(Strategy):
    objective = EVIDENCE

    def default_chains(self, problem: Problem) -> int:
        count, (settings, n_steps) = _usual_chains(problem.dataset), self.plan(problem)
        if n_steps == _FIRST_BLOCK and not self.request.steps:
            return count
        affordable = _affordable_steps(problem.dataset, settings, _USUAL_TREES)
        return int(np.clip(affordable // n_steps, _FEWEST_CHAINS, count))

    def plan(self, problem: Problem) -> tuple[Settings, int]:
        request, n_steps = self.request, self.request.steps or self.enough_steps(_FIRST_BLOCK)
        dataset, width = problem.dataset, _width(problem.dataset)
        n_informed = _usual_chains(dataset) * _FIRST_BLOCK * _JUMP_RATE * Settings().step_size
        ratio = round(
            _FIRST_SHARE * affordable_jumps(dataset, _USUAL_TREES) / n_informed / width**2
        )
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
        excess = math.inf if posterior.drifting else posterior.items.largest_error / _STEADY_ERROR
        if excess <= 1:
            return 0
        n_trees = float(np.mean([len(state.trees) for state in posterior.draws]))
        affordable = _affordable_steps(problem.dataset, posterior.settings, n_trees)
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
        small = _small_forests(problem, chains, count, deadline)
        features = short_list(posterior, count, problem.screen, deadline, small)
        # A pipeline needs a column, and under "auto" the paper's objective would have given one.
        if not features and self.request.objective == "auto":
            features = short_list(posterior, 1, problem.screen, deadline)
        return features, posterior


def _small_forests(
    problem: Problem, chains: Sequence[ChainProgress], count: int | None, deadline: float
) -> Iterator[Posterior]:
    """A few short chains whose forests hold at most `count` trees."""
    for chain in chains[:_FEWEST_CHAINS]:
        if time.monotonic() < deadline:
            n_steps = min(chain.n_steps, 2 * _FIRST_BLOCK)
            changes = {"most_trees": count, "warm_up_steps": int(_WARM_UP_SHARE * n_steps)}
            recipe = replace(chain.recipe, settings=chain.recipe.settings.updated(changes))
            start = recipe.start(problem.dataset, problem.screen)
            yield Posterior(
                problem.dataset, [advance(start, ChainProgress(recipe, n_steps, n_steps // 2))]
            )


def _width(dataset: Dataset) -> float:
    return float(np.clip(dataset.X.shape[1] / _NARROW_COLUMNS, 1, _WIDEST))


def _usual_chains(dataset: Dataset) -> int:
    return int(np.clip(affordable_jumps(dataset, _USUAL_TREES) // _JUMPS_PER_CHAIN, *_CHAIN_COUNTS))


def _affordable_steps(dataset: Dataset, settings: Settings, n_trees: float) -> int:
    """In all the chains together. An informed jump counts as the local ones that take as long."""
    n_informed = max(settings.jump_rate * settings.step_size, 1)
    informed = (_INFORMED_JUMP + min(dataset.X.shape[1], 2000) / 2) / MOST_JUMPS
    return int(
        1
        / (
            n_informed
            * (informed + (settings.local_ratio + 6) / affordable_jumps(dataset, n_trees))
        )
    )
