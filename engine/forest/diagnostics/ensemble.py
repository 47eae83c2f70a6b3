"""Chains from consecutive seeds, and the record of them that diagnostics need."""

import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from jumpforest.engine.forest.chain.events import Step
from jumpforest.engine.forest.chain.occupation import LeafSet
from jumpforest.engine.forest.chain.recipe import Recipe, RecipeChain
from jumpforest.engine.forest.chain.recording import move_infos, proposal_of
from jumpforest.engine.forest.chain.scheduler import Interrupt, one_thread
from jumpforest.engine.forest.plugins.custom import State
from jumpforest.engine.forest.plugins.states import as_state
from jumpforest.engine.forest.screening.problem import Problem
from jumpforest.engine.runs.draws import LEAST_DRAWS
from jumpforest.engine.runs.events import Draw
from jumpforest.engine.runs.frames import RunRecord
from jumpforest.engine.runs.layout import Layout
from jumpforest.engine.runs.record import ChainRecord, stride_for
from jumpforest.engine.runs.recorder import Recorder
from jumpforest.engine.tables.dataset import Dataset

_MOST_DRAWS, _MOST_TREES = 1024, 100
_ROUND_SECONDS = 0.3

Tracked = Mapping[str, Callable[[State], float]]
"""A user's own quantities, by name."""


class RecordedChain:
    def __init__(self, chain: RecipeChain, layout: Layout) -> None:
        self.chain, self.recorder = chain, Recorder(ChainRecord.empty(layout))
        self.seconds = Counter[str]()
        """Of the processor after the warm-up, in the diffusion and in each move."""
        self.has_changed_forest = False
        """After the warm-up."""


class Ensemble:
    """The first half of each chain is its warm-up. Trees on the same columns are one component."""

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
        if n_chains < 2 or n_steps < LEAST_DRAWS:
            raise ValueError(f"Diagnostics need at least 2 chains, of {LEAST_DRAWS} steps or more.")
        self.dataset, self.recipe, self._track = dataset, recipe, dict(track or {})
        if "loss" in self._track:
            raise ValueError("The loss is always followed. Give the tracked one another name.")
        self.thinning = stride_for(n_steps, _MOST_DRAWS)
        self.n_steps = n_steps - n_steps % (2 * self.thinning)
        self.seeds = [recipe.seed + number for number in range(n_chains)]
        layout = Layout(
            np.dtype([(name, "f8") for name in ("loss", *self._track)]),
            moves=move_infos(recipe.move_types()),
            noun="feature",
            size_name="|F|",
            label=partial(_feature_name, dataset.feature_names),
        )
        screen = Problem.of(dataset).screen
        chains = (replace(recipe, seed=seed).start(dataset, screen) for seed in self.seeds)
        self.chains = [RecordedChain(chain, layout) for chain in chains]
        for each in self.chains:
            each.chain.interrupt = interrupt or each.chain.interrupt

    @property
    def record(self) -> RunRecord:
        return RunRecord([each.recorder.record for each in self.chains])

    @property
    def n_done(self) -> int:
        """The steps that every chain has made."""
        return min(each.chain.n_steps for each in self.chains)

    @property
    def is_finished(self) -> bool:
        return self.n_done == self.n_steps

    def advance(self) -> None:
        """A slice of every chain. If one is interrupted, the ensemble is of no more use."""
        with one_thread():
            for each in self.chains:
                end = time.monotonic() + _ROUND_SECONDS / len(self.chains)
                while each.chain.n_steps < self.n_steps and time.monotonic() < end:
                    each.chain.interrupt()
                    self._add(each, each.chain.step())

    def _add(self, own: RecordedChain, step: Step) -> None:
        proposals = [proposal_of(jump) for jump in step.jumps]
        if step.number % self.thinning:
            own.recorder.count(len(step.forest), proposals)
        else:
            own.recorder.add(self._draw(step), proposals, len(step.forest))
        if step.number > self.n_steps // 2:
            own.seconds.update(step.seconds)
            own.has_changed_forest |= any(p.accepted and (p.added or p.removed) for p in proposals)

    def _draw(self, step: Step) -> Draw:
        state = as_state(step.forest, step.weights) if self._track else {}
        numbers = {name: float(quantity(dict(state))) for name, quantity in self._track.items()}
        weights = Counter[LeafSet]()
        # Past the first hundred, a wide forest's weights are too small to be asked for.
        for position in (-step.weights).argsort()[:_MOST_TREES].tolist():
            weights[step.forest.trees[position].columns] += step.weights[position]
        shares, none = np.array(list(weights.values())), np.zeros((len(weights), 0))
        return Draw(step.number, tuple(weights), shares, none, numbers | {"loss": step.loss})


def _feature_name(names: tuple[str, ...], columns: LeafSet) -> str:
    return "·".join(names[column] for column in columns)
