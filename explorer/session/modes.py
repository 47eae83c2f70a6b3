"""What the player is doing. It is always in exactly one of these modes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Paused:
    """Nothing moves until the next command."""


@dataclass(frozen=True)
class Playing:
    """Steps are taken at the chosen speed, until a breakpoint."""


@dataclass(frozen=True)
class FindingJump:
    """Steps are taken at full speed, until a jump is accepted or `last_step` is reached."""

    last_step: int


@dataclass(frozen=True)
class Replaying:
    """Steps are taken at full speed up to `goal`. Meanwhile, commands apply as if it were there."""

    goal: int
    then: Paused | Playing | FindingJump = Paused()
    is_hidden: bool = False
    """Whether its steps were seen before, so that only its end is shown."""


Mode = Paused | Playing | FindingJump | Replaying
