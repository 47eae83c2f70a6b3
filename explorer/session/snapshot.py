"""One moment of any run, in the form that views draw. Nothing in a snapshot changes later."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.runs.breakpoints import Stop
from jumpforest.engine.runs.curves import Curves, FitSummary
from jumpforest.engine.runs.events import Draw, RecordedJump
from jumpforest.engine.runs.layout import MoveInfo
from jumpforest.engine.runs.places import ComponentPlaces
from jumpforest.engine.runs.record import WINDOW, ChainRecord
from jumpforest.engine.runs.sizes import SizeLaw, size_law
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
        return stop if stop and stop.step == self.record.last else None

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
    def number(self) -> int:
        """That of the chain on screen."""
        return 0

    @property
    def others(self) -> list[tuple[int, ChainRecord]]:
        """A few more chains of the same run, with their numbers."""
        return []

    @property
    def lanes(self) -> tuple[MoveInfo, ...]:
        """The moves that the run can make, in their order on screen."""
        return self.record.layout.moves

    @property
    def is_about_sizes(self) -> bool:
        """Whether p(k) is an answer, and not only a measure of the search."""
        return False

    @cached_property
    def size_law(self) -> SizeLaw:
        return size_law([self.record.sizes_after(self.sampling_after)])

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

    def published_sizes(self) -> Floats:
        """Someone else's p(k), with NaN for a k that has none."""
        return np.zeros(0)

    def fit_summary(self, fit: Curves) -> FitSummary | None:
        return fit.summary(self.record, self.sampling_after)

    def places(self, columns: tuple[int, ...]) -> ComponentPlaces | str:
        """The thresholds along the first of the chosen columns, or why there are none."""
        if isinstance(fit := self.curves(columns), str):
            return fit
        axis, path = fit.axes[0], fit.path(self.record, self.sampling_after)
        ends = float(axis.positions[0]), float(axis.positions[-1])
        return ComponentPlaces((f"threshold on {axis.name}",), [path], ends, fit.bin_edges)
