"""The columns of weights, exposures and times, which are not features."""

from dataclasses import replace

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.errors import DataError
from jumpforest.engine.phrases import quoted
from jumpforest.engine.tables.dataset import Dataset
from jumpforest.engine.tables.readers.columns import Column, Places
from jumpforest.engine.tables.readers.dates import read_times

ROLES = "weight", "exposure", "time"


def read_role(role: str, column: Column, places: Places) -> Floats:
    """The checked values of a column with a role."""
    if role == "time":
        times = read_times(column, places)
        values, wanted = (times[0] if times else column).numbers, "a number or a date"
        is_right = np.isfinite(values)
    else:
        values, wanted = column.numbers, "a number of 0 or more"
        is_right = np.isfinite(values) & (values >= 0)
    if not is_right.all():
        row = int(is_right.argmin())
        found = quoted(column.text(row)) if column.text(row) else "nothing"
        raise DataError(
            f"The {role} column {quoted(column.name)} has {found} on {places.name(row)}. "
            f"Write {wanted} there."
        )
    return values


def with_dates_as_times(dataset: Dataset) -> Dataset:
    """If no time was named, a column of dates along which residuals are alike serves for folds."""
    if dataset.times is not None or dataset.groups is not None or not dataset.error_model.is_series:
        return dataset
    warning = (
        f"Rows that are close in {quoted(dataset.date_column)} are alike beyond what the columns "
        "explain, so they are taken as a series in time. The fit allows for a level that drifts, "
        "and each fold predicts later rows from earlier ones."
    )
    return replace(dataset, times=dataset.error_model.times, warnings=(*dataset.warnings, warning))
