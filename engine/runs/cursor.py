"""A place in a record, which can be moved to any step."""

from typing import Any

import numpy as np

from jumpforest.engine.runs.driver import Driver
from jumpforest.engine.runs.events import RecordedJump
from jumpforest.engine.runs.record import WINDOW, ChainRecord
from jumpforest.engine.runs.recorder import Recorder


class Cursor:
    """It reads what the record has. Steps that were thinned out are taken again, or skipped."""

    def __init__(self, driver: Driver[Any]) -> None:
        self.driver = driver
        self.record: ChainRecord = driver.record
        """As far as the present step."""
        self._refill: Recorder | None = None

    @property
    def n_steps(self) -> int:
        return self.record.last

    @property
    def furthest(self) -> int:
        return self.driver.record.last

    def advance(self) -> None:
        """To the next step that can be had. If the sampler raises, nothing has changed."""
        driver, step, whole = self.driver, self.n_steps, self.driver.record
        if step == whole.last:
            driver.lengthen()
            self._refill, self.record = None, driver.record
            return
        if self._refill or (not whole.is_whole(step, step + 1) and driver.can_repeat(step)):
            self._refill = refill = self._refill or driver.copy_by(step)
            if driver.repeat(refill, step + 1):
                self.record = refill.record.until(step + 1)
                return
        self._refill, self.record = None, whole.until(whole.kept[whole.row_by(step) + 1])

    def approach(self, goal: int) -> int:
        """Go to where advancing reaches `goal` soonest. Returns the step that it will reach."""
        driver, whole = self.driver, self.driver.record
        goal = max(goal, whole.start)
        first = max(goal - WINDOW, whole.start)
        if goal >= whole.last or whole.is_whole(first, goal) or not driver.can_repeat(first):
            self._refill, self.record = None, whole.until(goal)
            return goal if goal > whole.last else self.n_steps
        if not (self._refill and driver.state_by(first) <= self.n_steps <= goal):
            self._refill = driver.copy_by(first)
            self.record = self._refill.record
        return goal

    def seek(self, goal: int) -> None:
        goal = self.approach(goal)
        while self.n_steps < goal:
            self.advance()

    def jump_beside(self, jump: RecordedJump, by: int) -> tuple[int, int] | None:
        """The step and the number of the proposal before (−1) or after (+1) a given one."""
        for record in (self.record, self.driver.record):
            steps, numbers = record.jumps["step"], record.jumps["number"]
            here = np.flatnonzero((steps == jump.step) & (numbers == jump.number))
            if len(here) and 0 <= here[0] + by < len(steps):
                return int(steps[here[0] + by]), int(numbers[here[0] + by])
        return None
