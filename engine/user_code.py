"""Reads users' classes from Python files. Only the command line and Python call this."""

import inspect
import re
import runpy
import sys
import traceback
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from jumpforest.engine.errors import DataError, PluginError

KINDS = "CustomSampler, CustomMove, CustomEnergy, CustomLoss or CustomLikelihood"


class UserCode:
    """The base of every class that a user extends."""


def default_name(plugin: object) -> str:
    """SwapLeaf is swap_leaf."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", type(plugin).__name__).lower().strip("_")


def of_kind(found: Iterable[Any], base: type) -> list[Any]:
    """Its subclasses and its instances."""
    return [x for x in found if issubclass(x if inspect.isclass(x) else type(x), base)]


def gather(given: Iterable[Any]) -> list[Any]:
    """Classes and instances as they are, and what each file defines. The files are run."""
    items = [given] if isinstance(given, str | PathLike | type | UserCode) else given
    found = [
        plugin
        for item in items
        for plugin in (_defined_in(Path(item)) if isinstance(item, str | PathLike) else [item])
    ]
    if unknown := [x for x in found if not of_kind([x], UserCode)]:
        raise TypeError(f"{unknown[0]!r} is no {KINDS}.")
    return found


def _defined_in(file: Path) -> list[Any]:
    """Its instances, and its own classes but for those with an instance, and mere bases."""
    if not file.is_file():
        raise DataError(f"There is no file “{file}”.")
    module = f"jumpforest_plugin_{file.stem}"
    sys.path.append(str(file.resolve().parent))  # As a script can, it may import its neighbours.
    try:
        values = runpy.run_path(str(file), run_name=module)
    except Exception as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename != str(file):
            frames = frames.tb_next
        trace = "".join(traceback.format_exception(type(error), error, frames))
        raise PluginError(file.name, "The file could not be run.", trace=trace) from error
    public = [value for name, value in values.items() if not name.startswith("_")]
    instances = [value for value in public if isinstance(value, UserCode)]
    own = [x for x in public if inspect.isclass(x) and x.__module__ == module]
    classes = [
        cls
        for cls in dict.fromkeys(own)
        if issubclass(cls, UserCode)
        and not any(type(instance) is cls for instance in instances)
        and ("name" in vars(cls) or not cls.__subclasses__())
    ]
    if not (instances or classes):
        raise DataError(f"“{file.name}” defines no {KINDS}.")
    return [*classes, *instances]
