"""Makes records of another program's draws, and refuses those that cannot be judged."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from jumpforest.engine.errors import DataError
from jumpforest.engine.phrases import quoted
from jumpforest.engine.runs.layout import Layout
from jumpforest.engine.runs.ragged import Ragged, component_bytes
from jumpforest.engine.runs.record import ChainRecord

LOG_LIKELIHOOD = "log_likelihood"
LEAST_DRAWS = 16
"""Of each chain. With fewer, R-hat has too few in each part to be computed."""

_TAKEN = {"chain", "step", "k"}


def parameter_names(given: Iterable[Any]) -> tuple[str, ...]:
    names = (given,) if isinstance(given, str) else tuple(map(str, given))
    if not names or len(set(names)) < len(names):
        raise DataError("`parameters` must give each of a component's parameters its own name.")
    if taken := sorted({"chain", "step"} & {*names}):
        raise DataError(f"A record has a column {quoted(taken[0])}. Rename that parameter.")
    return names


def number_row(names: Iterable[str]) -> np.dtype[np.void]:
    if taken := sorted(_TAKEN & {*names}):
        raise DataError(f"A record has a column {quoted(taken[0])}. Rename that quantity.")
    return np.dtype([(name, "f8") for name in names])


def ragged_chains(chains: Iterable[Iterable[Any]], n_parameters: int) -> list[Ragged]:
    joined = []
    for number, chain in enumerate(chains):
        draws: list[bytes] = []
        try:
            for draw in chain:
                draws.append(component_bytes(draw, n_parameters))
        except (TypeError, ValueError) as error:
            raise DataError(
                f"Draw {len(draws)} of chain {number} cannot be used: {error}. Give a list of "
                "chains, each a list of arrays of numbers."
            ) from error
        joined.append(Ragged.of_bytes(draws, n_parameters))
    return joined


def chains_of(
    parameters: tuple[str, ...],
    chains: Sequence[Ragged],
    numbers: Mapping[str, Sequence[Any]],
    n_points: int = 0,
) -> list[ChainRecord]:
    """Each of `numbers` has an array for each chain."""
    lengths = [len(draws.sizes) for draws in chains]
    if not chains or not all(lengths):
        which = f"Chain {lengths.index(0)}" if chains else "The run"
        raise DataError(f"{which} has no draws.")
    for name, values in numbers.items():
        if list(map(np.size, values)) != lengths:
            raise DataError(f"{quoted(name)} needs one value for each draw of each chain.")
    layout, records = Layout(number_row(numbers), parameters, n_points=n_points), []
    for number, draws in enumerate(chains):
        if where := first_unusable(draws, parameters):
            raise DataError(
                f"Draw {where[0]} of chain {number} has {where[1]}. Every parameter of a component "
                "must be a number. Leave out the slots that hold no component."
            )
        own = {name: values[number] for name, values in numbers.items()}
        records.append(ChainRecord.of_draws(layout, draws, own))
    return records


def first_unusable(draws: Ragged, parameters: Sequence[str]) -> tuple[int, str] | None:
    """The first draw with a parameter that is not finite, and that value in words."""
    if (is_finite := np.isfinite(draws.values)).all():
        return None
    row, column = np.argwhere(~is_finite)[0]
    value = str(draws.values[row, column]).replace("nan", "NaN")
    return int(draws.owners[row]), f"{value} for {quoted(parameters[column])}"
