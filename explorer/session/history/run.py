"""A chain with a past: it can go back to any step, by checkpoints and replay."""

from bisect import bisect_right
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from jumpforest.engine.arrays import Ints
from jumpforest.engine.forest.analysis.exact_law import ForestOccupation
from jumpforest.engine.forest.analysis.history.draws import Draw
from jumpforest.engine.forest.analysis.history.steps import StepSummary
from jumpforest.engine.forest.analysis.history.trace import Trace
from jumpforest.engine.forest.chain.chain import ChainState
from jumpforest.engine.forest.chain.events import Step
from jumpforest.engine.forest.chain.recipe import Recipe
from jumpforest.engine.forest.features.table import FeatureTable
from jumpforest.engine.forest.screening.screen import Screen
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.tables.dataset import Dataset
from jumpforest.explorer.session.history.standings import Standings
from jumpforest.explorer.session.history.summary import Summary

WINDOW = 150
"""The recent steps that are kept one by one."""

_FIRST_SPACING = 100
_MOST_CHECKPOINTS = 640
_SIZES_KEPT = 2**20


class RewindPoint(NamedTuple):
    state: ChainState
    summary: Summary
    latest: StepSummary


class Run:
    def __init__(self, dataset: Dataset, recipe: Recipe, screen: Screen | None = None) -> None:
        self.dataset = dataset = recipe.table(dataset)
        self.recipe = recipe
        self.screen = screen or Screen(FeatureTable(dataset.X, dataset.strata))
        self.ghost: Trace | None = None
        """The first run, once a change after a rewind has replaced it."""
        self.interrupt: Callable[[], object] = lambda: None
        """Called within each step. If it raises, the run stays as it was before the step."""
        self._sizes = np.empty(_SIZES_KEPT, dtype=np.int32)  # Untouched pages cost no memory.
        self._start()

    def _start(self) -> None:
        self.chain = self.recipe.start(self.dataset, self.screen)
        self.chain.interrupt = lambda: self.interrupt()
        start = StepSummary(self.chain.forest.trees, self.chain.weights)
        self.summary = Summary(Standings().then(start))
        self.summary.visits = ForestOccupation() if self.chain.table.n_columns == 3 else None
        self.window = deque([start], maxlen=WINDOW)
        self.furthest = 0
        self._furthest_trace = self.summary.trace
        self._sizes[0] = self.first_size = len(start.trees)
        self._checkpoints = [RewindPoint(self.chain.state, self.summary.copy(), start)]
        self._spacing = _FIRST_SPACING

    @property
    def n_steps(self) -> int:
        return self.chain.n_steps

    @property
    def settings(self) -> Settings:
        """Those of the next step."""
        return self.recipe.settings_after(self.n_steps)

    def advance(self) -> StepSummary:
        before = self.chain.state
        try:
            step = self.chain.step()
        except BaseException:
            self.chain.state = before
            raise
        if before.n_steps in self.recipe.differences:
            self.summary.settings_changed(before.n_steps)
        self.last_step = step
        latest = StepSummary(step.forest.trees, step.weights, step)
        self.window.append(latest)
        self.summary.record(latest)
        if step.number > self.chain.settings.steps_before_sampling:
            self.summary.sample = self.summary.sample.then(Draw.of(self.chain.state))
        if step.number > self.furthest:
            self.furthest, self._furthest_trace = step.number, self.summary.trace
            self._sizes[step.number % _SIZES_KEPT] = len(step.forest)
            if step.number % self._spacing == 0:
                self._add_checkpoint()
        return latest

    def change(self, settings: Settings, at: int | None = None) -> None:
        """Use `settings` after `at` steps: by default now, and never earlier. Later steps go."""
        at = self.n_steps if at is None else at
        if settings == self.recipe.settings_after(at):
            return
        if at < self.furthest:
            self.ghost, self.furthest = self.ghost or self._furthest_trace, at
            del self._checkpoints[self._n_checkpoints_by(at) :]
        self.recipe = self.chain.recipe = self.recipe.with_change(at, settings)
        if at == 0:  # The first forest depends on the settings.
            self._start()

    def approach(self, goal: int) -> None:
        """Go to where advancing reaches step `goal` soonest, with a full window."""
        state, summary, latest = self._checkpoints[self._n_checkpoints_by(goal - WINDOW) - 1]
        if not state.n_steps <= self.n_steps <= goal:
            self.chain.state, self.summary = state, summary.copy()
            self.window = deque([latest], maxlen=WINDOW)

    def seek(self, goal: int) -> None:
        self.approach(goal)
        while self.n_steps < goal:
            self.advance()

    def recall(self, number: int) -> Step:
        """The full record of an earlier step, leaving the run where it is."""
        if not 1 <= number <= self.furthest:
            raise ValueError(f"The run has steps 1 to {self.furthest}, not {number}.")
        present = self.chain.state
        self.chain.state = self._checkpoints[self._n_checkpoints_by(number - 1) - 1].state
        try:
            while (step := self.chain.step()).number < number:
                pass
        finally:
            self.chain.state = present
        return step

    def sizes(self, first: int, last: int, most: int) -> tuple[Ints, Ints]:
        """Up to about `most` steps from `first` to `last`, and |F| after each."""
        first, last = max(first, 0, self.furthest - _SIZES_KEPT + 1), min(last, self.n_steps)
        steps = np.arange(first, last + 1, max(1, (last - first) // most))
        return steps, self._sizes[steps % _SIZES_KEPT]

    def _n_checkpoints_by(self, n_steps: int) -> int:
        return bisect_right(self._checkpoints, max(n_steps, 0), key=lambda c: c.state.n_steps)

    def _add_checkpoint(self) -> None:
        self._checkpoints.append(
            RewindPoint(self.chain.state, self.summary.copy(), self.window[-1])
        )
        if len(self._checkpoints) > _MOST_CHECKPOINTS:
            self._spacing *= 2
            self._checkpoints = [
                kept for kept in self._checkpoints if kept.state.n_steps % self._spacing == 0
            ]
