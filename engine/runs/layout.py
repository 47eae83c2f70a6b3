"""The columns of a record's tables."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.void]
"""A table, as a structured array."""

COUNTS = PROPOSED, ACCEPTED, UNRESOLVED = range(3)
"""What is counted for each move. An accepted jump is unresolved if its ratio was uncertain."""


class MoveInfo(NamedTuple):
    """One kind of proposal. Variants of a move share its `name`, and each has its own `label`."""

    name: str
    label: str
    reverse: str
    noun: str
    colour: str = "#8D939C"
    marker: str = "circle"


@dataclass(frozen=True, eq=False)
class Layout:
    numbers: np.dtype[np.void]
    """What is measured at each step. A name that starts with _ is only for drawing."""
    parameters: tuple[str, ...] = ()
    """Of one component."""
    moves: tuple[MoveInfo, ...] = ()
    terms: tuple[str, ...] = ()
    """The parts of a log acceptance ratio."""
    noun: str = "component"
    label: Callable[[Any], str] = str
    """Names a component, given its identity."""
    size_name: str = "k"
    n_points: int = 0
    """Of a stored curve."""
    bookkeeping: tuple[str, ...] = ()
    """Numbers that are no function of the state, such as the time. No diagnosis follows them."""

    @cached_property
    def curve_row(self) -> np.dtype[np.void]:
        return np.dtype([("step", "i8"), ("values", "f8", (self.n_points,))])

    @cached_property
    def step_row(self) -> np.dtype[np.void]:
        """Its counts are totals since the start. Its components stop at row `end` of theirs."""
        counts = "counts", "i8", (len(COUNTS), len(self.moves))
        return np.dtype(
            [("step", "i8"), ("k", "i8"), ("end", "i8"), counts, ("numbers", self.numbers)]
        )

    @cached_property
    def component_row(self) -> np.dtype[np.void]:
        parameters = "parameters", "f8", (len(self.parameters),)
        return np.dtype([("identity", "i4"), ("weight", "f8"), parameters])

    @cached_property
    def jump_row(self) -> np.dtype[np.void]:
        """What it removes and then adds stops at place `end` of the record's `involved`."""
        return np.dtype(
            [
                ("step", "i8"),
                ("number", "i4"),
                ("move", "i2"),
                ("accepted", "?"),
                ("basis", "i4"),
                ("obstacle", "i4"),
                ("end", "i8"),
                ("n_added", "i4"),
                ("terms", "f8", (len(self.terms),)),
                ("log_uniform", "f8"),
                ("error_spread", "f8"),
                ("n_losses", "i4"),
            ]
        )


class Catalogue(dict[Any, int]):
    """Numbers each object when it is first looked up, so that tables can refer to it."""

    def __init__(self, objects: Any = ()) -> None:
        self.objects: list[Any] = list(objects)
        super().__init__(zip(self.objects, range(len(self.objects)), strict=True))

    def __missing__(self, new: Any) -> int:
        self.objects.append(new)
        return self.setdefault(new, len(self))
