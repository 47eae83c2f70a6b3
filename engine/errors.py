"""The errors that users see: of their files, and of their code."""

import math
import traceback
from collections.abc import Callable
from typing import Any, TypeVar

_Value = TypeVar("_Value")


class DataError(ValueError):
    """A table or a run cannot be found, read or used. The message is written for the user.

    Examples
    --------
    >>> from jumpforest.engine import DataError, read_dataset
    >>> try:
    ...     read_dataset("no such file.csv")
    ... except DataError as error:
    ...     print(error)
    Cannot read “no such file.csv”: No such file or directory.
    """


class Rejection(Exception):
    """A proposal cannot be made. The chain stays where it is, which is no error."""


class PluginError(RuntimeError):
    """A user's move, energy or loss raised an exception, or gave a value that cannot be used.

    The chain is left as it was before the step, so its run can be looked at.

    Attributes
    ----------
    plugin : str
        The name of the move, energy or loss.
    problem : str
        What went wrong.
    term : str
        The part at fault: "code", "draws", "reverse", "odds", "jacobian" or "weights".
    step : int or None
        The number of the step that could not be taken.
    proposal : str
        The state and the draws that led to it.
    trace : str
        The traceback through the user's code, if that raised an exception.
    record : RunRecord or None
        From `Chain.run`, the steps that it took before this one.

    Examples
    --------
    >>> from jumpforest.engine import Chain, CustomEnergy, load_dataset
    >>> class Broken(CustomEnergy):
    ...     name = "broken"
    ...     def value(self, state):
    ...         return float("nan")
    >>> try:
    ...     Chain(load_dataset("toy"), energies=[Broken]).step()
    ... except PluginError as error:
    ...     print(error.step, error.problem)
    1 `value` gave nan, and not a number.
    """

    def __init__(self, plugin: str, problem: str, term: str = "code", trace: str = "") -> None:
        super().__init__(plugin, problem)
        self.plugin, self.problem, self.term, self.trace = plugin, problem, term, trace
        self.step: int | None = None
        self.proposal = ""
        self.record: Any = None

    @property
    def headline(self) -> str:
        when = f" at step {self.step:,}" if self.step else ""
        return f"The plug-in “{self.plugin}” failed{when}. {self.problem}"

    def __str__(self) -> str:
        return f"{self.headline}\n{self.proposal}".rstrip()


def call(plugin: str, method: Callable[..., _Value], *arguments: Any) -> _Value:
    """Call a user's method, and blame the plug-in for any exception."""
    try:
        return method(*arguments)
    except (Rejection, PluginError):
        raise
    except Exception as error:
        frames = error.__traceback__ and error.__traceback__.tb_next
        trace = "".join(traceback.format_exception(type(error), error, frames))
        problem = f"`{getattr(method, '__name__', plugin)}` raised {type(error).__name__}: {error}"
        raise PluginError(plugin, problem, trace=trace) from error


def call_for_number(
    plugin: str, method: Callable[..., Any], *arguments: Any, infinity: float = 0.0
) -> float:
    """As `call`, for a method that must give a finite number, or else `infinity`."""
    value = call(plugin, method, *arguments)
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not (math.isfinite(number) or number == infinity):
        shown = repr(value) if value is None or isinstance(value, str) else str(value)
        raise PluginError(plugin, f"`{method.__name__}` gave {shown}, and not a number.")
    return number
