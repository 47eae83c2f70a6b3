"""Conditions on a step that stop a playing chain."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from jumpforest.engine.runs.events import RecordedJump
from jumpforest.engine.runs.record import ChainRecord


class Stop(NamedTuple):
    """Why a chain was paused: the jump that met a breakpoint, and the component concerned."""

    reason: str
    step: int
    jump: RecordedJump | None = None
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
    refused: frozenset[str] = frozenset()
    """Stop when a move with one of these labels is rejected."""

    def stop(self, record: ChainRecord, name: Callable[[Any], str]) -> Stop | None:
        """The first reason to stop in the record's last step. `name` names a component."""
        if not (self.moves or self.refused or self.feature or self.size is not None):
            return None
        step, reached = record.last, f"{record.layout.size_name} reached {self.size}"
        size = int(record.sizes[-2:][0])
        for jump in record.proposals(step - 1, accepted_only=not self.refused):
            if not jump.accepted:
                if jump.move.label in self.refused and jump.basis != "impossible":
                    return Stop(f"a {jump.move.noun} was refused", step, jump)
                continue
            for verb, components in (("entered", jump.added), ("left", jump.removed)):
                for component in components:
                    if self.feature and self.feature.matches(component):
                        return Stop(f"{name(component)} {verb} the forest", step, jump, component)
            earlier, size = size, size + len(jump.added) - len(jump.removed)
            if self._is_crossed(earlier, size):
                return Stop(reached, step, jump)
            if jump.move.label in self.moves:
                return Stop(f"a {jump.move.noun} was accepted", step, jump)
        # Not every sampler tells which components a jump adds.
        return Stop(reached, step) if self._is_crossed(size, int(record.sizes[-1])) else None

    def _is_crossed(self, before: int, after: int) -> bool:
        size = self.size
        return size is not None and (before < size <= after or before > size >= after)
