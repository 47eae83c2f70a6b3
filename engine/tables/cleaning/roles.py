"""The columns of weights, exposures and times, which are not features."""

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.tables.dataset import DataError
from jumpforest.engine.tables.phrases import quoted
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
