"""The Broyden family of Hessian updates, applied to a Cholesky factor in O(d²)."""

import math

from jumpforest.engine.arrays import Floats
from jumpforest.engine.compiling.kernels import kernel


@kernel
def add_rank_one(factor: Floats, vector: Floats, sign: float) -> bool:
    """Turn the lower factor of B into that of B + sign·vvᵀ, overwriting both arrays.

    Returns False if the result is not positive definite.
    """
    for column in range(len(vector)):
        pivot = factor[column, column]
        squared = pivot * pivot + sign * vector[column] * vector[column]
        if not squared > 0.0:
            return False
        factor[column, column] = math.sqrt(squared)
        cosine, sine = factor[column, column] / pivot, vector[column] / pivot
        for row in range(column + 1, len(vector)):
            factor[row, column] = (factor[row, column] + sign * sine * vector[row]) / cosine
            vector[row] = cosine * vector[row] - sine * factor[row, column]
    return True


def broyden_update(factor: Floats, step: Floats, change: Floats, phi: float) -> Floats:
    """The lower factor of B^φ, which meets the quasi-Newton condition (3.3), B·step = change.

    φ = 0 is BFGS (3.4) and φ = 1 is DFP. If the update would lose positive definiteness, the
    old factor is returned.
    """
    curvature = float(change @ step)
    predicted = factor @ (step @ factor)
    predicted_curvature = float(predicted @ step)
    if curvature <= 0 or predicted_curvature <= 0:
        return factor
    updated = factor.copy()
    add_rank_one(updated, change / math.sqrt(curvature), 1.0)
    if phi > 0:
        difference = change / curvature - predicted / predicted_curvature
        add_rank_one(updated, math.sqrt(phi * predicted_curvature) * difference, 1.0)
    # The downdate comes last: applied to B alone it gives a singular matrix.
    definite = add_rank_one(updated, predicted / math.sqrt(predicted_curvature), -1.0)
    return updated if definite else factor
