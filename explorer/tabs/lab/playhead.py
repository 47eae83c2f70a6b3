"""Where the page is in a recorded search, and how it moves on while playing."""

import math
from collections.abc import Sequence
from typing import Any

from jumpforest.engine.arrays import Floats
from jumpforest.engine.density.vectors import angle_between, turned

_RADIANS_A_SECOND = math.radians(30)
_ITERATION_SECONDS = 0.15
_DECISION_SECONDS = 1.2
# After a stall, play resumes where it was and skips no frame.
_LONGEST_TICK = 0.25


class Playhead:
    """Frames have a `stage`, a `view` and an `index_path`. `share` is the progress to the next."""

    def __init__(self) -> None:
        self.position = 0
        self.share = 0.0
        self.playing = False
        self._last_tick: float | None = None

    def play(self, frames: Sequence[Any]) -> None:
        if self.position >= len(frames) - 1:
            self.position = 0
        self.playing, self._last_tick = True, None

    def seek(self, position: int, frames: Sequence[Any]) -> None:
        """Pause at a frame."""
        self.position = max(0, min(position, len(frames) - 1))
        self.share, self.playing = 0.0, False

    def to_next_decision(self, frames: Sequence[Any]) -> None:
        """Pause at the top of the next climb, or at the decision on its direction."""
        later = range(self.position + 1, len(frames))
        self.seek(next((n for n in later if not _climb_continues(frames, n)), len(frames)), frames)

    def tick(self, frames: Sequence[Any], now: float, *, more_to_come: bool) -> None:
        if not self.playing:
            return
        elapsed, self._last_tick = 0.0 if self._last_tick is None else now - self._last_tick, now
        if self.position >= len(frames) - 1:
            self.playing = more_to_come
            return
        seconds = _DECISION_SECONDS
        if _climb_continues(frames, self.position):
            seconds = _ITERATION_SECONDS + angle_between(*self._ends(frames)) / _RADIANS_A_SECOND
        self.share += min(elapsed, _LONGEST_TICK) / seconds
        if self.share >= 1:
            self.position, self.share = self.position + 1, 0.0

    def turning(self, frames: Sequence[Any]) -> float:
        """How far the direction has turned towards the next iterate, from 0 to 1."""
        return self.share if _climb_continues(frames, self.position) else 0.0

    def loadings(self, frames: Sequence[Any]) -> Floats:
        if share := self.turning(frames):
            return turned(*self._ends(frames), share)
        loadings: Floats = frames[self.position].view.loadings
        return loadings

    def _ends(self, frames: Sequence[Any]) -> tuple[Floats, Floats]:
        return frames[self.position].view.loadings, frames[self.position + 1].view.loadings


def _climb_continues(frames: Sequence[Any], position: int) -> bool:
    """Whether the next frame is another iterate of the same climb."""
    following = frames[position : position + 2]
    return len(following) == 2 and all(frame.stage == "climbing" for frame in following)


def top_of_climb(frames: Sequence[Any], position: int) -> Any:
    """The last iterate recorded of the climb at `position`, or the decision if that is there."""
    while _climb_continues(frames, position):
        position += 1
    return frames[position]
