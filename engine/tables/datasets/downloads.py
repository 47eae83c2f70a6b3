"""Finding the file of a data set: in the user's folder, in the cache, or by download."""

import os
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pooch
from numpy.typing import NDArray

from jumpforest.engine.tables.dataset import DataError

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
    if local := find_local(remote.name):
        try:
            return _read_verified(remote, local, read)
        except DataError as error:
            raise DataError(f"{error} Replace {local} with {remote.url}, or remove it.") from error

    cached = cache_folder() / remote.name
    try:
        if cached.is_file():
            try:
                return _read_verified(remote, cached, read)
            except DataError:
                cached.unlink(missing_ok=True)
        downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
        cache = pooch.create(cache_folder(), "", registry={remote.name: remote.sha256})
        cache.urls[remote.name] = remote.url
        cache.fetch(remote.name, downloader=downloader)
        try:
            return read(cached)
        except DataError:
            cached.unlink(missing_ok=True)
            raise
    except (OSError, ValueError) as error:
        raise DataError(f"{_cause(remote, error)} {_remedy(remote)}") from error


def _read_verified(remote: RemoteFile, path: Path, read: Callable[[Path], Content]) -> Content:
    try:
        is_intact = remote.sha256 is None or pooch.file_hash(str(path)) == remote.sha256
    except OSError as error:
        raise DataError(f"{remote.name} cannot be read ({error.strerror}).") from error
    if not is_intact:
        raise DataError(f"{remote.name} has the wrong checksum.")
    return read(path)


def _cause(remote: RemoteFile, error: OSError | ValueError) -> str:
    if isinstance(error, DataError):
        return f"The download was discarded. {error}"
    if not isinstance(error, OSError):
        return f"The download was discarded. {remote.name} has the wrong checksum."
    # Network errors are OSErrors too, told apart by their `response`.
    if not hasattr(error, "response"):
        reason = f"the cache {cache_folder()} cannot be written (JUMPFOREST_CACHE moves it)"
    elif error.response is None:
        reason = "the server cannot be reached"
    else:
        reason = f"the server answered {error.response.status_code}"
    return f"{remote.name} is missing, and cannot be downloaded: {reason}."


def _remedy(remote: RemoteFile) -> str:
    folder = os.environ.get("JUMPFOREST_DATA")
    place = f"{folder} (JUMPFOREST_DATA)" if folder else "a folder that JUMPFOREST_DATA names"
    return f"Save {remote.url} under that name in {place}."
