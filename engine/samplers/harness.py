"""Calls a user's sampler: with its knobs set, its generators seeded, and its faults named."""

import inspect
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any

from jumpforest.engine.errors import DataError, PluginError, call
from jumpforest.engine.phrases import quoted
from jumpforest.engine.runs.draws import LOG_LIKELIHOOD, first_unusable, parameter_names
from jumpforest.engine.runs.ragged import Ragged
from jumpforest.engine.samplers.generators import generators_of, seeded, states_of
from jumpforest.engine.samplers.sampler import CustomSampler

USE_DATA = "use_data"
"""The one setting that is no knob of the sampler's."""

Values = Mapping[str, Any]

_OURS = str(Path(__file__).parent)


class Harness:
    """Several may share one sampler, if only one at a time is `applied`."""

    def __init__(self, sampler: Any) -> None:
        kind = sampler if inspect.isclass(sampler) else type(sampler)
        if not issubclass(kind, CustomSampler):
            raise TypeError(f"Expected a CustomSampler, and not {sampler!r}.")
        self.sampler: CustomSampler = call(kind.__name__, kind) if sampler is kind else sampler
        self.name = str(getattr(self.sampler, "name", kind.__name__))
        kernels = getattr(self.sampler, "kernels", None)
        if not (isinstance(kernels, Mapping) and kernels and all(map(callable, kernels.values()))):
            raise DataError(f"{self.name} needs `kernels`: a dict from names to functions.")
        self.parameters = parameter_names(getattr(self.sampler, "parameters", ()))
        for name, choices in self.sampler.knobs.items():
            _check_knob(self.sampler, name, choices)
        self.defaults: Values = {name: getattr(self.sampler, name) for name in self.sampler.knobs}
        self.defaults = {**self.defaults, USE_DATA: self.sampler.data is not None}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_generators"}

    @cached_property
    def _generators(self) -> list[Any]:
        return generators_of(self.sampler)

    def generator_states(self) -> list[Any]:
        return states_of(self._generators)

    def has(self, method: str) -> bool:
        """Whether the sampler has one of the optional methods."""
        own = getattr(self.sampler, method)
        return bool(own) and getattr(own, "__func__", own) is not getattr(CustomSampler, method)

    def allows(self, values: Values) -> bool:
        """Whether each is a value that its knob offers."""
        choices = {**self.sampler.knobs, USE_DATA: [False, True]}
        return all(
            name in choices and _is_offered(own, choices[name]) for name, own in values.items()
        )

    def data(self, values: Values) -> Any:
        return self.sampler.data if values.get(USE_DATA, True) else None

    def numbers(self, state: Any, data: Any) -> dict[str, float]:
        """The log-likelihood, which is 0 with the data off, and what the sampler tracks."""
        numbers = {}
        if self._has_likelihood:
            off = data is None
            numbers[LOG_LIKELIHOOD] = 0.0 if off else self.sampler.log_likelihood(state, data)
        if self._has_track:
            numbers.update(self.sampler.track(state))
        return numbers

    @cached_property
    def _has_likelihood(self) -> bool:
        return self.has("log_likelihood")

    @cached_property
    def _has_track(self) -> bool:
        return self.has("track")

    def ragged(self, draws: Sequence[bytes]) -> Ragged:
        ragged = Ragged.of_bytes(draws, len(self.parameters))
        if where := first_unusable(ragged, self.parameters):
            raise PluginError(self.name, f"A component has {where[1]}.")
        return ragged

    @contextmanager
    def applied(
        self, values: Values, key: Sequence[int], states: Sequence[Any] = ()
    ) -> Iterator[None]:
        """Any exception within is blamed on the sampler.

        Its own generators go on from `states`, or else are seeded by `key`.
        """
        before = {name: getattr(self.sampler, name) for name in self.sampler.knobs}
        try:
            for name in before:
                setattr(self.sampler, name, values.get(name, before[name]))
            with seeded(self._generators, key, states):
                yield
        except PluginError:
            raise
        except Exception as error:
            raise self._blamed(error) from error
        finally:
            for name, value in before.items():
                setattr(self.sampler, name, value)

    def _blamed(self, error: Exception) -> PluginError:
        frames = error.__traceback__
        while frames and _is_ours(frames.tb_frame.f_code.co_filename):
            frames = frames.tb_next
        if frames is None:  # It gave us something that we could not use.
            return PluginError(self.name, f"A result cannot be used: {error}.")
        problem = f"`{frames.tb_frame.f_code.co_name}` raised {type(error).__name__}: {error}"
        trace = "".join(traceback.format_exception(type(error), error, frames))
        return PluginError(self.name, problem, trace=trace)


def no_state(kernel: str) -> ValueError:
    return ValueError(f"the kernel {quoted(kernel)} returned None, and not the next state")


def _is_ours(file: str) -> bool:
    return str(Path(file).parent) == _OURS or Path(file).name in ("contextlib.py", "ragged.py")


def _is_offered(value: Any, choices: Sequence[Any]) -> bool:
    if isinstance(choices, list):
        return value in choices
    are_numbers = all(isinstance(own, Real) for own in (value, *choices))
    return are_numbers and len(choices) == 2 and bool(choices[0] <= value <= choices[1])


def _check_knob(sampler: CustomSampler, name: str, choices: Any) -> None:
    if name == USE_DATA or not hasattr(sampler, name):
        raise DataError(f"The knob {quoted(name)} must be an attribute of the sampler.")
    value = getattr(sampler, name)
    is_plain = isinstance(choices, list | tuple) and all(isinstance(c, str | Real) for c in choices)
    if not (is_plain and _is_offered(value, choices)):
        raise DataError(
            f"The knob {quoted(name)} needs a tuple (low, high), or a list of words or numbers, "
            f"that holds its value {value!r}."
        )
