"""Refining several discriminant directions together.

Directions that are found one at a time each look good alone, and may tell the same classes apart.
The likelihood ratio (2.5) of their joint projection rewards directions that complement each other.
"""

import math

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.density.kernels.kernel_mixture import normal_reference
from jumpforest.engine.density.optimise.optimisers import Iterate, ascend
from jumpforest.engine.density.optimise.search import Ascent
from jumpforest.engine.density.steps import Steps

_BLOCK_ROWS = 750
_MAX_ROWS = 6000
_N_ITERATIONS = 30
# In nats. Overfitting alone gains up to 2 for each free loading, on well separated classes.
_PENALTY_PER_LOADING = 3.0
_SCALING_ITERATIONS = 6
# Added to each row's own-class share, so that an outlier cannot dominate the logarithm.
_FLOOR = 0.05


class JointRatioIndex:
    """The mean log share of a row's kernel weight that other rows of its class hold.

    The argument is a flattened (n_directions, n_dims) matrix, whose scale sets the bandwidth.
    Rows meet only those of their own block, which keeps the cost linear in their number.
    """

    def __init__(self, rows: Floats, labels: Ints, dtype: type = np.float32) -> None:
        self.n_rows, self.n_dims = rows.shape
        blocks = np.array_split(np.arange(len(rows)), math.ceil(len(rows) / _BLOCK_ROWS))
        self._blocks: list[tuple[Floats, Floats]] = [
            (rows[block].astype(dtype), (labels[block, None] == labels[block]).astype(dtype))
            for block in blocks
        ]

    def __call__(self, flat: Floats) -> tuple[float, Floats]:
        matrix = flat.reshape(-1, self.n_dims)
        value, gradient = 0.0, np.zeros_like(matrix)
        for rows, same_class in self._blocks:
            projected = rows @ matrix.T.astype(rows.dtype)
            weights = projected @ projected.T.copy()
            weights -= 0.5 * np.einsum("ij,ij->i", projected, projected)
            np.fill_diagonal(weights, -np.inf)
            weights -= weights.max(axis=1, keepdims=True)
            # The cut-off keeps denormal numbers, which are slow, out of the products.
            np.exp(np.maximum(weights, -40, out=weights), out=weights)
            totals = weights.sum(axis=1)
            shares = np.einsum("ij,ij->i", weights, same_class) / totals
            value += float(np.log(shares + _FLOOR).sum(dtype=float))
            # The derivative by each pair's log kernel. Each row of it sums to 0.
            weights *= same_class - shares[:, None]
            weights /= (totals * (shares + _FLOOR))[:, None]
            pulls = weights @ projected + weights.T @ projected
            gradient += (pulls - weights.sum(axis=0)[:, None] * projected).T @ rows
        return value / self.n_rows, gradient.ravel() / self.n_rows


def _optimise(index: JointRatioIndex, matrix: Floats, n_iterations: int) -> Steps[Iterate]:
    iterates = ascend(index, matrix.ravel(), on_sphere=False, tolerance=1e-4)
    ascent = Ascent(iterates, "Refining the directions together")
    yield from ascent.advance(n_iterations)
    return ascent.end


def refined_subspace(
    rows: Floats, labels: Ints, directions: Floats, rng: np.random.Generator
) -> Steps[Floats | None]:
    """Orthonormal columns that span the jointly refined `directions`, or None if not worthwhile.

    The joint ratio depends only on rows near a class boundary, so it places directions less
    precisely than the marginal index. Its gain must therefore exceed what overfitting gives.
    """
    chosen = rng.permutation(len(rows))[:_MAX_ROWS]
    rows, labels = rows[chosen], labels[chosen]
    n_directions, n_dims = directions.shape
    scale = np.eye(n_directions) / normal_reference(min(len(rows), _BLOCK_ROWS), n_directions)
    within_span = JointRatioIndex(rows @ directions.T, labels)
    rescaled = yield from _optimise(within_span, scale, _SCALING_ITERATIONS)
    start = rescaled.point.reshape(scale.shape) @ directions
    refined = yield from _optimise(JointRatioIndex(rows, labels), start, _N_ITERATIONS)
    n_free = n_directions * (n_dims - n_directions)
    if len(rows) * (refined.value - rescaled.value) < _PENALTY_PER_LOADING * n_free:
        return None
    return np.linalg.qr(refined.point.reshape(directions.shape).T)[0]
