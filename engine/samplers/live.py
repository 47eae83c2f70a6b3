"""The chains of any sampler, stepped together, with a cursor on one of them."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from jumpforest.engine.errors import DataError
from jumpforest.engine.runs.cursor import Cursor
from jumpforest.engine.runs.driver import Driver
from jumpforest.engine.runs.events import Draw
from jumpforest.engine.runs.frames import RunRecord
from jumpforest.engine.runs.info import RunInfo
from jumpforest.engine.runs.record import WINDOW, ChainRecord
from jumpforest.engine.runs.recorder import Recorder
from jumpforest.engine.runs.thinning import LARGEST_RECORD, size_in_bytes
from jumpforest.engine.samplers.decisions import Decision
from jumpforest.engine.samplers.description import describe
from jumpforest.engine.samplers.driver import SamplerDriver
from jumpforest.engine.samplers.harness import Values
from jumpforest.engine.samplers.recipe import SamplerRecipe

N_CHAINS = 4

_REPLAYED_AT_ONCE, _LONGEST_STRETCH, _STRETCH_SECONDS = 50, 1024, 0.05


class _StoredChain(Driver[Any]):
    """It has only its record."""

    def __init__(self, record: ChainRecord) -> None:
        super().__init__(record, math.inf)

    def restore(self, state: Any) -> None:
        raise NotImplementedError

    def step(self, recorder: Recorder) -> None:
        raise NotImplementedError


class LiveRun:
    """A run from a file can go on if its recipe has the sampler's code."""

    def __init__(self, record: RunRecord) -> None:
        self.recipe: SamplerRecipe | None = record.source
        self.info, self.shown, self._stretch = record.info, 0, 1
        self._infos = {max((0, *record.chains[0].changes)): record.info}
        has_states = self.has_code and all(own.last in own.states for own in record.chains)
        self._drivers: list[Driver[Any]] = [
            self._driver(number, own) if has_states else _StoredChain(own)
            for number, own in enumerate(record.chains)
        ]
        self.cursor = Cursor(self._drivers[0])

    @staticmethod
    def start(recipe: SamplerRecipe, n_chains: int = N_CHAINS) -> "LiveRun":
        assert recipe.harness
        info = describe(recipe.harness, recipe.values_after(0))
        chains = [SamplerDriver(recipe, number, info.grid).record for number in range(n_chains)]
        return LiveRun(RunRecord(chains, source=recipe, info=info))

    @property
    def has_code(self) -> bool:
        return bool(self.recipe and self.recipe.harness)

    @property
    def record(self) -> RunRecord:
        """All of it, also the steps after the cursor."""
        chains = [driver.record for driver in self._drivers]
        return RunRecord(chains, source=self.recipe, info=self.info_at(self.furthest))

    @property
    def n_steps(self) -> int:
        return self.cursor.n_steps

    @property
    def furthest(self) -> int:
        return self.cursor.furthest

    def info_at(self, step: int) -> RunInfo:
        """A knob may change the prior."""
        recipe = self.recipe
        if not (recipe and recipe.harness):
            return self.info
        since = max(at for at, _ in recipe.changes if at <= step)
        if since not in self._infos:
            own = describe(recipe.harness, recipe.values_after(since))
            self._infos[since] = replace(
                self.info, size_prior=own.size_prior, published=own.published
            )
        return self._infos[since]

    def show(self, chain: int) -> None:
        step, self.shown = self.n_steps, chain
        self.cursor = Cursor(self._drivers[chain])
        self.cursor.seek(min(step, self.furthest))

    def approach(self, goal: int) -> int:
        return self.cursor.approach(goal if self.has_code else min(goal, self.furthest))

    def advance(self, interrupt: Callable[[], object] = lambda: None) -> None:
        """If a chain fails, those that took the step keep it, and wait for the others."""
        if (step := self.n_steps) == self.furthest:
            self._resume(interrupt)
            for driver in self._drivers:
                if driver is not self.cursor.driver and driver.record.last <= step:
                    driver.lengthen()
        self.cursor.advance()

    def hurry(self, goal: int, interrupt: Callable[[], object] = lambda: None) -> None:
        """Some way toward a step. The last before it are taken singly, with their proposals."""
        step = self.n_steps
        changes = [at for at, _ in self.recipe.changes if at > step] if self.recipe else []
        # It stops at round steps, whose states are kept for a rewind.
        last = min([goal - WINDOW, (step // self._stretch + 1) * self._stretch, *changes])
        if step < self.furthest or last <= step or not self.has_code:
            self.advance(interrupt)
            return
        self._resume(interrupt)
        began = time.monotonic()
        for driver in self._drivers:
            assert isinstance(driver, SamplerDriver)
            if driver.record.last < last:
                driver.hurry(last)
        is_quick = time.monotonic() - began < _STRETCH_SECONDS
        self._stretch = (
            min(2 * self._stretch, _LONGEST_STRETCH) if is_quick else max(self._stretch // 2, 1)
        )
        self.cursor.approach(self.furthest)

    def change(self, values: Values, interrupt: Callable[[], object] = lambda: None) -> int:
        """Set knobs after the last step, so that no step is lost. Returns that step."""
        assert self.recipe
        self._resume(interrupt)
        last = max(driver.record.last for driver in self._drivers)
        self.recipe = self.recipe.with_change(last, values)
        if not last:  # The chains must start from the prior that the knobs now give.
            vars(self).update(vars(LiveRun.start(self.recipe, len(self._drivers))))
            return 0
        self._infos = {step: info for step, info in self._infos.items() if step < last}
        for driver in self._drivers:
            assert isinstance(driver, SamplerDriver)
            driver.follow(self.recipe)
        self.cursor.approach(self.furthest)
        return last

    def recall(self) -> list[Decision] | None:
        """The proposals of the cursor's step, if it can be taken again."""
        return self.cursor.driver.recall(self.n_steps)

    def sides(self, decision: Decision) -> tuple[Draw, Draw] | None:
        """The states before and after one of them."""
        driver = self.cursor.driver
        assert isinstance(driver, SamplerDriver)
        return None if decision.proposed is None else driver.sides(decision, self.n_steps)

    def _driver(self, number: int, record: ChainRecord) -> SamplerDriver:
        assert self.recipe
        most_bytes = max(LARGEST_RECORD, 2 * size_in_bytes(record))
        return SamplerDriver(self.recipe, number, self.info.grid, record, most_bytes)

    def _resume(self, interrupt: Callable[[], object]) -> None:
        """A file holds no state, so each chain is run again from its seed to find it."""
        assert self.recipe
        for number, stored in enumerate(self._drivers):
            if isinstance(stored, SamplerDriver):
                continue
            record, first = stored.record, SamplerDriver(self.recipe, number, self.info.grid).record
            driver = self._driver(number, replace(record, states=first.states))
            copy = Recorder(first, LARGEST_RECORD)
            for step in range(0, record.last, _REPLAYED_AT_ONCE):
                interrupt()
                if not driver.repeat(copy, min(step + _REPLAYED_AT_ONCE, record.last)):
                    raise DataError(
                        "The run cannot go on: from its seed, the sampler now takes another path. "
                        "It may have been edited. The stored run is kept, and Reset starts anew."
                    )
            kept = set(record.kept.tolist())
            states = {step: state for step, state in copy.record.states.items() if step in kept}
            self._drivers[number] = driver = self._driver(number, replace(record, states=states))
            if number == self.shown:
                self.cursor = Cursor(driver)
