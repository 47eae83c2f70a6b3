"""One moment of any sampler's chains."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.runs.curves import Curves, FitSummary, StoredCurves
from jumpforest.engine.runs.events import Draw
from jumpforest.engine.runs.frames import RunRecord
from jumpforest.engine.runs.info import RunInfo
from jumpforest.engine.runs.layout import MoveInfo
from jumpforest.engine.runs.places import MOST_DRAWS, ComponentPlaces, PlacePath
from jumpforest.engine.runs.record import ChainRecord
from jumpforest.engine.runs.sizes import SizeLaw, size_law
from jumpforest.engine.samplers.decisions import Decision
from jumpforest.engine.samplers.harness import USE_DATA, Values
from jumpforest.engine.samplers.recipe import SamplerRecipe
from jumpforest.explorer.session.snapshot import RunSnapshot

_MOST_DRAWN = 8


class RecalledDecision(NamedTuple):
    """What the record leaves out of the proposal that is inspected."""

    decision: Decision
    sides: tuple[Draw, Draw] | None


@dataclass(frozen=True, eq=False, kw_only=True)
class SamplerSnapshot(RunSnapshot):
    """`record` is the chain on screen. p(k) and the mean curve are of all the chains."""

    run: RunRecord
    """All of it, also the steps after the one on screen."""
    shown: int
    info: RunInfo
    recalled: RecalledDecision | None = None

    @property
    def title(self) -> str:
        return self.info.name

    @property
    def recipe(self) -> SamplerRecipe | None:
        recipe: SamplerRecipe | None = self.run.source
        return recipe

    @property
    def values(self) -> Values:
        return self.recipe.values_after(self.record.last) if self.recipe else {}

    @property
    def tables(self) -> frozenset[str]:
        return super().tables | {"places"} | ({"rates"} if self.info.rates else set())

    @cached_property
    def chains(self) -> list[ChainRecord]:
        """Each as far as the step on screen. At the end of the run, a longer one is whole."""
        step = self.record.last
        return [
            self.record if number == self.shown else own.until(own.last if self._is_end else step)
            for number, own in enumerate(self.run.chains)
        ]

    @property
    def _is_end(self) -> bool:
        return self.record.last == self.furthest

    @property
    def others(self) -> list[tuple[int, ChainRecord]]:
        return [pair for pair in enumerate(self.chains) if pair[0] != self.shown][: _MOST_DRAWN - 1]

    @property
    def lanes(self) -> tuple[MoveInfo, ...]:
        """Births, deaths and then the rest. The record has them as they were first seen."""
        places = {"triangle": 0, "inverted_triangle": 1}
        return tuple(sorted(super().lanes, key=lambda m: (places.get(m.marker, 2), m.label)))

    @property
    def number(self) -> int:
        return self.shown

    @property
    def extent(self) -> int:
        return max(chain.last for chain in self.chains)

    @property
    def sampling_after(self) -> int:
        return self._warm_end(self.record)

    def _warm_end(self, chain: ChainRecord) -> int:
        """As in a diagnosis, the first half is warm-up."""
        return (max((0, *self.record.changes)) + chain.last) // 2

    @property
    def is_about_sizes(self) -> bool:
        return True

    @cached_property
    def size_law(self) -> SizeLaw:
        sizes = [chain.sizes_after(self._warm_end(chain)) for chain in self.chains]
        return size_law(sizes, is_ensemble=self.info.is_ensemble)

    def size_prior(self) -> Floats:
        return self.info.size_prior

    def published_sizes(self) -> Floats:
        return self.info.published if self.values.get(USE_DATA, True) else np.zeros(0)

    @property
    def changes(self) -> Sequence[tuple[int, tuple[str, ...]]]:
        changes = self.recipe.differences if self.recipe else {}
        return [(step, tuple(own)) for step, own in changes.items() if step <= self.record.last]

    def symbol(self, names: Sequence[str]) -> str:
        return "".join(names[:1]).replace(USE_DATA, "data")[:12]

    def fit_summary(self, fit: Curves) -> FitSummary | None:
        assert isinstance(fit, StoredCurves)
        return fit.pooled(self.chains, list(map(self._warm_end, self.chains)))

    def places(self, columns: tuple[int, ...]) -> ComponentPlaces:
        paths = []
        for chain in (self.record, *(own for _, own in self.others)):
            rows = chain.evenly(-1, MOST_DRAWS)
            paths.append(
                PlacePath(chain.kept[rows], chain.parameters_in(rows), self._warm_end(chain))
            )
        grid = self.info.grid
        axis = (float(grid[0]), float(grid[-1])) if self.recipe and len(grid) else None
        return ComponentPlaces(self.record.layout.parameters, paths, axis)
