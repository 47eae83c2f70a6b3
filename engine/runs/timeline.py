"""A whole run in a few points: equal stretches of steps, each with its means."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.runs.record import ChainRecord, stride_for

_MOST_STRETCHES = 160
_WEIGHED_IN_A_STRETCH = 8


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

    def weights(self, identities: tuple[Any, ...]) -> Floats:
        """Their mean weights up to each of `steps`, shape (n_identities, n_stretches)."""
        spaced = self.record.kept % max(self._width // _WEIGHED_IN_A_STRETCH, 1) == 0
        rows = np.union1d(np.flatnonzero(spaced), self._ends)
        ends = np.searchsorted(rows, self._ends)
        firsts = np.append(0, ends[:-1] + 1)
        weights = np.nan_to_num(self.record.weights_of(identities, rows))
        return np.asarray(np.add.reduceat(weights, firsts, axis=1) / (ends + 1 - firsts))
