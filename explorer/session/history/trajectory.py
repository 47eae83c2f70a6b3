"""The recent path of three trees' weights, as the simplex view draws it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jumpforest.engine import Tree
from jumpforest.engine.arrays import Floats
from jumpforest.engine.forest.analysis.history.steps import StepSummary
from jumpforest.engine.forest.analysis.ternary import to_plane
from jumpforest.engine.forest.chain.events import AnyMove


@dataclass(frozen=True, eq=False)
class Trajectory:
    corners: tuple[Tree, ...]
    weights: tuple[float | None, ...]
    """Of each corner's tree now; None if it is not in the forest."""
    points: Floats
    """Oldest first, shape (n_moments, 2)."""
    jumps: tuple[tuple[int, AnyMove], ...]
    """The accepted jumps, each with the position of its point."""
    reflections: tuple[int, ...]
    """The positions of the points at which reflection held one of these trees at zero."""


def choose_corners(leaders: Sequence[Tree], pinned: Sequence[Tree]) -> tuple[Tree, ...]:
    """The leaders, with pinned trees in place of the last ones. Those that stay do not move."""
    waiting = [tree for tree in pinned[:3] if tree not in leaders]
    corners = list(leaders)
    while waiting and len(corners) < 3:
        corners.append(waiting.pop())
    for place in reversed(range(len(corners))):
        if waiting and corners[place] not in pinned:
            corners[place] = waiting.pop()
    return tuple(corners)


def trace_trajectory(moments: Sequence[StepSummary], corners: tuple[Tree, ...]) -> Trajectory:
    found = [[moment.weight_of(tree) for tree in corners] for moment in moments]
    weights = np.zeros((len(moments), 3))
    weights[:, : len(corners)] = np.nan_to_num(np.array(found, dtype=float))
    jumps = tuple(
        (position, mark.move) for position, moment in enumerate(moments) for mark in moment.accepted
    )
    reflections = tuple(
        position
        for position, moment in enumerate(moments)
        if moment.reflected and 0 in found[position]
    )
    return Trajectory(corners, tuple(found[-1]), to_plane(weights), jumps, reflections)
