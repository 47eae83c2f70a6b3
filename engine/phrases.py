"""Pieces of notes and errors, kept short however large their subject is."""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterable

_MAX_ITEMS = 5
_MAX_CHARACTERS = 40


def quoted(text: object) -> str:
    whole = str(text)
    return f"“{whole}”" if len(whole) <= _MAX_CHARACTERS else f"“{whole[:_MAX_CHARACTERS]}…”"


def listed(items: Iterable[object]) -> str:
    words = [str(item) for item in items]
    rest = f" and {len(words) - _MAX_ITEMS:,} more" if len(words) > _MAX_ITEMS else ""
    return ", ".join(words[:_MAX_ITEMS]) + rest


def lines(numbers: Iterable[int], unit: str = "line") -> str:
    found = list(numbers)
    return f"{unit}{'' if len(found) == 1 else 's'} {listed(found)}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def install_command(package: str) -> str:
    """The command that installs into the environment in use, which a bare `pip` may miss."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join([sys.executable, "-m", "pip", "install", package])


def figure(number: float, digits: int = 3, sign: str = "-") -> str:
    """To about `digits` figures. Only a very large or a very small number gets an exponent."""
    is_whole = 10**digits - 0.5 <= abs(number) < 1e9
    return format(number + 0.0, f"{sign},.0f" if is_whole else f"{sign}.{digits}g")
