"""The decorators that compile a kernel."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.types import unliteral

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
    return _compiled(function, _nrt=True)


def in_place_kernel(function: Function) -> Function:
    """A kernel that makes no array. It counts no references, which would outweigh a short loop."""
    return _compiled(function, _nrt=False)


def inner_kernel(function: Function) -> Function:
    """One of those that only other kernels may call. It exists only as a part of their code."""
    return _inner(function, _nrt=False)


def inner_array_kernel(function: Function) -> Function:
    """An inner kernel that makes arrays."""
    return _inner(function, _nrt=True)


def calling_kernel(function: Function) -> Function:
    """One that calls Python, and so holds the GIL meanwhile."""
    return _compiled(function, _nrt=True, nogil=False)


def _compiled(function: Function, **options: Any) -> Function:
    compiled: Any = _dispatcher(function, **options)
    with suppress(RuntimeError):
        compiled._cache = KernelCache(compiled)
    return cast(Function, compiled)


def _inner(function: Function, **options: Any) -> Function:
    return _dispatcher(function, no_cpython_wrapper=True, pipeline_class=LinkingCompiler, **options)


def _dispatcher(function: Function, **options: Any) -> Function:
    usual: dict[str, Any] = {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}
    usual.update(no_cfunc_wrapper=True, **options)
    compiled: Any = numba.njit(**usual)(function)
    # Or numba would compile a kernel again for each constant that another passes to it.
    template = compiled.get_call_template
    compiled.get_call_template = lambda given, named: template(tuple(map(unliteral, given)), named)
    return cast(Function, compiled)
