"""The moves and losses that exist. Each adds itself when its module is imported.

The tables stand apart so that `Settings` can check a name without importing what it names.
"""

import pkgutil
from importlib import import_module
from typing import Any

MOVES: dict[str, Any] = {}
LOSSES: dict[str, Any] = {}


def move_types(objective: str) -> list[Any]:
    """The kinds of move that an objective has, in their order on screen."""
    return sorted((m for m in MOVES.values() if objective in m.odds), key=lambda m: m.order)


def import_modules(package: str) -> None:
    """Import all of a package, so that a new file in it needs no other edit."""
    for module in pkgutil.iter_modules(import_module(package).__path__):
        import_module(f"{package}.{module.name}")
