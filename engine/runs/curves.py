"""What the draws of a record predict, along one or two axes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from contourpy import contour_generator

from jumpforest.engine.arrays import Floats
from jumpforest.engine.runs.bands import BAND_ENDS
from jumpforest.engine.runs.events import Draw
from jumpforest.engine.runs.info import RunInfo
from jumpforest.engine.runs.places import MOST_DRAWS, PlacePath
from jumpforest.engine.runs.ragged import Ragged, spaced
from jumpforest.engine.runs.record import ChainRecord

_N_BINS, _SPAN_DRAWS = 80, 16


@dataclass(frozen=True, eq=False)
class Axis:
    name: str
    positions: Floats
    """Evenly spaced or, for a few values or levels, one for each."""
    labels: tuple[str, ...] = ()
    """A category's levels. Their positions count from 0."""

    @property
    def ticks(self) -> Sequence[tuple[float, str]]:
        """Places with their labels, if plain numbers would not do."""
        return list(enumerate(self.labels))


class Points(NamedTuple):
    """Some of the data."""

    rows: np.ndarray
    places: Floats
    """Along each axis, shape (n_axes, n_rows)."""
    targets: Floats


class FitSummary(NamedTuple):
    mean: Floats
    band: Floats
    """The 5% and 95% points. Empty for a surface."""
    places: Floats
    counts: Floats
    """Thresholds per draw near each of `places`, on the first axis."""


class Curves:
    """A curve has shape (n_responses, n_points): predictions, or probabilities of classes."""

    most_draws = 160
    is_whole_table = True
    """Whether the axes are all that the data has, so that a place in the picture is a row."""

    def __init__(
        self,
        axes: Sequence[Axis],
        points: Points,
        curve: Callable[[Draw], Floats],
        title: str = "",
        class_names: tuple[str, ...] = (),
    ) -> None:
        self.axes, self.points, self.curve = axes, points, curve
        self.title, self.class_names = title, class_names
        targets = points.targets if len(points.targets) else np.arange(2)
        self.target_span = float(targets.min()), float(targets.max())
        """The range that a picture should hold."""
        self._known: dict[int, tuple[bytes, Floats, list[float]]] = {}
        self._summary: FitSummary | None = None
        self._places: dict[tuple[int, bytes], bytes] = {}

    def thresholds(self, draw: Draw) -> list[tuple[int, float]]:
        """Where the components are, each with its axis: by default, at their first parameter."""
        return [(0, place) for place in draw.parameters[:, :1].ravel().tolist()]

    def sides(self, jump: Any, now: Draw) -> tuple[Draw, Draw | None]:
        """The state before a jump and, if it can be had, the one that it proposed."""
        return now, None

    def point_at(self, across: float, up: float, label: float) -> tuple[float, ...]:
        """The row of the data at a place in the picture. `label` is its class, if it has one."""
        return across, up

    def summary(self, record: ChainRecord, after: int) -> FitSummary | None:
        """Of the draws after a step. Most were in the last summary too, so theirs are kept."""
        rows = record.evenly(after, self.most_draws)
        marks = [numbers.tobytes() for numbers in record.steps["numbers"][rows]]
        known, self._known, is_same = self._known, {}, len(rows) == len(self._known)
        for row, step, mark in zip(rows.tolist(), record.kept[rows].tolist(), marks, strict=True):
            if step not in known or known[step][0] != mark:
                draw, is_same = record.draw(row), False
                places = [place for axis, place in self.thresholds(draw) if axis == 0]
                known[step] = mark, self.curve(draw), places
            self._known[step] = known[step]
        if not is_same:
            self._summary = self._summarise() if len(rows) else None
        return self._summary

    def path(self, record: ChainRecord, after: int) -> PlacePath:
        """The thresholds on the first axis, all through a run. Those of the last call are kept."""
        rows, known, self._places = record.evenly(-1, MOST_DRAWS), self._places, {}
        for row in rows.tolist():
            key = int(record.kept[row]), record.steps["numbers"][row].tobytes()
            if key not in known:
                own = [place for axis, place in self.thresholds(record.draw(row)) if axis == 0]
                known[key] = np.array(own, np.float64).tobytes()
            self._places[key] = known[key]
        return PlacePath(record.kept[rows], Ragged.of_bytes([*self._places.values()], 1), after)

    @cached_property
    def bin_edges(self) -> Floats:
        """For thresholds. If the data has even steps, as years do, each bin holds as many."""
        first, last = self.axes[0].positions[[0, -1]]
        width, gaps = (last - first) / _N_BINS or 1.0, np.diff(np.unique(self.points.places[0]))
        if len(gaps) and np.allclose(gaps / gaps.min(), np.round(gaps / gaps.min()), 0, 1e-3):
            step, start = gaps.min(), self.points.places[0].min()
            width = step * np.ceil(width / step)
            first = start - step * (np.ceil((start - first) / step) + 1e-3)
        return np.asarray(first + width * np.arange(max(np.ceil((last - first) / width), 2) + 1))

    def _summarise(self) -> FitSummary:
        _, curves, places = zip(*self._known.values(), strict=True)
        counts, edges = np.histogram(np.concatenate(places), self.bin_edges)
        band = np.quantile(curves, BAND_ENDS, axis=0) if len(self.axes) == 1 else np.zeros(0)
        middles = (edges[1:] + edges[:-1]) / 2
        return FitSummary(np.mean(curves, axis=0), band, middles, counts / len(curves))

    def shades(self, curves: Floats) -> Floats:
        """A surface as an image. For classes: the likeliest, plus its lead on a scale of 0 to 1."""
        if self.class_names:
            shares = np.vstack([1 - curves, curves]) if len(curves) == 1 else curves
            second, first = np.sort(shares, axis=0)[-2:]
            curves = shares.argmax(axis=0) + (first - second).clip(0, 0.999)
        return np.reshape(curves, [len(axis.positions) for axis in reversed(self.axes)])

    def contours(self, curves: Floats) -> list[tuple[Floats, Floats]]:
        """Lines on a surface: where a class is as likely as not, or at three levels of a number."""
        across, up = (axis.positions for axis in self.axes)
        if min(len(across), len(up)) < 2:
            return []
        levels = [0.5] if self.class_names else np.linspace(*self.target_span, 5)[1:-1]
        maps = (contour_generator(across, up, c.reshape(len(up), len(across))) for c in curves)
        lines = [np.asarray(line) for own in maps for level in levels for line in own.lines(level)]
        return [(line[:, 0], line[:, 1]) for line in lines]


