"""Advances several chains side by side, with progress, a time budget and a clean stop."""

import math
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal

from joblib import effective_n_jobs
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from jumpforest.engine.chain.progress import ChainProgress, advance
from jumpforest.engine.fitting.options import FitOptions
from jumpforest.engine.screening.problem import Problem

Stop = Literal["time", "callback", "interrupt"]

_ROUND_SECONDS = 0.3
# Each slice in another process has its table sent over, so slices are longer there.
_REMOTE_SLICE_SECONDS = 2.0
_BAR_DELAY_SECONDS = 3.0


@dataclass(frozen=True)
class FitProgress:
    """A fit between two slices. Given to `fit` as `resume`, it takes the fit on from there."""

    seed: int
    fingerprint: int
    """A checksum of the table and its labels."""
    courses: tuple[ChainProgress, ...]
    """The chains on the whole table, then those of the internal folds."""

    @property
    def n_steps(self) -> int:
        return sum(chain.n_steps for chain in self.courses)

    @property
    def total_steps(self) -> int:
        return sum(chain.length for chain in self.courses)


Callback = Callable[[FitProgress], object]
"""Called after every slice. A true result stops the chains."""


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def one_thread() -> Any:
    """A context for BLAS. More threads are slower on a busy machine, and round differently."""
    return _thread_pools().limit(limits=1)


def run_chains(
    problems: Sequence[Problem],
    progress: FitProgress,
    options: FitOptions,
    deadline: float,
    callback: Callback | None,
) -> tuple[FitProgress, Stop | None]:
    """Run each chain on its problem, and say what stopped them early, if anything did.

    `deadline` is a value of `time.monotonic`. Every chain makes at least one step.
    """
    n_workers = min(effective_n_jobs(options.n_jobs), len(problems))
    parallel = Parallel(options.n_jobs if n_workers > 1 else 1)
    stop: Stop | None = None
    try:
        with _bar(progress, options.verbose) as bar, parallel:
            while stop is None and progress.n_steps < progress.total_steps:
                progress = _round(problems, progress, parallel, n_workers, deadline)
                bar.update(progress.n_steps - bar.n)
                if callback is not None and callback(progress):
                    stop = "callback"
                elif time.monotonic() >= deadline:
                    stop = "time"
    except KeyboardInterrupt:
        if not progress.n_steps:
            raise
        stop = "interrupt"
    return progress, None if progress.n_steps == progress.total_steps else stop


def _round(
    problems: Sequence[Problem],
    progress: FitProgress,
    parallel: Any,
    n_workers: int,
    deadline: float,
) -> FitProgress:
    chains = list(progress.courses)
    places = [place for place, chain in enumerate(chains) if not chain.is_finished]
    n_turns = math.ceil(len(places) / n_workers)
    seconds = _ROUND_SECONDS / n_turns if n_workers == 1 else _REMOTE_SLICE_SECONDS
    seconds = min(seconds, (deadline - time.monotonic()) / n_turns)
    advanced = parallel(delayed(_slice)(problems[p], chains[p], seconds) for p in places)
    for place, chain in zip(places, advanced, strict=True):
        chains[place] = chain
    return replace(progress, courses=tuple(chains))


def _slice(problem: Problem, chain: ChainProgress, seconds: float) -> ChainProgress:
    return advance(chain.recipe.start(problem.dataset, problem.screen), chain, seconds=seconds)


def _bar(progress: FitProgress, verbose: bool | None) -> Any:
    is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    return tqdm(
        desc="Jump diffusion",
        total=progress.total_steps,
        initial=progress.n_steps,
        unit="step",
        delay=0 if verbose else _BAR_DELAY_SECONDS,
        leave=bool(verbose),
        disable=not (is_watched if verbose is None else verbose),
    )
