import importlib
import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from jumpforest.engine.compiling.intrinsics import count_bits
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
    "constants": "OFFSET = 1\nUNUSED = 5",
    "inner": "from constants import OFFSET\n@inner_kernel\ndef inner(x): return 2 * x + OFFSET",
    "middle": "from inner import inner\n@kernel\ndef middle(x): return inner(x)",
    "outer": "from middle import middle\n@kernel\ndef outer(x): return middle(x)",
}


def test_a_kernel_is_compiled_again_only_when_what_it_holds_has_changed(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    # Python's own cache would miss an edit of the same length within a second.
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for name, text in FILES.items():
        (tmp_path / f"{name}.py").write_text(f"from jumpforest.engine.arrays import *\n{text}")

    def after_edit(name, old, new):
        """The outer kernel's value in a fresh import, and whether it came from the cache."""
        path = tmp_path / f"{name}.py"
        path.write_text(path.read_text().replace(old, new))
        outer = importlib.import_module("outer").outer
        value = outer(10)
        for module in FILES:
            del sys.modules[module]
        return value, bool(outer.stats.cache_hits)

    assert after_edit("constants", "", "") == (21, False)
    assert after_edit("constants", "UNUSED = 5", "UNUSED = 6") == (21, True)
    assert after_edit("inner", "2 * x", "3 * x") == (31, False)
    assert after_edit("constants", "OFFSET = 1", "OFFSET = 2") == (32, False)


@pytest.mark.slow
def test_a_cache_that_names_a_class_which_has_gone_is_made_anew(tmp_path):
    text = (
        "from typing import NamedTuple\nfrom jumpforest.engine.arrays import kernel\n"
        "class Old(NamedTuple): x: int\n@kernel\ndef first(pair): return pair.x\n"
    )
    for name in "Old", "Renamed":
        (tmp_path / "pairs.py").write_text(text.replace("Old", name))
        command = [sys.executable, "-c", f"import pairs; print(pairs.first(pairs.{name}(7)))"]
        assert subprocess.check_output(command, cwd=tmp_path, text=True) == "7\n"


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
