"""Three weights as a point of a triangle."""

import math

import numpy as np

from jumpforest.engine.arrays import Floats

VERTICES = np.array([[0.5, math.sqrt(3) / 2], [0.0, 0.0], [1.0, 0.0]])
"""Where each tree holds all the weight of the three: top, left and right."""


def to_plane(weights: Floats) -> Floats:
    """The points, shape (..., 2), of three weights scaled to sum to 1. Zeros give the centre."""
    totals = weights.sum(axis=-1, keepdims=True)
    shares = np.divide(weights, totals, out=np.full(weights.shape, 1 / 3), where=totals > 0)
    points: Floats = shares @ VERTICES
    return points


def guide_lines() -> Floats:
    """The lines on which one share is ¼, ½ or ¾, as rows of (x0, y0, x1, y1)."""
    ends = [
        [np.roll([share, 1 - share, 0], corner), np.roll([share, 0, 1 - share], corner)]
        for corner in range(3)
        for share in (0.25, 0.5, 0.75)
    ]
    return to_plane(np.array(ends)).reshape(-1, 4)
