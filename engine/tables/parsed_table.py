"""A parsed table, and the data set that a choice of target makes of it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any, get_args

import numpy as np
import pandas as pd

from jumpforest.engine.arrays import Bools, Floats
from jumpforest.engine.errors import DataError
from jumpforest.engine.phrases import listed, quoted
from jumpforest.engine.tables.assembly import Choices, Preview, assemble, counted_rows, encoded
from jumpforest.engine.tables.cleaning.gaps import fill_gaps
from jumpforest.engine.tables.cleaning.labels import (
    MOST_EXAMINED,
    TARGET_NAME,
    Task,
    holds_classes,
    holds_measurements,
    likely_targets,
    read_target,
    why_not_target,
)
from jumpforest.engine.tables.cleaning.likelihoods import check_likelihood
from jumpforest.engine.tables.cleaning.outliers import suspect_cells
from jumpforest.engine.tables.cleaning.roles import ROLES
from jumpforest.engine.tables.cleaning.treatments import (
    GAPS_MARKED,
    Treatment,
    is_numbering,
    summarise,
    treat,
)
from jumpforest.engine.tables.dataset import Dataset, Origin
from jumpforest.engine.tables.readers import transposing
from jumpforest.engine.tables.readers.columns import (
    IDENTIFIER_NAME,
    Column,
    Grid,
    tidy,
    unique_names,
)
from jumpforest.engine.tables.readers.label_files import LabelFile

_ALL = slice(None)
_WORDS = "text", "true/false", "ordered", "date", "duration"


class Table:
    """A parsed table whose label is yet to be chosen. It knows nothing of file formats."""

    def __init__(
        self, name: str, grid: Grid, labels: LabelFile | None = None, *, transpose: bool = False
    ) -> None:
        self.name, self.grid, self.labels = name, grid, labels
        self.is_transposed = not grid.is_transposed and (
            transpose or bool(labels and labels.names_the_columns(grid))
        )
        if self.is_transposed:
            grid = transposing.transpose(grid)
        self.places, self.notes = grid.places, list(grid.notes)
        if self.is_transposed:
            self.notes.append("Transposed: each column of the file is a sample.")
        added, notes = labels.columns_for(grid) if labels else ([], [])
        self.notes += notes
        # Spreadsheets pad a table with columns that have neither a name nor a value.
        given = [(i, c) for i, c in enumerate([*grid.columns, *added]) if c.name or not c.is_empty]
        self.columns = unique_names(column.name or f"column {i + 1}" for i, column in given)
        self._columns: dict[str, Column] = {}
        self._reasons: dict[tuple[str, Task], str] = {}
        self._added: list[str] = []
        self._features: list[str] = []
        """The columns that may give features. Annotations, and a file of labels, give none."""
        renamed, is_leading = [], True
        for (place, column), own_name in zip(given, self.columns, strict=True):
            is_leading = is_leading and not column.name
            if is_leading and column.numbers_the_rows:
                column = replace(column, declared="identifier")
            elif own_name != column.name:
                renamed.append(quoted(own_name))
            self._columns[own_name] = replace(column, name=own_name)
            if place >= len(grid.columns):
                self._added.append(own_name)
            elif place not in grid.annotations:
                self._features.append(own_name)
        if renamed:
            self.notes.append(f"Blank or repeated column names became: {listed(renamed)}.")
        self._annotations = [self.columns[place] for place in sorted(grid.annotations)]
        if self._annotations:
            names = listed(map(quoted, self._annotations))
            self.notes.append(f"These describe the samples, and are not features: {names}.")

    @property
    def n_rows(self) -> int:
        return len(self.places.numbers)

    def guess_label(self, task: Task = "auto", taken: Sequence[str] = ()) -> tuple[str, str]:
        """The likeliest target of those not `taken`, and a warning if that is only a guess."""
        # The samples of an expression matrix have their label elsewhere, and never in a gene.
        names = (
            self._added or (self._annotations if self.grid.is_transposed else []) or self.columns
        )
        unwanted = {self.column(name).name for name in taken}
        columns = [self._columns[name] for name in names if name not in unwanted]
        if not columns:
            raise DataError("No column is left to be the target.")
        likely, is_clear = likely_targets(columns, task)
        label = likely[0] if likely else columns[-1].name
        last, passed = columns[-1], ""
        if label != last.name and last.count_values()[0] == 1 and not TARGET_NAME.fullmatch(label):
            passed = f" The last column, {quoted(last.name)}, has one value only."
        if (is_clear and not passed) or len(columns) == 1:
            return label, ""
        others = f" It could also be {listed(map(quoted, likely[1:]))}." if likely[1:] else ""
        return label, (
            f"The target {quoted(label)} is a guess.{passed}{others} Name the one that you mean "
            f"as the target.{self._advice()}"
        )

    def why_not_label(self, name: str, task: Task) -> str:
        """A few words on why a column cannot be the target, or "" if it can."""
        if (name, task) not in self._reasons:
            found = why_not_target(self.column(name), self.places, task)
            self._reasons[name, task] = found[0] if found else ""
        return self._reasons[name, task]

    def find(self, name: str) -> Column | None:
        """The column of this name, in any case if that leaves no doubt."""
        if name in self._columns:
            return self._columns[name]
        wanted = tidy(name).casefold()
        alike = [column for own, column in self._columns.items() if own.casefold() == wanted]
        return alike[0] if len(alike) == 1 else None

    def column(self, name: str) -> Column:
        if column := self.find(name):
            return column
        close = get_close_matches(name, self.columns, 1)
        hint = f"Did you mean {quoted(close[0])}? " if close else ""
        choices = listed(map(quoted, self.columns))
        raise DataError(f"There is no column {quoted(name)}. {hint}The columns are {choices}.")

    def treatments(
        self, skipped: Iterable[str], rows: Bools | None = None, kept: Sequence[str] = ()
    ) -> list[Treatment]:
        rows = np.ones(self.n_rows, dtype=bool) if rows is None else rows
        unwanted = {self.column(name).name for name in skipped}
        columns = (self._columns[name] for name in self._features if name not in unwanted)
        return [self._treat(column, rows, column.name in kept) for column in columns]

    def _treat(self, column: Column, rows: Bools, is_kept: bool) -> Treatment:
        # A numbering is judged on all rows, since those left out would leave gaps in it.
        if is_numbering(column):
            column = replace(column, declared="identifier")
        treatment = treat(column, rows, self.places, is_kept)
        if treatment.kind == "number":
            treatment.suspects = suspect_cells(treatment.column, self.places.select(rows))
        return treatment

    def row_names(
        self, treatments: Sequence[Treatment], rows: Bools | slice = _ALL
    ) -> tuple[str, list[str]]:
        """A heading, and each row's identifier or date, or else its place in the file."""
        identifiers = [each.column for each in treatments if each.kind == "identifier"]
        dates = (each.column for each in treatments if each.kind == "date")
        if identifiers := identifiers or [c for c in dates if pd.Index(c.numbers).is_unique]:
            column = max(identifiers, key=Column.count_values)
            return column.name, column.cells()
        return self.places.unit, [str(number) for number in self.places.numbers[rows]]

    def preview(self, choices: Choices, is_guess: bool = False) -> Preview:
        """The data set that these choices give, or else why there is none."""
        if choices.task not in get_args(Task):
            raise DataError(
                f"The task must be one of {listed(get_args(Task))}, not {choices.task!r}."
            )
        check_likelihood(choices.likelihood)
        label = self.column(choices.target)
        if len(self.columns) == 1:
            problem = (
                "The file has one column only. It needs a label and at least one feature, "
                "separated by commas, semicolons, tabs or spaces."
            )
            return Preview([], [], None, problem)
        dropped = tuple(self.column(name).name for name in choices.drop)
        kept = tuple(self.column(name).name for name in choices.keep)
        roles = {role: self.column(name) for role, name in choices.roles.items()}
        taken = {roles[role].name for role in ROLES if role in roles} - set(kept)
        unused, notes, treatments = [label.name, *dropped, *taken], list(self.notes), None
        try:
            target = read_target(label, self.places, self._task(choices, is_guess), notes)
            target = counted_rows(target, roles, self.places, notes)
            treatments = self.treatments(unused, target.rows, kept)
            if not any(each.levels or each.problem for each in treatments):
                # With no other feature, the time serves as one, or else consecutive numbers do.
                numberings = (t.column.name for t in treatments if _may_be_measured(t.column))
                last = [roles["time"].name] if "time" in roles else list(numberings)
                unused = [name for name in unused if name not in last or name in dropped]
                treatments = self.treatments(unused, target.rows, (*kept, *last))
            heading, row_names = self.row_names(treatments, target.rows)
            source = label.name, self.labels.name if self.labels else None, self.is_transposed
            origin = Origin(*source, dropped, (), heading, tuple(row_names), kept=kept)
            parts = label, target, roles, treatments, choices.likelihood
            return assemble(self.name, origin, *parts, self.places, notes)
        except DataError as error:
            if treatments is not None:
                return Preview(treatments, [], None, str(error))
            problem = f"{error}{self._advice()}"
            return Preview(self.treatments(unused, None, kept), [], None, problem)

    def _task(self, choices: Choices, is_guess: bool) -> Task:
        """A guessed target must hold classes if it is a matrix's gene, or has few values."""
        if choices.task != "auto":
            return choices.task
        if choices.likelihood != "auto" or choices.exposure:
            return "regression"
        is_matrix = not self.labels and (self.is_transposed or self.grid.is_transposed)
        if is_guess and (is_matrix or not holds_measurements(self.column(choices.target))):
            return "classification"
        return "auto"

    def _advice(self) -> str:
        examined = (*self.columns[:MOST_EXAMINED], *self.columns[-MOST_EXAMINED:])
        if self.labels or any(holds_classes(self._columns[name]) for name in examined):
            return ""
        is_turned = self.is_transposed or self.grid.is_transposed
        turn = "" if is_turned else " If the features are in rows, transpose the table."
        return f" No column holds classes: they can come from a file of labels.{turn}"

    def measurements(
        self, only: Sequence[str] = (), drop: Sequence[str] = ()
    ) -> tuple[Floats, list[str], tuple[str, list[str]], list[str]]:
        """The columns of numbers with their gaps filled, their names, the row names, and notes."""
        everything, wanted = self.treatments(drop), {self.column(name).name for name in only}
        treatments = [t for t in everything if not only or t.column.name in wanted]
        for treatment in treatments:
            if treatment.problem or (only and treatment.kind != "number"):
                name = quoted(treatment.column.name)
                kind = f"Column {name} is not a measurement: its kind is {treatment.kind}."
                raise DataError(treatment.problem or kind)
        numeric = [treatment for treatment in treatments if treatment.kind == "number"]
        if not numeric:
            raise DataError("The table has no column of numbers that vary.")
        for treatment in numeric:
            treatment.steps = [step for step in treatment.steps if step[0] != GAPS_MARKED]
        notes = [*self.notes, *summarise(t for t in treatments if t.kind not in _WORDS)]
        if texts := [quoted(t.column.name) for t in treatments if t.kind in _WORDS]:
            notes.append(f"Set aside as text: {listed(texts)}.")
        encoder, X = encoded([replace(each, levels=[None]) for each in numeric], self.places)
        return fill_gaps(X)[0], list(encoder.feature_names), self.row_names(everything), notes

    def to_dataset(self, target: str | None = None, **options: Any) -> Dataset:
        """The data set that these `Choices` give. Its `notes` list every change made."""
        choices, doubt = Choices(target or "", **options), ""
        if target is None:
            taken = [*choices.drop, *choices.keep, *choices.roles.values()]
            target, doubt = self.guess_label(choices.task, taken)
        preview = self.preview(choices._replace(target=target), bool(doubt))
        if preview.dataset is None:
            raise DataError(preview.problem)
        warnings = (doubt, *preview.dataset.warnings) if doubt else preview.dataset.warnings
        return replace(preview.dataset, warnings=warnings)


def _may_be_measured(column: Column) -> bool:
    """Whether consecutive numbers may serve as a feature, in a table that has no other."""
    is_named = IDENTIFIER_NAME.fullmatch(column.name) or column.name.startswith("column ")
    return is_numbering(column) and not is_named
