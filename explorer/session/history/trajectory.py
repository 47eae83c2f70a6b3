"""The recent path of three trees' weights, as the simplex view draws it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jumpforest.engine import Tree
from jumpforest.engine.arrays import Floats
from jumpforest.engine.forest.analysis.ternary import to_plane
from jumpforest.engine.runs.layout import MoveInfo
from jumpforest.engine.runs.record import WINDOW, ChainRecord

_MOST_MARKS = 30


@dataclass(frozen=True, eq=False)
class Trajectory:
    corners: tuple[Tree, ...]
    weights: tuple[float | None, ...]
    """Of each corner's tree now; None if it is not in the forest."""
    points: Floats
    """Oldest first, shape (n_moments, 2)."""
    jumps: tuple[tuple[int, MoveInfo], ...]
    """The last accepted jumps, each with the position of its point."""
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


def trace_trajectory(record: ChainRecord, corners: tuple[Tree, ...]) -> Trajectory:
    before = max(record.last - WINDOW, record.start - 1)
    rows = np.flatnonzero(record.kept > before)
    found, weights = record.weights_of(corners, rows[0]).T, np.zeros((len(rows), 3))
    weights[:, : len(corners)] = np.nan_to_num(found)
    recent = record.jumps_in(before, record.last)
    accepted = recent[np.flatnonzero(recent["accepted"])[-_MOST_MARKS:]]
    positions = np.searchsorted(record.kept[rows], accepted["step"]).tolist()
    moves = [record.layout.moves[move] for move in accepted["move"].tolist()]
    is_reflected = record.steps["numbers"]["_reflected"][rows] & (found == 0).any(axis=1)
    return Trajectory(
        corners,
        tuple(None if np.isnan(weight) else weight for weight in found[-1].tolist()),
        to_plane(weights),
        tuple(zip(positions, moves, strict=True)),
        tuple(np.flatnonzero(is_reflected)[-_MOST_MARKS:].tolist()),
    )
