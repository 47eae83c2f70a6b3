"""Finds cells that lie far from the rest of their column: outliers, and missing-value codes."""

import re

import numpy as np

from jumpforest.engine.arrays import Bools, Floats
from jumpforest.engine.phrases import figure, lines
from jumpforest.engine.tables.readers.columns import Column, Places
from jumpforest.engine.tables.targets.outliers import LEAST_ROWS, beyond_a_gap

_CODE = re.compile(r"-?(9+(\.9+)?|9+[78]|8{3,}|7{3,})|-[178]")
_MOST_SHOWN = 3
# Outliers lie beyond a gap of this many times the range of the other values. About 1 in 100
# log-normal columns with σ = 2 has such a gap.
_OUTLIER_GAP = 8.0
# A code needs less of a gap, and may fill any share of the rows.
_CODE_GAP = 0.5
_LEAST_OTHER_VALUES = 2


def _are_codes(values: Floats) -> Bools:
    """Which of the sorted, distinct values look like 999 or −9, and stand apart from the others."""
    is_code = np.zeros(len(values), bool)
    for end in {*range(min(3, len(values))), *range(max(len(values) - 3, 0), len(values))}:
        is_code[end] = bool(_CODE.fullmatch(f"{values[end]:.15g}"))
    others = values[~is_code]
    if not is_code.any() or len(others) < _LEAST_OTHER_VALUES:
        return np.zeros(len(values), bool)
    gaps = np.maximum(others[0] - values, values - others[-1])
    step = np.median(np.diff(others))
    # Among values that are never negative, a negative one stands out at a few steps.
    is_apart = (gaps > _CODE_GAP * np.ptp(others)) | ((values < 0) & (others[0] >= 0))
    return np.asarray(is_code & is_apart & (gaps > 3 * step))


def suspect_cells(column: Column, places: Places) -> str:
    """The suspect values of a column of numbers, with their places, or "" if there is none."""
    numbers = column.numbers
    rising = np.sort(numbers[np.isfinite(numbers)])
    if len(rising) < 2 * LEAST_ROWS:
        return ""
    values = rising[np.append(True, np.diff(rising) > 0)]
    is_code = _are_codes(values)
    is_outlier = np.isin(values, rising[beyond_a_gap(rising, _OUTLIER_GAP)])
    suspects = values[is_code | is_outlier]
    found = [
        f"{figure(value, 6)} on {lines(places.numbers[numbers == value], places.unit)}"
        for value in suspects[:_MOST_SHOWN]
    ]
    n_more = len(suspects) - len(found)
    return "; ".join(found) + (f"; and {n_more:,} more" if n_more else "")
