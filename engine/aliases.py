"""scikit-learn's names for the arguments `seed`, `chains` and `steps`."""

from typing import TypeVar

from numpy.random import RandomState

_Value = TypeVar("_Value", int, int | None)

RandomSource = int | RandomState | None


def either(name: str, value: _Value, default: _Value, alias: str, other: int | None) -> _Value:
    """The value of an argument that has two names, of which a call gives one."""
    if other is None:
        return value
    if value not in (default, other):
        raise ValueError(f"{name}={value} and {alias}={other} set the same thing. Give only one.")
    return other


def seed_from(seed: _Value, default: _Value, random_state: RandomSource) -> _Value:
    """A generator gives a seed, since a run is replayed from a number."""
    if isinstance(random_state, RandomState):
        random_state = random_state.randint(2**31 - 1)
    return either("seed", seed, default, "random_state", random_state)
