"""Reads plug-ins from Python files. Only the command line and Python call this: it runs them."""

import inspect
import runpy
import sys
import traceback
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from jumpforest.engine.forest.plugins.bundle import Plugins
from jumpforest.engine.forest.plugins.custom import CustomEnergy, CustomLoss, CustomMove, Plugin
from jumpforest.engine.forest.plugins.errors import PluginError
from jumpforest.engine.forest.plugins.likelihoods import CustomLikelihood
from jumpforest.engine.tables.dataset import DataError

_KINDS = "CustomMove, CustomEnergy, CustomLoss or CustomLikelihood"


def gather_plugins(given: Iterable[Any]) -> Plugins:
    """From moves, energies and a loss, as classes or instances, and files that define some."""
    items = [given] if isinstance(given, str | PathLike | type | Plugin) else given
    found = [
        plugin
        for item in items
        for plugin in (_defined_in(Path(item)) if isinstance(item, str | PathLike) else [item])
    ]

    def of_kind(base: type) -> list[Any]:
        return [x for x in found if issubclass(x if inspect.isclass(x) else type(x), base)]

    if unknown := [x for x in found if x not in of_kind(Plugin)]:
        raise TypeError(f"{unknown[0]!r} is no {_KINDS}.")
    if len(losses := of_kind(CustomLoss)) > 1:
        raise DataError(f"A chain has one loss, but the plug-ins have {len(losses)}.")
    try:
        loss = losses[0] if losses else None
        return Plugins.of(
            of_kind(CustomMove), of_kind(CustomEnergy), loss, of_kind(CustomLikelihood)
        )
    except (TypeError, ValueError) as error:
        raise DataError(f"The plug-ins cannot be used. {error}") from error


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
    instances = [value for value in public if isinstance(value, Plugin)]
    own = [x for x in public if inspect.isclass(x) and x.__module__ == module]
    classes = [
        cls
        for cls in dict.fromkeys(own)
        if issubclass(cls, Plugin)
        and not any(type(instance) is cls for instance in instances)
        and ("name" in vars(cls) or not cls.__subclasses__())
    ]
    if not (instances or classes):
        raise DataError(f"“{file.name}” defines no {_KINDS}.")
    return [*classes, *instances]
