"""`jumpforest apply`."""

from collections.abc import Sequence
from pathlib import Path

from jumpforest.engine import DataError
from jumpforest.engine.forest.plugins.files import gather_plugins
from jumpforest.engine.selection.results.applying import apply_result
from jumpforest.engine.storage.exports import to_csv
from jumpforest.engine.storage.saved import read_run
from jumpforest.engine.tables.files import read_file
from jumpforest.engine.tables.reading import open_table
from jumpforest.explorer.cli.output import check_outputs, tell, write


def run(
    saved: Path, file: Path, transpose: bool, output: Path | None, plugin_files: Sequence[Path]
) -> None:
    check_outputs([output], [saved, file, *plugin_files])
    result = read_run(read_file(saved), gather_plugins(plugin_files)).result
    if result is None:
        raise DataError(
            "The run holds a chain, and no result. Save one from the Results tab, or with "
            "jumpforest select --save."
        )
    columns, notes = apply_result(result, open_table(file, transpose=transpose))
    tell(*notes)
    write(output, to_csv(columns))
