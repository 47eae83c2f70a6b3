"""Moves a cursor along a run on a worker thread, and publishes frames for the page to pull."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Concatenate, Generic, ParamSpec, Protocol, TypeVar

from jumpforest.engine.runs.breakpoints import Breakpoints
from jumpforest.explorer.session.modes import FindingJump, Mode, Paused, Playing, Replaying
from jumpforest.explorer.session.turns import SLICE_SECONDS
from jumpforest.explorer.session.worker import Worker

DEFAULT_SPEED = 60.0
LONGEST_WAIT_FOR_A_JUMP = 5000

_STOPPING = {"play", "pause", "reset", "seek", "suspend"}
"""The commands that abandon a long step, even one that was asked for."""

Arguments = ParamSpec("Arguments")
Owner = TypeVar("Owner", bound="Playback[Any, Any]")
Work = TypeVar("Work")
Picture = TypeVar("Picture")


@dataclass(frozen=True, eq=False)
class Frame(Generic[Work, Picture]):
    project: Work
    snapshot: Picture
    moving: bool
    n_commands: int
    """How many commands the snapshot reflects."""


class Playable(Protocol):
    @property
    def n_steps(self) -> int: ...

    @property
    def furthest(self) -> int: ...

    def approach(self, goal: int) -> int: ...


def command(
    method: Callable[Concatenate[Owner, Arguments], None],
) -> Callable[Concatenate[Owner, Arguments], None]:
    """Calling the method queues it for the player's thread. Before the first load it is dropped."""

    def queue(player: Owner, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        def job() -> None:
            player.remark = ""
            if player.frame:
                method(player, *args, **kwargs)

        player.submit(job, stops=method.__name__ in _STOPPING)

    return queue


class Playback(Worker, ABC, Generic[Work, Picture]):
    """Its public methods return at once: they queue a command for the thread."""

    def __init__(self, name: str) -> None:
        self.speed = DEFAULT_SPEED
        """Steps a second."""
        self.breakpoints = Breakpoints()
        self.mode: Mode = Paused()
        self.remark = ""
        self.frame: Frame[Work, Picture] | None = None
        self._loading, self._due = "", 0.0
        self._wanted = self._is_watched = True
        super().__init__(name)

    @property
    @abstractmethod
    def _run(self) -> Playable: ...

    @abstractmethod
    def _take_step(self) -> None: ...

    @abstractmethod
    def _stop_at(self, stops: Breakpoints, *, any_jump: bool) -> str:
        """Why the step just taken should pause the run, if it should."""

    @abstractmethod
    def _picture(self) -> tuple[Work, Picture]: ...

    @abstractmethod
    def _note_goal(self) -> None:
        """Tell the project where its run is, or is going."""

    @abstractmethod
    def reset(self, seed: int | None = None) -> None: ...

    @abstractmethod
    def step_to_jump(self) -> None:
        """Run on to the end of the next step in which a jump is accepted."""

    @abstractmethod
    def focus(self, /, **values: Any) -> None: ...

    def _settle(self) -> None:
        """The run has come to rest."""

    def _keep_up(self) -> None:
        """A slice of playing has ended, and the page wants a frame."""

    @property
    def playing(self) -> bool:
        """Whether the chain moves on screen, or will when a rewind ends."""
        mode = self.mode
        return not isinstance(
            mode.then if isinstance(mode, Replaying) and self._is_rewinding else mode, Paused
        )

    @property
    def will_play(self) -> bool:
        """Whether it plays, or will after any replay."""
        mode = self.mode
        return isinstance(mode.then if isinstance(mode, Replaying) else mode, Playing)

    @property
    def activity(self) -> str:
        """What the user is waiting for, if anything."""
        if isinstance(mode := self.mode, Replaying) and not mode.is_hidden:
            return f"Replaying to step {mode.goal:,}…"
        return self._loading and f"Loading {self._loading}…"

    def take(self) -> Frame[Work, Picture] | None:
        """The latest frame. While the chain moves, the next is made only once this is taken."""
        self._wanted = True
        return self.frame

    def set_watched(self, is_watched: bool) -> None:
        """A page has come or gone. Play stops, and a replay waits while there is no page."""
        self._is_watched = is_watched
        self.submit(self._suspend, stops=True)

    @command
    def play(self) -> None:
        self._go_to(self._goal, Playing())

    @command
    def pause(self) -> None:
        """Stop where the chain is seen to be."""
        if isinstance(self.mode, Replaying) and not self._is_rewinding:
            self.remark = f"The replay to step {self.mode.goal:,} was stopped."
            self.mode = Playing()
        self._suspend()

    @command
    def suspend(self) -> None:
        """Stop playing, but let a replay reach its goal."""
        self._suspend()

    @command
    def step(self) -> None:
        if isinstance(self.mode, Replaying):
            self.mode = Replaying(self.mode.goal + 1, is_hidden=self.mode.is_hidden)
        else:
            self.mode = Paused()
            self._take_step()
            self._settle()

    @command
    def seek(self, step: int) -> None:
        goal = self._run.approach(step)
        self.mode = Replaying(goal, is_hidden=goal <= self._run.furthest)

    @property
    def _goal(self) -> int:
        """Where the run is, or where a replay is taking it."""
        return self.mode.goal if isinstance(self.mode, Replaying) else self._run.n_steps

    @property
    def _is_rewinding(self) -> bool:
        """Steps that were seen before are replayed out of sight."""
        mode = self.mode
        return isinstance(mode, Replaying) and mode.is_hidden

    def _go_to(self, step: int, then: Paused | Playing | FindingJump) -> None:
        is_hidden = step <= self._run.furthest or self._is_rewinding
        self.mode = then if step == self._run.n_steps else Replaying(step, then, is_hidden)
        self._due = time.monotonic()

    def _suspend(self) -> None:
        if isinstance(self.mode, Replaying):
            self.mode = replace(self.mode, then=Paused())
        elif self.playing:
            self.mode = Paused()
            self._settle()

    def failed(self) -> None:
        self.mode, self._loading = Paused(), ""

    def patience(self) -> float | None:
        if isinstance(self.mode, Paused) or not self._is_watched:
            return None
        wait = min(self._due - time.monotonic(), 1 / self.speed)
        return max(0.0, wait) if isinstance(self.mode, Playing) else 0

    def work(self) -> None:
        with self.turn:
            end = time.monotonic() + SLICE_SECONDS
            if isinstance(self.mode, Replaying):
                self._replay(self.mode, end)
                return
            # A chain that cannot keep pace forgets its debt, instead of racing later.
            self._due = min(max(self._due, end - 0.25), time.monotonic())
            while self.playing and self._due <= time.monotonic() < end:
                self._advance()
                if isinstance(self.mode, Playing):
                    self._due += 1 / self.speed
            if not self.playing:
                self._settle()
            elif self._wanted:
                self._keep_up()

    def _replay(self, mode: Replaying, end: float) -> None:
        while self._run.n_steps < mode.goal and self.mode is mode and time.monotonic() < end:
            self._take_step()
        if self._run.n_steps >= mode.goal:
            self.mode, self._due = mode.then, time.monotonic()
            self._settle()

    def _advance(self) -> None:
        self._take_step()
        mode, step = self.mode, self._run.n_steps
        if reason := self._stop_at(self.breakpoints, any_jump=isinstance(mode, FindingJump)):
            self.mode, self.remark = Paused(), f"Paused at step {step:,}: {reason}."
        elif isinstance(mode, FindingJump) and step >= mode.last_step:
            self.mode = Paused()
            self.remark = f"No jump was accepted in {LONGEST_WAIT_FOR_A_JUMP:,} steps."

    def after(self, *, was_job: bool) -> None:
        if not self.frame:
            return
        self._note_goal()
        if not self._is_rewinding and (was_job or self._wanted or isinstance(self.mode, Paused)):
            self._publish()

    def _publish(self) -> None:
        self._wanted, moving = False, not isinstance(self.mode, Paused)
        self.frame = Frame(*self._picture(), moving, self.n_done)
