"""A parsed table, and the data set that a choice of target makes of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import get_args

import numpy as np

from jumpforest.engine.arrays import Bools, Floats
from jumpforest.engine.data.cleaning.encoder import Encoder
from jumpforest.engine.data.cleaning.gaps import fill_gaps
from jumpforest.engine.data.cleaning.groups import default_group, read_groups, repeating_identifiers
from jumpforest.engine.data.cleaning.labels import (
    MOST_EXAMINED,
    TargetColumn,
    Task,
    holds_classes,
    holds_measurements,
    likely_targets,
    obstacle,
    read_target,
)
from jumpforest.engine.data.cleaning.leaks import leaking_columns, leaking_numbers
from jumpforest.engine.data.cleaning.outliers import suspect_cells
from jumpforest.engine.data.cleaning.treatments import Treatment, is_numbering, summarise, treat
from jumpforest.engine.data.cleaning.warnings import table_warnings
from jumpforest.engine.data.dataset import DataError, Dataset, Origin
from jumpforest.engine.data.phrases import listed, quoted
from jumpforest.engine.data.readers import transposing
from jumpforest.engine.data.readers.columns import Column, Grid, Places, tidy, unique_names
from jumpforest.engine.data.readers.label_files import LabelFile

_ALL = slice(None)
_WORDS = "text", "true/false"


@dataclass(frozen=True)
class Preview:
    """What a choice of label makes of a table."""

    treatments: list[Treatment]
    leaks: list[str]
    dataset: Dataset | None
    problem: str = ""
    """Why there is no data set."""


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
        if is_clear or len(columns) == 1:
            return label, ""
        others = f" It could also be {listed(map(quoted, likely[1:]))}." if likely[1:] else ""
        return label, (
            f"The target {quoted(label)} is a guess.{others} Name the one that you mean (target= "
            f"in Python, --target on the command line, or in the preview).{self._advice()}"
        )

    @property
    def suggested_label(self) -> str:
        return self.guess_label()[0]

    def why_not_label(self, name: str, task: Task) -> str:
        """A few words on why a column cannot be the target, or "" if it can."""
        if (name, task) not in self._reasons:
            found = obstacle(self.column(name), self.places, task)
            self._reasons[name, task] = found.reason if found else ""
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

    def treatments(self, skipped: Iterable[str], rows: Bools | None = None) -> list[Treatment]:
        rows = np.ones(self.n_rows, dtype=bool) if rows is None else rows
        unwanted = {self.column(name).name for name in skipped}
        return [self._treat(self._columns[n], rows) for n in self._features if n not in unwanted]

    def _treat(self, column: Column, rows: Bools) -> Treatment:
        # A numbering is judged on all rows, since those left out would leave gaps in it.
        if is_numbering(column):
            column = replace(column, declared="identifier")
        treatment = treat(column, rows, self.places)
        if treatment.kind == "number":
            treatment.suspects = suspect_cells(treatment.column, self.places.select(rows))
        return treatment

    def row_names(
        self, treatments: Sequence[Treatment], rows: Bools | slice = _ALL
    ) -> tuple[str, list[str]]:
        """A heading, and each row's identifier or else its place in the file."""
        identifiers = [each.column for each in treatments if each.kind == "identifier"]
        if identifiers:
            column = max(identifiers, key=Column.count_values)
            return column.name, column.cells()
        return self.places.unit, [str(number) for number in self.places.numbers[rows]]

    def preview(
        self, label: str, drop: Sequence[str] = (), task: Task = "auto", group: str | None = None
    ) -> Preview:
        """The data set that these choices give, or else what stands in its way."""
        if task not in get_args(Task):
            raise DataError(f"The task must be one of {listed(get_args(Task))}, not {task!r}.")
        label, notes = self.column(label).name, list(self.notes)
        dropped = tuple(self.column(name).name for name in drop)
        group = None if group is None else self.column(group).name
        treatments = None
        if len(self.columns) == 1:
            problem = (
                "The file has one column only. It needs a label and at least one feature, "
                "separated by commas, semicolons, tabs or spaces."
            )
            return Preview([], [], None, problem)
        try:
            target = read_target(self.column(label), self.places, task, notes)
            treatments = self.treatments([label, *dropped], target.rows)
            if group == label:
                raise DataError(f"{quoted(label)} cannot be both the target and the group.")
            notes += [f"Dropped: {listed(map(quoted, dropped))}."] if dropped else []
            return self._assemble(label, dropped, group, target, treatments, notes)
        except DataError as error:
            if treatments is not None:
                return Preview(treatments, [], None, str(error))
            return Preview(self.treatments([label, *dropped]), [], None, f"{error}{self._advice()}")

    def _assemble(
        self,
        label: str,
        dropped: tuple[str, ...],
        group: str | None,
        target: TargetColumn,
        treatments: list[Treatment],
        notes: list[str],
    ) -> Preview:
        heading, row_names = self.row_names(treatments, target.rows)
        repeating = [] if group else repeating_identifiers(treatments)
        grouping = self.column(group).select(target.rows) if group else default_group(repeating)
        group, groups = (grouping.name, read_groups(grouping, notes)) if grouping else (None, None)
        treatments = [each for each in treatments if each.column.name != group]
        encoder, X = _encoded(treatments, self.places.select(target.rows))
        X, unfilled = fill_gaps(X)
        leaks = (leaking_columns if target.class_names else leaking_numbers)(treatments, target.y)
        suspects = {each.column.name: each.suspects for each in treatments if each.suspects}
        if not target.class_names and (cells := suspect_cells(self.column(label), self.places)):
            suspects = {label: cells} | suspects
        repeating = [each for each in repeating if each.column.name != group]
        source = label, self.labels.name if self.labels else None, self.is_transposed
        dataset = Dataset(
            self.name,
            X,
            target.y,
            encoder.feature_names,
            target.class_names,
            (*notes, *summarise(treatments)),
            warnings=tuple(table_warnings(leaks, repeating, suspects, target.rows)),
            unfilled=unfilled,
            origin=Origin(*source, dropped, encoder.inputs, heading, tuple(row_names), group),
            reference_levels=encoder.reference_levels,
            groups=groups,
        )
        return Preview(treatments, leaks, dataset)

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
        notes = [*self.notes, *summarise(t for t in treatments if t.kind not in _WORDS)]
        if texts := [quoted(t.column.name) for t in treatments if t.kind in _WORDS]:
            notes.append(f"Set aside as text: {listed(texts)}.")
        encoder, X = _encoded(numeric, self.places)
        return fill_gaps(X)[0], list(encoder.feature_names), self.row_names(everything), notes

    def to_dataset(
        self,
        label: str | None = None,
        drop: Sequence[str] = (),
        task: Task = "auto",
        group: str | None = None,
    ) -> Dataset:
        """The table with column `label` as its target. `notes` lists every change made."""
        doubt = ""
        if label is None:
            label, doubt = self.guess_label(task, [*drop, *([group] if group else [])])
            task = self.task_for_guess(label, doubt, task)
        preview = self.preview(label, drop, task, group)
        if preview.dataset is None:
            raise DataError(preview.problem)
        warnings = (doubt, *preview.dataset.warnings) if doubt else preview.dataset.warnings
        return replace(preview.dataset, warnings=warnings)

    def task_for_guess(self, label: str, doubt: str, task: Task) -> Task:
        """Unasked, the last gene of an expression matrix, or a few numbers, are no target."""
        is_matrix = not self.labels and (self.is_transposed or self.grid.is_transposed)
        is_unlikely = is_matrix or not holds_measurements(self.column(label))
        return "classification" if task == "auto" and doubt and is_unlikely else task


def _encoded(treatments: Sequence[Treatment], places: Places) -> tuple[Encoder, Floats]:
    encoder = Encoder.learn(treatments)
    columns = {each.column.name: each.column for each in treatments if each.levels}
    return encoder, encoder.encode(columns, places)[0]
