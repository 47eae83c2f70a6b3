"""Reading a file's bytes, which needs none of the libraries that read tables."""

from os import PathLike
from pathlib import Path

from jumpforest.engine.errors import DataError
from jumpforest.engine.tables.limits import check_size

FilePath = str | PathLike[str]

RUN_HEADER = "jumpforest.json"
"""The member that marks an archive as a saved run."""


def read_file(path: FilePath, most: int = -1) -> bytes:
    """All of it, or its first `most` bytes."""
    try:
        if most < 0:
            check_size(Path(path).stat().st_size)
        elif not Path(path).is_file():  # A pipe would lose them.
            return b""
        with Path(path).open("rb") as file:
            return file.read(most)
    except OSError as error:
        raise DataError(f"Cannot read “{path}”: {error.strerror}.") from error
