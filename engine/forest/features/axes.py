"""The values over which one input column is varied, for a curve or a map."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.phrases import figure
from jumpforest.engine.runs.curves import Axis
from jumpforest.engine.tables.dataset import Dataset
from jumpforest.engine.tables.targets.outliers import beyond_a_gap
from jumpforest.engine.tables.time_scales import DAY, TimeScale

_MOST_LEVELS, _MOST_EFFECTS = 12, 300


@dataclass(frozen=True, eq=False)
class ColumnAxis(Axis):
    features: Mapping[int, Floats] = field(default_factory=dict)
    """The value at each position of each column of X that the input column gives."""
    is_discrete: bool = False
    time_scale: TimeScale | None = None

    @staticmethod
    def of(dataset: Dataset, name: str, n_points: int) -> "ColumnAxis":
        own = {
            place: level for place, (column, level) in enumerate(dataset.inputs) if column == name
        }
        if name in dataset.level_effects:
            return _axis_of_effects(dataset, name, next(iter(own)))
        if None not in own.values():
            levels = [*filter(None, [dataset.reference_levels.get(name)]), *own.values()]
            if len(levels) == 1:
                levels.insert(0, None)
            marks = {
                p: np.array([each == level for each in levels], float) for p, level in own.items()
            }
            labels = tuple("other" if each is None else each or "missing" for each in levels)
            return ColumnAxis(name, np.arange(len(levels), dtype=float), labels, marks, True)
        values = dataset.X[:, next(p for p in own if own[p] is None)].astype(np.float64)
        labels, positions = dataset.ordered_levels.get(name, ()), np.unique(values)
        is_discrete = bool(labels) or len(positions) <= _MOST_LEVELS
        if labels:
            positions = np.arange(len(labels), dtype=float)
        elif not is_discrete:
            usual = values[~beyond_a_gap(values, 1.0)]
            positions = np.linspace(usual.min(), usual.max(), n_points)
        features = {p: positions if level is None else 0 * positions for p, level in own.items()}
        scale = dataset.time_scales.get(name)
        return ColumnAxis(name, positions, labels, features, is_discrete, scale)

    @property
    def values(self) -> Any:
        """What each position stands for: a level, a date, a duration or a number."""
        if self.time_scale:
            return self.time_scale.values(self.positions)
        return np.array(self.labels or self.positions)

    @property
    def ticks(self) -> Sequence[tuple[float, str]]:
        if not self.time_scale:
            return super().ticks
        places: Floats = np.interp([0.15, 0.5, 0.85], [0, 1], self.positions[[0, -1]])
        # On whole days, hours or minutes, if there is room.
        steps = (step / self.time_scale.seconds for step in (DAY, 3600, 60, 1))
        step = next((step for step in steps if 8 * step < np.ptp(self.positions)), None)
        places = np.round(places / step) * step if step else self.positions[[0, -1]]
        return [(place, self.time_scale.text(place)) for place in places.tolist()]

    def of_rows(self, X: Floats) -> Floats:
        """Where rows lie along it."""
        for place, values in self.features.items():
            if values is self.positions:
                return X[:, place].astype(np.float64)
        marks = np.array(list(self.features.values()))
        if (
            len(marks) == 1 and len(self.labels) > 2
        ):  # Levels that stand in the order of their effects.
            return np.interp(X[:, next(iter(self.features))], marks[0], self.positions).round()
        return np.asarray(X[:, list(self.features)] @ marks.argmax(axis=1), dtype=np.float64)


def _axis_of_effects(dataset: Dataset, name: str, place: int) -> ColumnAxis:
    """The commonest levels of a category that has many, in the order of their effects."""
    effects, counts = dataset.level_effects[name], np.bincount(_level_codes(dataset, name))
    levels = list(effects)
    common = [levels[code] for code in np.argsort(-counts)[:_MOST_EFFECTS] if counts[code]]
    common.sort(key=effects.__getitem__)
    labels, values = (
        tuple(each or "missing" for each in common),
        np.array([effects[each] for each in common]),
    )
    return ColumnAxis(name, np.arange(len(common), dtype=float), labels, {place: values}, True)


def _level_codes(dataset: Dataset, name: str) -> Ints:
    assert dataset.level_codes is not None
    return dataset.level_codes[:, list(dataset.level_effects).index(name)]


def cell_text(dataset: Dataset, name: str, row: int) -> str:
    """What an input column holds in one row of the table."""
    if name in dataset.level_effects:
        return list(dataset.level_effects[name])[_level_codes(dataset, name)[row]] or "missing"
    axis, raw = ColumnAxis.of(dataset, name, 2), dataset.unfilled
    place = axis.of_rows((dataset.X if raw is None else raw)[[row]])[0]
    if not np.isfinite(place):
        return "missing" if np.isnan(place) else str(place)
    if axis.time_scale:
        return axis.time_scale.text(place)
    return axis.labels[round(place)] if axis.labels else figure(place, 6)


def crossed(axes: Sequence[ColumnAxis]) -> dict[int, Floats]:
    """The columns of X at every combination of positions. The first axis varies fastest."""
    places = np.meshgrid(*(np.arange(len(axis.positions)) for axis in axes))
    pairs = zip(axes, places, strict=True)
    return {p: values[own.ravel()] for axis, own in pairs for p, values in axis.features.items()}


def input_columns(dataset: Dataset) -> list[str]:
    return list(dict.fromkeys(source.column for source in dataset.inputs))
