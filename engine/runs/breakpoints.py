"""Conditions on a step that stop a playing chain."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from jumpforest.engine.runs.events import RecordedJump
from jumpforest.engine.runs.record import ChainRecord


class Stop(NamedTuple):
    """Why a chain was paused: the jump that met a breakpoint, and the component concerned."""

    reason: str
    jump: RecordedJump
    component: Any = None


class Pattern(Protocol):
    """Some components, as the user typed them."""

    @property
    def text(self) -> str: ...

    def matches(self, component: Any, /) -> bool: ...


@dataclass(frozen=True)
class Breakpoints:
    moves: frozenset[str] = frozenset()
    """Stop when a move with one of these labels is accepted."""
    feature: Pattern | None = None
    """Stop when such a component enters or leaves."""
    size: int | None = None
    """Stop when k reaches or passes this, from either side."""

    def stop(self, record: ChainRecord, name: Callable[[Any], str]) -> Stop | None:
        """The first reason to stop in the record's last step. `name` names a component."""
        if not (self.moves or self.feature or self.size is not None):
            return None
        jumps = record.proposals(record.last - 1, accepted_only=True)
        size = int(record.sizes[-1]) - sum(len(jump.added) - len(jump.removed) for jump in jumps)
        for jump in jumps:
            for verb, components in (("entered", jump.added), ("left", jump.removed)):
                for component in components:
                    if self.feature and self.feature.matches(component):
                        return Stop(f"{name(component)} {verb} the forest", jump, component)
            earlier, size = size, size + len(jump.added) - len(jump.removed)
            if self.size is not None and (
                earlier < self.size <= size or earlier > self.size >= size
            ):
                return Stop(f"|F| reached {self.size}", jump)
            if jump.move.label in self.moves:
                return Stop(f"a {jump.move.noun} was accepted", jump)
        return None
