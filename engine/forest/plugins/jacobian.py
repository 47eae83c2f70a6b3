"""The Jacobian of a move's map, by finite differences.

The map takes weights on one simplex to weights on another. Extended to any total s, as
w ↦ s·map(w/s), it has free coordinates, and at s = 1 it has the same determinant.
"""

import math
from collections import Counter
from collections.abc import Callable

import numpy as np

from jumpforest.engine.arrays import Floats

_RELATIVE_STEP = 1e-5
_STEP_AT_ZERO = 1e-9

Map = Callable[[Floats], Floats | None]
"""From weights and real draws to the same of the reverse move; None where its trees differ."""


def numerical_log_jacobian(
    mapping: Map, point: Floats, image: Floats, n_weights: tuple[int, int]
) -> float:
    """log |det| of `mapping` at `point`, which it takes to `image`. Weights come first in each."""
    # A copied value is a row with a single 1, which leaves the determinant as it is. Leaving such
    # rows out makes most moves' cost independent of the size of the forest. A draw that becomes a
    # weight is multiplied by s, so it is no copy, and repeats and zeros may be equal by chance.
    before = [(value, place < n_weights[0]) for place, value in enumerate(point.tolist())]
    after = [(value, place < n_weights[1]) for place, value in enumerate(image.tolist())]
    n_before, n_after = Counter(before), Counter(after)
    copied = {own for own in before if own[0] and n_before[own] == n_after[own] == 1}
    inputs = [place for place, own in enumerate(before) if own not in copied]
    outputs = [place for place, own in enumerate(after) if own not in copied]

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
