"""The Metropolis–Hastings decision of a user's kernel, which the app can then explain."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar

import numpy as np

State = TypeVar("State")


class Decision(NamedTuple):
    move: str
    accepted: bool
    terms: Mapping[str, float]
    log_uniform: float
    state: Any
    proposed: Any
    details: Mapping[str, Any]


_log: ContextVar[tuple[list[Any], bool] | None] = ContextVar("decisions", default=None)


def decide(
    move: str,
    state: State,
    proposed: State | None,
    rng: np.random.Generator,
    /,
    details: Mapping[str, Any] | None = None,
    **terms: float,
) -> State:
    """Accept or reject a proposal, and report it. The app gives each move a lane of its own.

    Parameters
    ----------
    move : str
        The name of the move, such as "birth".
    state, proposed : object
        The present state, and a new one. None is a proposal outside the prior, and is rejected.
    rng : Generator
        It gives the uniform draw.
    details : dict, optional
        Numbers, tuples of numbers or words by name, which the inspector lists.
    terms : float
        The parts of the log acceptance ratio, by names of your choice.

    Returns
    -------
    object
        `proposed` if it was accepted, and otherwise `state`.

    Examples
    --------
    >>> decide("birth", [], [0.3], np.random.default_rng(0), likelihood=4.0, prior=-1.5)
    [0.3]
    """
    log_ratio, log_uniform = sum(terms.values()), math.log(1 - rng.random())
    if math.isnan(log_ratio):
        raise ValueError(f"the log ratio of the move {move!r} is NaN. Its terms are {terms}")
    accepted = proposed is not None and bool(log_ratio >= log_uniform)
    if log := _log.get():
        entries, is_whole = log
        if is_whole:
            own = terms, log_uniform, state, proposed, details or {}
            entries.append(Decision(move, accepted, *own))
        else:
            entries += move, accepted
    return proposed if accepted and proposed is not None else state


@contextmanager
def reported(*, whole: bool) -> Iterator[list[Any]]:
    """Gathers each `Decision`, or only its move and then whether it was accepted."""
    entries: list[Any] = []
    token = _log.set((entries, whole))
    try:
        yield entries
    finally:
        _log.reset(token)
