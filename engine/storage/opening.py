"""Opens whatever holds a run. Each reader is imported when a file needs it, to start quickly."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jumpforest.engine.errors import DataError
from jumpforest.engine.runs.frames import RunRecord
from jumpforest.engine.runs.info import RunInfo
from jumpforest.engine.storage import draws
from jumpforest.engine.storage.archive import (
    SUFFIX,
    is_run,
    refusing_damage,
    unpack,
    write_atomically,
)
from jumpforest.engine.storage.foreign.bayesbay import read_bayesbay
from jumpforest.engine.storage.foreign.eryn import SIGNATURE, read_eryn
from jumpforest.engine.tables.files import FilePath, read_file

if TYPE_CHECKING:
    from jumpforest.engine.forest.plugins.bundle import Plugins
    from jumpforest.engine.storage.saved import SavedRun
    from jumpforest.engine.tables.readers.columns import Grid


def read_record(source: Any, *, branch: str | None = None) -> RunRecord:
    """The record of a run, ours or another program's. No step is taken, and no code is run.

    Parameters
    ----------
    source : path, or BayesBay's inversion or results
        A saved run; Eryn's HDF5, finished or not; or a long table in CSV or Parquet, with a row
        for each component and columns for its `chain`, its `draw` and its parameters. A saved run
        of format 3 or earlier gives the last state, and up to 160 earlier sizes and losses.
    branch : str, optional
        Which of Eryn's branches, or of BayesBay's spaces, gives the components.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("run.csv").write_text("chain,draw,place\\n0,1,0.5\\n0,2,0.4\\n0,2,0.9\\n0,3,\\n")
    >>> read_record("run.csv").steps["k"].tolist()
    [1, 2, 0]
    """
    if isinstance(source, Mapping) or hasattr(source, "get_results"):
        return read_bayesbay(source, branch)
    if not isinstance(source, str | PathLike):
        raise TypeError(
            f"Expected a path, or BayesBay's results, and not a {type(source).__name__}."
        )
    found, name = open_path(source, branch=branch), Path(source).name
    if isinstance(found, RunRecord):
        return found
    from jumpforest.engine.storage.foreign.long_table import read_long_table
    from jumpforest.engine.tables.readers.columns import Grid

    if isinstance(found, Grid):
        return read_long_table(found, name)
    if found.run.past is None:
        raise DataError("The run was saved before its chain had made a step.")
    return RunRecord([found.run.past.record], info=RunInfo(name))


def save_record(record: RunRecord, path: FilePath) -> None:
    """Save the run of any sampler, for `read_record` and the app.

    Parameters
    ----------
    record : RunRecord
        From `run_sampler`, `RunRecord.from_draws` or another program's file.
    path : str or path
        By custom it ends in ``.jumpforest``.

    Examples
    --------
    >>> save_record(RunRecord.from_draws([[[0.5], [0.4, 0.9]]], ["place"]), "run.jumpforest")
    >>> read_record("run.jumpforest").steps["k"].tolist()
    [1, 2]
    """
    write_atomically(Path(path), draws.record_file(record))


def open_path(
    path: FilePath, plugins: "Plugins | None" = None, branch: str | None = None
) -> "RunRecord | SavedRun | Grid":
    """As `open_content`. An HDF5 file is read in parts, and so may be of any size."""
    if read_file(path, most=len(SIGNATURE)) == SIGNATURE:
        return read_eryn(Path(path), Path(path).name, branch)
    if branch is not None:
        raise DataError("Only Eryn's files have branches to choose from.")
    return open_content(read_file(path), Path(path).name, plugins)


def open_content(
    content: bytes, name: str, plugins: "Plugins | None" = None
) -> "RunRecord | SavedRun | Grid":
    """The run of any sampler, a run of our own chain, or else a table that is not plainly a run."""
    if content.startswith(SIGNATURE):
        return read_eryn(content, name)
    if is_run(content) or name.endswith(SUFFIX):
        with refusing_damage():
            if draws.KEY in (document := unpack(content)):
                return draws.read_draws(document)
        from jumpforest.engine.storage.saved import run_in

        return run_in(document) if plugins is None else run_in(document, plugins)
    from jumpforest.engine.storage.foreign.long_table import is_long_table, read_long_table
    from jumpforest.engine.tables.readers.formats import read_grid

    grid = read_grid(content)
    return read_long_table(grid, name) if is_long_table(grid) else grid
