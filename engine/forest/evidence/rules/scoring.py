"""Kernels that score base·leaf for every leaf at once, on packed bits.

The scores only shape proposals, so they may be rough. Residuals and curvatures are rounded to a
few binary digits, and a sum over the rows of a mask is then a count of bits for each digit.
"""

import math

import numpy as np

from jumpforest.engine.arrays import Floats, Ints, Words
from jumpforest.engine.compiling.intrinsics import copy_into, count_bits, quick_exp
from jumpforest.engine.compiling.kernels import inner_array_kernel, kernel
from jumpforest.engine.forest.evidence.rules.leaf_table import (
    END_RANK,
    END_TERM,
    FAMILY,
    LOG_ODDS,
    OFFSET_BITS,
    VARIABLE,
    multiply_leaves,
)

_RESIDUAL_DIGITS, _CURVATURE_DIGITS = 6, 3
_LOWEST_BITS = np.uint64(0x0101010101010101)
_GOLDEN = np.uint32(0x9E3779B1)
_SHARP_SHARE, _SOFT_SHARE, _EVEN_SHARE = 0.6, 0.3, 0.1
"""Of the scores as they are, of a quarter of them, and of all allowed leaves alike."""
_NOT_ALLOWED = np.float32(-1e30)


@inner_array_kernel
def _digits(numbers: Ints, n_digits: int) -> Words:
    """The binary digits of bytes, 64 rows to a word: shape (n_digits, n_words)."""
    eighths = numbers.view(np.uint64).reshape(8, -1)
    words = np.zeros((n_digits, eighths.shape[1]), dtype=np.uint64)
    for digit in range(n_digits):
        for eighth in range(8):
            for word in range(eighths.shape[1]):
                bits = (eighths[eighth, word] >> np.uint64(digit)) & _LOWEST_BITS
                words[digit, word] |= bits << np.uint64(eighth)
    return words


