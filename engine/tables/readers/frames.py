"""The columns of a data frame: a user's own, or one that a Parquet or ARFF file gives."""

import re
from collections.abc import Callable, Container
from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from jumpforest.engine.phrases import listed, quoted
from jumpforest.engine.tables.readers.columns import Column, Places, cell_text, declared_column
from jumpforest.engine.tables.readers.spellings import read_columns

# Text with more different numbers than this may hold measurements.
_MOST_NUMBERED_LEVELS = 10


def has_few_fractions(text: Column) -> bool:
    """Whether a file's text column is categories. With many fractions it is measurements."""
    return (
        len(np.unique(text.numbers[text.numbers > np.floor(text.numbers)])) <= _MOST_NUMBERED_LEVELS
    )


def has_levels_or_codes(text: Column) -> bool:
    """Whether a frame's text column is categories, and not numbers that were stored as text."""
    known = text.numbers[~np.isnan(text.numbers)]
    if len(text.word_rows()) > len(known):
        return True
    has_codes = any(re.fullmatch(r"0\d+", cell) for cell in text.texts)
    are_few = len(np.unique(known)) <= _MOST_NUMBERED_LEVELS
    return bool((known == np.floor(known)).all() and (are_few or has_codes))


def frame_columns(
    frame: pd.DataFrame,
    places: Places,
    categories: Container[str],
    stays_text: Callable[[Column], bool],
    notes: list[str],
) -> list[Column]:
    """Columns in `categories` keep their digits as written, and so does text that `stays_text`."""
    given = list(frame.items())
    others = [(name, _unboxed(values)) for name, values in given if name not in categories]
    read = iter(read_columns(others, places, notes, table_marks=set()))
    columns, measured = [], []
    for name, values in given:
        column = declared_column(name, values, "categories") if name in categories else next(read)
        if name not in categories and not _is_numeric(values) and column.has_numbers:
            text = declared_column(name, values, "text")
            if not np.array_equal(text.numbers, column.numbers, equal_nan=True):
                # A result that took 12% or 0,5 as a category must still find it as it is written.
                column = replace(text, numbers=column.numbers, declared="")
            elif stays_text(text):
                column = text
            else:
                measured.append(quoted(name))
        if name in categories and getattr(values.dtype, "ordered", False):
            column = replace(column, order=tuple(map(cell_text, values.cat.categories)))
        columns.append(column)
    if measured:
        notes.append(f"Stored as text, but read as the numbers that they hold: {listed(measured)}.")
    return columns


def _unboxed(values: pd.Series) -> pd.Series:
    """Convert numbers that are held as Python objects, so that they are not parsed as text."""
    return pd.to_numeric(values) if values.dtype.kind == "O" and _is_numeric(values) else values


def _is_numeric(values: pd.Series) -> bool:
    return infer_dtype(values) in ("integer", "floating", "mixed-integer-float", "decimal")
