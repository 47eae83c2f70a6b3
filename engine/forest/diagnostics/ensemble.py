"""Chains from different seeds, with a log of what diagnostics need."""

import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self, cast

from jumpforest.engine.forest.analysis.history.steps import Tally
from jumpforest.engine.forest.chain.events import Step
from jumpforest.engine.forest.chain.occupation import LeafSet
from jumpforest.engine.forest.chain.progress import ChainProgress
from jumpforest.engine.forest.chain.recipe import Recipe
from jumpforest.engine.forest.chain.scheduler import Interrupt, Scheduler
from jumpforest.engine.forest.plugins.custom import State
from jumpforest.engine.forest.plugins.states import as_state
from jumpforest.engine.forest.screening.problem import Problem
from jumpforest.engine.tables.dataset import Dataset

_MOST_DRAWS = 1000

Tracked = Mapping[str, Callable[[State], float]]
"""A user's own quantities, by name."""


@dataclass
class ChainLog:
    """One chain's draws. The tally and the processor's time leave out the warm-up."""

    thinning: int
    n_warm_steps: int
    track: Tracked = field(default_factory=dict)
    tracked: list[list[float]] = field(default_factory=list)
    seconds_by_move: Counter[str] = field(default_factory=Counter)
    n_new_forests: int = 0
    """The accepted jumps that changed the trees."""
    tally: Tally = field(default_factory=Tally)
    sizes: list[int] = field(default_factory=list)
    losses: list[float] = field(default_factory=list)
    weights: list[dict[LeafSet, float]] = field(default_factory=list)
    seconds: float = 0.0
    _clock: float = field(default_factory=time.thread_time, init=False)

    def continued(self) -> Self:
        return replace(
            self,
            tally=Tally(self.tally.counts.copy()),
            tracked=self.tracked.copy(),
            seconds_by_move=self.seconds_by_move.copy(),
            sizes=self.sizes.copy(),
            losses=self.losses.copy(),
            weights=self.weights.copy(),
        )

    def add(self, step: Step) -> None:
        if step.number % self.thinning == 0:
            self._add_draw(step)
        before, self._clock = self._clock, time.thread_time()
        if step.number > self.n_warm_steps:
            self.seconds += self._clock - before
            self.seconds_by_move.update(step.seconds)
            for jump in step.jumps:
                self.n_new_forests += jump.accepted and bool(jump.added or jump.removed)
                self.tally.add(jump.move, jump.accepted, jump.basis)

    def _add_draw(self, step: Step) -> None:
        state = as_state(step.forest, step.weights) if self.track else {}
        self.tracked.append([float(quantity(dict(state))) for quantity in self.track.values()])
        self.sizes.append(len(step.forest))
        self.losses.append(step.loss)
        weights: dict[LeafSet, float] = {}
        # Past the first hundred, a wide forest's weights are too small to be asked for.
        for position in (-step.weights).argsort()[:100].tolist():
            columns = step.forest.trees[position].columns
            weights[columns] = weights.get(columns, 0.0) + float(step.weights[position])
        self.weights.append(weights)


class Ensemble:
    """The first half of each chain is its warm-up. Long runs are thinned to 1,000 draws."""

    def __init__(
        self,
        dataset: Dataset,
        recipe: Recipe,
        n_chains: int,
        n_steps: int,
        interrupt: Interrupt | None = None,
        track: Tracked | None = None,
    ) -> None:
        """The chains follow `recipe`, with its seed and the next ones."""
        if n_chains < 2 or n_steps < 8:
            raise ValueError("Diagnostics need at least 2 chains, of at least 8 steps.")
        self.dataset, self.recipe = dataset, recipe
        self.thinning = -(-n_steps // _MOST_DRAWS)
        self.n_warm_draws = n_steps // (2 * self.thinning)
        half = self.n_warm_draws * self.thinning
        self.n_steps = 2 * half
        self.seeds = [recipe.seed + number for number in range(n_chains)]
        log = ChainLog(self.thinning, half, dict(track or {}))
        self.chains = tuple(
            ChainProgress(replace(recipe, seed=seed), self.n_steps, half, log=log)
            for seed in self.seeds
        )
        self._scheduler = Scheduler([Problem.of(dataset)] * n_chains, interrupt=interrupt)

    @property
    def records(self) -> list[ChainLog]:
        return [cast(ChainLog, chain.log) for chain in self.chains]

    @property
    def n_done(self) -> int:
        """The steps that every chain has made."""
        return min(chain.n_steps for chain in self.chains)

    @property
    def is_finished(self) -> bool:
        return self.n_done == self.n_steps

    @property
    def seconds(self) -> float:
        """The processor's time for the steps after the warm-up."""
        return sum(record.seconds for record in self.records)

    def advance(self) -> None:
        """A slice of every chain."""
        self.chains = self._scheduler.advance(self.chains)