class StoredCurves(Curves):
    """Those that a record holds. Its components may lie along another axis, so none is marked."""

    is_whole_table = False

    def __init__(self, info: RunInfo, chains: Sequence[ChainRecord]) -> None:
        places, values = info.observed
        points = Points(np.arange(len(places)), places[np.newaxis], values)
        axis, title = Axis(info.labels[0], info.grid), info.labels[1]
        super().__init__([axis], points, lambda draw: np.array([draw.curve]), title)
        stored = [own.curves["values"][len(own.curves) // 2 :] for own in chains]
        typical = np.vstack([own[spaced(len(own), _SPAN_DRAWS)] for own in stored])
        # The median curve, since a chain starts from the prior, which may be far wider.
        ends = np.append(values, np.median(np.nan_to_num(typical, posinf=0, neginf=0), axis=0))
        self.target_span = float(ends.min()), float(ends.max() if np.ptp(ends) else ends[0] + 1)

    def thresholds(self, draw: Draw) -> list[tuple[int, float]]:
        return []

    def sides(self, jump: tuple[Draw, Draw], now: Draw) -> tuple[Draw, Draw]:
        return jump

    def pooled(self, chains: Sequence[ChainRecord], afters: Sequence[int]) -> FitSummary | None:
        """Of each chain's draws after a step."""
        most, parts = -(-self.most_draws // len(chains)), []
        for chain, after in zip(chains, afters, strict=True):
            steps = chain.kept[chain.evenly(after, most)]
            places = np.searchsorted(chain.curves["step"], steps, side="right") - 1
            parts.append(chain.curves["values"][places.clip(0)])
        if not len(curves := np.vstack(parts)[:, np.newaxis]):
            return None
        band = np.quantile(curves, BAND_ENDS, axis=0)
        return FitSummary(curves.mean(axis=0), band, np.zeros(0), np.zeros(0))
