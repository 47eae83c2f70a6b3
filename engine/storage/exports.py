"""Tables for other programs. No text in them can run as a spreadsheet's formula."""

import csv
import io
import re
import zipfile
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from jumpforest.engine.selection.results.result import Result
from jumpforest.engine.tables.readers.columns import unique_names
from jumpforest.engine.tables.readers.numerals import is_number

_FORMULA = re.compile(r"\s*[-=+@]|[\t\r]")


def _guarded(cell: object) -> object:
    is_live = isinstance(cell, str) and _FORMULA.match(cell) and not is_number(cell)
    return f"'{cell}" if is_live else cell


def to_csv(columns: Sequence[tuple[str, Any]]) -> bytes:
    """With a byte-order mark, without which Excel misreads UTF-8."""
    frame = pd.DataFrame({place: values for place, (_, values) in enumerate(columns)})
    for place in frame.select_dtypes(exclude="number"):
        frame[place] = frame[place].map(_guarded)
    header = [_guarded(name) for name in unique_names(name for name, _ in columns)]
    text: str = frame.to_csv(
        index=False, header=header, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n"
    )
    return text.encode("utf-8-sig")


def ranking_csv(result: Result) -> bytes:
    return to_csv(list(result.table().items()))


def transformed_csv(result: Result) -> bytes:
    """Each row's name, its ranked features and its target."""
    dataset, ranking, origin = result.dataset, result.ranking, result.dataset.origin
    rows = (origin.row_heading, origin.row_names) if origin else ("row", range(len(dataset.y)))
    features = [(feature.name, feature.values(dataset.X)) for feature in ranking.features]
    heading = origin.label if origin else dataset.target.noun
    return to_csv([rows, *features, (heading, dataset.target.cells())])


def tables_zip(tables: Mapping[str, pd.DataFrame], origin: str) -> bytes:
    """A CSV file for each table, and a note of the data and settings that they came from."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("origin.txt", origin)
        for name, table in tables.items():
            archive.writestr(f"{name}.csv", to_csv(list(table.items())))
    return buffer.getvalue()
