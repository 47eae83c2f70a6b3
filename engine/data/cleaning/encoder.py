"""From the columns of a table to the numbers that a chain takes.

A file, a data frame and new rows of either all go through `Encoder.encode`.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.data.cleaning.treatments import Treatment, summarise
from jumpforest.engine.data.dataset import GAP, DataError, Dataset, Input
from jumpforest.engine.data.limits import check_shape
from jumpforest.engine.data.phrases import listed, quoted
from jumpforest.engine.data.readers.columns import Column, Places, unique_names


@dataclass(frozen=True)
class Encoder:
    """What each feature is made from. A data set keeps both fields, so a saved one has it too."""

    inputs: tuple[Input, ...]
    reference_levels: Mapping[str, str]

    @staticmethod
    def learn(treatments: Sequence[Treatment]) -> "Encoder":
        if problems := [treatment.problem for treatment in treatments if treatment.problem]:
            raise DataError(problems[0])
        inputs = tuple(Input(t.column.name, level) for t in treatments for level in t.levels)
        if not inputs:
            advice = "Add a column of measurements or categories."
            raise DataError(
                " ".join(["No feature column is left.", *summarise(treatments), advice])
            )
        return Encoder(inputs, {t.column.name: t.reference for t in treatments if t.reference})

    @staticmethod
    def of(dataset: Dataset) -> "Encoder":
        return Encoder(dataset.inputs, dataset.reference_levels)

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
        known_levels = self._known_levels()
        for name, column in columns.items():
            if name not in known_levels:
                X[:, features[name]] = _numbers(column, places)[:, None]
                continue
            cells = column.as_levels(known_levels[name])
            for feature in features[name]:
                X[:, feature] = cells == inputs[feature].level
            if others := sorted(set(cells.unique()) - {*known_levels[name], GAP}):
                notes.append(
                    f"New or rare values of {quoted(column.name)} count as none of the known "
                    f"ones: {listed(map(quoted, others))}."
                )
        return np.ascontiguousarray(X), notes

    def _known_levels(self) -> dict[str, list[str]]:
        """For each column of categories, those that the training rows taught."""
        known: dict[str, list[str]] = {}
        for name, level in (*self.inputs, *self.reference_levels.items()):
            if level is not None:
                known.setdefault(name, []).append(level)
        return known


def _numbers(column: Column, places: Places) -> Floats:
    column = column.as_truth_values() or column
    if (words := column.word_rows()).size:
        raise DataError(
            f"Column {quoted(column.name)} held numbers, but {places.name(words[0])} has "
            f"{quoted(column.text(words[0]))}. Write a number there, or leave the cell empty."
        )
    return column.numbers
