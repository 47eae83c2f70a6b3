"""The decorators that compile a kernel. With NUMBA_DISABLE_JIT=1 they leave it as Python.

Three of numba's private parts are used: a dispatcher's cache, the compiler's code library, and the
option `_nrt`. The first is for correctness, and benchmarks/numba_hooks.py measures the other two.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.extending import is_jitted

from jumpforest.engine.compiling.kernel_cache import KernelCache
from jumpforest.engine.compiling.kernel_linking import LinkingCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

# Enough freedom to vectorise sums, while infinities keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}


def kernel(function: Function) -> Function:
    """Compile `function`. It releases the GIL, so a page stays responsive.

    The machine code is cached beside the source, or else in the user's home. Where neither can be
    written, each process compiles anew.
    """
    return _cached(_jitted(function, _nrt=True))


def in_place_kernel(function: Function) -> Function:
    """A kernel that makes no array. It skips reference counts, which outweigh a short loop."""
    return _cached(_jitted(function, _nrt=False))


def inner_kernel(function: Function) -> Function:
    """A kernel that makes no array and is compiled into its callers. Python must not call it."""
    return _jitted(function, _nrt=False, pipeline_class=LinkingCompiler)


def inner_array_kernel(function: Function) -> Function:
    """An inner kernel that makes arrays."""
    return _jitted(function, _nrt=True, pipeline_class=LinkingCompiler)


def calling_kernel(function: Function) -> Function:
    """A kernel that calls Python, and so holds the GIL."""
    return _cached(_jitted(function, _nrt=True, nogil=False))


def _jitted(function: Function, **options: Any) -> Function:
    usual: dict[str, Any] = {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}
    return cast(Function, numba.njit(**usual | options)(function))


def _cached(function: Function) -> Function:
    if is_jitted(function):
        with suppress(RuntimeError):
            cast(Any, function)._cache = KernelCache(function)
    return function
