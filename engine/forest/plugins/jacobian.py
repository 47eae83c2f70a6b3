"""The Jacobian of a move's map, by finite differences.

The map takes weights on one simplex to weights on another. Extended to any total s, as
w ↦ s·map(w/s), it has free coordinates, and at s = 1 it has the same determinant.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from jumpforest.engine.arrays import Floats

_RELATIVE_STEP = 1e-5
_STEP_AT_ZERO = 1e-9

Coordinate = tuple[float, bool]
"""A value, and whether it is a weight."""
Map = Callable[[Floats], Floats | None]
"""From weights and real draws to the same of the reverse move; None where its trees differ."""


def numerical_log_jacobian(
    mapping: Map, point: Floats, image: Floats, n_weights: tuple[int, int]
) -> float:
    """log |det| of `mapping` at `point`, which it takes to `image`. Weights come first in each."""
    # A draw that becomes a weight is multiplied by s, so it is no copy.
    inputs, outputs = _computed(
        [(value, place < n_weights[0]) for place, value in enumerate(point.tolist())],
        [(value, place < n_weights[1]) for place, value in enumerate(image.tolist())],
    )
    matrix = np.empty((len(inputs), len(outputs)))
    for row, place in enumerate(inputs):
        # Near a face, a step must be small beside the distance to it.
        step = _RELATIVE_STEP * min(abs(point[place]), abs(1 - point[place]) or 1) or _STEP_AT_ZERO
        step = max(step, 1e-10 * abs(point[place]))
        sides = [(0.0, image)]
        for shift in (step, -step):
            moved = point.copy()
            moved[place] += shift
            if (end := mapping(moved)) is not None:
                sides.append((shift, end))
        if len(sides) == 1:
            return -math.inf
        (first, one), (second, other) = sides[-2:]
        matrix[row] = (one - other)[outputs] / (first - second)
    return float(np.linalg.slogdet(matrix)[1])


def _computed(
    point: Sequence[Coordinate], image: Sequence[Coordinate]
) -> tuple[list[int], list[int]]:
    """The places of the inputs and outputs, less those that the map only copies.

    A copy is a row with a single 1, which leaves the determinant as it is. Most moves touch few
    weights, so this makes their cost independent of the size of the forest.
    """
    places: dict[Coordinate, list[int]] = {}
    for place, value in enumerate(point):
        places.setdefault(value, []).append(place)
    copied, outputs = set(), []
    for place, value in enumerate(image):
        # Equal values, and zeros above all, may be equal by chance.
        if value[0] and len(sources := places.get(value, [])) == 1 and sources[0] not in copied:
            copied.add(sources[0])
        else:
            outputs.append(place)
    return [place for place in range(len(point)) if place not in copied], outputs
