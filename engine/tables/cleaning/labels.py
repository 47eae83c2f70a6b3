"""Choosing the target column of a table, and turning it into classes or numbers."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from jumpforest.engine.arrays import Bools, Floats
from jumpforest.engine.errors import DataError
from jumpforest.engine.phrases import lines, listed, quoted
from jumpforest.engine.tables.cleaning.treatments import unit_example
from jumpforest.engine.tables.limits import LARGEST_NUMBER
from jumpforest.engine.tables.readers.columns import IDENTIFIER_NAME, Column, Places
from jumpforest.engine.tables.readers.dates import read_times

Task = Literal["auto", "classification", "regression"]

_MAX_CLASSES = 50
# More different numbers than this are amounts, and not grades or the ten digits.
_MAX_GRADES = 10
_RARE_SHARE = 1 / 25
# In a wide table only this many columns, of the first and of the likeliest, are examined.
MOST_EXAMINED = 100
TARGET_NAME = re.compile("label|class|target|outcome|diagnosis|response|phenotype", re.IGNORECASE)
# These are as often a feature, so they count only if they hold classes.
_CLASSES_NAME = re.compile("y|species|group|survived", re.IGNORECASE)


@dataclass(frozen=True)
class TargetColumn:
    """Which rows have a target, and its values in those. Without class names they are numbers."""

    rows: Bools
    y: NDArray[Any]
    class_names: tuple[str, ...]


def are_amounts(numbers: Floats) -> bool:
    """Whether numbers are no codes of classes: they have many values, or thin out as counts do."""
    values, sizes = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    are_counts = np.array_equal(values[:5], range(5)) and sizes[-1] < _RARE_SHARE * sizes.sum()
    return len(values) > _MAX_GRADES or bool(are_counts)


def _is_numeric(column: Column, task: Task) -> bool:
    if task != "auto":
        return task == "regression"
    n_values, n_rows = column.count_values()
    if column.declared or 2 * len(column.word_rows()) >= n_rows:
        return False
    return _are_too_many(n_values, n_rows) or are_amounts(column.numbers)


def _with_durations(column: Column, places: Places, notes: list[str]) -> Column:
    """A column of durations as one of numbers. Any other is unchanged."""
    with suppress(DataError):
        if (
            not column.declared
            and (times := read_times(column, places))
            and times[1].kind == "duration"
        ):
            notes.append(f"The durations in {quoted(column.name)} are counted in {times[1].unit}.")
            return Column(column.name, times[0].numbers)
    return column


def _are_too_many(n_values: int, n_rows: int) -> bool:
    return n_values > min(_MAX_CLASSES, max(2, n_rows // 2))


def why_not_target(column: Column, places: Places, task: Task = "auto") -> tuple[str, str] | None:
    """The reason in a few words, and what to do about it."""
    column = _with_durations(column, places, [])
    (n_values, n_rows), words = column.count_values(), column.word_rows()
    if n_values == 0:
        return "is empty", "Choose another column."
    if n_values == 1:
        reason = f"has one class only, {quoted(column.categories().names[0])}"
        return reason, "Choose another column, or add rows of a second class."
    if _are_too_many(n_values, n_rows) and (example := unit_example(column)):
        reason = f"holds numbers with a unit, such as {quoted(example)}"
        return reason, "Write bare numbers there."
    if _is_numeric(column, task):
        unusable = np.append(words, np.flatnonzero(np.abs(column.numbers) > LARGEST_NUMBER))
        if unusable.size:
            row = int(unusable[0])
            reason = f"is not all numbers: {places.name(row)} has {quoted(column.text(row))}"
            return reason, "Write a finite number there, or leave the cell empty."
    elif _are_too_many(n_values, n_rows) and not words.size:
        reason = f"looks continuous, with {n_values:,} different numbers in {n_rows:,} rows"
        return reason, "Make the task regression, or cut the column into a few ranges."
    elif _are_too_many(n_values, n_rows):
        remedy = f"Choose a column with at most {_MAX_CLASSES} classes, each with several rows."
        return f"has {n_values:,} different values in {n_rows:,} rows", remedy
    return None


def holds_classes(column: Column) -> bool:
    # Most columns of a wide table are ruled out by their first rows.
    if len(np.unique(column.numbers[:1000])) > _MAX_CLASSES + 1:
        return False
    n_values, n_rows = column.count_values()
    return n_values > 1 and not _are_too_many(n_values, n_rows) and not _is_numeric(column, "auto")


def holds_measurements(column: Column) -> bool:
    is_identifier = column.declared or IDENTIFIER_NAME.fullmatch(column.name)
    return not is_identifier and not column.word_rows().size and are_amounts(column.numbers)


def likely_targets(columns: Sequence[Column], task: Task) -> tuple[list[str], bool]:
    """The columns that may be meant as the target, the likeliest first, and whether that is clear.

    A column that is named as the target comes first even if it cannot serve, so that the user
    hears why. Then come the last column, those of text, and the others.
    """
    # Beside a column x, a continuous y is a coordinate, unless it comes last.
    has_x = any(column.name.lower() == "x" for column in columns)

    def naming(column: Column) -> int:
        """2 for a target's usual name, 1 for a name that it sometimes has, and else 0."""
        if TARGET_NAME.fullmatch(column.name):
            return 2
        if column.name.lower() == "y" and (not has_x or column is columns[-1]):
            return 1
        return 1 if _CLASSES_NAME.fullmatch(column.name) and fits(column) else 0

    def fits(column: Column) -> bool:
        return holds_measurements(column) if task == "regression" else holds_classes(column)

    def position(column: Column) -> tuple[bool, bool]:
        return column is columns[-1], bool(column.texts)

    ranked = sorted(columns, key=position)[::-1]
    named = sorted(filter(naming, ranked), key=lambda c: (-naming(c), not fits(c)))
    examined = dict.fromkeys([*ranked[:MOST_EXAMINED], *columns[:MOST_EXAMINED]])
    others = [c for c in examined if fits(c) and not IDENTIFIER_NAME.fullmatch(c.name)]
    last = [c for c in columns[-1:] if task != "classification" and holds_measurements(c)]
    names = list(dict.fromkeys(column.name for column in (*named, *others, *last)))
    if named:
        return names, len(named) == 1 or naming(named[0]) > naming(named[1])
    return names, len(names) == len(others) == 1


