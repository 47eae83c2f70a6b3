"""Builds a data set from a table's target, its treated columns and those with a role."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from jumpforest.engine.arrays import Floats
from jumpforest.engine.errors import DataError
from jumpforest.engine.phrases import lines, listed, quoted
from jumpforest.engine.tables.cleaning.encoder import Encoder
from jumpforest.engine.tables.cleaning.gaps import fill_gaps
from jumpforest.engine.tables.cleaning.groups import (
    default_group,
    read_groups,
    repeating_identifiers,
)
from jumpforest.engine.tables.cleaning.labels import TargetColumn, Task
from jumpforest.engine.tables.cleaning.leaks import leaking_columns, leaking_numbers
from jumpforest.engine.tables.cleaning.level_effects import with_level_effects
from jumpforest.engine.tables.cleaning.likelihoods import with_likelihood
from jumpforest.engine.tables.cleaning.outliers import suspect_cells
from jumpforest.engine.tables.cleaning.repeats import with_repeats_grouped
from jumpforest.engine.tables.cleaning.roles import ROLES, read_role, with_dates_as_times
from jumpforest.engine.tables.cleaning.treatments import Treatment, summarise, with_a_target
from jumpforest.engine.tables.cleaning.warnings import table_warnings
from jumpforest.engine.tables.dataset import Dataset, Origin
from jumpforest.engine.tables.readers.columns import Column, Places

_ROLE_NOTES = {
    "weight": "Rows are weighted by {}.",
    "exposure": "The exposure is {}: effects are on the target for one unit of it.",
    "time": "Rows are in the order of {}. Each fold predicts later rows from earlier ones.",
}


class Choices(NamedTuple):
    """The arguments of `read_dataset` that have these names."""

    target: str
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    task: Task = "auto"
    likelihood: Any = "auto"
    group: str | None = None
    weight: str | None = None
    exposure: str | None = None
    time: str | None = None

    @property
    def roles(self) -> dict[str, str]:
        """The name of the column that has each role."""
        return {role: name for role in (*ROLES, "group") if (name := getattr(self, role))}


@dataclass(frozen=True)
class Preview:
    """The data set that a choice of label gives, and what was done to each column."""

    treatments: list[Treatment]
    leaks: list[str]
    dataset: Dataset | None
    problem: str = ""
    """Why there is no data set."""


def counted_rows(
    target: TargetColumn, roles: Mapping[str, Column], places: Places, notes: list[str]
) -> TargetColumn:
    """The target without the rows whose weight or exposure is 0."""
    for role, noun in (("weight", "a weight"), ("exposure", "an exposure")):
        if role in roles and (is_out := roles[role].numbers == 0).any():
            notes.append(
                f"Left out, with {noun} of 0: {lines(places.numbers[is_out], places.unit)}."
            )
            target = replace(target, rows=target.rows & ~is_out, y=target.y[~is_out[target.rows]])
    if not target.rows.any():
        raise DataError(f"No row is left. {notes[-1]}")
    return target


def assemble(
    name: str,
    origin: Origin,
    label: Column,
    target: TargetColumn,
    roles: Mapping[str, Column],
    treatments: list[Treatment],
    likelihood: Any,
    all_places: Places,
    notes: list[str],
) -> Preview:
    """`treatments` are of the target's rows, and the other columns are whole."""
    rows, places = target.rows, all_places.select(target.rows)
    if clashes := [role for role, column in roles.items() if column is label]:
        raise DataError(f"{quoted(label.name)} cannot be both the target and the {clashes[0]}.")
    repeating = [] if "group" in roles else repeating_identifiers(treatments)
    grouping = roles["group"].select(rows) if "group" in roles else default_group(repeating)
    group = grouping.name if grouping else None
    treatments = [with_a_target(each) for each in treatments if each.column.name != group]
    encoder, X = encoded(treatments, places)
    X, unfilled = fill_gaps(X)
    if origin.dropped:
        notes.append(f"Dropped: {listed(map(quoted, origin.dropped))}.")
    groups = read_groups(grouping, notes) if grouping else None
    named: dict[str, Any] = {role: roles[role].name for role in ROLES if role in roles}
    values = {role: read_role(role, roles[role].select(rows), places) for role in named}
    notes += [_ROLE_NOTES[role].format(quoted(column)) for role, column in named.items()]
    dataset = Dataset(
        name,
        X,
        target.y,
        encoder.feature_names,
        target.class_names,
        (*notes, *summarise(treatments)),
        unfilled=unfilled,
        origin=replace(origin, inputs=encoder.inputs, group=group, **named),
        groups=groups,
        weights=values.get("weight"),
        times=values.get("time"),
        **encoder.fields,
    )
    dataset = modelled(dataset, likelihood, values.get("exposure"))

    leaks = (leaking_columns if target.class_names else leaking_numbers)(treatments, target.y)
    suspects = {each.column.name: each.suspects for each in treatments if each.suspects}
    if dataset.is_numeric and (cells := suspect_cells(label, all_places)):
        suspects = {label.name: cells} | suspects
    repeating = [each for each in repeating if each.column.name != group]
    warnings = *table_warnings(leaks, repeating, suspects, rows), *dataset.warnings
    return Preview(treatments, leaks, replace(dataset, warnings=warnings))


def modelled(dataset: Dataset, likelihood: Any, exposure: Floats | None) -> Dataset:
    """A newly encoded table, with all that has to be learned from its target."""
    dataset = with_repeats_grouped(dataset)
    if dataset.level_effects:  # They help to choose the likelihood, and are then on its scale.
        dataset = with_level_effects(dataset, exposure)
    dataset = with_likelihood(dataset, likelihood, exposure)
    return with_dates_as_times(with_level_effects(dataset))


def encoded(treatments: Sequence[Treatment], places: Places) -> tuple[Encoder, Floats]:
    encoder = Encoder.learn(treatments)
    columns = {each.column.name: each.column for each in treatments if each.levels}
    # A treatment has read its dates already.
    return encoder, replace(encoder, time_scales={}).encode(columns, places)[0]
