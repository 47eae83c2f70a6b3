"""The cache of compiled kernels. It takes the place of numba's own, which has three faults.

- numba builds into a kernel the kernels that it calls and the constants that it reads, but watches
  only the kernel's own file. This cache follows both, if they are not written as `module.name`.
- A file that numba cannot write or read raises an error. Here the kernel is compiled again.
- numba writes its index before the code, so a failed write leaves the index naming older code.
  Here each kernel has one file for each signature, which says what it was compiled from.
"""

import functools
import pickle
import sys
import uuid
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType
from typing import Any

import joblib
import numba
import numpy as np
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.serialize import dumps
from numba.extending import is_jitted

_CONSTANT = (int, float, str, tuple, np.generic, np.ndarray)


class KernelCache(NullCache):
    """Raises RuntimeError where no folder can be written, as numba's own does."""

    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel
        self._format = CompileResultCacheImpl(kernel.py_func)
        self._folder = Path(self._format.locator.get_cache_path())
        self._source = self._format.locator.get_source_stamp()
        self._name = f"{kernel.__module__.rpartition('.')[2]}.{kernel.__name__}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        path, version = self._path(signature, context.codegen()), self._version()
        # The file may be missing or fail zlib's checksum, or name a class that has since moved.
        with suppress(OSError, zlib.error, AttributeError, ImportError):
            if (content := path.read_bytes()).startswith(version):
                saved = pickle.loads(zlib.decompress(content.removeprefix(version)))
                return self._format.rebuild(context, saved)
        _announce()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not self._format.check_cachable(compiled):
            return
        content = self._version() + zlib.compress(dumps(self._format.reduce(compiled)), 1)
        # Another process may be reading or writing the same file.
        draft = self._folder / f"{uuid.uuid4().hex}.tmp"
        with suppress(OSError):
            try:
                draft.write_bytes(content)
                draft.replace(self._path(signature, compiled.codegen))
            finally:
                draft.unlink(missing_ok=True)

    def has_code(self) -> bool:
        with suppress(OSError):
            paths = self._folder.glob(f"{self._name}-*.kernel")
            return any(path.read_bytes().startswith(self._version()) for path in paths)
        return False

    def _path(self, signature: Any, codegen: Any) -> Path:
        key = list(_layout(signature)), codegen.magic_tuple(), sys.implementation.cache_tag
        return self._folder / f"{self._name}-{joblib.hash(key)}.kernel"

    def _version(self) -> bytes:
        inputs = numba.__version__, self._source, list(_inputs(self._kernel, set()))
        return str(joblib.hash(inputs)).encode()


def needs_compiling(kernel: Any) -> bool:
    """Whether the cache lacks this kernel, and another process could put it there."""
    cache = getattr(kernel, "_cache", None)
    return isinstance(cache, KernelCache) and not cache.has_code()


@functools.cache
def _announce() -> None:
    """Say once that compiling has begun, in a terminal or a notebook only."""
    if (sys.stderr and sys.stderr.isatty()) or "ipykernel" in sys.modules:
        print(
            "jumpforest is compiling its kernels, for up to a minute. This happens once.",
            file=sys.stderr,
        )


def _layout(types: Any) -> Iterator[str]:
    """The types' names, with the class and the fields of each named tuple, which a name omits."""
    for each in types:
        yield str(each)
        if isinstance(each, numba.types.NamedTuple | numba.types.NamedUniTuple):
            yield f"{each.instance_class} {each.fields}"
        if isinstance(each, numba.types.BaseTuple):
            yield from _layout(each)


def _inputs(kernel: Any, seen: set[Any]) -> Iterator[Any]:
    """All that is compiled into a kernel. It is read from memory, as the files may be newer."""
    seen.add(kernel)
    function = kernel.py_func
    yield function.__defaults__, kernel.targetoptions
    for code in _with_nested(function.__code__):
        literals = [each for each in code.co_consts if not isinstance(each, CodeType)]
        yield code.co_code, code.co_names, code.co_varnames, literals
        for value in map(function.__globals__.get, code.co_names):
            if is_jitted(value):
                yield value.py_func.__name__
                if value not in seen:
                    yield from _inputs(value, seen)
            elif isinstance(value, _CONSTANT):
                yield value
            elif isinstance(value, type):
                yield getattr(value, "_fields", None)


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from _with_nested(each)
