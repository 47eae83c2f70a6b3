"""Advances several chains side by side, with progress, a time budget and a clean stop."""

import math
import sys
import time
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain as chained
from typing import Any, Literal

from joblib import effective_n_jobs
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from jumpforest.engine.forest.chain.progress import ChainProgress, advance
from jumpforest.engine.forest.screening.problem import Problem

Chains = tuple[ChainProgress, ...]
Stop = Literal["time", "callback", "interrupt"]
Interrupt = Callable[[], object]

_ROUND_SECONDS = 0.3
# Another process has the table sent over in each round, so rounds are longer there.
_REMOTE_ROUND_SECONDS = 2.0
_BAR_DELAY_SECONDS = 3.0


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def one_thread() -> Any:
    """A context for BLAS. More threads are slower on a busy machine, and round differently."""
    return _thread_pools().limit(limits=1)


class Scheduler:
    """Runs each chain on its problem, in slices of time that make no difference to the result.

    `interrupt` is as for `Chain`, and serves chains in this process. A deadline is a value of
    `time.monotonic`.
    """

    def __init__(
        self,
        problems: Sequence[Problem],
        n_jobs: int | None = 1,
        interrupt: Interrupt | None = None,
    ) -> None:
        self._problems, self._interrupt = problems, interrupt
        self._n_workers = min(effective_n_jobs(n_jobs), len(problems))
        self._parallel = Parallel(n_jobs if self._n_workers > 1 else 1)

    def run(
        self,
        chains: Chains,
        lengthened: Callable[[Chains], Chains],
        deadline: float,
        callback: Callable[[Chains], object],
        verbose: bool | None,
    ) -> tuple[Chains, Stop | None]:
        """Run block after block, and say what stopped the chains early, if anything did.

        Whenever all have reached their length, `lengthened` gives them another block, or none.
        A true result of `callback` stops them. Every chain makes at least one step.
        """
        stop: Stop | None = None
        try:
            with _bar(chains, verbose) as bar, self._parallel:
                while True:
                    if _are_finished(chains) and _are_finished(chains := lengthened(chains)):
                        return chains, None
                    if stop:
                        return chains, stop
                    chains = self.advance(chains, deadline)
                    bar.total = sum(chain.length for chain in chains)
                    bar.update(_steps_taken(chains) - bar.n)
                    if callback(chains):
                        stop = "callback"
                    elif time.monotonic() >= deadline:
                        stop = "time"
        except KeyboardInterrupt:
            if not _steps_taken(chains):
                raise
            return chains, "interrupt"

    def advance(self, chains: Chains, deadline: float = math.inf) -> Chains:
        """One round, in which each unfinished chain has a slice."""
        places = [place for place, chain in enumerate(chains) if not chain.is_finished]
        shares = [places[worker :: self._n_workers] for worker in range(self._n_workers)]
        seconds = _ROUND_SECONDS if self._n_workers == 1 else _REMOTE_ROUND_SECONDS
        seconds = min(seconds, deadline - time.monotonic())
        slices = self._parallel(
            delayed(_slices)(
                [(self._problems[p], chains[p]) for p in own], seconds, self._interrupt
            )
            for own in shares
        )
        advanced = dict(zip(chained(*shares), chained(*slices), strict=True))
        return tuple(advanced.get(place, chain) for place, chain in enumerate(chains))


def _slices(
    work: Sequence[tuple[Problem, ChainProgress]], seconds: float, interrupt: Interrupt | None
) -> list[ChainProgress]:
    """One worker's share of a round. A `Chain` serves the next too, if only their states differ."""
    advanced, chain, last = [], None, None
    for problem, progress in work:
        recipe = progress.recipe
        alike = problem, recipe.settings, recipe.plugins, id(recipe.classifier)
        if chain is None or alike != last or recipe.changes or not progress.state:
            chain, last = recipe.start(problem.dataset, problem.screen), alike
            chain.interrupt = interrupt or chain.interrupt
        advanced.append(advance(chain, progress, seconds=seconds / len(work)))
        last = None if recipe.changes else last
    return advanced


def _are_finished(chains: Chains) -> bool:
    return all(chain.is_finished for chain in chains)


def _steps_taken(chains: Chains) -> int:
    return sum(chain.n_steps for chain in chains)


def _bar(chains: Chains, verbose: bool | None) -> Any:
    is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    return tqdm(
        desc="Jump diffusion",
        total=sum(chain.length for chain in chains),
        initial=_steps_taken(chains),
        unit="step",
        delay=0 if verbose else _BAR_DELAY_SECONDS,
        leave=bool(verbose),
        disable=not (is_watched if verbose is None else verbose),
    )
