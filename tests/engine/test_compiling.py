import errno
import importlib
import os
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

from jumpforest.engine.compiling.intrinsics import count_bits
from jumpforest.engine.compiling.kernel_cache import needs_compiling
from jumpforest.engine.compiling.kernels import inner_array_kernel

MODULE = """
from jumpforest.engine.compiling.kernels import kernel

@kernel
def double(x):
    return 2 * x

print(double(21))
"""


@pytest.mark.slow
def test_a_kernel_runs_where_no_cache_can_be_written(tmp_path):
    # A file in the place of a folder stops even the superuser.
    (blocked := tmp_path / "__pycache__").touch()
    (tmp_path / "module.py").write_text(MODULE)
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    command = [sys.executable, tmp_path / "module.py"]
    assert subprocess.check_output(command, env=os.environ | homes, text=True) == "42\n"


FILES = {
    "constants": (
        "from collections import namedtuple\nPair = namedtuple('Pair', 'x y')\n"
        "def make(): return Pair(x=10, y=0)\nOFFSET = 1\nUNUSED = 5"
    ),
    "inner": "from constants import OFFSET\n@inner_kernel\ndef inner(x): return 2 * x + OFFSET",
    "middle": "from inner import inner\n@kernel\ndef middle(x): return inner(x)",
    "outer": "from middle import middle\n@kernel\ndef outer(pair): return middle(pair.x)",
}


@pytest.fixture
def after_edit(tmp_path, monkeypatch):
    """Edits a file, and gives the outer kernel's value in a fresh import and if it was cached."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    # Python's own cache would miss an edit of the same length within a second.
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for name, text in FILES.items():
        header = "from jumpforest.engine.compiling.kernels import *"
        (tmp_path / f"{name}.py").write_text(f"{header}\n{text}")

    def run(name="constants", old="", new=""):
        path = tmp_path / f"{name}.py"
        path.write_text(path.read_text().replace(old, new))
        outer = importlib.import_module("outer").outer
        is_missing = needs_compiling(outer)
        value = outer(sys.modules["constants"].make())
        for module in FILES:
            del sys.modules[module]
        assert not (is_missing and outer.stats.cache_hits)
        return value, bool(outer.stats.cache_hits)

    return run


def test_a_kernel_is_compiled_again_only_when_what_it_holds_has_changed(after_edit):
    assert after_edit() == (21, False)
    assert after_edit("constants", "UNUSED = 5", "UNUSED = 6") == (21, True)
    assert after_edit("inner", "2 * x", "3 * x") == (31, False)
    assert after_edit("constants", "OFFSET = 1", "OFFSET = 2") == (32, False)
    assert after_edit("constants", "'x y'", "'y x'") == (32, False)
    assert after_edit("constants", "Pair", "Renamed") == (32, False)
    assert after_edit() == (32, True)


@pytest.mark.parametrize("cause", [errno.ENOSPC, errno.EROFS])
def test_a_write_that_fails_costs_only_the_cache(cause, after_edit, tmp_path, monkeypatch):
    def write_half(path, content):
        with path.open("wb") as file:
            file.write(content[: len(content) // 2])
        raise OSError(cause, os.strerror(cause))

    assert after_edit() == (21, False)
    before = set(tmp_path.glob("cache/*/*"))
    with monkeypatch.context() as full:
        full.setattr(Path, "write_bytes", write_half)
        assert after_edit("inner", "2 * x", "3 * x") == (31, False)
    assert set(tmp_path.glob("cache/*/*")) == before
    assert after_edit() == (31, False)


DAMAGES = {
    "empty": lambda content: b"",
    "cut short": lambda content: content[:-100],
    "a block of zeros": lambda content: content[:500] + bytes(64) + content[564:],
}


@pytest.mark.parametrize("damage", DAMAGES.values(), ids=DAMAGES)
def test_a_damaged_file_in_the_cache_is_made_anew(damage, after_edit, tmp_path):
    after_edit()
    for path in tmp_path.glob("cache/*/*"):
        path.write_bytes(damage(path.read_bytes()))
    assert [after_edit(), after_edit()] == [(21, False), (21, True)]


WITHOUT_NUMBA = """
from jumpforest.engine import Chain, Settings, load_dataset
from jumpforest.engine.compiling.intrinsics import count_bits
from jumpforest.explorer.session.compiling import compile_ahead

compile_ahead()
print(type(count_bits).__name__)
for name, objective in ("toy", "subsets"), ("toy", "evidence"), ("curve", "evidence"):
    chain = Chain(load_dataset(name), Settings(objective=objective, first_jump_step=0), seed=0)
    print(any([jump.accepted for _ in range(10) for jump in chain.step().jumps]))
"""


def test_the_chain_runs_as_plain_python_with_the_compiler_off():
    command, off = [sys.executable, "-c", WITHOUT_NUMBA], {"NUMBA_DISABLE_JIT": "1"}
    printed = subprocess.check_output(command, env=os.environ | off, text=True)
    assert printed.split() == ["function", "True", "True", "True"]


@pytest.mark.slow
def test_another_process_finds_a_kernel_in_the_cache():
    program = (
        "import numpy as np;"
        "from jumpforest.engine.compiling.intrinsics import count_bits as count;"
        "print(count(np.uint64(7)), len(count.stats.cache_hits))"
    )
    assert count_bits(np.uint64(7)) == 3
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "3 1\n"


def test_an_inner_kernel_has_machine_code_only_within_its_caller():
    @inner_array_kernel
    def total(n):
        return np.arange(n).sum()

    total.compile((numba.int64,))
    [compiled] = total.overloads.values()
    assert compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name) == 0
    assert numba.njit(lambda n: total(n) + 1)(5) == 11
