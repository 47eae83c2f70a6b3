"""Kernels for a weighted ridge regression on some rows of a table of features.

`values` has a row for each feature, and `slots` picks the model's, with the intercept first.
`rows` holds each response's residuals r and curvatures w. `moments` has, for each response,
XᵀWX and below it Xᵀr. The sums are the kernels' own, so no number of threads can change them.
With random intercepts `rows` has five more parts, and W is as `intercepts` describes.
"""

import math
from typing import Any

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.compiling.intrinsics import copy_into
from jumpforest.engine.compiling.kernels import (
    in_place_kernel,
    inner_array_kernel,
    inner_kernel,
    kernel,
)

INTERCEPT_PRECISION = 0.01
LEAST_NOISE = 1e-10
"""A prior that keeps the noise of an exact target above zero, as a share of its variance."""
GROUP, PIVOT, LINK, OCCAM, SUMS = range(2, 7)
"""A row's group; for each group, 1/D and the subdiagonal of L; in its first cell the intercepts'
Occam term; and room for sums."""
_BLOCK_ROWS = 2048
"""Sums in single precision stay this short, and their rows stay in the cache."""


@inner_kernel
def standardise(values: Floats, least_rows: int, largest_share: float) -> bool:
    """To mean 0 and variance 1, in place. False if they are 0, or 1, on all but a few rows.

    Also False if one row has more than the `largest_share` of their variance.
    """
    total = squares = 0.0
    n_zeros = n_ones = n_far = 0
    for row in range(len(values)):
        total += values[row]
        squares += np.float64(values[row]) * values[row]
        n_zeros += values[row] == 0
        n_ones += values[row] == 1
    mean = total / len(values)
    variance = squares / len(values) - mean * mean
    if len(values) - max(n_zeros, n_ones) < least_rows or not variance > 1e-10 * (1 + mean * mean):
        return False
    centre, inverse = np.float32(mean), np.float32(1 / math.sqrt(variance))
    furthest = np.float32(math.sqrt(largest_share * len(values)))
    for row in range(len(values)):
        values[row] = (values[row] - centre) * inverse
        n_far += abs(values[row]) > furthest
    return n_far == 0


@inner_kernel
def project(values: Floats, slots: Ints, vector: Floats, sums: Floats) -> None:
    """sums = Xᵀ·vector, in the precision of the vector. Four features share each pass."""
    last = len(slots) - 1
    for first in range(0, len(slots), 4):
        second, third, fourth = min(first + 1, last), min(first + 2, last), min(first + 3, last)
        totals: tuple[Any, ...] = (0.0, 0.0, 0.0, 0.0)
        for start in range(0, len(vector), _BLOCK_ROWS):
            part = vector[start : start + _BLOCK_ROWS]
            p, q = values[slots[first], start:], values[slots[second], start:]
            r, s = values[slots[third], start:], values[slots[fourth], start:]
            a = b = c = d = vector.dtype.type(0)
            for row in range(len(part)):
                x = part[row]
                a, b, c, d = a + p[row] * x, b + q[row] * x, c + r[row] * x, d + s[row] * x
            totals = totals[0] + a, totals[1] + b, totals[2] + c, totals[3] + d
        sums[fourth], sums[third], sums[second], sums[first] = totals[::-1]


@in_place_kernel
def predict(values: Floats, slots: Ints, coefficients: Floats, fitted: Floats) -> None:
    """fitted = X·coefficients. Four features share each pass."""
    fitted[:] = coefficients[0]
    last, number = len(slots) - 1, fitted.dtype.type
    for first in range(1, len(slots), 4):
        second, third, fourth = min(first + 1, last), min(first + 2, last), min(first + 3, last)
        p, q = values[slots[first]], values[slots[second]]
        r, s = values[slots[third]], values[slots[fourth]]
        a, b = number(coefficients[first]), number(coefficients[second] * (second > first))
        c = number(coefficients[third] * (third > second))
        d = number(coefficients[fourth] * (fourth > third))
        for row in range(len(fitted)):
            fitted[row] += (a * p[row] + b * q[row]) + (c * r[row] + d * s[row])


@in_place_kernel
def weigh(feature: Floats, rows: Floats, weighted: Floats) -> None:
    """weighted = W·feature, for one response's `rows`."""
    curvatures = rows[1]
    for row in range(len(weighted)):
        weighted[row] = feature[row] * curvatures[row]
    if len(rows) > GROUP:
        groups, pivots, links, sums = rows[GROUP], rows[PIVOT], rows[LINK], rows[SUMS]
        sums[:], last = 0, 0
        for row in range(len(weighted)):
            sums[int(groups[row])] += weighted[row]
            last = max(last, int(groups[row]))
        for group in range(1, last + 1):
            sums[group] -= links[group] * sums[group - 1]
        sums[last] *= pivots[last]
        for group in range(last - 1, -1, -1):
            sums[group] = sums[group] * pivots[group] - links[group + 1] * sums[group + 1]
        for row in range(len(weighted)):
            weighted[row] -= curvatures[row] * sums[int(groups[row])]


