"""From the columns of a table to the numbers that a chain takes.

A file, a data frame and new rows of either all go through `Encoder.encode`.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from jumpforest.engine.arrays import Floats
from jumpforest.engine.errors import DataError
from jumpforest.engine.phrases import counted, listed, quoted
from jumpforest.engine.tables.cleaning.treatments import (
    MANY_LEVELS,
    Treatment,
    ordinal_places,
    summarise,
)
from jumpforest.engine.tables.dataset import GAP, Dataset, Input
from jumpforest.engine.tables.limits import check_shape
from jumpforest.engine.tables.readers.columns import Column, Places, unique_names
from jumpforest.engine.tables.readers.dates import read_times
from jumpforest.engine.tables.time_scales import TimeScale

_KEPT = "reference_levels", "ordered_levels", "time_scales", "level_effects"


@dataclass(frozen=True)
class Encoder:
    """What each feature is made from. A data set keeps these fields, so a saved one has it too."""

    inputs: tuple[Input, ...]
    reference_levels: Mapping[str, str]
    ordered_levels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    time_scales: Mapping[str, TimeScale] = field(default_factory=dict)
    level_effects: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """Until a target has been seen, each level stands for its own place."""

    @staticmethod
    def learn(treatments: Sequence[Treatment]) -> "Encoder":
        if problems := [treatment.problem for treatment in treatments if treatment.problem]:
            raise DataError(problems[0])
        # The marks of missing numbers come last, so that the other features keep their places.
        marks = [Input(t.column.name, GAP) for t in treatments if list(t.levels) == [None, GAP]]
        every = (Input(t.column.name, level) for t in treatments for level in t.levels)
        inputs = tuple(sorted(every, key=set(marks).__contains__))
        if not inputs:
            advice = "Add a column of measurements or categories."
            raise DataError(
                " ".join(["No feature column is left.", *summarise(treatments), advice])
            )
        references = {t.column.name: t.reference for t in treatments if t.reference}
        orders = {t.column.name: t.column.order for t in treatments if t.kind == "ordered"}
        scales = {t.column.name: t.time_scale for t in treatments if t.time_scale}
        places = {
            t.column.name: {level: float(p) for p, level in enumerate((*t.categories.names, GAP))}
            for t in treatments
            if t.kind == MANY_LEVELS and t.categories
        }
        return Encoder(inputs, references, orders, scales, places)

    @staticmethod
    def of(dataset: Dataset) -> "Encoder":
        return Encoder(dataset.inputs, **{name: getattr(dataset, name) for name in _KEPT})

    @property
    def fields(self) -> dict[str, Any]:
        """What a data set keeps of it, beside the inputs."""
        return {name: getattr(self, name) for name in _KEPT}

    @property
    def feature_names(self) -> tuple[str, ...]:
        return unique_names(source.name for source in self.inputs)

    def encode(
        self, columns: Mapping[str, Column], places: Places, used: Sequence[int] | None = None
    ) -> tuple[Floats, list[str]]:
        """The `used` features or else all, and notes. A missing number stays NaN.

        A column that `columns` lacks is all zeros, as in a sparse file.
        """
        inputs = self.inputs if used is None else [self.inputs[feature] for feature in used]
        check_shape(len(places.numbers), len(inputs))
        X, notes = np.zeros((len(places.numbers), len(inputs)), order="F"), []
        features: defaultdict[str, list[int]] = defaultdict(list)
        for feature, source in enumerate(inputs):
            features[source.column].append(feature)
        known_levels = self.known_levels
        for name, column in columns.items():
            if name in known_levels:
                cells = column.as_levels(known_levels[name])
                notes += self._unknown_levels(name, cells)
            if name in self.level_effects:
                effects = [self.level_effects[name].get(level, 0.0) for level in cells.categories]
                X[:, features[name][0]] = np.array(effects)[cells.codes]
                continue
            if name in known_levels and name not in self.ordered_levels:
                for feature in features[name]:
                    X[:, feature] = cells == inputs[feature].level
                continue
            if name in self.time_scales and (
                times := read_times(column, places, self.time_scales[name])
            ):
                column = times[0]
            order = self.ordered_levels.get(name)
            numbers = ordinal_places(column, order) if order else _numbers(column, places)
            for feature in features[name]:
                X[:, feature] = numbers if inputs[feature].level is None else np.isnan(numbers)
        return np.ascontiguousarray(X), notes

    @cached_property
    def known_levels(self) -> dict[str, list[str]]:
        """For each column of categories, those that the training rows had."""
        listings = *self.ordered_levels.items(), *self.level_effects.items()
        known = {name: list(levels) for name, levels in listings}
        numeric = {name for name, level in self.inputs if level is None}
        for name, level in (*self.inputs, *self.reference_levels.items()):
            if level is not None and name not in numeric:
                known.setdefault(name, []).append(level)
        return known

    def _unknown_levels(self, name: str, cells: pd.Categorical) -> list[str]:
        known, is_ordered = self.known_levels[name], name in self.ordered_levels
        is_unknown = ~cells.isin([*known, GAP] if is_ordered else known)
        # Of two categories, a gap can be the one that has no indicator.
        if len(known) == 1:
            is_unknown &= cells != GAP
        if not is_unknown.any():
            return []
        values = (quoted(each) if each else "a blank" for each in sorted(set(cells[is_unknown])))
        reference = self.reference_levels.get(name)
        taken = quoted(reference) if reference else "none of the known ones"
        return [
            f"New or rare values of {quoted(name)} count as {'missing' if is_ordered else taken}, "
            f"in {counted(is_unknown.sum(), 'row')}: {listed(values)}."
        ]


def _numbers(column: Column, places: Places) -> Floats:
    column = column.as_truth_values() or column
    if (words := column.word_rows()).size:
        raise DataError(
            f"Column {quoted(column.name)} held numbers, but {places.name(words[0])} has "
            f"{quoted(column.text(words[0]))}. Write a number there, or leave the cell empty."
        )
    return column.numbers
