"""The cost of checking, recording, reading and diagnosing: python benchmarks/samplers/cost.py"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from jumpforest.engine import ChangePointSampler, RunRecord, diagnose, run_sampler
from jumpforest.engine.samplers.harness import Harness
from jumpforest.engine.samplers.trials import ExactLaw, run_batch

MEMORY = """
import sys
from jumpforest.engine import diagnose
grade = diagnose(sys.argv[1]).grade
print(grade, *(line.split()[1] for line in open("/proc/self/status") if "VmHWM" in line), "kB")
"""


def seconds(*works, n_times=5):
    """The least of several, in turns, so that a slow spell of the machine falls on all."""
    times = np.zeros((n_times, len(works)))
    for row, column in np.ndindex(times.shape):
        start = time.process_time()
        works[column]()
        times[row, column] = time.process_time() - start
    return times.min(axis=0)


def overheads(n=20_000, n_steps=5):
    """Against a bare loop that makes the same calls of the sampler, and against its kernels."""
    sampler, rng = ChangePointSampler(), np.random.default_rng(0)
    law = ExactLaw(Harness(sampler), {}, uses_data=True)
    statistics, jump = law.statistics([0]), sampler.kernels["jump"]

    def trials(kernel):
        for _ in range(n):
            data = sampler.simulate(state := sampler.draw_prior(rng), rng)
            sampler.components(state), sampler.log_likelihood(state, data)
            for _ in range(n_steps):
                state = kernel(state, data, rng)
            sampler.components(state), sampler.log_likelihood(state, data)

    def checked():
        for at in range(0, n, 500):
            run_batch(law, statistics, "jump", 500, n_steps, [at])

    bare, idle, ours = seconds(lambda: trials(jump), lambda: trials(lambda s, *_: s), checked)
    step = 1e6 * (bare - idle) / n / n_steps
    print(f"The check: {(ours - bare) / (bare - idle):.2f} of a kernel of {step:.0f} µs")

    def steps(measure):
        state = sampler.draw_prior(rng)
        for _ in range(5 * n):
            for kernel in sampler.kernels.values():
                state = kernel(state, sampler.data, rng)
            if measure:
                sampler.components(state), sampler.log_likelihood(state, sampler.data)

    def recorded():
        run_sampler(sampler, 5 * n, 1, progress=False)

    kernels, measured, ours = seconds(lambda: steps(False), lambda: steps(True), recorded)
    print(
        f"Recording: {(ours - measured) / kernels:.2f} of a step of {2e5 * kernels / n:.0f} µs, "
        f"or {ours / kernels - 1:.2f} with the sampler's own components and log-likelihood"
    )


def diagnosing():
    import arviz

    rng = np.random.default_rng(0)
    for n_draws in (25_000, 250_000):
        sizes = rng.binomial(10, 0.5, (4, n_draws))
        padded = rng.random((4, n_draws, 10, 2))
        padded[np.arange(10) >= sizes[..., np.newaxis]] = np.nan
        chains = [
            [draw[:k] for draw, k in zip(own, ks, strict=True)]
            for own, ks in zip(padded, sizes, strict=True)
        ]
        filled = np.nan_to_num(padded)  # ArviZ gives up at once on a NaN.
        ours, theirs, with_gaps = seconds(
            lambda own=chains: repr(diagnose(RunRecord.from_draws(own, ["a", "b"]))),
            lambda own=filled: arviz.summary({"x": own}),
            lambda own=padded: arviz.summary({"x": own}),
            n_times=1,
        )
        print(
            f"{4 * n_draws:,} draws: {ours:.2f} s. ArviZ takes {theirs:.2f} s on the array padded "
            f"with 0, and {with_gaps:.2f} s with NaN."
        )


def write_eryn(path, n_steps, n_temperatures, n_walkers=32, n_slots=20, width=4):
    import h5py

    rng, shape = np.random.default_rng(0), (n_steps, n_temperatures, n_walkers)
    with h5py.File(path, "w") as file:
        group = file.create_group("mcmc")
        group.attrs["iteration"] = n_steps
        group["log_like"] = rng.normal(size=shape)
        chain = group.create_dataset("chain/a", (*shape, n_slots, width), "f8", chunks=True)
        slots = group.create_dataset("inds/a", (*shape, n_slots), "?", chunks=True)
        for start in range(0, n_steps, 1000):
            block = chain[start : start + 1000].shape
            chain[start : start + 1000] = rng.random(block)
            slots[start : start + 1000] = rng.random(block[:-1]) < 0.8


def files(folder):
    for n_temperatures in (1, 10):
        write_eryn(path := folder / "long.h5", 100_000 // n_temperatures, n_temperatures)
        start = time.monotonic()
        printed = subprocess.check_output([sys.executable, "-c", MEMORY, path], text=True).strip()
        size, taken = path.stat().st_size / 1e9, time.monotonic() - start
        print(f"{size:.1f} GB at {n_temperatures} temperatures: {printed}, {taken:.0f} s")
    write_eryn(path := folder / "short.h5", 200, 1)
    examples, program = Path(__file__).parents[2] / "examples", Path(sys.executable).parent
    for arguments in (["diagnose", path], ["check", examples / "pulses.py", "--trials", "100"]):
        start = time.monotonic()
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        with subprocess.Popen([program / "jumpforest", *arguments], **pipes) as process:
            process.stderr.readline()
            first = time.monotonic() - start
            process.stderr.read()
        print(f"{arguments[0]}: starts in {first:.1f} s, ends in {time.monotonic() - start:.1f} s")


if __name__ == "__main__":
    overheads()
    diagnosing()
    with tempfile.TemporaryDirectory() as name:
        files(Path(name))
