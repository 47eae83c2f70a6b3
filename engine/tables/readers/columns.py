"""One column of a parsed table, seen as numbers or as categories."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from jumpforest.engine.arrays import Bools, Floats, Ints
from jumpforest.engine.phrases import quoted
from jumpforest.engine.tables.readers.numerals import POINT, read_number

Cell = float | str | None

MISSING = frozenset({"na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "?"})
# Among words these can be real categories, as in none/mild/severe or +/-.
_MISSING_AMONG_NUMBERS = MISSING | {"none", "missing", "-", "--", "–", "—", "."}
# "Unnamed: 0" and "...1" are what pandas and R call row numbers that were saved and read again.
_ROW_NUMBERS_NAME = re.compile(r"(?i:unnamed: 0(\.\d+)?|\.\.\.1|index|row|row\.?names)")
IDENTIFIER_NAME = re.compile(
    rf"(?i:(.*[ _.-])?id|id[ _.-].*)|.*[a-z](Id|ID)|{_ROW_NUMBERS_NAME.pattern}"
)
# Pairs of one letter, such as Aa, A/a or AaBb, in which the case tells the alleles apart.
_GENOTYPE = re.compile(r"(?:([a-z])[/|]?\1[ ;]?)+", re.IGNORECASE)
# A spelling that fills this many rows, and a tenth of its value's, is no typing error.
_DELIBERATE_ROWS = 3
# Comparing spellings is slow, and pointless among so many values that they cannot be classes.
_MOST_SPELLINGS_COMPARED = 500
_CODE = re.compile(r"0\d+|\d{16,}")
_BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
_FORMULA_GUARD = re.compile(r"^'(?=[-=+@])")
_MIDNIGHT = re.compile(r"(?<=\d-\d\d|days) 00:00:00$")
_TRUTH_VALUES = {"false": 0.0, "true": 1.0}
_ANSWERS = dict.fromkeys(("no", "n", "false", "0"), False) | dict.fromkeys(
    ("yes", "y", "true", "1"), True
)


def tidy(text: str) -> str:
    """Text with composed accents and single spaces, and no control character.

    The apostrophe that keeps a spreadsheet from running a cell is not part of the text either, and
    nor is the midnight that some formats add to a date.
    """
    text = _BLANKS.sub(" ", unicodedata.normalize("NFC", text)).strip()
    return _MIDNIGHT.sub("", _FORMULA_GUARD.sub("", text))


def cell_text(value: object) -> str:
    """A value of any type as a file would spell it."""
    if isinstance(value, float) and value.is_integer():
        return str(value).removesuffix(".0")
    return tidy(value.decode(errors="replace") if isinstance(value, bytes) else str(value))


def plain_cell(text: str) -> Cell:
    """A number, if the text is one as programs write them, and else the text."""
    number = None if "," in text else read_number(text, POINT)
    return text if number is None else number


def holds_codes(name: str, cells: Iterable[object]) -> bool:
    """Whether these are identifiers such as 007, which would lose digits as numbers."""
    return bool(IDENTIFIER_NAME.fullmatch(name)) and any(_CODE.fullmatch(str(c)) for c in cells)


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
class Places:
    """Where each row of a table is in its file."""

    numbers: Ints
    unit: str = "line"

    def select(self, rows: Bools) -> "Places":
        return self if rows.all() else replace(self, numbers=self.numbers[rows])

    def name(self, row: int) -> str:
        return f"{self.unit} {self.numbers[row]}"


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    numbers: Floats
    """NaN for anything that is not a number."""
    texts: tuple[str, ...] = ()
    codes: Ints | None = None
    """For each row an index into `texts`, or −1. None if there is no text."""
    declared: Literal["", "text", "categories", "identifier"] = ""
    """What the file says that the column is. Text and categories keep digits as they are written,
    in `texts`, beside their value in `numbers`."""
    order: tuple[str, ...] = ()
    """The levels of an ordered category."""

    @staticmethod
    def of(name: str, cells: Sequence[Cell], picks: Ints | None = None) -> "Column":
        """The column whose rows hold `cells[pick]`. A pick of −1 is an empty cell."""
        picks = np.arange(len(cells)) if picks is None else picks
        numbers = np.array([*(c if isinstance(c, float) else np.nan for c in cells), np.nan])
        words = np.array([*(c if isinstance(c, str) and c else None for c in cells), None])
        codes, texts = pd.factorize(words)
        return Column(name, numbers[picks], tuple(texts), codes[picks] if len(texts) else None)

    def select(self, rows: Bools | Ints) -> "Column":
        """The column of these rows. Row −1 is an empty cell."""
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        codes = None if self.codes is None else np.append(self.codes, -1)[rows]
        return replace(self, numbers=np.append(self.numbers, np.nan)[rows], codes=codes)

    @property
    def has_numbers(self) -> bool:
        return not np.isnan(self.numbers).all()

    @property
    def is_empty(self) -> bool:
        return not self.has_numbers and (self.codes is None or bool((self.codes < 0).all()))

    @property
    def numbers_the_rows(self) -> bool:
        """Whether it has no name, and row numbers as R and pandas save them. R's repeat is 4.1."""
        numbers = self.numbers
        return (
            (not self.name or bool(_ROW_NUMBERS_NAME.fullmatch(self.name)))
            and 2 * len(np.unique(numbers)) >= len(numbers)
            and bool(np.isin(np.floor(numbers), numbers).all())
        )

    def text(self, row: int, digits: int = 15) -> str:
        """A cell as it is shown."""
        if self.codes is not None and self.codes[row] >= 0:
            return self.texts[int(self.codes[row])]
        return "" if np.isnan(self.numbers[row]) else f"{self.numbers[row]:.{digits}g}"

    def cells(self) -> list[str]:
        return [self.text(row) for row in range(len(self.numbers))]

    def word_rows(self) -> Ints:
        """The rows that hold neither a number nor a mark for a missing one."""
        if self.codes is None:
            return np.zeros(0, dtype=np.intp)
        is_word = [text.casefold() not in _MISSING_AMONG_NUMBERS for text in self.texts]
        return np.flatnonzero(np.array([*is_word, False])[self.codes] & np.isnan(self.numbers))

    def _distinct(self) -> tuple[list[str], Ints]:
        """The different cells as they are shown, and which of them each row has, or −1."""
        picks, numbers = pd.factorize(self.numbers + 0.0)  # Adding 0 turns −0 into 0.
        if self.codes is not None:
            picks = np.where(self.codes >= 0, self.codes + len(numbers), picks)
        return [*(f"{number:.15g}" for number in numbers), *self.texts], picks

    def categories(self) -> Categories:
        """Values that differ only in case, spaces or a final stop take their commonest form."""
        cells, picks = self._distinct()
        counts = np.bincount(picks[picks >= 0], minlength=len(cells)).tolist()
        spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for cell, count in zip(cells, counts, strict=True):
            if count and (key := cell if self.declared == "categories" else category_key(cell)):
                spellings[key][cell] += count
        groups = [spellings[key] for key in sorted(spellings, key=_natural_order)]
        if len(groups) == 1 and _are_alleles(groups[0]):
            groups = [Counter({cell: groups[0][cell]}) for cell in sorted(groups[0])]
        code_of = {cell: code for code, group in enumerate(groups) for cell in group}
        return Categories(
            codes=np.array([*(code_of.get(cell, -1) for cell in cells), -1], dtype=np.int64)[picks],
            names=tuple(max(group, key=group.__getitem__) for group in groups),
            merged=tuple(" = ".join(map(quoted, group)) for group in groups if len(group) > 1),
        )

    def count_values(self) -> tuple[int, int]:
        """How many different values there are, in how many rows that have one."""
        n_numbers = len(pd.unique(self.numbers[~np.isnan(self.numbers)]))
        if n_numbers + len(self.texts) <= _MOST_SPELLINGS_COMPARED:
            categories = self.categories()
            return len(categories.names), int(np.sum(categories.codes >= 0))
        is_word = np.zeros(len(self.numbers), bool)
        is_word[self.word_rows()] = True
        n_words = 0 if self.codes is None else len(pd.unique(self.codes[is_word]))
        return n_numbers + n_words, int(np.sum(is_word | ~np.isnan(self.numbers)))

    def as_truth_values(self) -> "Column | None":
        """The column as 1 and 0, if it holds nothing but true, false and gaps."""
        if self.codes is None or self.has_numbers:
            return None
        if any(category_key(text) not in (*_TRUTH_VALUES, None) for text in self.texts):
            return None
        keys = map(category_key, self.texts)
        return Column.of(self.name, [key and _TRUTH_VALUES[key] for key in keys], self.codes)

    def as_levels(self, levels: Sequence[str]) -> pd.Categorical:
        """Each row's category, spelled as among `levels` if it is one of them. A gap is "".

        If they are a yes and a no, any usual way to write those will do.
        """
        known = {_natural_order(category_key(tidy(each)) or each)[:2]: each for each in levels}
        answers = {_ANSWERS.get(category_key(each) or ""): each for each in levels if each}
        answers = answers if answers.keys() == {False, True} else {}

        def level(cell: str) -> str:
            if cell in levels:
                return cell
            if not (key := category_key(cell)):
                return ""
            return known.get(_natural_order(key)[:2], answers.get(_ANSWERS.get(key), cell))

        cells, picks = self._distinct()
        return pd.Categorical([*map(level, cells), ""])[picks]


