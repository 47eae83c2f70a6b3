"""Where the components of a run have been, along one parameter."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.runs.ragged import Ragged
from jumpforest.engine.runs.record import stride_for
from jumpforest.engine.runs.relabelling import Entries, relabel

MOST_DRAWS = 256
"""Of each chain."""

_N_BINS, _MOST_POINTS, _N_UPDATES = 60, 2500, 16
_ENDS = 0.005, 0.995


class PlacePath(NamedTuple):
    steps: Ints
    draws: Ragged
    after: int
    """The steps after this one are draws from the posterior."""

    def points(self, parameter: int) -> tuple[Ints, Floats, Ints]:
        """Each component's step, its place, and its position in the sampler's own list."""
        chosen = np.arange(0, len(self.steps), 1 + len(self.draws.values) // _MOST_POINTS)
        own = self.draws.take(chosen)
        slots = np.arange(len(own.values)) - (own.sizes.cumsum() - own.sizes).repeat(own.sizes)
        return self.steps[chosen].repeat(own.sizes), own.values[:, parameter], slots


@dataclass(frozen=True, eq=False)
class ComponentPlaces:
    names: tuple[str, ...]
    """Of the parameters."""
    paths: list[PlacePath]
    """The chain on screen comes first."""
    axis: tuple[float, float] | None = None
    """The ends of the first parameter, if they are known."""
    edges: Floats | None = None
    """Of its bins, if any would not do."""

    def span(self, parameter: int) -> tuple[float, float]:
        if self.axis and parameter == 0:
            return self.axis
        values = np.concatenate([path.draws.values[:, parameter] for path in self.paths])
        low, high = np.quantile(values, _ENDS).tolist() if len(values) else (0.0, 1.0)
        margin = 0.05 * (high - low) or 0.5
        return low - margin, high + margin

    def density(self, parameter: int, span: tuple[float, float]) -> tuple[Floats, Floats]:
        """The edges of some bins, and the components that a draw has in each on average."""
        draws = self._sampled(is_rounded=False)
        bins = _N_BINS if self.edges is None else self.edges
        counts, edges = np.histogram(draws.values[:, parameter], bins, span)
        return edges, counts / max(len(draws.sizes), 1)

    def catalogue(self) -> Entries:
        """It is costly, so it leaves out the last few draws, and changes only now and then."""
        sizes, values = self._sampled(is_rounded=True)
        return _relabelled(sizes.astype(np.int64).tobytes(), values.tobytes(), len(self.names))

    def _sampled(self, *, is_rounded: bool) -> Ragged:
        parts = []
        for steps, draws, after in self.paths:
            last = int(steps[-1]) if len(steps) else 0
            width = stride_for(last - after, _N_UPDATES) if is_rounded else 1
            first, end = -(-after // width) * width, last // width * width
            parts.append(draws.take(np.flatnonzero((first < steps) & (steps <= end))))
        return Ragged.joined(parts)


@lru_cache(maxsize=16)
def _relabelled(sizes: bytes, values: bytes, width: int) -> Entries:
    return relabel(Ragged(np.frombuffer(sizes, np.int64), np.frombuffer(values).reshape(-1, width)))
