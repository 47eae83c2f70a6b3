"""Turning the columns of a table into finite numeric features."""

import re
from collections import defaultdict

import numpy as np

from jumpforest.engine.arrays import Bools, Floats
from jumpforest.engine.data.columns import Column
from jumpforest.engine.data.dataset import DataError
from jumpforest.engine.data.phrases import listed, quoted

Feature = tuple[str, Floats]

_MAX_CATEGORIES = 50
_MAX_STRAY_WORDS = 5
# In fewer rows than this, values can be consecutive or mostly different by chance.
_FEW_ROWS = 10
_IDENTIFIER_NAME = re.compile(r"(?i:(.*[ _.-])?id|id[ _.-].*|index|row)|.*[a-z](Id|ID)")

_IDENTIFIER = "Set aside as an identifier"
_CONSTANT = "Set aside as constant"
_EMPTY = "Set aside as empty"


def _is_numbering(column: Column) -> bool:
    numbers = column.numbers()
    known = numbers[np.isfinite(numbers)]
    if not known.size or np.any(known % 1):
        return False
    if _IDENTIFIER_NAME.fullmatch(column.name):
        return True
    return known.size >= _FEW_ROWS and bool(np.all(np.diff(np.sort(known)) == 1))


def _refuse_stray_words(column: Column) -> None:
    numbers = column.numbers()
    known, words = numbers[~np.isnan(numbers)], column.words()
    n_different_words = len({word for _, word in words})
    is_numeric = known.size >= len(words) or len(set(known)) > n_different_words
    if is_numeric and n_different_words <= _MAX_STRAY_WORDS:
        line, word = words[0]
        raise DataError(
            f"Column {quoted(column.name)} holds numbers, but line {line} has {quoted(word)}. "
            "Write a number there, or leave the cell empty if the value is missing. "
            "If the column holds categories, write each of them as a word."
        )


class FeatureMaker:
    """Converts columns, and remembers which of them got which treatment."""

    def __init__(self, rows: Bools) -> None:
        self._rows = rows
        self._treated: defaultdict[str, list[str]] = defaultdict(list)

    @property
    def notes(self) -> list[str]:
        return [f"{treatment}: {listed(names)}." for treatment, names in self._treated.items()]

    def convert(self, whole: Column) -> list[Feature]:
        """The features that the chosen rows of a column give: none, one, or one a category."""
        # A numbering is judged on all rows, since those left out would leave gaps in it.
        if _is_numbering(whole):
            return self._set_aside(_IDENTIFIER, whole)
        column = whole.select(self._rows)
        has_numbers = any(isinstance(cell, float) for cell in column.cells)
        if has_numbers and not column.words():
            return self._from_numbers(column)
        if has_numbers:
            _refuse_stray_words(column)
            self._record("Read as text, though some cells are numbers", column)
        return self._from_text(column)

    def _record(self, treatment: str, column: Column, detail: str = "") -> None:
        self._treated[treatment].append(quoted(column.name) + (f" ({detail})" if detail else ""))

    def _set_aside(self, treatment: str, column: Column) -> list[Feature]:
        self._record(treatment, column)
        return []

    def _from_numbers(self, column: Column) -> list[Feature]:
        values = column.numbers()
        finite = values[np.isfinite(values)]
        if not finite.size or finite.min() == finite.max():
            return self._set_aside(_CONSTANT if finite.size else _EMPTY, column)
        if n_infinite := int(np.isinf(values).sum()):
            treatment = "Infinite values became the column's smallest or largest value"
            self._record(treatment, column, f"{n_infinite:,} of {values.size:,}")
            values = values.clip(finite.min(), finite.max())
        if n_missing := int(np.isnan(values).sum()):
            treatment = "Missing values became the column's median"
            self._record(treatment, column, f"{n_missing:,} of {values.size:,}")
            values = np.where(np.isnan(values), np.nanmedian(values), values)
        return [(column.name, values)]

    def _from_text(self, column: Column) -> list[Feature]:
        categories = column.categories()
        n_values, n_known = len(categories.names), int(np.sum(categories.codes >= 0))
        n_rows = len(column.cells)
        if not n_known:
            return self._set_aside(_EMPTY, column)
        if n_values == 1 and n_known == n_rows:
            return self._set_aside(_CONSTANT, column)
        if n_values == n_rows or _IDENTIFIER_NAME.fullmatch(column.name):
            return self._set_aside(_IDENTIFIER, column)
        if n_values > min(_MAX_CATEGORIES, max(_FEW_ROWS, n_known // 2)):
            return self._set_aside("Set aside as text with too many different values", column)
        self._record("Text became one indicator for each value", column)
        if categories.merged:
            self._record("Spellings were taken as one value", column, listed(categories.merged))
        levels = list(enumerate(categories.names))
        if n_known < n_rows:
            treatment = "Missing text got an indicator of its own"
            self._record(treatment, column, f"{n_rows - n_known:,} of {n_rows:,}")
            levels.append((-1, "missing"))
        return [
            (f"{column.name}={name}", (categories.codes == code).astype(np.float64))
            for code, name in levels
        ]