@kernel
def pack(holds: Ints) -> Words:
    """A mask from bytes of 0 and 1."""
    padded = np.zeros((len(holds) + 63) // 64 * 64, dtype=np.uint8)
    copy_into(holds, padded)
    words: Words = _digits(padded, 1)[0]
    return words


@inner_array_kernel
def _rounded_digits(values: Floats, n_digits: int, is_signed: bool) -> tuple[Words, float]:
    """Two's complement digits, and the value of one unit. Dither keeps small values unbiased."""
    sizes, largest = values.view(np.int32), np.int32(1)
    for row in range(len(values)):  # As integers, since a maximum of floats is not vectorised.
        largest = max(largest, np.int32(sizes[row] & 0x7FFFFFFF))
    unit = max(np.int32(largest).view(np.float32), 1e-30) / (2 ** (n_digits - is_signed) - 1.01)
    numbers, inverse = np.zeros((len(values) + 63) // 64 * 64, np.uint8), np.float32(1 / unit)
    for row in range(len(values)):
        dither = np.float32(np.int32(np.uint32(np.uint32(row) * _GOLDEN) >> 24)) / np.float32(257)
        numbers[row] = np.int32(values[row] * inverse + dither + np.float32(64))
    return _digits(numbers, n_digits), unit


@kernel
def _mask_sums(masks: Words, slopes: Floats, curvatures: Floats) -> Floats:
    """The sums of both over each mask, shape (2, n_masks). `masks` is (n_words, n_masks)."""
    slope_digits, slope_unit = _rounded_digits(slopes, _RESIDUAL_DIGITS, True)
    curvature_digits, curvature_unit = _rounded_digits(curvatures, _CURVATURE_DIGITS, False)
    slope_counts = np.zeros(masks.shape[1], dtype=np.int64)
    curvature_counts = np.zeros(masks.shape[1], dtype=np.int64)
    for word in range(len(masks)):
        r, w, own = slope_digits[:, word], curvature_digits[:, word], masks[word]
        r0, r1, r2, r3, r4, sign, w0, w1, w2 = r[0], r[1], r[2], r[3], r[4], r[5], w[0], w[1], w[2]
        for place in range(len(own)):
            mask = own[place]
            low = count_bits(mask & r0) + 2 * count_bits(mask & r1) + 4 * count_bits(mask & r2)
            high = count_bits(mask & r3) + 2 * count_bits(mask & r4) - 4 * count_bits(mask & sign)
            slope_counts[place] += low + 8 * high
            curvature_counts[place] += (
                count_bits(mask & w0) + 2 * count_bits(mask & w1) + 4 * count_bits(mask & w2)
            )
    sums = np.empty((2, masks.shape[1]), dtype=np.float32)
    for place in range(masks.shape[1]):
        sums[0, place] = slope_counts[place] * slope_unit
        sums[1, place] = curvature_counts[place] * curvature_unit
    return sums


@inner_array_kernel
def _add_gains(
    base: Floats,
    is_condition: bool,
    residuals: Floats,
    curvatures: Floats,
    masks: Words,
    whole: Ints,
    terms: Floats,
    gains: Floats,
) -> None:
    """Add the score test's gain in log likelihood for each base·leaf, and last for the base."""
    slopes, bends = np.empty_like(base), np.empty_like(base)
    total = np.float32(0)
    for row in range(len(base)):
        slopes[row] = base[row] * residuals[row]
        bends[row] = base[row] * base[row] * curvatures[row]
        total += curvatures[row]
    sums = _mask_sums(masks, slopes, bends)
    # A base of 0 and 1 is its own square. Any other is taken to be centred already.
    centring = np.float32(is_condition) / total
    ridge = np.float32(4) * total / np.float32(len(base))
    term = np.uint32(0)
    for leaf in range(len(gains)):
        slope, mean, square = sums[0, 0], sums[1, 0], sums[1, 0]
        if leaf < len(whole):
            slope = mean = square = np.float32(0)
            while term < np.uint32(whole[leaf, END_TERM]):
                mask = np.uint32(np.int32(terms[term, 0]))
                slope += terms[term, 1] * sums[0, mask]
                mean += terms[term, 1] * sums[1, mask]
                square += terms[term, 2] * sums[1, mask]
                term = np.uint32(term + 1)
        # Rounding leaves a little of a constant feature, which the second term outweighs.
        spread = max(square - mean * mean * centring, np.float32(0.01) * square) + ridge
        gains[leaf] += slope * slope / (np.float32(2) * spread)


@inner_array_kernel
def _probabilities(scores: Floats) -> None:
    """Turn scores into the law of the proposal, in place. It is all zeros if none is allowed."""
    top, n_allowed = scores.max(), 0
    soft, soft_total, sharp_total = np.empty_like(scores), np.float32(0), np.float32(0)
    for leaf in range(len(scores)):
        root = quick_exp(max((scores[leaf] - top) * np.float32(0.25), np.float32(-20)))
        soft[leaf] = root
        soft_total += root
        sharp_total += (root * root) * (root * root)
        n_allowed += scores[leaf] > _NOT_ALLOWED
    sharp, even = np.float32(_SHARP_SHARE / sharp_total), np.float32(_EVEN_SHARE / n_allowed)
    gentle = np.float32(_SOFT_SHARE / soft_total)
    for leaf in range(len(scores)):
        root = soft[leaf]
        share = root * (root * root * root * sharp + gentle) + even
        scores[leaf] = share if scores[leaf] > _NOT_ALLOWED else np.float32(0)


@kernel
def draw_leaf(
    base: Ints,
    rows: Floats,
    n_scored: int,
    power: float,
    log_leaf_odds: float,
    log_base_odds: float,
    uniform: float,
    asked: int,
    ranks: Ints,
    codes: Floats,
    whole: Ints,
    real: Floats,
    knots: Floats,
    masks: Words,
    terms: Floats,
) -> tuple[int, float, float]:
    """Draw a cell of leaves to multiply `base` by. Return it, its chance, and that of `asked`.

    `rows` holds residuals and curvatures, shape (n_responses, 2, n_rows). The number one past the
    last cell stands for the base alone. The log odds are the prior's, and −∞ forbids a choice.
    """
    values = np.empty(n_scored, dtype=np.float32)
    multiply_leaves(base, ranks, codes, whole, real, knots, values)
    is_condition, family, cells = True, 0, base >> OFFSET_BITS
    for leaf in cells:
        is_condition &= whole[leaf, END_RANK] > 0
        family = family or whole[leaf, FAMILY]
    scores = np.zeros(len(whole) + 1, dtype=np.float32)
    for own in rows:
        _add_gains(values, is_condition, own[0], own[1], masks, whole, terms, scores)

    for leaf in range(len(whole)):
        score = np.float32(power) * scores[leaf] + real[leaf, LOG_ODDS] + np.float32(log_leaf_odds)
        scores[leaf] = _NOT_ALLOWED if family * whole[leaf, FAMILY] < 0 else score
    for leaf in cells:  # The leaves of a variable are neighbours.
        for direction in (-1, 1):
            other = leaf
            while 0 <= other < len(whole) and whole[other, VARIABLE] == whole[leaf, VARIABLE]:
                scores[other] = _NOT_ALLOWED
                other += direction
    scores[-1] = power * scores[-1] + log_base_odds
    if not scores.max() > _NOT_ALLOWED:
        return -1, 0.0, 0.0
    _probabilities(scores)

    total = 0.0
    for leaf in range(len(scores)):
        total += scores[leaf]
    left, chosen = uniform * total, -1
    for leaf in range(len(scores) if math.isfinite(uniform) else 0):
        left -= scores[leaf]
        if left < 0:
            chosen = leaf
            break
    return chosen, scores[chosen] / total, scores[asked] / total
