"""The file that `jumpforest serve` opens."""

from pathlib import Path
from typing import Any

from jumpforest.engine import DataError, RunRecord
from jumpforest.engine.forest.plugins.bundle import Plugins
from jumpforest.engine.storage.archive import SUFFIX, is_run
from jumpforest.engine.storage.opening import open_path
from jumpforest.engine.storage.saved import SavedRun
from jumpforest.engine.tables.files import read_file
from jumpforest.engine.tables.parsed_table import Table
from jumpforest.explorer.cli.output import tell
from jumpforest.explorer.cli.tables import describe, read_given
from jumpforest.explorer.session.project import Opening


def read_opening(
    file: Path, plugins: Plugins, branch: str | None = None, **table: Any
) -> Opening | RunRecord:
    """The file is read here, so a fault in it shows before the server starts."""
    is_table = any(value and value != "auto" for value in table.values())
    if is_table and (file.suffix == SUFFIX or is_run(read_file(file, most=100))):
        raise DataError("A saved run takes no --target, nor any other option of a table.")
    found = None if is_table else open_path(file, plugins, branch)
    if isinstance(found, RunRecord):
        tell(*found.info.notes)
        return found
    if isinstance(found, SavedRun):
        opening = Opening.of_saved(found)
    elif found is None:
        opening = Opening.of(read_given(file, plugins, **table), plugins=plugins)
    else:
        opening = Opening.of(Table(file.name, found).to_dataset(None), plugins=plugins)
    describe(opening.dataset)
    return opening
