"""A user's table, from its file to a data set."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd

from jumpforest.engine.data.columns import Column, unique_names
from jumpforest.engine.data.dataset import DataError, Dataset
from jumpforest.engine.data.delimited import parse_delimited
from jumpforest.engine.data.features import FeatureMaker
from jumpforest.engine.data.labels import read_classes, suggest_label
from jumpforest.engine.data.phrases import listed, quoted


class Table:
    """A parsed table whose label is yet to be chosen. It knows nothing of file formats.

    The cells of `frame` are numbers, strings or missing, and its index holds line numbers.
    """

    def __init__(self, name: str, frame: pd.DataFrame, notes: Iterable[str] = ()) -> None:
        self.name = name
        self._notes = list(notes)
        is_missing = frame.isna().to_numpy()
        cells = np.where(is_missing, np.array(None), frame.to_numpy(dtype=object))
        given = [str(header) for header in frame.columns]
        # Spreadsheets pad a table with columns that have neither a name nor a value.
        used = [i for i, header in enumerate(given) if header or not is_missing[:, i].all()]
        self.columns = unique_names(given[i] or f"column {i + 1}" for i in used)
        named = list(zip(used, self.columns, strict=True))
        if renamed := [quoted(new) for i, new in named if new != given[i]]:
            self._notes.append(f"Blank or repeated column names became: {listed(renamed)}.")
        lines = frame.index.to_numpy()
        self._columns = [
            Column(
                new,
                [c if c is None or isinstance(c, str) else float(c) for c in cells[:, i]],
                lines,
            )
            for i, new in named
        ]

    @cached_property
    def suggested_label(self) -> str:
        return suggest_label(self._columns)

    def to_dataset(self, label: str) -> Dataset:
        """The table with column `label` as its classes. `notes` lists every change made."""
        if label not in self.columns:
            choices = listed(map(quoted, self.columns))
            raise DataError(f"There is no column {quoted(label)}. The columns are {choices}.")
        notes = list(self._notes)
        classes = read_classes(self._columns[self.columns.index(label)], notes)
        is_labelled = classes.codes >= 0
        maker = FeatureMaker(is_labelled)
        others = (column for column in self._columns if column.name != label)
        features = [feature for column in others for feature in maker.convert(column)]
        if not features:
            advice = "Add a column of measurements or categories."
            raise DataError(" ".join(["No feature column is left.", *maker.notes, advice]))
        names, values = zip(*features, strict=True)
        X, y = np.column_stack(values), classes.codes[is_labelled]
        return Dataset(self.name, X, y, unique_names(names), classes.names, (*notes, *maker.notes))


def read_table(content: bytes, name: str) -> Table:
    """Read a CSV or TSV file. `name` is only shown: it is never opened."""
    return Table(name, *parse_delimited(content))
