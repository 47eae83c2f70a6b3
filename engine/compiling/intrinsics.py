"""Small kernels that the compiler can vectorise, where NumPy's own functions stop it."""

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.compiling.kernels import inner_kernel, kernel

_PAIRS, _NIBBLES, _BYTES, _BYTE_ONES = (np.uint64((2**64 - 1) // n) for n in (3, 5, 17, 255))


@kernel
def count_bits(word: np.uint64) -> np.int64:
    """The compiler turns this well-known sequence into one instruction."""
    word = word - ((word >> np.uint64(1)) & _PAIRS)
    word = (word & _NIBBLES) + ((word >> np.uint64(2)) & _NIBBLES)
    word = (word + (word >> np.uint64(4))) & _BYTES
    return np.int64((word * _BYTE_ONES) >> np.uint64(56))


@inner_kernel
def quick_exp(x: np.float32) -> np.float32:
    """eˣ in single precision for x from −80 to 0, as a power of 2 times Taylor's series."""
    power = np.rint(x * np.float32(1.4426950408889634))
    rest, total = x - power * np.float32(0.6931471805599453), np.float32(1)
    for order in (6, 5, 4, 3, 2, 1):
        total = np.float32(1) + total * rest * np.float32(1 / order)
    result: np.float32 = total * np.int32((np.int32(power) + 127) << 23).view(np.float32)
    return result


@inner_kernel
def copy_into(source: Floats | Ints, target: Floats | Ints) -> None:
    """As `target[:] = source`, whose error message takes seconds to compile."""
    for place in range(len(source)):
        target[place] = source[place]
