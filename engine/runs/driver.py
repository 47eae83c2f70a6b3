"""Lengthens a record with a sampler, and takes its steps again where more detail is wanted."""

import math
from abc import ABC, abstractmethod
from typing import Any, Generic, TypeVar

import numpy as np

from jumpforest.engine.runs.events import Draw
from jumpforest.engine.runs.record import ChainRecord
from jumpforest.engine.runs.recorder import Recorder
from jumpforest.engine.runs.thinning import LARGEST_RECORD

FullStep = TypeVar("FullStep")


class Driver(ABC, Generic[FullStep]):
    """The record is the truth. A step that is taken again is used only while it agrees with it.

    It may not: the record may be of another release, another processor or an edited plug-in.
    """

    def __init__(
        self, record: ChainRecord, repeats_from: float = 0, most_bytes: float | None = None
    ) -> None:
        self.repeats_from = repeats_from
        """The sampler cannot repeat the steps before this one."""
        self._last_given = record.last
        self._recorder = Recorder(record, most_bytes or LARGEST_RECORD)
        self._follows: Recorder | None = None
        """The recorder at whose last step the sampler stands."""
        self.latest: tuple[int, FullStep] | None = None

    @abstractmethod
    def restore(self, state: Any) -> None:
        """Put the sampler in one of the record's states."""

    @abstractmethod
    def step(self, recorder: Recorder) -> FullStep:
        """Take a step, and record it with its state. If it raises, the recorder is as it was."""

    @property
    def record(self) -> ChainRecord:
        return self._recorder.record

    def lengthen(self) -> None:
        self._step_on(self._recorder)

    def can_repeat(self, step: int) -> bool:
        """Whether the steps that follow this one can be taken again, as far as is known."""
        return self.state_by(step) >= self.repeats_from

    def state_by(self, step: int) -> int:
        """The last step that has a state, and is not after `step`; or else the first."""
        return max((at for at in self.record.states if at <= step), default=self.record.start)

    def copy_by(self, step: int, most_bytes: float | None = None) -> Recorder:
        """A copy of the record up to that state, for `repeat` to go on with."""
        return Recorder(self.record.until(self.state_by(step)), most_bytes or LARGEST_RECORD)

    def repeat(self, copy: Recorder, last: int) -> bool:
        """Take a copy of the past on to step `last`. False if it leaves the recorded path."""
        while (number := copy.record.last + 1) <= last:
            self._step_on(copy)
            row = self.record.row_by(number)
            is_kept = self.record.kept[row] == number
            if is_kept and not _agree(self.record.draw(row), copy.record.draw(-1)):
                is_given = number <= self._last_given
                self.repeats_from = self._last_given if is_given else self.record.last
                self.latest = None
                return False
        return True

    def recall(self, number: int) -> FullStep | None:
        """A step with all that the record leaves out, if it can be taken again."""
        if not self.latest or self.latest[0] != number:
            if not (self.record.start < number <= self.record.last and self.can_repeat(number - 1)):
                return None
            copy, first = self._follows, self.state_by(number - 1)
            if copy is None or not first <= copy.record.last < number:
                copy = self.copy_by(number - 1)
            self.repeat(copy, number)
        return self.latest[1] if self.latest else None

    def whole_record(self) -> ChainRecord:
        """With every step and proposal, if those that were thinned out can be taken again."""
        record = self.record
        if record.is_whole(record.start, record.last) or not self.can_repeat(record.start):
            return record
        copy = self.copy_by(record.start, math.inf)
        return copy.record if self.repeat(copy, record.last) else record

    def _step_on(self, recorder: Recorder) -> None:
        was_there, self._follows, self.latest = self._follows is recorder, None, None
        if not was_there:
            self.restore(recorder.record.states[recorder.record.last])
        step = self.step(recorder)
        self._follows, self.latest = recorder, (recorder.record.last, step)


def _agree(first: Draw, second: Draw) -> bool:
    pairs = (first.weights, second.weights), (first.parameters, second.parameters)
    return first.components == second.components and all(
        own.shape == other.shape and np.allclose(own, other, equal_nan=True) for own, other in pairs
    )
