"""Between the chain's forest and weights, and the dict that a plug-in sees."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.forest.features.rules import tree_name
from jumpforest.engine.forest.features.trees import Forest, Tree
from jumpforest.engine.forest.objectives.base import Change
from jumpforest.engine.forest.plugins.custom import State
from jumpforest.engine.tables.dataset import Dataset

_MOST_DESCRIBED = 12


def as_state(forest: Forest, weights: Floats) -> State:
    """Sorted, so that a plug-in cannot tell in which order the trees arrived."""
    return dict(sorted(zip(forest.trees, weights.tolist(), strict=True)))


def state_after(forest: Forest, change: Change) -> State:
    pairs = enumerate(zip((*forest.trees, *change.added), change.weights.tolist(), strict=True))
    return dict(sorted(pair for position, pair in pairs if position not in change.removed))


def as_change(forest: Forest, state: State) -> Change:
    removed = tuple(place for place, tree in enumerate(forest.trees) if tree not in state)
    added = tuple(tree for tree in state if tree not in forest)
    return Change(removed, added, np.array([state.get(t, 0.0) for t in (*forest.trees, *added)]))


def simplex_fault(state: Mapping[Any, Any]) -> str:
    """Why this is no point of a simplex; empty if it is one."""
    if unknown := [key for key in state if not isinstance(key, Tree)]:
        return f"its key {unknown[0]!r} is not a tree"
    for weight in state.values():
        if not (isinstance(weight, int | float | np.number) and 0 <= weight < math.inf):
            return f"it has a weight of {weight}"
    if state and abs((total := sum(state.values())) - 1) > 1e-9:
        return f"its weights sum to {total:.6g}"
    return ""


def describe(values: Mapping[Any, Any], dataset: Dataset) -> str:
    """A state or some draws, with the trees by name."""

    def written(value: Any) -> str:
        if isinstance(value, Tree) and max(value.columns) < dataset.X.shape[1]:
            return tree_name(value, dataset)
        return f"{value:.4g}" if isinstance(value, float) else str(value)

    pairs = [f"{written(key)}: {written(value)}" for key, value in values.items()]
    if len(pairs) > _MOST_DESCRIBED:
        pairs[_MOST_DESCRIBED:] = [f"and {len(pairs) - _MOST_DESCRIBED:,} more"]
    return "{" + ", ".join(pairs) + "}"
