"""Where the commands write: results to files or standard output, and all else to standard error."""

import os
from collections.abc import Iterable
from pathlib import Path

import click

from jumpforest.engine.errors import DataError
from jumpforest.engine.storage.archive import write_atomically


def tell(*lines: str) -> None:
    for line in lines:
        click.echo(line, err=True)


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse, before any work, a file that cannot be written or that would replace another."""
    taken = [path.resolve() for path in inputs if path]
    for path in filter(None, outputs):
        if os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path):
            continue  # A pipe or a device.
        target = path.resolve()
        if target in taken:
            raise DataError(f"Cannot write “{path}”: this command already uses that file.")
        if os.path.isdir(target):
            raise DataError(f"Cannot write “{path}”: it is a folder.")
        if not (os.path.isdir(target.parent) and os.access(target.parent, os.W_OK)):
            raise DataError(f"Cannot write “{path}”: its folder is missing or read-only.")
        taken.append(target)


def write(path: Path | None, content: bytes) -> None:
    """Write to `path`, or else to standard output without the byte-order mark."""
    if path is None:
        click.echo(content.removeprefix("\ufeff".encode()), nl=False)
        return
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(content)
        else:
            write_atomically(path, content)
    except OSError as error:
        raise DataError(f"Cannot write “{path}”: {error.strerror}.") from error
    tell(f"Wrote {path}")
