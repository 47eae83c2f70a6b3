"""Reads a long table: a row for each component, under its `chain` and its `draw`."""

import re

import numpy as np

from jumpforest.engine.arrays import Bools, Floats, Ints
from jumpforest.engine.errors import DataError
from jumpforest.engine.phrases import counted, listed, quoted
from jumpforest.engine.runs.draws import LOG_LIKELIHOOD, chains_of
from jumpforest.engine.runs.frames import RunRecord
from jumpforest.engine.runs.info import RunInfo
from jumpforest.engine.runs.ragged import Ragged
from jumpforest.engine.tables.limits import MOST_ROWS
from jumpforest.engine.tables.readers.columns import Column, Grid, unique_names

_DRAW = "draw", "step", "iteration"
_LIKELIHOOD = re.compile(r"(log|ln)[ _.-]?l(ik(e(lihood)?)?)?", re.IGNORECASE)
_LABELS = "k", "component", "slot", "leaf", "label", "index", "id"
"""They only count or number the components."""


def is_long_table(grid: Grid) -> bool:
    return {"chain", "draw"} <= {column.name.lower() for column in grid.columns}


def read_long_table(grid: Grid, name: str) -> RunRecord:
    by_name = {column.name.lower(): column for column in grid.columns}
    chain, draw = by_name.get("chain"), next((by_name[n] for n in _DRAW if n in by_name), None)
    if draw is None:
        raise DataError(
            "The table has no column `draw`, so it is no run. Give a row for each component, with "
            "its `chain`, its `draw` and its parameters."
        )
    if not len(draw.numbers):
        raise DataError("The table has no rows.")
    _refuse_first(~np.isfinite(draw.numbers), grid, f"no number for {quoted(draw.name)}")
    chains = chain.categories().codes if chain else np.zeros(len(draw.numbers), np.int64)
    _refuse_first(chains < 0, grid, "no chain")
    others = [c for c in grid.columns if c not in (chain, draw) and not c.numbers_the_rows]
    notes, table = list(grid.notes), _SortedRows(chains, draw.numbers)
    numbers, parameters, unused = {}, {}, []
    for column, own in zip(others, unique_names(c.name for c in others), strict=True):
        values = column.numbers[table.order]
        if not column.has_numbers or own.lower() in _LABELS or table.only_counts(values):
            unused.append(quoted(own))
            continue
        _refuse_words(column, grid)
        if _LIKELIHOOD.fullmatch(own) or table.is_by_draw(values):
            numbers[LOG_LIKELIHOOD if _LIKELIHOOD.fullmatch(own) else own] = values[table.firsts]
        else:
            parameters[own] = values
    if not parameters:
        raise DataError("The table has no column of numbers that is a component's parameter.")
    if unused:
        notes.append(f"Left out, as words or labels: {listed(unused)}.")
    values = np.column_stack(list(parameters.values()))
    is_blank = np.isnan(values).all(axis=1) & (table.lengths == 1).repeat(table.lengths)
    for own, cells in parameters.items():
        is_bad = (~np.isfinite(cells) & ~is_blank)[np.argsort(table.order)]
        _refuse_first(is_bad, grid, f"a gap, NaN or infinity for {quoted(own)}")
    draws = Ragged(table.lengths - is_blank[table.firsts], values[~is_blank])
    parts = table.by_chain(draws, numbers, notes)
    by_number = {own: [part[own] for _, part in parts] for own in numbers}
    records = chains_of(tuple(parameters), [own for own, _ in parts], by_number)
    return RunRecord(records, info=RunInfo(name, tuple(notes)))


class _SortedRows:
    """The rows in the order of their chain and draw."""

    def __init__(self, chains: Ints, draws: Floats) -> None:
        self.order = np.lexsort((draws, chains))
        chains, draws = chains[self.order], draws[self.order]
        self.firsts = np.flatnonzero(np.r_[True, (np.diff(chains) != 0) | (np.diff(draws) != 0)])
        self.lengths = np.diff(self.firsts, append=len(draws))
        self._draws = draws[self.firsts]
        self._chains = np.split(
            np.arange(len(self.firsts)), np.flatnonzero(np.diff(chains[self.firsts])) + 1
        )

    def is_by_draw(self, values: Floats) -> bool:
        """Whether a column repeats one value for each draw, as a level of noise does."""
        repeated = values[self.firsts].repeat(self.lengths)
        return self.lengths.max() > 1 and np.array_equal(values, repeated, equal_nan=True)

    def only_counts(self, values: Floats) -> bool:
        """Whether it numbers the rows of each draw, from 0 or from 1."""
        offsets = values - (np.arange(len(values)) - self.firsts.repeat(self.lengths))
        return self.lengths.max() > 1 and set(np.unique(offsets[~np.isnan(offsets)])[:2]) in (
            {0},
            {1},
        )

    def by_chain(
        self, draws: Ragged, numbers: dict[str, Floats], notes: list[str]
    ) -> list[tuple[Ragged, dict[str, Floats]]]:
        parts, n_filled, stride = [], 0, self._stride_with_gaps(draws.sizes)
        for rows in self._chains:
            own, figures = draws.take(rows), {name: v[rows] for name, v in numbers.items()}
            if stride:
                places = ((self._draws[rows] - self._draws.min()) // stride).astype(np.int64)
                sizes = _spread(own.sizes, places, 0)
                figures = {name: _spread(v, places, np.nan) for name, v in figures.items()}
                own, n_filled = Ragged(sizes, own.values), n_filled + len(sizes) - len(rows)
            parts.append((own, figures))
        if n_filled:
            notes.append(f"{counted(n_filled, 'draw')} had no row, so no component: k = 0.")
        return parts

    def _stride_with_gaps(self, sizes: Ints) -> float:
        """The spacing of the draws, if those that are skipped must be draws with k = 0. Else 0.

        That is so if every chain counts from one start in even steps, the table has no row for an
        empty draw, and it reaches k = 1. Otherwise the draws were thinned unevenly.
        """
        gaps = np.concatenate([np.diff(self._draws[rows]) for rows in self._chains])
        if not len(gaps) or sizes.min() != 1:
            return 0
        stride, offsets = float(gaps.min()), self._draws - self._draws.min()
        starts = [self._draws[rows[0]] for rows in self._chains]
        do_overlap = max(starts) <= min(self._draws[rows[-1]] for rows in self._chains)
        is_even = np.median(gaps) == stride and not (offsets % stride).any()
        is_small = offsets.max() / stride * len(starts) <= 2 * MOST_ROWS
        return stride if is_even and do_overlap and is_small else 0


def _spread(values: np.ndarray, places: Ints, missing: float) -> np.ndarray:
    spread = np.full(places[-1] + 1, missing, values.dtype)
    spread[places] = values
    return spread


def _refuse_words(column: Column, grid: Grid) -> None:
    if len(rows := column.word_rows()):
        word, place = quoted(column.text(rows[0])), grid.places.name(rows[0])
        raise DataError(f"The column {quoted(column.name)} has {word} on {place}, and no number.")


def _refuse_first(is_bad: Bools, grid: Grid, what: str) -> None:
    if is_bad.any():
        raise DataError(f"The table has {what} on {grid.places.name(int(is_bad.argmax()))}.")
