"""The quantities by which chains are judged, at draws that all of them have."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.errors import DataError
from jumpforest.engine.phrases import counted, figure, quoted
from jumpforest.engine.runs.distances import ReferencePoint, reference_points, share_between
from jumpforest.engine.runs.draws import LEAST_DRAWS
from jumpforest.engine.runs.frames import RunRecord
from jumpforest.engine.runs.layout import ACCEPTED, PROPOSED, UNRESOLVED
from jumpforest.engine.runs.quantities import Quantity
from jumpforest.engine.runs.ragged import Ragged, ragged_places, spaced
from jumpforest.engine.runs.record import ChainRecord
from jumpforest.engine.runs.sizes import size_law

N_FEATURES = 8

_N_CURVE_POINTS, CATALOGUE_DRAWS = 3, 1000
_MOST_DISTANCES = 20_000


class AlignedChains:
    """It takes the steps since the last change of settings. `warm_up` is the share left out.

    Longer chains are thinned to the length of the shortest, except for p(k).
    """

    def __init__(self, record: RunRecord, warm_up: float = 0.5) -> None:
        if not 0 <= warm_up <= 0.5:
            raise DataError(f"The warm-up is a share of the draws from 0 to 0.5, not {warm_up}.")
        chains, self.layout = record.chains, record.chains[0].layout
        self.record, self._warm_share = record, warm_up
        self._after = after = max((record.after, *chains[0].changes))
        self._rows = _aligned_rows(chains, after)
        shortest = int(np.argmin([chain.last for chain in chains]))
        self.steps = chains[shortest].kept[self._rows[shortest]]
        self._n_warm = n_warm = int(warm_up * len(self.steps))
        self._warm_ends = [
            int(chain.kept[rows[n_warm - 1]]) if n_warm else after
            for chain, rows in zip(chains, self._rows, strict=True)
        ]
        self.warm_up = self._warm_ends[shortest]
        """The last step that is left out."""
        self._sizes = list(map(ChainRecord.sizes_after, chains, self._warm_ends))
        self.size_law = size_law(self._sizes, is_ensemble=record.info.is_ensemble)

        weights = list(map(_mean_weights, chains, self._warm_ends))
        features = tuple(own for own, _ in sum(weights, Counter[object]()).most_common(N_FEATURES))
        self.feature_names = [self.layout.label(feature) for feature in features]
        overlaps = [_overlap(*pair) for pair in combinations(weights, 2)] if features else []
        self.agreement = float(np.mean(overlaps or [1]))
        """The mean weight that two chains give to the same features, averaged over the pairs."""
        paths: Floats = np.zeros((len(chains), 0, len(self.steps)))
        if features:
            paths = self._each(lambda chain, rows: chain.weights_of(features, 0)[:, rows])
        self.occupations = np.isfinite(paths[..., n_warm:]).mean(axis=2)

        measured, self._unusable = self._measured()
        self.tracked = measured[1:]
        sizes = self._each(lambda chain, rows: chain.steps["k"][rows])
        self.size = self.quantity(self.layout.size_name, sizes)
        self.quantities = [
            *measured[:1],
            self.size,
            *(
                self.quantity(f"P({name})", np.nan_to_num(paths[:, place]))
                for place, name in enumerate(self.feature_names)
            ),
            *self.tracked,
            *self._curve_values(),
            *self._distances(),
        ]

        self.moves, counts = _move_counts(chains, self._warm_ends)
        self.proposed, accepted = counts[:, PROPOSED], counts[:, ACCEPTED]
        self.acceptance = accepted / np.where(self.proposed > 0, self.proposed, np.nan)
        self.unresolved = counts[:, UNRESOLVED].sum(axis=1) / accepted.sum(axis=1).clip(1)
        """For each chain, the share of its accepted jumps whose ratio was still uncertain."""

    def quantity(self, name: str, values: Any, n_tried: int = 1, steps: Any = None) -> Quantity:
        steps, is_ensemble = self.steps if steps is None else steps, self.record.info.is_ensemble
        return Quantity(
            name, np.asarray(values, float), steps, self._warm_share, is_ensemble, n_tried
        )

    def kept_draws(self, most: int) -> list[Ragged]:
        """The parameters in up to so many draws of each chain, after the warm-up."""
        chosen = self._n_warm + spaced(len(self.steps) - self._n_warm, most)
        return self._parameters_at(chosen)

    def distances(self, points: Sequence[ReferencePoint], n_tried: int = 1) -> list[Quantity]:
        """A long run is thinned for these, which costs their ESS only what it can spare."""
        chosen = spaced(len(self.steps), _MOST_DISTANCES)
        steps = self.steps if len(chosen) == len(self.steps) else self.steps[chosen]
        draws, names = self._parameters_at(chosen), self.layout.parameters
        return [
            self.quantity(point.name(names), [*map(point.distances, draws)], n_tried, steps)
            for point in points
        ]

    def _parameters_at(self, chosen: Ints) -> list[Ragged]:
        pairs = zip(self.record.chains, self._rows, strict=True)
        return [chain.parameters_in(rows[chosen]) for chain, rows in pairs]

    @property
    def has_places(self) -> bool:
        """Whether components are told apart by their parameters, and not by an identity."""
        return self.record.is_of_any_sampler and bool(self.layout.parameters)

    def _each(self, path: Any) -> Floats:
        return np.array(list(map(path, self.record.chains, self._rows)))

    def _measured(self) -> tuple[list[Quantity], list[str]]:
        """The record's numbers, and the names of those that cannot be followed."""
        measured, unusable = [], []
        for name in self.layout.numbers.names or ():
            if name.startswith("_") or name in self.layout.bookkeeping:
                continue
            values = self._each(lambda chain, rows, n=name: chain.steps["numbers"][n][rows])
            if np.isnan(values[:, self._n_warm :]).any():
                unusable.append(quoted(name))
            else:  # Ranks are the same with a bound, and squares stay finite.
                measured.append(self.quantity(name, values.clip(-1e100, 1e100)))
        return measured, unusable

    def _curve_values(self) -> list[Quantity]:
        stored = [chain.curves[chain.curves["step"] > self._after] for chain in self.record.chains]
        if min(map(len, stored)) < LEAST_DRAWS:
            return []
        # Where a chain's curves are sparsest decides how many evenly spaced ones it has.
        n_draws = min(np.ptp(own["step"]) // np.diff(own["step"]).max() + 1 for own in stored)
        n_draws = max(int(n_draws), LEAST_DRAWS)
        steps = min(stored, key=lambda own: own["step"][-1])["step"]
        paths = np.array([own["values"][_evenly(own["step"], n_draws)] for own in stored])
        paths, shown = paths.transpose(2, 0, 1), steps[_evenly(steps, n_draws)]
        scores = share_between(paths[..., int(self._warm_share * n_draws) :])
        info, quantities = self.record.info, []
        for stretch in np.array_split(np.arange(len(paths)), min(_N_CURVE_POINTS, len(paths))):
            point = stretch[np.nan_to_num(scores[stretch]).argmax()]
            name, own = f"{info.labels[1]} at {figure(info.grid[point], 4)}", paths[point]
            if np.isfinite(own).all():
                quantities.append(self.quantity(name, own, len(paths), shown))
        return quantities

    def _distances(self) -> list[Quantity]:
        if not self.has_places:
            return []
        return self.distances(*reference_points(self.kept_draws(CATALOGUE_DRAWS)))


def _aligned_rows(chains: Sequence[ChainRecord], after: int) -> list[Ints]:
    """Evenly spaced rows, as many of each chain."""
    rows = [chain.evenly(after, max(chain.last, 1)) for chain in chains]
    lengths = list(map(len, rows))
    if (n_draws := min(lengths)) < LEAST_DRAWS:
        which = "the run" if max(lengths) < LEAST_DRAWS else f"chain {lengths.index(n_draws)}"
        raise DataError(
            f"Too short to judge: {which} has {counted(n_draws, 'draw')}. It takes {LEAST_DRAWS} "
            "to compute R-hat, and hundreds to trust it."
        )
    return [own[spaced(len(own), n_draws)] for own in rows]


def _evenly(steps: Ints, count: int) -> Ints:
    """The places among some steps that are nearest to being evenly spaced."""
    return np.searchsorted(steps, np.linspace(steps[0], steps[-1], count).astype(np.int64))


def _move_counts(chains: Sequence[ChainRecord], afters: Sequence[int]) -> tuple[list[str], Ints]:
    """The moves of any chain, and their counts, shape (n_chains, 3, n_moves)."""
    labels = list(dict.fromkeys(move.label for chain in chains for move in chain.layout.moves))
    counts = np.zeros((len(chains), 3, len(labels)), np.int64)
    for own, chain, after in zip(counts, chains, afters, strict=True):
        own[:, [labels.index(move.label) for move in chain.layout.moves]] = chain.counts(after)
    return labels, counts


def _mean_weights(chain: ChainRecord, after: int) -> Counter[object]:
    if not chain.identities:
        return Counter()
    rows = np.flatnonzero(chain.kept > after)
    own = chain.components[ragged_places(chain.steps["end"], rows)[0]]
    totals = np.bincount(own["identity"], own["weight"], len(chain.identities)) / len(rows)
    return Counter(dict(zip(chain.identities, totals.tolist(), strict=True)))


def _overlap(first: Counter[object], second: Counter[object]) -> float:
    """The weight that is missing is that of the empty state, on which chains can agree too."""
    return (first & second).total() + 1 - max(first.total(), second.total())