def declared_column(name: str, values: Any, kind: Literal["text", "categories"]) -> Column:
    """A column that is not one of numbers, even if its cells are digits."""
    picks, distinct = pd.factorize(values)
    cells = list(map(cell_text, distinct))
    numbers = Column.of(name, list(map(plain_cell, cells)), picks).numbers
    return replace(Column.of(name, cells, picks), numbers=numbers, declared=kind)


def _natural_order(text: str) -> tuple[bool, float | str, str]:
    """Numbers by their value, and then words."""
    cell = plain_cell(text)
    return isinstance(cell, str), cell or 0.0, text


def _are_alleles(spellings: Counter[str]) -> bool:
    """Whether a column's only value is short, and often written in each of several cases."""
    least = max(_DELIBERATE_ROWS, spellings.total() / 10)
    return all(len(cell) <= 2 and count >= least for cell, count in spellings.items())


def category_key(cell: str) -> str | None:
    """What the spellings of one value have in common, or None for a missing value."""
    if not cell or cell.casefold() in MISSING:
        return None
    # An accent may be typed as one character or two, and a Latin letter in full width.
    text = "".join(unicodedata.normalize("NFKC", cell).split()).removesuffix(".") or cell
    return text if _GENOTYPE.fullmatch(text) else text.casefold()


@dataclass(frozen=True, eq=False)
class Grid:
    """What the reader of a format gives. Column names may be blank or repeat."""

    columns: list[Column]
    places: Places
    notes: tuple[str, ...] = ()
    omits_zeros: bool = False
    """Whether a column that the file does not mention is all zeros."""
    annotations: frozenset[int] = frozenset()
    """Which columns only describe the samples. They can be the target or group, but no feature."""
    is_transposed: bool = False
    """Whether the format has its samples in columns, which the reader has turned into rows."""
