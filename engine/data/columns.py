"""One column of a parsed table, seen as numbers or as categories."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from jumpforest.engine.arrays import Bools, Floats, Ints
from jumpforest.engine.data.phrases import quoted

Cell = float | str | None

_MISSING = frozenset({"na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "?"})
# Among words these can be real categories, as in none/mild/severe or +/-.
_MISSING_AMONG_NUMBERS = _MISSING | {"none", "missing", "-", "--", "–", "—", "."}


def unique_names(names: Iterable[str]) -> tuple[str, ...]:
    """`names`, with the repeats numbered: x, x (2), x (3)."""
    wanted = list(names)
    taken, counts, result = set(wanted), Counter[str](), []
    for name in wanted:
        counts[name] += 1
        unique = name
        if counts[name] > 1:
            while (unique := f"{name} ({counts[name]})") in taken:
                counts[name] += 1
            taken.add(unique)
        result.append(unique)
    return tuple(result)


@dataclass(frozen=True)
class Categories:
    codes: Ints
    """For each row an index into `names`, or −1 where the value is missing."""
    names: tuple[str, ...]
    merged: tuple[str, ...]
    """The groups of spellings that were taken as one."""


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    cells: list[Cell]
    lines: Ints

    def select(self, rows: Bools) -> "Column":
        return Column(self.name, [self.cells[i] for i in np.flatnonzero(rows)], self.lines[rows])

    def numbers(self) -> Floats:
        """The values, with NaN for anything that is not a number."""
        return np.array([cell if isinstance(cell, float) else np.nan for cell in self.cells])

    def words(self) -> list[tuple[int, str]]:
        """The line and text of each cell that is neither a number nor a mark for a missing one."""
        return [
            (int(self.lines[row]), cell)
            for row, cell in enumerate(self.cells)
            if isinstance(cell, str) and cell.casefold() not in _MISSING_AMONG_NUMBERS
        ]

    def categories(self) -> Categories:
        """Values that differ only in case, spaces or a final stop take their commonest form."""
        keys = [_key(cell) for cell in self.cells]
        spellings: defaultdict[float | str, Counter[str]] = defaultdict(Counter)
        for key, cell in zip(keys, self.cells, strict=True):
            if key is not None:
                spellings[key][cell if isinstance(cell, str) else f"{cell:.15g}"] += 1
        order = sorted(spellings, key=lambda key: (isinstance(key, str), key))
        code_of: dict[Cell, int] = {key: code for code, key in enumerate(order)}
        groups = [spellings[key] for key in order]
        return Categories(
            codes=np.array([code_of.get(key, -1) for key in keys], dtype=np.int64),
            names=tuple(group.most_common(1)[0][0] for group in groups),
            merged=tuple(" = ".join(map(quoted, group)) for group in groups if len(group) > 1),
        )


def _key(cell: Cell) -> Cell:
    if not isinstance(cell, str):
        return cell
    if cell.casefold() in _MISSING:
        return None
    # An accent may be typed as one character or two, and a Latin letter in full width.
    return "".join(unicodedata.normalize("NFKC", cell).casefold().split()).removesuffix(".")
