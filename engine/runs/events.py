"""One step and one proposal, as they go into a record and come out of it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.runs.layout import MoveInfo

_N_HEAVIEST = 16


class RecordedJump(NamedTuple):
    step: int
    number: int
    """Within its step."""
    move: MoveInfo
    accepted: bool
    removed: tuple[Any, ...] = ()
    added: tuple[Any, ...] = ()
    terms: tuple[float, ...] = ()
    """In the order of the layout's `terms`. Those that it lacks at the end are 0."""
    log_uniform: float = 0.0
    basis: str = "exact"
    """What the decision rests on, such as "estimate", "unresolved" or "impossible"."""
    obstacle: str = ""
    """Why an impossible proposal is so."""
    error_spread: float = 0.0
    """The standard error of the first term, if that is estimated from `n_losses` values."""
    n_losses: int = 0


@dataclass(frozen=True, eq=False)
class Draw:
    """The state after step `number`."""

    number: int
    components: tuple[Any, ...]
    """Their identities. Empty if they have none."""
    weights: Floats
    parameters: Floats
    """Shape (k, n_parameters)."""
    numbers: Mapping[str, Any]
    curve: Floats | None = None
    """What it predicts, if the record stores that. It may be of a slightly earlier step."""

    @cached_property
    def heaviest(self) -> dict[Any, float]:
        """A few components with their weights, in their own order."""
        places: Iterable[int] = range(len(self.components))
        if len(self.components) > _N_HEAVIEST:
            places = sorted(np.argpartition(-self.weights, _N_HEAVIEST)[:_N_HEAVIEST].tolist())
        return {self.components[place]: float(self.weights[place]) for place in places}

    def only(self, component: Any) -> "Draw":
        """With one of its components alone."""
        own = [self.components.index(component)]
        return Draw(
            self.number, (component,), self.weights[own], self.parameters[own], self.numbers
        )

    def weight_of(self, component: Any) -> float | None:
        """None if it is absent."""
        if component in self.heaviest:
            return self.heaviest[component]
        if len(self.components) <= _N_HEAVIEST or component not in self.components:
            return None
        return float(self.weights[self.components.index(component)])
