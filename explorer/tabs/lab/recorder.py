"""Fits on a thread of their own, and keeps each frame of the search for the page to play."""

import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from jumpforest.engine import DataError
from jumpforest.engine.density.steps import FitStep
from jumpforest.explorer.session.turns import SLICE_SECONDS
from jumpforest.explorer.session.worker import Worker
from jumpforest.explorer.tabs.lab.datasets import LabTable

# One step of a fit can outlast many slices of a chain, so fits queue apart from the chains.
_TURN = threading.Lock()


@dataclass(eq=False)
class Recording:
    """One fit. The worker only adds to it, so the page may read it at any time."""

    whole: LabTable | None = None
    """Every column on offer."""
    table: LabTable | None = None
    """The columns that are fitted."""
    frames: list[Any] = field(default_factory=list)
    stage: str = "Reading the rows"
    error: str = ""
    is_finished: bool = False
    is_cancelled: bool = False

    @property
    def is_running(self) -> bool:
        return not (self.is_finished or self.is_cancelled or self.error)


Fit = Callable[[LabTable], Iterator[object]]
"""Yields a frame, a tuple of frames, or a bare `FitStep` if a step has nothing to show."""


class FitRecorder(Worker):
    def __init__(self) -> None:
        self.recording = self._filling = Recording(is_cancelled=True)
        self._steps: Iterator[object] = iter(())
        super().__init__("density lab")

    def start(self, read: Callable[[], LabTable], pair: tuple[int, int] | None, fit: Fit) -> None:
        """Drop the present fit, and begin another on a `pair` of columns or on all."""
        self.cancel()
        self.recording = recording = Recording()

        def steps() -> Iterator[object]:
            recording.whole = whole = read()
            recording.table = whole.pair(*pair) if pair else whole
            try:
                yield from fit(recording.table)
            except ValueError as error:
                raise DataError(f"These rows cannot be fitted. {error}") from error
            recording.is_finished = True

        def job() -> None:
            self._filling, self._steps = recording, steps()

        self.submit(job)

    def cancel(self) -> None:
        """Takes effect for the page at once, and for the thread after its present step."""
        if self.recording.is_running:
            self.recording.is_cancelled = True

    def patience(self) -> float | None:
        return 0 if self._filling.is_running else None

    def work(self) -> None:
        recording = self._filling
        with _TURN:
            end = time.monotonic() + SLICE_SECONDS
            while recording.is_running and time.monotonic() < end:
                step = next(self._steps, None)
                if type(step) is FitStep:
                    recording.stage = step.stage
                elif step is not None and recording.is_running:
                    recording.frames.extend(step if isinstance(step, tuple) else [step])

    def failed(self) -> None:
        self._filling.error = self.error
