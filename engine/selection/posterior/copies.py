"""Columns so alike that the data cannot tell which of them matters."""

from collections.abc import Mapping, Sequence, Set

import numpy as np

from jumpforest.engine.tables.dataset import Dataset

_ALIKE, _ALL_BUT_EQUAL = 0.9, 0.995
_SETTLED, _LEAST_PROBABILITY = 0.95, 0.02
_MOST_ROWS, _MOST_LEADERS = 2000, 100


def near_copies(
    dataset: Dataset, probabilities: Mapping[str, float], held: Sequence[Set[str]]
) -> list[tuple[str, ...]]:
    """Groups of correlated columns that take turns in the draws, in the order of the table.

    `held` has the input columns of each draw.
    """
    names = [source.column for source in dataset.inputs]
    _, firsts, counts = np.unique(names, return_index=True, return_counts=True)
    places = {names[p]: p for p in np.sort(firsts[counts == 1])}
    places |= {s.column: p for p, s in enumerate(dataset.inputs) if s.level is None}
    likeliest = sorted(places, key=lambda name: -probabilities.get(name, 0.0))
    X = dataset.X[:: 1 + len(dataset.X) // _MOST_ROWS]
    centred = (X - X.mean(axis=0, dtype=np.float64)).astype(np.float32)
    centred /= np.linalg.norm(centred, axis=0).clip(1e-30)
    groups, taken = [], set[str]()
    for leader in likeliest[:_MOST_LEADERS]:
        if leader in taken or not _LEAST_PROBABILITY < probabilities.get(leader, 0.0) < _SETTLED:
            continue
        likeness, group = np.abs(centred[:, places[leader]] @ centred), [leader]
        for name in (name for name in likeliest if likeness[places[name]] > _ALIKE):
            if name in taken or name == leader or probabilities.get(name, 0.0) >= _SETTLED:
                continue
            if likeness[places[name]] > _ALL_BUT_EQUAL or _takes_turns(name, group, held):
                group.append(name)
        taken.update(group)
        if len(group) > 1:
            groups.append(tuple(sorted(group, key=places.__getitem__)))
    return groups


def _takes_turns(name: str, group: Sequence[str], held: Sequence[Set[str]]) -> bool:
    """Whether the draws hold it far more often without the group than with it."""
    has_own = np.array([name in columns for columns in held])
    has_group = np.array([not columns.isdisjoint(group) for columns in held])
    alone = (has_own & ~has_group).mean()
    is_rival = (has_own & has_group).mean() < has_own.mean() * has_group.mean()
    return bool(alone > _LEAST_PROBABILITY and is_rival)
