"""How the kernels hold leaves, and how they multiply them.

Leaves that differ only by a fine threshold form a *cell*, and every other leaf is a cell by itself.
A leaf's code is its cell's number, followed by `OFFSET_BITS` bits for its place in the cell. The
tables `whole` and `real` have a row for each cell.
"""

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.compiling.kernels import inner_kernel

OFFSET_BITS = 14
OFFSET_MASK = (1 << OFFSET_BITS) - 1

# The columns of `whole`. A condition holds on the ranks from the first to the end, or off them.
# FORM is a place in `variables.FORMS` or −1, and FIRST_KNOT a place among all the thresholds.
VARIABLE, FIRST_RANK, END_RANK, IS_NEGATED, FAMILY, END_TERM, FORM, FIRST_KNOT, CELL_SIZE = range(9)
# The columns of `real`, after the three coefficients of a polynomial.
CLIP, LOG_ODDS = 3, 4
FIRST_RAMP = 4


@inner_kernel
def multiply_leaves(
    leaves: Ints,
    ranks: Ints,
    codes: Floats,
    whole: Ints,
    real: Floats,
    knots: Floats,
    values: Floats,
) -> None:
    """Fill `values` with the product of some leaves, on the first rows."""
    values[:] = 1
    for leaf in leaves:
        cell, offset = leaf >> OFFSET_BITS, leaf & OFFSET_MASK
        variable, is_negated = whole[cell, VARIABLE], whole[cell, IS_NEGATED] > 0
        own_ranks, own_codes = ranks[variable], codes[variable]
        if whole[cell, END_RANK] > 0:
            first, end = (
                np.uint16(whole[cell, FIRST_RANK] + offset),
                np.uint16(whole[cell, END_RANK]),
            )
            for row in range(len(values)):
                is_inside = (own_ranks[row] >= first) & (own_ranks[row] < end)
                values[row] = values[row] if is_inside != is_negated else np.float32(0)
        elif whole[cell, FORM] >= FIRST_RAMP:
            knot = knots[whole[cell, FIRST_KNOT] + offset]
            slope = np.float32(1 - 2 * is_negated) / real[cell, CLIP]
            for row in range(len(values)):
                u = min(max(slope * (own_codes[row] - knot), np.float32(-1)), np.float32(1))
                values[row] *= np.float32(0.5) + u * (np.float32(0.75) - np.float32(0.25) * u * u)
        elif whole[cell, FORM] >= 0:
            knot, sign = knots[whole[cell, FIRST_KNOT] + offset], np.float32(1 - 2 * is_negated)
            for row in range(len(values)):
                values[row] *= max(sign * (own_codes[row] - knot), np.float32(0))
        else:
            constant, linear, square = real[cell, 0], real[cell, 1], real[cell, 2]
            clip = real[cell, CLIP]
            for row in range(len(values)):
                code = min(max(own_codes[row], -clip), clip)
                values[row] *= constant + code * (linear + code * square)
