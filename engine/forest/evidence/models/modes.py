"""Kernels for the mode of a penalised regression, one response at a time.

A `handle` of 0 stands for the logistic likelihood, and any other for a `RowLikelihood`.
"""

import numba
import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.compiling.intrinsics import copy_into, quick_exp
from jumpforest.engine.compiling.kernels import (
    calling_kernel,
    inner_array_kernel,
    inner_kernel,
    kernel,
)
from jumpforest.engine.forest.evidence.models.linear import (
    INTERCEPT_PRECISION,
    OCCAM,
    factorise,
    predict,
    project,
    solve,
    weighted_gram,
)
from jumpforest.engine.forest.evidence.models.row_likelihood import fill_rows

TOLERANCE = 4e-3
"""Newton's decrement at which a mode is found: twice the log likelihood still to be gained."""
MOST_EXPANSIONS = 6
_MOST_ITERATIONS = 60
_SLOW_PROGRESS = 0.2
"""The Hessian is computed again when the decrement falls by less than this factor."""


@inner_kernel
def _log1p(x: np.float32) -> np.float32:
    """For x from 0 to 1, by a series that can be vectorised."""
    ratio = x / (np.float32(2) + x)
    square, total = ratio * ratio, np.float32(2 / 13)
    for odd in (11, 9, 7, 5, 3, 1):
        total = total * square + np.float32(2 / odd)
    return total * ratio


@calling_kernel
def _fill_rows_in_python(handle: int, logits: Floats, rows: Floats) -> float:
    with numba.objmode(total="float64"):
        total = fill_rows(handle, logits, rows)
    return total  # noqa: RET504 (numba allows no return within the block)


@inner_kernel
def _fill_rows(logits: Floats, signs: Floats, handle: int, rows: Floats) -> float:
    """Fill in residuals and curvatures, and return the log likelihood.

    `signs` is positive for a row of the class, and its size is the row's weight.
    """
    if handle:
        return _fill_rows_in_python(handle, logits, rows)
    total, residuals, curvatures = 0.0, rows[0], rows[1]
    for row in range(len(logits)):
        weight = abs(signs[row])
        margin = logits[row] if signs[row] > 0 else -logits[row]
        odds = quick_exp(-min(abs(margin), np.float32(30)))
        likelier = np.float32(1) / (np.float32(1) + odds)
        residuals[row] = signs[row] * (odds * likelier if margin > 0 else likelier)
        curvatures[row] = weight * odds * likelier * likelier
        total -= weight * (_log1p(odds) + max(-margin, np.float32(0)))
    return total


@inner_kernel
def own_handle(handle: int, response: int) -> int:
    return handle + response if handle else 0


@inner_kernel
def _intercepts_occam(rows: Floats) -> float:
    return float(rows[OCCAM, 0]) if len(rows) > OCCAM else 0.0


@kernel
def expand(
    values: Floats, slots: Ints, signs: Floats, handle: int, n_parts: int, origin: Floats
) -> tuple[Floats, float]:
    """The residuals and curvatures at coefficients `origin`, and the log likelihood."""
    rows = np.empty((len(signs), n_parts, signs.shape[1]), dtype=np.float32)
    logits, total = np.empty(signs.shape[1], dtype=np.float32), 0.0
    for response in range(len(signs)):
        predict(values, slots, origin[response], logits)
        total += _fill_rows(logits, signs[response], own_handle(handle, response), rows[response])
        total -= _intercepts_occam(rows[response])
    return rows, total


@inner_kernel
def _penalty(precisions: Floats, point: Floats, step: Floats, length: float) -> float:
    total = 0.0
    for place in range(len(point)):
        total += precisions[place] * (point[place] + length * step[place]) ** 2
    return total / 2


@inner_array_kernel
def _maximise(
    values: Floats,
    slots: Ints,
    signs: Floats,
    handle: int,
    precisions: Floats,
    root: Floats,
    point: Floats,
    rows: Floats,
) -> float:
    """Newton's method with halved steps, on the Hessian of `root` for as long as that serves.

    It returns the penalised log likelihood that it reached.
    """
    logits, direction, size = np.empty_like(signs), np.empty_like(signs), len(point)
    step, gradient, gram = np.zeros_like(point), np.empty_like(point), np.empty((size, size))
    predict(values, slots, point, logits)
    height = _fill_rows(logits, signs, handle, rows) - _penalty(precisions, point, step, 0.0)
    last = np.inf
    for _ in range(_MOST_ITERATIONS):
        project(values, slots, rows[0], step)
        for place in range(len(point)):
            gradient[place] = step[place] = step[place] - precisions[place] * point[place]
        decrement = solve(root, step)
        if decrement > max(_SLOW_PROGRESS * last, TOLERANCE):
            weighted_gram(values, slots, rows, gram)
            factorise(gram, precisions, root)
            copy_into(gradient, step)
            decrement = solve(root, step)
        if not decrement > TOLERANCE:
            break
        predict(values, slots, step, direction)
        length, taken, last = 1.0, 0.0, decrement
        while True:
            shift = np.float32(length - taken)
            for row in range(len(logits)):
                logits[row] += shift * direction[row]
            reached = _fill_rows(logits, signs, handle, rows)
            reached -= _penalty(precisions, point, step, length)
            if reached > height - TOLERANCE or length < 1e-6:
                break
            length, taken = length / 2, length
        for place in range(len(point)):
            point[place] += length * step[place]
        height = reached
    return height


@inner_array_kernel
def laplace(
    values: Floats,
    slots: Ints,
    signs: Floats,
    handle: int,
    precisions: Floats,
    root: Floats,
    mode: Floats,
    origin: Floats,
    rows: Floats,
) -> float:
    """The penalised maximum less ½ log det A, from a `root` and a `mode` that are nearly right.

    It corrects those two, and fills in the `origin` of the expansion and the `rows` there.
    """
    gram, log_evidence = np.empty((len(mode), len(mode))), 0.0
    copy_into(mode, origin)
    for _ in range(MOST_EXPANSIONS):
        log_evidence = _maximise(values, slots, signs, handle, precisions, root, origin, rows)
        weighted_gram(values, slots, rows, gram)
        log_evidence -= factorise(gram, precisions, root) + _intercepts_occam(rows)
        project(values, slots, rows[0], mode)
        for place in range(len(mode)):
            mode[place] -= precisions[place] * origin[place]
        decrement = solve(root, mode)
        for place in range(len(mode)):
            mode[place] += origin[place]
        log_evidence += decrement / 2
        if not decrement > 10 * TOLERANCE:
            break
    return log_evidence


@kernel
def find_mode(
    values: Floats,
    slots: Ints,
    signs: Floats,
    handle: int,
    n_parts: int,
    variances: Floats,
    roots: Floats,
    start: Floats,
) -> tuple[Floats, Floats]:
    """The coefficients of each response, and the residuals and curvatures there."""
    precisions = np.full(1 + len(variances), INTERCEPT_PRECISION)
    for place in range(len(variances)):
        precisions[1 + place] = 1 / variances[place]
    mode, rows = start.copy(), np.empty((len(signs), n_parts, signs.shape[1]), dtype=np.float32)
    for k in range(len(signs)):
        own = own_handle(handle, k)
        _maximise(values, slots, signs[k], own, precisions, roots[k].copy(), mode[k], rows[k])
    return mode, rows