def read_target(column: Column, places: Places, task: Task, notes: list[str]) -> TargetColumn:
    """The target in `column`, with what a user should know about it added to `notes`."""
    column = _with_durations(column, places, notes)
    if found := why_not_target(column, places, task):
        raise DataError(f"The label column {quoted(column.name)} {found[0]}. {found[1]}")
    classes = None if _is_numeric(column, task) else column.categories()
    rows = classes.codes >= 0 if classes else ~np.isnan(column.numbers)
    if not rows.all():
        marks = sorted({quoted(cell) for cell in column.select(~rows).cells() if cell})
        written = f" ({listed(marks)} counts as none)" if marks else ""
        where = lines(places.numbers[~rows], places.unit)
        notes.append(f"Left out, with no label{written}: {where}.")
    if classes is None:
        if (
            task == "auto"
            and (column.numbers[rows] % 1 == 0).all()
            and column.count_values()[0] <= _MAX_CLASSES
        ):
            notes.append(
                f"The whole numbers in {quoted(column.name)} are taken as amounts. If they are "
                "codes of classes, make the task classification."
            )
        return TargetColumn(rows, column.numbers[rows], ())
    if classes.merged:
        notes.append(f"Labels taken as one class: {listed(classes.merged)}.")
    sizes = np.bincount(classes.codes[rows])
    if lone := [quoted(classes.names[code]) for code in np.flatnonzero(sizes == 1)]:
        notes.append(
            f"Kept, but check its spelling, as the class has one row only: {listed(lone)}."
        )
    return TargetColumn(rows, classes.codes[rows], classes.names)
