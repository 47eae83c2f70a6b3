"""Using a result on the rows of another table."""

from typing import Any

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.data.cleaning.gaps import Filler
from jumpforest.engine.data.dataset import GAP, DataError, Dataset, with_rows
from jumpforest.engine.data.limits import check_shape
from jumpforest.engine.data.parsed_table import Table
from jumpforest.engine.data.phrases import listed, quoted
from jumpforest.engine.data.readers.columns import Column
from jumpforest.engine.evaluation.cross_validation import sampled_rows
from jumpforest.engine.results.result import Result


def apply_result(result: Result, table: Table) -> tuple[list[tuple[str, Any]], list[str]]:
    """Named columns with each row's name, features and prediction; and notes.

    Gaps are filled, and values scaled, as the rows of the result taught.
    """
    dataset, ranking, notes = result.dataset, result.ranking, list(table.notes)
    inputs, used = dataset.inputs, ranking.columns
    columns = {name: table.find(name) for name in dict.fromkeys(inputs[c][0] for c in used)}
    absent = [quoted(name) for name, column in columns.items() if column is None]
    if absent and not table.grid.omits_zeros:
        raise DataError(f"The table lacks columns that the result needs: {listed(absent)}.")

    check_shape(table.n_rows, len(used))
    raw = np.zeros((table.n_rows, len(used)))
    for name, column in columns.items():
        if column is None:
            continue
        own = {place: inputs[c].level for place, c in enumerate(used) if inputs[c].column == name}
        if None in own.values():
            raw[:, list(own)] = _numbers(column, table)[:, None]
            continue
        levels = [source.level for source in inputs if source.column == name]
        trained = [level for level in (*levels, dataset.reference_levels.get(name)) if level]
        cells = np.array(column.as_levels(trained), object)
        raw[:, list(own)] = cells[:, None] == np.array(list(own.values()), object)
        if new := sorted(set(cells) - {*trained, GAP}):
            notes.append(
                f"New values of {quoted(column.name)} count as none of the known ones: "
                f"{listed(map(quoted, new))}."
            )
    if n_gaps := int(np.sum(~np.isfinite(raw))):
        notes.append(f"Missing or infinite values, filled from the result's own rows: {n_gaps:,}.")
    known = dataset.X if dataset.unfilled is None else dataset.unfilled
    filled = Filler.learn(known[:, used]).fill(raw)

    predictor = ranking.predictor(with_rows(dataset, sampled_rows(dataset)))
    predictions = predictor._replace(features=ranking.narrowed().features).predict(filled)
    notes.append(f"The predictions are those of {predictor.model.kind}.")
    outputs = dataset.target.output_columns(predictions)
    features = [(feature.name, feature.values(filled)) for feature in ranking.narrowed().features]
    return [_row_names(dataset, table), *features, *outputs], notes


def _row_names(dataset: Dataset, table: Table) -> tuple[str, list[str]]:
    """The column that named the result's own rows, since a few new rows cannot show which it is."""
    if dataset.origin and (column := table.find(dataset.origin.row_heading)):
        return column.name, column.cells()
    # In a few rows any text is different each time, so a category would pass for an identifier.
    known = {source.column.casefold() for source in dataset.inputs}
    known |= {dataset.origin.label.casefold()} if dataset.origin else set()
    return table.row_names(table.treatments(n for n in table.columns if n.casefold() in known))


def _numbers(column: Column, table: Table) -> Floats:
    if (words := column.word_rows()).size:
        raise DataError(
            f"Column {quoted(column.name)} held numbers, but {table.places.name(words[0])} has "
            f"{quoted(column.text(words[0]))}. Write a number there, or leave the cell empty."
        )
    return column.numbers
