"""How large a file and a table may be. Each limit is checked before the memory is spent."""

import io
import zipfile
from types import ModuleType

from jumpforest.engine.errors import DataError

LARGEST_UPLOAD = 256 * 2**20
LARGEST_UNPACKED = 2**30
MOST_ROWS = 5_000_000
MOST_COLUMNS = 200_000
MOST_CELLS = 110_000_000
LARGEST_NUMBER = 1e150
"""Its square is still finite."""

_BLOCK = 2**22


def check_size(n_bytes: int) -> None:
    if n_bytes > LARGEST_UNPACKED:
        raise DataError(
            f"The file holds more than {LARGEST_UNPACKED // 2**20:,} MB once unpacked, which is "
            "the limit. Keep fewer rows or columns."
        )


def check_shape(n_rows: int, n_columns: int) -> None:
    for count, limit, what in (
        (n_rows, MOST_ROWS, "rows"),
        (n_columns, MOST_COLUMNS, "columns"),
        (n_rows * n_columns, MOST_CELLS, "cells"),
    ):
        if count > limit:
            raise DataError(
                f"The table has more than {limit:,} {what}, which is the limit. Keep fewer {what}."
            )


def decompress(library: ModuleType, content: bytes) -> bytes:
    """Unpack with gzip, bz2 or lzma. None states a size that can be trusted, so it is measured."""
    with library.open(io.BytesIO(content)) as stream:
        while stream.read(_BLOCK):
            check_size(stream.tell())
    return bytes(library.decompress(content))


def zip_members(content: bytes) -> list[str]:
    """The names in an archive that is small enough. `zipfile` holds each to its stated size."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_size(sum(member.file_size for member in archive.infolist()))
        return archive.namelist()
