"""The rows that a typed rule selects, if it is made of plain comparisons."""

import operator
import re
from contextlib import suppress

import numpy as np

from jumpforest.engine.arrays import Bools, Floats
from jumpforest.engine.tables.dataset import GAP, Dataset

_COMPARISONS = {
    "<=": operator.le,
    ">=": operator.ge,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
_SIGN = re.compile(f"({'|'.join(_COMPARISONS)})")
_MEMBERSHIP = re.compile(r"(.+?) (not )?in \{(.*)\}|(.+?) is (not )?missing")


def selected_rows(rule: str, dataset: Dataset) -> Bools | None:
    """`rule` is in lower case and in the signs of a keyboard. None if it is of another kind."""
    rows = np.ones(len(dataset.y), bool)
    with suppress(KeyError, ValueError):
        for condition in re.split(r"\band\b|&", rule.replace("==", "=")):
            rows &= _holds(condition.strip(), dataset)
        return rows
    return None


def _holds(condition: str, dataset: Dataset) -> Bools:
    if found := _MEMBERSHIP.fullmatch(condition):
        levels = found[3].split(",") if found[1] else ["missing"]
        rows = [_has_level(found[1] or found[4], level.strip(), dataset) for level in levels]
        return np.asarray(np.any(rows, axis=0) != bool(found[2] or found[5]))
    parts = [part.strip() for part in _SIGN.split(condition)]
    if len(parts) == 3 and parts[1] in ("=", "!="):
        with suppress(KeyError):
            return np.asarray(_has_level(parts[0], parts[2], dataset) == (parts[1] == "="))
    columns = _numeric_columns(dataset)
    if len(named := [part for part in parts[::2] if part in columns]) != 1 or len(parts) < 3:
        raise ValueError(condition)
    place = columns[named[0]]
    sides = [
        dataset.X[:, place] if own in named else _number(own, place, dataset) for own in parts[::2]
    ]
    signs = [_COMPARISONS[sign] for sign in parts[1::2]]
    return np.asarray(np.all([sign(*sides[n : n + 2]) for n, sign in enumerate(signs)], axis=0))


def _numeric_columns(dataset: Dataset) -> dict[str, int]:
    inputs = enumerate(dataset.inputs)
    return {own.column.casefold(): place for place, own in inputs if own.level is None}


def _number(text: str, place: int, dataset: Dataset) -> float | Floats:
    scale = dataset.time_scales.get(dataset.inputs[place].column)
    if scale and scale.kind == "date":
        return scale.numbers(np.array([text.replace("t", "T")], "M8[s]").astype(np.float64))
    return float(text)


def _has_level(column: str, level: str, dataset: Dataset) -> Bools:
    marked = {
        (own.level.casefold() if own.level != GAP else "missing"): place
        for place, own in enumerate(dataset.inputs)
        if own.level is not None and own.column.casefold() == column
    }
    references = {name.casefold(): own.casefold() for name, own in dataset.reference_levels.items()}
    if marked and references.get(column) == level:
        return np.asarray(~(dataset.X[:, list(marked.values())] > 0).any(axis=1))
    return np.asarray(dataset.X[:, marked[level]] > 0)
