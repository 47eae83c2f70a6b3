"""Using a result on the rows of another table."""

from typing import Any

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.errors import DataError
from jumpforest.engine.forest.features.leaves import narrowed
from jumpforest.engine.phrases import listed, quoted
from jumpforest.engine.runs.bands import BAND
from jumpforest.engine.selection.results.result import Result
from jumpforest.engine.tables.cleaning.encoder import Encoder
from jumpforest.engine.tables.cleaning.gaps import fill_new_rows
from jumpforest.engine.tables.cleaning.new_rows import unfamiliar_numbers
from jumpforest.engine.tables.cleaning.roles import read_role
from jumpforest.engine.tables.dataset import Dataset
from jumpforest.engine.tables.parsed_table import Table


def apply_result(result: Result, table: Table) -> tuple[list[tuple[str, Any]], list[str]]:
    """Named columns with each row's name, features and prediction; and notes.

    Gaps are filled, and values scaled, as they were for the result's own rows.
    """
    dataset, ranking, notes = result.dataset, result.ranking, list(table.notes)
    inputs, used = dataset.inputs, ranking.columns
    columns = {name: table.find(name) for name in dict.fromkeys(inputs[c][0] for c in used)}
    absent = [quoted(name) for name, column in columns.items() if column is None]
    if absent and not table.grid.omits_zeros:
        raise DataError(f"The table lacks columns that the result needs: {listed(absent)}.")

    present = {name: column for name, column in columns.items() if column}
    raw, new_values = Encoder.of(dataset).encode(present, table.places, used)
    notes += [f"Warning: {each}" for each in (*new_values, *unfamiliar_numbers(raw, dataset, used))]
    has_gaps = np.isnan((dataset.X if dataset.unfilled is None else dataset.unfilled)[:, used])
    if n_gaps := int(np.sum(np.isinf(raw) | (np.isnan(raw) & has_gaps.any(axis=0)))):
        notes.append(f"Missing or infinite values, filled from the result's own rows: {n_gaps:,}.")
    filled = fill_new_rows(raw, dataset, used)

    exposure = 1.0 if dataset.exposure is None else _exposure(dataset, table, notes)
    has_intervals = dataset.is_numeric and not result.lacks
    rows = _posteriors_rows(result, table, notes) if has_intervals else None
    if rows is not None and ranking.intercepts is None:
        predictions = result.explainer.target.forecasts(result.explainer.mean(rows).T)
        notes.append("The predictions are the posterior's means.")
    else:
        predictor = ranking.narrow_predictor(dataset)
        predictions = predictor.predict(filled)
        notes.append(f"The predictions are those of {predictor.model.kind}.")
    outputs = dataset.target.output_columns(predictions * exposure)
    if rows is not None:
        _, low, high = result.explainer.spread(rows, BAND, exposure).T
        outputs += [("low", low), ("high", high)]
        notes.append(
            f"From low to high is the posterior's {BAND:.0%} interval for a new observation."
        )
    elif dataset.is_numeric:
        notes.append("There are no intervals: the result was saved without its draws.")
    features = [(feature.name, feature.values(filled)) for feature in narrowed(ranking.features)]
    return [_row_names(dataset, table), *features, *outputs], notes


def _posteriors_rows(result: Result, table: Table, notes: list[str]) -> Floats:
    """The whole posterior may draw on columns that no ranked feature has."""
    dataset, explainer = result.dataset, result.explainer
    present = {name: column for name in explainer.inputs if (column := table.find(name))}
    raw = Encoder.of(dataset).encode(present, table.places, explainer.columns)[0]
    if not table.grid.omits_zeros and (absent := [n for n in explainer.inputs if n not in present]):
        raw[:, [place for name in absent for place in explainer.inputs[name]]] = np.nan
        notes.append(f"The posterior takes these absent columns as typical: {listed(absent)}.")
    return fill_new_rows(raw, dataset, explainer.columns)


def _exposure(dataset: Dataset, table: Table, notes: list[str]) -> Floats | float:
    name = dataset.origin and dataset.origin.exposure
    if name and (column := table.find(name)):
        return read_role("exposure", column, table.places)
    notes.append("The table has no exposure, so each prediction is for one unit of it.")
    return 1.0


def _row_names(dataset: Dataset, table: Table) -> tuple[str, list[str]]:
    """The column that named the result's own rows, since a few new rows cannot show which it is."""
    if dataset.origin and (column := table.find(dataset.origin.row_heading)):
        return column.name, column.cells()
    # In a few rows any text is different each time, so a category would pass for an identifier.
    known = {source.column.casefold() for source in dataset.inputs}
    known |= {dataset.origin.label.casefold()} if dataset.origin else set()
    return table.row_names(table.treatments(n for n in table.columns if n.casefold() in known))