@inner_kernel
def _add_products(lefts: Floats, rights: Floats, n_rows: int, sums: Floats) -> None:
    """Add the 16 inner products of four rows with four, which share their loads."""
    zero = lefts.dtype.type(0)
    aa = ab = ac = ad = ba = bb = bc = bd = ca = cb = cc = cd = da = db = dc = dd = zero
    for row in range(n_rows):
        a, b, c, d = rights[0, row], rights[1, row], rights[2, row], rights[3, row]
        x = lefts[0, row]
        aa, ab, ac, ad = aa + x * a, ab + x * b, ac + x * c, ad + x * d
        x = lefts[1, row]
        ba, bb, bc, bd = ba + x * a, bb + x * b, bc + x * c, bd + x * d
        x = lefts[2, row]
        ca, cb, cc, cd = ca + x * a, cb + x * b, cc + x * c, cd + x * d
        x = lefts[3, row]
        da, db, dc, dd = da + x * a, db + x * b, dc + x * c, dd + x * d
    for place, total in enumerate((aa, ab, ac, ad, ba, bb, bc, bd, ca, cb, cc, cd, da, db, dc, dd)):
        sums[place // 4, place % 4] += total


@inner_array_kernel
def weighted_gram(values: Floats, slots: Ints, rows: Floats, gram: Floats) -> None:
    """gram = XᵀWX, in the precision of one response's `rows`."""
    curvatures, size, padded = rows[1], len(slots), (len(slots) + 3) // 4 * 4
    if len(rows) > GROUP:
        weighted = np.empty_like(curvatures)
        for place in range(size):
            weigh(values[slots[place]], rows, weighted)
            project(values, slots, weighted, gram[place])
        return
    # The spare cells keep the rows from falling on the same lines of the cache.
    scaled = np.empty((padded, min(len(curvatures), _BLOCK_ROWS) + 16), dtype=curvatures.dtype)
    scaled[size:] = 0
    sums = np.zeros((padded, padded))
    for start in range(0, len(curvatures), _BLOCK_ROWS):
        roots = np.sqrt(curvatures[start : start + _BLOCK_ROWS])
        for place in range(size):
            own, target = values[slots[place], start:], scaled[place]
            for row in range(len(roots)):
                target[row] = own[row] * roots[row]
        for left in range(0, padded, 4):
            for right in range(0, left + 1, 4):
                block = sums[left : left + 4, right : right + 4]
                _add_products(scaled[left : left + 4], scaled[right : right + 4], len(roots), block)
    for left in range(size):
        for right in range(left + 1):
            gram[left, right] = gram[right, left] = sums[left, right]


@kernel
def all_moments(values: Floats, slots: Ints, rows: Floats) -> Floats:
    moments = np.empty((len(rows), len(slots) + 1, len(slots)))
    for response in range(len(rows)):
        project(values, slots, rows[response, 0], moments[response, -1])
        weighted_gram(values, slots, rows[response], moments[response])
    return moments


@kernel
def factorise(gram: Floats, precisions: Floats, root: Floats) -> float:
    """The Cholesky factor of A = gram + diag(precisions), and ½ log det A. NaN if it has none."""
    half_log_determinant, inverses = 0.0, np.empty(len(precisions))
    for place in range(len(precisions)):
        own = root[place]
        for earlier in range(place + 1):
            other, total = root[earlier], gram[place, earlier]
            for column in range(earlier):
                total -= own[column] * other[column]
            if earlier < place:
                own[earlier] = total * inverses[earlier]
            else:
                own[place] = np.sqrt(total + precisions[place])
        inverses[place] = 1 / own[place]
        half_log_determinant += np.log(own[place])
    return half_log_determinant


@in_place_kernel
def solve(root: Floats, vector: Floats) -> float:
    """Replace b by A⁻¹b, and return bᵀA⁻¹b."""
    explained = 0.0
    for place in range(len(vector)):
        total = vector[place]
        for column in range(place):
            total -= root[place, column] * vector[column]
        vector[place] = total / root[place, place]
        explained += vector[place] ** 2
    back_substitute(root, vector)
    return explained


@in_place_kernel
def back_substitute(root: Floats, vector: Floats) -> None:
    """Replace b by L⁻ᵀb, where A = LLᵀ."""
    for place in range(len(vector) - 1, -1, -1):
        solved = vector[place] = vector[place] / root[place, place]
        for column in range(place):
            vector[column] -= root[place, column] * solved


@kernel
def squared_distance(roots: Floats, first: Floats, second: Floats) -> float:
    """Between two sets of coefficients, in the metric of each A."""
    total = 0.0
    for response in range(len(roots)):
        for column in range(roots.shape[1]):
            image = 0.0
            for place in range(column, roots.shape[1]):
                gap = first[response, place] - second[response, place]
                image += roots[response, place, column] * gap
            total += image * image
    return total


@kernel
def expected_squares(roots: Floats, coefficients: Floats, variance: float) -> Floats:
    """Each coefficient's posterior mean square, in units of the noise, summed over responses."""
    size = roots.shape[1]
    totals, column = np.zeros(size), np.empty(size)
    for response in range(len(roots)):
        for first in range(size):
            totals[first] += coefficients[response, first] ** 2 / variance
            for place in range(first, size):  # A column of L⁻¹.
                total = 1.0 * (place == first)
                own, known = roots[response, place, first:place], column[first:place]
                for earlier in range(len(own)):
                    total -= own[earlier] * known[earlier]
                column[place] = total / roots[response, place, place]
                totals[first] += column[place] ** 2
    return totals


@kernel
def refit(
    values: Floats,
    rows: Floats,
    moments: Floats,
    origin: Floats,
    slots: Ints,
    added: Ints,
    weights: Floats,
    scale: float,
    new_slots: Ints,
    new_moments: Floats,
    roots: Floats,
    coefficients: Floats,
) -> tuple[float, float]:
    """Maximise a quadratic log likelihood, expanded at coefficients `origin`, over other trees.

    An empty `origin` is zero. `weights` is over the trees of `slots` and then those `added`, and 0
    drops a tree. The last four arrays are filled in, since returning arrays is slow. It returns the
    penalised log likelihood less that at `origin`, and the Occam term ½ log det A + ½ Σ log d.
    """
    n_old, n_trees = len(slots), len(new_slots) - 1
    every = np.empty(n_old + len(added), np.int64)
    copy_into(slots, every)
    copy_into(added, every[n_old:])
    kept, precisions = np.zeros(n_trees + 1, np.int64), np.full(n_trees + 1, INTERCEPT_PRECISION)
    size, occam = 1, 0.0
    for place in range(len(weights)):
        if weights[place] > 0:
            kept[size], precisions[size] = place + 1, 1 / (scale * n_trees * weights[place])
            occam -= len(rows) * np.log(precisions[size]) / 2
            size += 1

    fresh = np.empty((len(added), len(every) + 1))
    gain, weighted = 0.0, np.empty(rows.shape[2] if len(added) else 0, dtype=rows.dtype)
    for response in range(len(rows)):
        old, new, start = moments[response], new_moments[response], origin[response]
        for place in range(len(added)):
            weigh(values[added[place]], rows[response], weighted)
            project(values, every, weighted, fresh[place])
            project(values, added[place : place + 1], rows[response, 0], fresh[place, -1:])
        for place in range(len(start)):
            pull = 0.0
            for other in range(len(start)):
                pull += old[place, other] * start[other]
            gain -= start[place] * (old[-1, place] + pull / 2)
        for place in range(size):
            is_old = kept[place] < n_old
            source = old[kept[place]] if is_old else fresh[kept[place] - n_old]
            for other in range(place + 1):
                new[place, other] = new[other, place] = source[kept[other]]
            target = new[-1, place] = old[-1, kept[place]] if is_old else source[-1]
            for other in range(len(start)):
                target += source[other] * start[other]
            coefficients[response, place] = target
        occam += factorise(new, precisions, roots[response])
        gain += solve(roots[response], coefficients[response]) / 2
    for place in range(size):
        new_slots[place] = every[kept[place]]
    return gain, occam


@in_place_kernel
def scaled_residuals(
    values: Floats, slots: Ints, coefficients: Floats, rows: Floats, variance: float, scaled: Floats
) -> None:
    """The residuals and curvatures of a normal log likelihood, from `rows` of λy and λ."""
    fitted = scaled[0, 0]
    predict(values, slots, coefficients[0], fitted)
    for row in range(len(fitted)):
        fitted[row] = (rows[0, 0, row] - rows[0, 1, row] * fitted[row]) / variance
        scaled[0, 1, row] = rows[0, 1, row] / variance
