"""Taking one feature out of a Cholesky factorisation, and putting one in.

`place` is that of the feature to take out, and `slot` that of the one to put in, which then comes
last. Either is 0 if there is none. `size` counts the present features, with the intercept.
"""

import math

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.compiling.kernels import in_place_kernel, inner_kernel
from jumpforest.engine.forest.evidence.local.layout import Factors
from jumpforest.engine.forest.evidence.models.linear import back_substitute, project, weigh


@inner_kernel
def quadratic_change(
    fit: Factors, values: Floats, side: int, size: int, place: int, slot: int, variance: float
) -> tuple[float, float]:
    """What a change would add to twice the quadratic's maximum, and to twice the Occam term."""
    fit.slots[side, size] = slot
    slots, explained, occam = fit.slots[side, : size + 1], 0.0, 0.0
    for response in range(len(fit.products)):
        root, mode = fit.roots[side, response], fit.modes[side, response]
        unit, image, products = fit.work[0], fit.work[1], fit.products[response]
        inverse = 0.0
        if place:
            unit[place:size] = 0
            unit[place] = 1
            inverse = forward_substitute(root, unit, place, size)
            explained -= mode[place] ** 2 / inverse
            occam += math.log(inverse / fit.variances[side, place])
        if not slot:
            continue
        if len(fit.signs):
            _multiply(values, slots, fit.rows[side, response], fit.weighted, products)
        else:
            _multiply(values, slots, fit.normal_rows, fit.normal_weighted, products)
        slope = products[size + 1]
        for other in range(size):
            image[other] = products[other]
            slope -= products[other] * (mode[other] - fit.origins[side, response, other])
        unshared = products[size] - forward_substitute(root, image, 0, size)
        if place:
            overlap = _dot(unit[place:size], image[place:size])
            unshared += overlap**2 / inverse
            slope += mode[place] * overlap / inverse
        curvature = max(unshared, 0.0) + 1 / variance
        explained += slope**2 / curvature
        occam += math.log(curvature * variance)
    return explained, occam


@inner_kernel
def update(fit: Factors, side: int, size: int, place: int, slot: int, variance: float) -> int:
    """Write the change that `quadratic_change` last weighed to the other side. Return its size."""
    other, n_kept = 1 - side, size - (place > 0)
    _copy_without(fit.slots[side], fit.slots[other], size, place)
    _copy_without(fit.variances[side], fit.variances[other], size, place)
    fit.slots[other, n_kept], fit.variances[other, n_kept] = slot, variance
    for response in range(len(fit.products)):
        root, whitened = fit.roots[other, response], fit.whitened[other, response]
        old_root, old_whitened = fit.roots[side, response], fit.whitened[side, response]
        _delete(old_root, old_whitened, root, whitened, size, place or size, fit.work)
        if slot:
            products, last = fit.products[response], root[n_kept]
            _copy_without(products, last, size, place)
            unshared = products[size] - forward_substitute(root, last, 0, n_kept)
            last[n_kept] = math.sqrt(max(unshared, 0.0) + 1 / variance)
            target = products[size + 1] + _dot(products[:size], fit.origins[side, response])
            whitened[n_kept] = (target - _dot(last[:n_kept], whitened)) / last[n_kept]
        mode = fit.modes[other, response, : n_kept + (slot > 0)]
        for own in range(len(mode)):
            mode[own] = whitened[own]
        back_substitute(root, mode)
    return n_kept + (slot > 0)


@in_place_kernel
def whiten(root: Floats, mode: Floats, whitened: Floats) -> None:
    """whitened = Lᵀ·mode."""
    whitened[: len(mode)] = 0
    for row in range(len(mode)):
        for column in range(row + 1):
            whitened[column] += root[row, column] * mode[row]


@inner_kernel
def forward_substitute(root: Floats, vector: Floats, first: int, end: int) -> float:
    """Replace b by L⁻¹b, and return its squared length. b counts as zero before `first`."""
    squares, start = 0.0, np.uint64(first)
    for row in range(start, np.uint64(end)):
        total = 0.0
        for column in range(start, row):
            total += root[row, column] * vector[column]
        solved = vector[row] = (vector[row] - total) / root[row, row]
        squares += solved * solved
    return squares


@inner_kernel
def _delete(
    old_root: Floats,
    old_whitened: Floats,
    root: Floats,
    whitened: Floats,
    size: int,
    place: int,
    rotations: Floats,
) -> None:
    """Copy all rows but one, and make them triangular again by Givens rotations."""
    for row in range(place):
        for column in range(row + 1):
            root[row, column] = old_root[row, column]
    for row in range(place, size - 1):
        last = _rotate(old_root[row + 1], root[row], place, row, rotations)
        beyond = old_root[row + 1, row + 1]
        length = root[row, row] = math.sqrt(last * last + beyond * beyond)
        rotations[0, row], rotations[1, row] = last / length, beyond / length
    _rotate(old_whitened, whitened, place, max(size - 1, place), rotations)


@inner_kernel
def _rotate(source: Floats, target: Floats, first: int, end: int, rotations: Floats) -> float:
    """Fill `target` up to `end`, and return what is left for that place."""
    for column in range(first):
        target[column] = source[column]
    left = source[first]
    for column in range(first, end):
        cosine, sine, right = rotations[0, column], rotations[1, column], source[column + 1]
        target[column], left = cosine * left + sine * right, cosine * right - sine * left
    return float(left)


@inner_kernel
def _multiply(
    values: Floats, slots: Ints, rows: Floats, weighted: Floats, products: Floats
) -> None:
    new, residuals, slope = values[slots[-1]], rows[0], 0.0
    weigh(new, rows, weighted)
    for row in range(len(weighted)):
        slope += new[row] * residuals[row]
    project(values, slots, weighted, products)
    products[len(slots)] = slope


@inner_kernel
def _copy_without(source: Floats | Ints, target: Floats | Ints, size: int, place: int) -> None:
    for own in range(size - (place > 0)):
        target[own] = source[own + (0 < place <= own)]


@inner_kernel
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for own in range(len(first)):
        total += first[own] * second[own]
    return total
