"""What the checks found."""

from dataclasses import dataclass
from textwrap import indent

from jumpforest.engine.forest.chain.events import Jump
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.tables.dataset import Dataset

TERMS = "code", "weights", "draws", "reverse", "odds", "jacobian", "invariance", "density", "mean"


@dataclass(frozen=True, eq=False)
class Counterexample:
    """A proposal that shows a fault, with the table and the settings that it was made under."""

    jump: Jump
    dataset: Dataset
    settings: Settings


@dataclass(frozen=True, eq=False)
class Failure:
    name: str
    """The name of the plug-in at fault."""
    term: str
    """One of `TERMS`."""
    problem: str
    details: str = ""
    """The state and the draws that show it, and any traceback."""
    example: Counterexample | None = None

    @property
    def headline(self) -> str:
        return f"{self.name} ({self.term}): {self.problem}"


@dataclass(frozen=True, eq=False, repr=False)
class CheckReport:
    """It is true if nothing failed, and prints as a report."""

    failures: tuple[Failure, ...]
    notes: tuple[str, ...]
    """What passed, and what could not be tested."""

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
