"""Seeds the generators that a sampler keeps for itself.

Otherwise no seed would repeat a run, and the copies in several processes would all draw the same
numbers, which would make their chains agree.
"""

import io
import random
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import cloudpickle
import numpy as np

_KINDS = np.random.Generator, np.random.RandomState, random.Random


class _Finder(cloudpickle.Pickler):  # type: ignore[misc]
    """It visits all that a worker would receive."""

    def __init__(self) -> None:
        super().__init__(io.BytesIO())
        self.found: list[Any] = []
        self.modules: set[str] = set()

    def persistent_id(self, value: Any) -> str | None:
        if isinstance(value, _KINDS):
            self.found.append(value)
        elif callable(value):
            self.modules.add(getattr(value, "__module__", ""))
        return "" if isinstance(value, (*_KINDS, np.ndarray)) else None


def generators_of(sampler: object) -> list[Any]:
    """NumPy's and Python's own, those that it refers to, and those of its functions' modules."""
    finder = _Finder()
    with suppress(Exception):  # What cannot be pickled runs in this process alone.
        finder.dump(sampler)
    # A script's functions are pickled with the globals that they use, so the rest are left alone.
    modules = filter(
        None, map(sys.modules.get, sorted(filter(None, finder.modules - {"__main__"})))
    )
    named = [value for own in modules for value in vars(own).values() if isinstance(value, _KINDS)]
    every = [np.random, random, *finder.found, *named]
    return [*{id(own): own for own in every if not isinstance(own, random.SystemRandom)}.values()]


@contextmanager
def seeded(generators: Sequence[Any], key: Sequence[int], states: Sequence[Any]) -> Iterator[None]:
    """They go on from `states`, if there are any. Afterwards each is as the user had it."""
    before = states_of(generators)
    if len(states) == len(generators):
        _restore_all(generators, states)
    else:
        seeds = np.random.SeedSequence([*key, 1]).generate_state(len(generators)).tolist()
        for generator, seed in zip(generators, seeds, strict=True):
            if isinstance(generator, np.random.Generator):
                generator.bit_generator.state = type(generator.bit_generator)(seed).state
            else:
                generator.seed(seed)
    try:
        yield
    finally:
        _restore_all(generators, before)


def states_of(generators: Sequence[Any]) -> list[Any]:
    return list(map(_state, generators))


def _state(generator: Any) -> Any:
    if isinstance(generator, np.random.Generator):
        return generator.bit_generator.state
    return (
        generator.getstate()
        if hasattr(generator, "getstate")
        else generator.get_state(legacy=False)
    )


def _restore_all(generators: Sequence[Any], states: Sequence[Any]) -> None:
    for generator, state in zip(generators, states, strict=True):
        if isinstance(generator, np.random.Generator):
            generator.bit_generator.state = state
        elif hasattr(generator, "setstate"):
            generator.setstate(state)
        else:
            generator.set_state(state)
