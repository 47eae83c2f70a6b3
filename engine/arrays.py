"""Array types."""

from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Words = NDArray[np.uint64]

Array = TypeVar("Array", bound=NDArray[Any])


def read_only(array: Array) -> Array:
    """A view like the shared arrays that workers receive, so that a kernel compiles only once."""
    view = np.asarray(array).view()
    view.setflags(write=False)
    return cast(Array, view)
