"""The file that `jumpforest serve` opens."""

from pathlib import Path
from typing import Any

from jumpforest.engine import DataError
from jumpforest.engine.forest.plugins.bundle import Plugins
from jumpforest.engine.storage.archive import SUFFIX, is_run
from jumpforest.engine.storage.saved import read_run
from jumpforest.engine.tables.files import read_file
from jumpforest.explorer.cli.tables import describe, read_given
from jumpforest.explorer.session.project import Opening


def read_opening(file: Path, plugins: Plugins, **table: Any) -> Opening:
    """The file is read here and once, so a fault in it shows before the server starts."""
    if file.suffix == SUFFIX or is_run(read_file(file)):
        if any(value and value != "auto" for value in table.values()):
            raise DataError("A saved run takes no --target, nor any other option of a table.")
        opening = Opening.of_saved(read_run(read_file(file), plugins))
    else:
        opening = Opening.of(read_given(file, plugins, **table), plugins=plugins)
    describe(opening.dataset)
    return opening
