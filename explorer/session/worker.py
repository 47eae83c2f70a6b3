"""A thread that does one browser tab's computing, so that the page never waits for it."""

import logging
import queue
import threading
import time
from collections.abc import Callable

from jumpforest.engine import DataError, PluginError
from jumpforest.explorer.session.turns import Turn

Job = Callable[[], object]

_GRACE_SECONDS = 0.1
"""A step that ends within this time of a command is left to end."""

_log = logging.getLogger(__name__)


class CancelledError(Exception):
    """Raised inside a computation that is not wanted any more."""


def _nothing() -> None:
    pass


def _idle() -> None:
    pass


class Worker:
    """Runs jobs in order, and `work` between them. It never touches a Bokeh model."""

    def __init__(self, name: str) -> None:
        self.error = ""
        """Why the last job failed, for the page to show."""
        self.fault: PluginError | None = None
        """The last failure of a user's code, with its traceback."""
        self.n_submitted = 0
        self.n_done = 0
        self.turn = Turn(self._raise_if_overtaken)
        """Held for each slice of a chain."""
        self._last_job = self._last_stop = (0, 0.0)
        """The number of each, and when it was submitted."""
        self._is_in_job = False
        self._jobs: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._closed = False
        self._thread = threading.Thread(target=self._loop, name=f"jumpforest {name}", daemon=True)
        self._thread.start()

    def submit(self, job: Job, *, stops: bool = False) -> None:
        """Any job can interrupt `work`, but only one that `stops` can interrupt an earlier job."""
        self.n_submitted += 1
        if job is not _nothing:
            self._last_job = self.n_submitted, time.monotonic()
        if stops:
            self._last_stop = self._last_job
        self._jobs.put(job)

    def refresh(self) -> None:
        """Have `after` called once more. Unlike a job, this leaves an error on the page."""
        self.submit(_nothing)

    def close(self) -> None:
        self._closed = True
        self._jobs.put(None)

    def interrupt(self) -> None:
        """For a chain to call within a step: it gives way to other chains, and to the user."""
        self._raise_if_overtaken()
        self.turn.give_way()

    def patience(self) -> float | None:
        """Seconds to wait for a job before calling `work`; None while there is no work."""
        return None

    def work(self) -> None:
        """A short slice of a long task."""

    def after(self, *, was_job: bool) -> None:
        """Called after each job or slice, also one that failed."""

    def failed(self) -> None:
        """Stop the long task."""

    def _end_if_closed(self) -> None:
        if self._closed:
            raise CancelledError

    def _raise_if_overtaken(self) -> None:
        number, submitted = self._last_stop if self._is_in_job else self._last_job
        is_waiting = number > self.n_done + self._is_in_job
        if self._closed or (is_waiting and time.monotonic() - submitted > _GRACE_SECONDS):
            raise CancelledError

    def _loop(self) -> None:
        while not self._closed:
            try:
                job = self._jobs.get(timeout=self.patience() if self.n_done else None)
            except queue.Empty:
                job = _idle  # Working here would put this exception into a plug-in's traceback.
            if job is _idle:
                self._attempt(self.work)
                self._attempt(lambda: self.after(was_job=False))
            elif job is not None:
                if job is not _nothing:
                    self.error = ""
                self._is_in_job = True
                self._attempt(job)
                self._is_in_job = False
                self.n_done += 1
                self._attempt(lambda: self.after(was_job=True))
                del job  # It may hold an upload.

    def _attempt(self, job: Job) -> None:
        try:
            job()
        except CancelledError:
            pass
        except PluginError as error:
            self.error, self.fault = error.headline, error
            self.failed()
        except DataError as error:
            self.error = str(error)
            self.failed()
        except Exception as error:
            _log.exception("The worker failed")
            self.error = f"The engine stopped on an error: {type(error).__name__}: {error}"
            self.failed()
