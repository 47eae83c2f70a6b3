"""Finding the file of a data set: in the user's folder, in the cache, or by download."""

import os
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pooch
from numpy.typing import NDArray

from jumpforest.engine.errors import DataError

Content = TypeVar("Content")

# To connect, then between two reads. An archive is built on request, so the second is longer.
TIMEOUT_SECONDS = (3.0, 15.0)

DAMAGED_ARCHIVE_ERRORS = (OSError, EOFError, ValueError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True)
class RemoteFile:
    """A file at a pinned address. Without `sha256`, its reader must verify what it decodes."""

    name: str
    url: str
    sha256: str | None = None


def find_local(name: str) -> Path | None:
    """The file `name` in the folder that JUMPFOREST_DATA names, or in its `original` folder."""
    folder = os.environ.get("JUMPFOREST_DATA")
    if not folder:
        return None
    root = Path(folder).expanduser()
    return next((path for path in (root / name, root / "original" / name) if path.is_file()), None)


def cache_folder() -> Path:
    return Path(os.environ.get("JUMPFOREST_CACHE") or pooch.os_cache("jumpforest")).expanduser()


def read_arrays(path: Path, *keys: str) -> list[NDArray[Any]]:
    """The arrays named `keys` in a NumPy archive."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            return [archive[key] for key in keys]
    except (KeyError, *DAMAGED_ARCHIVE_ERRORS) as error:
        raise DataError(
            f"{path} is not a NumPy archive with the arrays {', '.join(keys)}. "
            "Replace or remove it."
        ) from error


def read_remote(remote: RemoteFile, read: Callable[[Path], Content]) -> Content:
    """Apply `read`, which raises DataError on wrong content, to a verified copy of `remote`."""

    def read_verified(path: Path) -> Content:
        if remote.sha256 and pooch.file_hash(str(path)) != remote.sha256:
            raise DataError(f"{remote.name} has the wrong checksum.")
        return read(path)

    if local := find_local(remote.name):
        try:
            return read_verified(local)
        except (DataError, OSError) as error:
            raise DataError(f"{error} Replace {local} with {remote.url}, or remove it.") from error

    cached = cache_folder() / remote.name
    with suppress(DataError, OSError):
        return read_verified(cached)
    folder = os.environ.get("JUMPFOREST_DATA")
    place = f"{folder} (JUMPFOREST_DATA)" if folder else "a folder that JUMPFOREST_DATA names"
    remedy = f"Save {remote.url} under that name in {place}."
    try:
        cached.unlink(missing_ok=True)
        cache = pooch.create(cached.parent, "", registry={remote.name: None})
        cache.urls[remote.name] = remote.url
        cache.fetch(remote.name, downloader=pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS))
        return read_verified(cached)
    except DataError as error:
        cached.unlink()
        raise DataError(f"The download was discarded. {error} {remedy}") from error
    except OSError as error:
        missing = f"{remote.name} is missing, and cannot be downloaded"
        raise DataError(f"{missing}: {_cause(error)}. {remedy}") from error


def _cause(error: OSError) -> str:
    # Network errors are OSErrors too, told apart by their `response`.
    if not hasattr(error, "response"):
        return f"the cache {cache_folder()} cannot be written (JUMPFOREST_CACHE moves it)"
    if error.response is None:
        return "the server cannot be reached"
    return f"the server answered {error.response.status_code}"
