"""`jumpforest density`."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from jumpforest.engine import (
    DataError,
    ParzenDensity,
    ProjectionPursuitDensity,
    SupportVectorDensity,
)
from jumpforest.engine.phrases import counted, listed, quoted
from jumpforest.engine.storage.exports import to_csv
from jumpforest.engine.tables.reading import open_table
from jumpforest.explorer.cli.output import check_outputs, tell, write

_METHODS = {
    "pursuit": ProjectionPursuitDensity,
    "parzen": ParzenDensity,
    "svm": SupportVectorDensity,
}


def run(
    file: Path,
    columns: Sequence[str],
    transpose: bool,
    drop: Sequence[str],
    bounds: Sequence[tuple[str, float, float]],
    method: str,
    seed: int,
    output: Path | None,
) -> None:
    check_outputs([output], [file])
    table = open_table(file, transpose=transpose)
    X, names, row_names, notes = table.measurements(columns, drop)
    limits = {table.column(name).name: (low, high) for name, low, high in bounds}
    if unused := [quoted(name) for name in limits if name not in names]:
        raise DataError(f"These have a bound, but are no columns of the density: {listed(unused)}.")
    model = _METHODS[method](bounds=limits or None, random_state=seed)
    frame = pd.DataFrame(X, columns=names)
    with warnings.catch_warnings(record=True) as caught:
        try:
            scores = model.fit(frame).score_samples(frame)
        except ValueError as error:
            raise DataError(f"Cannot fit a density: {error}") from error
    tell(
        f"{counted(len(X), 'row')} and {counted(len(names), 'column')}: "
        f"{listed(map(quoted, names))}.",
        *notes,
        *(f"Warning: {warning.message}" for warning in caught),
        f"The mean log density of these rows is {scores.mean():.4g}.",
    )
    write(output, to_csv([row_names, ("log density", scores)]))
