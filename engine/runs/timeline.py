"""A whole run in a few points: equal stretches of steps, each with its means."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.runs.record import ChainRecord, stride_for

_MOST_STRETCHES = 160


@dataclass(frozen=True, eq=False)
class Timeline:
    record: ChainRecord

    @cached_property
    def _width(self) -> int:
        return stride_for(self.record.last, _MOST_STRETCHES)

    @cached_property
    def _ends(self) -> Ints:
        """The last row of each stretch. Step 0 is a stretch by itself."""
        stretches = (self.record.kept - 1) // self._width
        return np.flatnonzero(np.diff(stretches, append=stretches[-1] + 1))

    @property
    def steps(self) -> Ints:
        return self.record.kept[self._ends]

    @property
    def sizes(self) -> Ints:
        """k at each of `steps`."""
        return self.record.steps["k"][self._ends]

    def means(self, name: str) -> tuple[Ints, Floats]:
        """The steps at which one of the record's numbers is known, and its means up to each."""
        firsts = np.append(0, self._ends[:-1] + 1)
        totals = np.add.reduceat(self.record.steps["numbers"][name], firsts)
        is_known = np.isfinite(totals)
        return self.steps[is_known], (totals / (self._ends + 1 - firsts))[is_known]

    def weights(self, identities: tuple[Any, ...]) -> tuple[Ints, Floats]:
        """The steps at which weights are known, and some components' means up to each."""
        first = self.record.row_by(self.record.start)
        ends = self._ends[self._ends >= first]
        firsts = np.append(first, ends[:-1] + 1)
        weights = np.fmax(self.record.weights_of(identities, first), 0)
        totals = np.add.reduceat(weights, firsts - first, axis=1)
        return self.record.kept[ends], totals / (ends + 1 - firsts)
