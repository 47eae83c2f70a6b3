"""A cursor on our own chain's record, which also changes its settings and ranks its trees."""

from dataclasses import replace

import numpy as np

from jumpforest.engine.forest.chain.driver import Branch, ChainDriver, Past
from jumpforest.engine.forest.chain.recipe import Recipe
from jumpforest.engine.forest.screening.problem import Problem
from jumpforest.engine.forest.screening.screen import Screen
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.runs.cursor import Cursor
from jumpforest.engine.runs.record import WINDOW, ChainRecord
from jumpforest.engine.tables.dataset import Dataset
from jumpforest.explorer.session.history.standings import Standings


class Run(Cursor):
    driver: ChainDriver
    standings: Standings

    def __init__(
        self,
        dataset: Dataset,
        recipe: Recipe,
        screen: Screen | None = None,
        past: Past | None = None,
    ) -> None:
        self.dataset = dataset = recipe.table(dataset)
        self.screen = screen or Problem.of(dataset).screen
        self.ghost: ChainRecord | None = None
        """The first run, once a change after a rewind has replaced it."""
        self.expected: Branch | None = None
        """A stored run, if this one is that run again from its seed."""
        self.is_another_draw = False
        self._earlier: dict[int, Standings] = {}
        """At the steps that have states. Standings depend on the path that led to them."""
        super().__init__(ChainDriver(dataset, recipe, self.screen, past))
        self._rank()

    @property
    def recipe(self) -> Recipe:
        return self.driver.recipe

    @property
    def branch(self) -> Branch:
        return Branch("", self.recipe, self.furthest, self.driver.past)

    @property
    def settings(self) -> Settings:
        """Those of the next step."""
        return self.recipe.settings_after(self.n_steps)

    def advance(self) -> None:
        super().advance()
        now, states = self.record.draw(-1), self.driver.record.states
        self.standings = self.standings.then(now)
        self._earlier[now.number] = self.standings
        if len(self._earlier) > len(states) + WINDOW:
            self._earlier = {step: own for step, own in self._earlier.items() if step in states}
        if (stored := self.expected) and stored.past and stored.n_steps == now.number:
            end = stored.past.state
            is_same = end.trees == now.components and np.allclose(end.weights, now.weights)
            self.is_another_draw = not is_same

    def approach(self, goal: int) -> int:
        before, goal = self.n_steps, super().approach(goal)
        if self.n_steps != before:
            self._rank()
        return goal

    def change(self, settings: Settings, at: int | None = None) -> int:
        """Use `settings` after `at` steps: by default now, and never earlier. Later steps go.

        The run may be left before `at`. Returns the step from which the change holds, which is
        earlier if the chain's state at `at` was not kept and cannot be found again.
        """
        old, at = self.driver, self.n_steps if at is None else at
        if settings == self.recipe.settings_after(at):
            return at
        if self.expected and at < self.expected.n_steps:
            self.expected = None
        if 0 < at >= self.furthest:
            old.recipe = self.recipe.with_change(at, settings)
            return at
        first, past = old.state_by(at), None
        at = at if old.can_repeat(at) else first
        if at:
            record = (self.record if self.n_steps >= first else old.record).until(first)
            record = replace(record, states={**record.states, first: old.record.states[first]})
            past = replace(old.past, record=record, plugin_values=None)
            past = replace(past, repeats_from=min(old.repeats_from, first))
        driver = ChainDriver(self.dataset, self.recipe.with_change(at, settings), self.screen, past)
        driver.interrupt = old.interrupt
        if at < old.record.last:
            self.ghost = self.ghost or old.record
        self._earlier = {step: own for step, own in self._earlier.items() if 0 < step <= first}
        super().__init__(driver)
        self._rank()
        return at

    def _rank(self) -> None:
        """From the nearest standings that are known, or else afresh from the last steps."""
        record = self.record
        known = max((step for step in self._earlier if step <= record.last), default=-1)
        is_near = known >= max(record.last - 4 * WINDOW, 0) and record.is_whole(known, record.last)
        self.standings = self._earlier[known] if is_near else Standings()
        first = known + 1 if is_near else max(record.last - WINDOW, record.start)
        for row in np.flatnonzero(record.kept >= first).tolist():
            self.standings = self.standings.then(record.draw(row))
        self._earlier[record.last] = self.standings
