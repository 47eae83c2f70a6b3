"""What each use of numba's private parts saves, in CPU time.

python benchmarks/numba_hooks.py [HOOK ...]

For each hook, a new process with an empty cache leaves it out. It fits a small regression and a
small classification under the evidence, which compiles them, and then fits both for longer.
"""

import os
import subprocess
import sys
import tempfile
import time

HOOKS = {"linking": "pipeline_class", "references": "_nrt"}
"""Each with the option of `numba.njit` that turns it on."""


def measure(hook: str) -> tuple[float, float]:
    """Seconds to compile, and to sample, without this hook. jumpforest must not be imported yet."""
    import numba

    njit, left_out = numba.njit, HOOKS.get(hook)
    numba.njit = lambda **options: njit(**{k: v for k, v in options.items() if k != left_out})
    from jumpforest.engine import JumpDiffusionClassifier, JumpDiffusionRegressor, load_dataset

    numba.njit = njit

    def seconds(n_steps: int) -> float:
        start = time.process_time()
        for name, kind in (("curve", JumpDiffusionRegressor), ("moons", JumpDiffusionClassifier)):
            data = load_dataset(name)
            model = kind(n_chains=1, n_steps=n_steps, random_state=0)
            model.fit(data.X, data.y)
        return time.process_time() - start

    return seconds(8), min(seconds(300) for _ in range(5))


def in_new_process(hook: str) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-W", "ignore", __file__, "--measure", hook]
        printed = subprocess.check_output(command, env=os.environ | {"NUMBA_CACHE_DIR": folder})
    return [float(word) for word in printed.split()]


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        print(*measure(sys.argv[2]))
    else:
        print("| Left out | Compiling | Sampling |\n|---|---|---|")
        whole = in_new_process("nothing")
        print(f"| nothing | {whole[0]:.1f} s | {whole[1]:.2f} s |", flush=True)
        for hook in sys.argv[1:] or HOOKS:
            compiling, sampling = in_new_process(hook)
            print(
                f"| {hook} | {compiling / whole[0]:.2f}× | {sampling / whole[1]:.2f}× |", flush=True
            )
