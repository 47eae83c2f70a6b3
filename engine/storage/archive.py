"""The container of a saved run: a zip file of one JSON document and the arrays that it names."""

import hashlib
import io
import json
import os
import secrets
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from jumpforest.engine.errors import DataError
from jumpforest.engine.tables.files import RUN_HEADER
from jumpforest.engine.tables.limits import zip_members

FORMAT = 4
SUFFIX = ".jumpforest"

_ARRAY = "$array"
_CHECKSUM = b"sha256:"
"""Starts the zip file's comment, which is its last bytes. The digest of all before it follows."""
_DIGEST_LENGTH = 64


def is_run(content: bytes) -> bool:
    """Whether a file starts as a saved run does, even if it is cut short."""
    return content.startswith(b"PK\x03\x04") and content[30:].startswith(RUN_HEADER.encode())


def pack(document: dict[str, Any]) -> bytes:
    arrays: dict[str, Any] = {}

    def set_aside(value: Any) -> object:
        if isinstance(value, np.generic):
            return value.item()
        arrays[name := f"{len(arrays)}.npy"] = value
        return {_ARRAY: name}

    header = json.dumps({"format": FORMAT, **document}, default=set_aside)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(RUN_HEADER, header)
        for name, array in arrays.items():
            with archive.open(name, "w") as member:
                np.save(member, array, allow_pickle=False)
        archive.comment = _CHECKSUM + bytes(_DIGEST_LENGTH)
    return _signed(content.getvalue())


def _signed(content: bytes) -> bytes:
    body = content[:-_DIGEST_LENGTH]
    return body + hashlib.sha256(body).hexdigest().encode()


def unpack(content: bytes) -> dict[str, Any]:
    is_ours = is_run(content) or (
        zipfile.is_zipfile(io.BytesIO(content)) and RUN_HEADER in zip_members(content)
    )
    if not is_ours:
        raise DataError("The file is not a run saved by jumpforest.")
    zip_members(content)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        header = archive.read(RUN_HEADER)
        if (version := json.loads(header)["format"]) > FORMAT:
            raise DataError(
                f"The run was saved in format {version} by a newer jumpforest, and this one reads "
                f"formats up to {FORMAT}. Update jumpforest to open it."
            )
        if version > 1 and _signed(content) != content:
            raise DataError("The saved run is damaged or was edited: its checksum differs.")
        unread = set(archive.namelist())

        def fetch(entry: dict[str, Any]) -> object:
            if _ARRAY not in entry:
                return entry
            unread.remove(entry[_ARRAY])  # Once each, or the limit on size would mean nothing.
            with archive.open(entry[_ARRAY]) as member:
                return np.lib.format.read_array(member, allow_pickle=False)

        document: dict[str, Any] = json.loads(header, object_hook=fetch)
        return document


def write_atomically(path: Path, content: bytes) -> None:
    """Afterwards `path` holds all of `content`, or what it held before."""
    target = path.resolve()
    draft = target.with_name(f".jumpforest-{secrets.token_hex(6)}.part")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def refusing_damage() -> Iterator[None]:
    try:
        yield
    except DataError:
        raise
    except Exception as error:  # A damaged archive can fail in any of its parts, in any way.
        raise DataError("The saved run is damaged or cut short, and cannot be opened.") from error


def are_within(low: float, high: float, values: Any) -> bool:
    numbers = np.asarray(values, dtype=np.float64)
    return bool((np.isfinite(numbers) & (low <= numbers) & (numbers <= high)).all())


def require(is_sound: bool) -> None:
    if not is_sound:
        raise ValueError("Its parts do not fit together.")
