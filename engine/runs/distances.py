"""Where the components are, as numbers that need no labels (Sisson and Fan, 2007).

Each is the distance from a fixed point to the nearest component. It tells apart chains that agree
on k and on the fit, and sit in different modes.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.phrases import figure
from jumpforest.engine.runs.ragged import Ragged, spaced

_N_CANDIDATES, _N_STRETCHES, _MOST_FOLLOWED = 96, 3, 6
_SCREENED_COMPONENTS, _LEAST_SCREENED_DRAWS = 8000, 16


class ReferencePoint(NamedTuple):
    axes: list[int]
    """One parameter, or all of them."""
    place: Floats
    scales: Floats
    furthest: float
    """The distance in a draw that has no component."""

    def distances(self, draws: Ragged) -> Floats:
        squares = np.zeros(len(draws.values))
        for axis, place, scale in zip(self.axes, self.place, self.scales, strict=True):
            squares += ((draws.values[:, axis] - place) / scale) ** 2
        return np.sqrt(draws.least(squares, self.furthest**2))

    def name(self, parameters: Sequence[str]) -> str:
        if len(self.axes) == 1:
            return f"distance to {parameters[self.axes[0]]} = {figure(self.place[0], 4)}"
        places = [figure(place) for place in self.place[:3]] + ["…"] * (len(self.axes) > 3)
        return f"distance to ({'; '.join(places)})"


def reference_points(groups: Sequence[Ragged]) -> tuple[list[ReferencePoint], int]:
    """The few points on which groups of draws differ most, and how many were tried."""
    mean_size = max(np.mean([group.sizes.mean() for group in groups]), 1)
    n_draws = max(int(_SCREENED_COMPONENTS / mean_size / len(groups)), _LEAST_SCREENED_DRAWS)
    n_draws = min(n_draws, *(len(group.sizes) for group in groups))
    pooled = Ragged.joined([group.thinned(n_draws) for group in groups]).sorted()
    if not len(values := pooled.values):
        return [], 0
    spreads = values.std(axis=0)
    varying = np.flatnonzero(np.ptp(values, axis=0)).tolist()
    choices = [[axis] for axis in varying]
    if len(varying) > 1:
        choices.append(varying)
    scored, n_tried = [], 0
    for axes in choices:
        scales = spreads[axes] if len(axes) > 1 else np.ones(1)
        own = values[:, axes]
        furthest = float(np.linalg.norm(np.ptp(own, axis=0) / scales))
        places = own[np.argsort(own[:, 0], kind="stable")[spaced(len(own), _N_CANDIDATES)]]
        points = [ReferencePoint(axes, place, scales, furthest) for place in places]
        paths = np.array([point.distances(pooled) for point in points])
        scores = share_between(paths.reshape(len(points), len(groups), n_draws))
        n_tried += len(points)
        # Neighbouring points say the same, so each stretch of the axis offers only its best.
        for stretch in np.array_split(np.arange(len(points)), min(_N_STRETCHES, len(points))):
            best = stretch[scores[stretch].argmax()]
            scored.append((scores[best], points[best]))
    scored.sort(key=lambda pair: -pair[0])
    named = {point.name(list(map(str, range(len(spreads))))): point for _, point in scored}
    return list(named.values())[:_MOST_FOLLOWED], n_tried


def share_between(paths: Floats) -> Floats:
    """Of each variance, the share between half chains. The shape is (n, n_chains, n_draws)."""
    half = paths.shape[2] // 2
    halves = paths[..., : 2 * half].reshape(len(paths), -1, half)
    total = halves.var(axis=(1, 2))
    return np.asarray(halves.mean(axis=2).var(axis=1) / np.where(total > 0, total, np.inf))
