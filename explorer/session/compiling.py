"""Compiles ahead of need, and knows when numba is compiling, so that a page can say why it waits.

This module is also the program that compiles ahead.
"""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache

from numba.core import event

from jumpforest.engine import (
    Chain,
    JumpDiffusionClassifier,
    JumpDiffusionRegressor,
    Settings,
    load_dataset,
)
from jumpforest.engine.compiling.kernel_cache import needs_compiling
from jumpforest.engine.forest.evidence.local.decisions import sweep
from jumpforest.engine.forest.objectives.kinds import objective_of


class _Listener(event.Listener):
    depth = 0

    def on_start(self, event: event.Event) -> None:
        self.depth += 1

    def on_end(self, event: event.Event) -> None:
        self.depth -= 1


_ahead: list["subprocess.Popen[bytes]"] = []
_listener = _Listener()
event.register("numba:compile", _listener)


def is_compiling() -> bool:
    return _listener.depth > 0


@cache
def compile_ahead() -> None:
    """Compile the evidence's kernels in another process, since compiling holds the GIL."""
    if not needs_compiling(sweep):
        return
    command = [sys.executable, "-P", "-W", "ignore", "-m", __name__]
    ahead = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
    threading.Thread(target=ahead.wait, daemon=True).start()
    _ahead.append(ahead)


def wait_for_kernels(interrupt: Callable[[], object]) -> None:
    """Wait for `compile_ahead` to end, which is quicker than compiling the kernels again."""
    if all(process.returncode is not None for process in _ahead):
        return
    _listener.depth += 1
    try:
        while any(process.returncode is None for process in _ahead):
            interrupt()
            time.sleep(0.05)
    finally:
        _listener.depth -= 1


def warm_up(settings: Settings, interrupt: Callable[[], object] = lambda: None) -> None:
    """Compile, or load from the cache, the kernels that a chain with these settings will call."""
    if objective_of(settings).has_posterior:
        wait_for_kernels(interrupt)
    brief = Settings(
        objective=settings.objective,
        loss=settings.loss,
        subset_size=2,
        subsets_per_step=2,
        max_pairs=6,
    )
    Chain(load_dataset("toy"), replace(brief, first_jump_step=0, jump_rate=20.0), seed=0).step()


def _end_with_the_server() -> None:
    os.read(sys.stdin.fileno(), 1)  # It returns when the server ends, for whatever reason.
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    for name, kind in (("curve", JumpDiffusionRegressor), ("moons", JumpDiffusionClassifier)):
        data = load_dataset(name)
        kind(n_chains=1, n_steps=8).fit(data.X, data.y)
