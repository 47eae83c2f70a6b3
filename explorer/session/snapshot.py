"""One moment of any run, in the form that views draw. Nothing in a snapshot changes later."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.runs.breakpoints import Stop
from jumpforest.engine.runs.curves import Curves
from jumpforest.engine.runs.events import Draw, RecordedJump
from jumpforest.engine.runs.record import WINDOW, ChainRecord
from jumpforest.engine.runs.timeline import Timeline


@dataclass(frozen=True)
class Focus:
    """What the user has chosen to look at."""

    bandwidth: float = 0.25
    pinned: tuple[Any, ...] = ()
    selected: Any = None
    zoom: tuple[int, int] | None = None
    bandwidth_changes: tuple[int, ...] = ()
    stop: Stop | None = None
    inspected: RecordedJump | None = None
    checks_balance: bool = False
    """The check takes a moment, so it is made only while it is on screen."""


@dataclass(frozen=True, eq=False, kw_only=True)
class RunSnapshot:
    record: ChainRecord
    """As far as the step on screen."""
    furthest: int
    focus: Focus = Focus()
    ghost: ChainRecord | None = None
    """The first run, once a change after a rewind has replaced it."""
    fit: Curves | None = None

    @property
    def tables(self) -> frozenset[str]:
        """What a view can ask for."""
        return self.record.tables | ({"curves"} if self.fit else set())

    @cached_property
    def now(self) -> Draw:
        return self.record.draw(-1)

    @property
    def selected(self) -> Any:
        return self.focus.selected

    @property
    def stop(self) -> Stop | None:
        """The breakpoint that paused the run at this step, if one did."""
        stop = self.focus.stop
        return stop if stop and stop.jump.step == self.record.last else None

    @property
    def inspected(self) -> RecordedJump | None:
        """The jump of this step that the inspector explains."""
        jump = self.focus.inspected
        return jump if jump and jump.step == self.record.last else None

    @cached_property
    def proposals(self) -> list[RecordedJump]:
        """Those of the last steps."""
        return self.record.proposals(self.record.last - WINDOW)

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self.record)

    @property
    def extent(self) -> int:
        """The last step that a timeline must hold."""
        return max(self.record.last, self.ghost.last if self.ghost else 0)

    @property
    def settled_at(self) -> int:
        """The steps since this one follow one law."""
        return max((self.record.start, *self.record.changes))

    @property
    def sampling_after(self) -> int:
        """The steps since this one are draws: they follow one law, and any warm-up is over."""
        return self.settled_at

    @property
    def changes(self) -> Sequence[tuple[int, tuple[str, ...]]]:
        """Each step so far at which something was set, with the names of what was."""
        return [(step, ()) for step in self.record.changes]

    @property
    def jumps_a_step(self) -> float:
        recent = self.record.jumps_in(self.record.last - WINDOW, self.record.last)
        return len(recent) / max(min(self.record.last, WINDOW), 1)

    @property
    def why_no_jumps(self) -> str:
        """For when the last steps show none."""
        is_known = self.record.jumps_after < self.record.last or not self.record.last
        return "No jump yet" if is_known else "The record has no jumps of these steps"

    def name(self, component: Any) -> str:
        return self.record.layout.label(component)

    def symbol(self, names: Sequence[str]) -> str:
        """A short mark for one of the `changes`."""
        return "".join(names[:1])

    def size_prior(self) -> Floats:
        """The probability of each k before any data. Empty if it is not known."""
        return np.zeros(0)

    def curves(self, columns: tuple[int, ...]) -> Curves | str:
        """The fit along the chosen columns, or why there is none."""
        return self.fit or "The run has no fit to draw"
