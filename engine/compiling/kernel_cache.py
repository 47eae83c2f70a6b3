"""A cache of machine code that notices a change to anything that was compiled into a kernel.

numba builds into a kernel the kernels that it calls and the constants that it reads, but its own
cache watches only the kernel's file. A kernel must name both directly, and not as `module.name`.
"""

import functools
import sys
from collections.abc import Iterator
from types import CodeType
from typing import Any

import joblib
import numpy as np
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.dispatcher import Dispatcher

_CONSTANT = (int, float, str, tuple, np.generic, np.ndarray)


class KernelCache(FunctionCache):
    """Raises RuntimeError where no folder can be written, as numba's own does."""

    def __init__(self, kernel: Dispatcher) -> None:
        super().__init__(kernel.py_func)  # type: ignore[no-untyped-call]
        self._kernel = kernel
        self._cache_file.__class__ = _Index

    def load_overload(self, signature: Any, context: Any) -> Any:
        loaded = super().load_overload(signature, context)  # type: ignore[no-untyped-call]
        if loaded is None:
            _announce()
        return loaded

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, str]:
        usual = super()._index_key(signature, codegen)  # type: ignore[no-untyped-call]
        return usual, joblib.hash(list(_inputs(self._kernel, set())))


def is_cached(kernel: Any) -> bool | None:
    """Whether an earlier process has compiled it. None if no process could save it."""
    if not isinstance(cache := kernel._cache, KernelCache):
        return None
    present = joblib.hash(list(_inputs(kernel, set())))
    return any(key[1] == present for key in cache._cache_file._load_index())  # type: ignore[no-untyped-call]


@functools.cache
def _announce() -> None:
    """Once, and only to someone who is watching."""
    if (sys.stderr and sys.stderr.isatty()) or "ipykernel" in sys.modules:
        print(
            "jumpforest is compiling its kernels, for up to a minute. This happens once.",
            file=sys.stderr,
        )


class _Index(IndexDataCacheFile):
    def _load_index(self) -> Any:
        """numba unpickles an index before it checks its age, and a class in it may have gone."""
        try:
            return super()._load_index()  # type: ignore[no-untyped-call]
        except (AttributeError, ImportError):
            return {}


def _inputs(kernel: Dispatcher, seen: set[Dispatcher]) -> Iterator[Any]:
    """Read from memory, since a running program's files may have been replaced."""
    seen.add(kernel)
    function = kernel.py_func
    yield function.__defaults__, kernel.targetoptions
    for code in _with_nested(function.__code__):
        literals = [each for each in code.co_consts if not isinstance(each, CodeType)]
        yield code.co_code, code.co_names, literals
        for value in map(function.__globals__.get, code.co_names):
            if isinstance(value, Dispatcher):
                yield value.py_func.__name__
                if value not in seen:
                    yield from _inputs(value, seen)
            elif isinstance(value, _CONSTANT):
                yield value


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from _with_nested(each)
