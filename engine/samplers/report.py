"""What a check found, of a user's sampler or of a plug-in."""

import math
from dataclasses import dataclass
from textwrap import indent
from typing import Any

from jumpforest.engine.samplers.flows import Flows
from jumpforest.engine.samplers.invariance import ChangeSums


@dataclass(frozen=True, eq=False)
class KernelTest:
    """The last round of trials of one kernel, with the data off or on."""

    kernel: str
    law: str
    passed: bool
    n_steps: int
    """Of each trial."""
    quantities: tuple[str, ...]
    sums: ChangeSums
    flows: Flows


@dataclass(frozen=True, eq=False)
class Failure:
    name: str
    """That of the kernel or the plug-in at fault."""
    term: str
    """The part at fault, such as "code", "jacobian" or "invariance"."""
    problem: str
    details: str = ""
    """What shows it: a chart, a state and its draws, or a traceback."""
    example: Any = None
    """Of a move: a proposal for the inspector."""
    quantity: str = ""
    size: float = math.nan
    error: float = math.nan
    """The quantity that drifted most, its mean change in a trial, and the error of that."""
    seed: int | None = None

    @property
    def kernel(self) -> str:
        return self.name

    @property
    def headline(self) -> str:
        return f"{self.name} ({self.term}): {self.problem}"


@dataclass(frozen=True, eq=False, repr=False)
class CheckReport:
    """It is true if nothing failed, and prints as a report."""

    failures: tuple[Failure, ...]
    notes: tuple[str, ...]
    """What passed, and what could not be tested."""
    tests: tuple[KernelTest, ...] = ()

    @property
    def passed(self) -> bool:
        return not self.failures

    @property
    def verdict(self) -> str:
        faults = dict.fromkeys(f"{failure.name} ({failure.term})" for failure in self.failures)
        return f"Failed: {', '.join(faults)}." if faults else "Passed."

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        faults = [f"{f.headline}\n{indent(f.details, '    ')}".rstrip() for f in self.failures]
        return "\n".join([*self.notes, *faults, self.verdict])
