"""Tests each kernel of a sampler, with the data off and with it on."""

import math
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from operator import add
from typing import Any

from joblib import Parallel, delayed

from jumpforest.engine.errors import DataError, PluginError
from jumpforest.engine.phrases import counted, figure, listed, quoted
from jumpforest.engine.samplers.flows import Flows
from jumpforest.engine.samplers.harness import Harness, Values
from jumpforest.engine.samplers.invariance import ChangeSums, detectable_score, keeps_law
from jumpforest.engine.samplers.progress import progress_bar
from jumpforest.engine.samplers.report import CheckReport, Failure, KernelTest
from jumpforest.engine.samplers.statistics import Statistics
from jumpforest.engine.samplers.trials import N_PILOT, Batch, ExactLaw, run_batch

N_TRIALS = 20_000
LEVEL = 1e-4
"""The chance that a right sampler fails."""

_BATCH, _MOST_STEPS, _LEAST_MOVES = 500, 10, 100
_MOVES_A_TRIAL, _FLOW_TRIALS = 2, 2
"""The second is times `n_trials`, to measure the factor of a wrong ratio."""
_PILOT, _FLOWS = 100, 101
"""Stages, which take other seeds than the rounds."""


def check_sampler(
    sampler: Any,
    *,
    seed: int = 0,
    n_trials: int = N_TRIALS,
    kernels: Sequence[str] | None = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> CheckReport:
    """Test whether each kernel of a sampler leaves the posterior unchanged.

    A trial draws a state from the prior, and data from that state, which makes the state an exact
    draw from the posterior. A right kernel then changes no function of it on average. Each kernel
    is tried alone, with the data off and, if the sampler can `simulate`, with it on. A right
    sampler fails once in 10,000 checks.

    Parameters
    ----------
    sampler : CustomSampler
        An instance, or a class that takes no arguments.
    seed : int
        Fixes the report, whatever `n_jobs` is.
    n_trials : int
        For each kernel, with the data off and again with it on. A doubtful result gets more.
    kernels : list of str, optional
        Test only these, just as the whole check would.
    n_jobs : int, optional
        joblib's workers, which share the trials.
    progress : bool
        Whether a long check shows a bar on standard error.

    Returns
    -------
    CheckReport
        It is true if it `passed`, so ``assert check_sampler(...)`` works. Each of `failures` has
        its `kernel`, the `quantity` that showed it, the `size` and `error` of that quantity's mean
        change, the `problem` in words, and the `seed`.

    Examples
    --------
    >>> from jumpforest.engine import ChangePointSampler
    >>> report = check_sampler(ChangePointSampler(mistake="no Jacobian"), n_trials=1000)
    >>> report.passed, report.failures[0].kernel
    (False, 'jump')
    """
    check = SamplerCheck(Harness(sampler), {}, seed, n_trials, n_jobs)
    with progress_bar(0, "trials", progress) as bar:

        def show(title: str, n_done: int, n_planned: int) -> None:
            bar.total = n_planned
            bar.set_description_str(title, refresh=False)
            bar.update(n_done - bar.n)

        return check.run(kernels, show)


class SamplerCheck:
    def __init__(
        self,
        harness: Harness,
        values: Values,
        seed: int = 0,
        n_trials: int = N_TRIALS,
        n_jobs: int | None = None,
    ) -> None:
        if n_trials < _LEAST_MOVES or seed < 0:
            raise DataError(f"A check takes {_LEAST_MOVES} trials or more, and a seed from 0 up.")
        self._harness, self._seed, self._n_trials, self._n_jobs = harness, seed, n_trials, n_jobs
        uses_data = (False, True) if harness.has("simulate") else (False,)
        self._laws = [ExactLaw(harness, values, uses) for uses in uses_data]
        self._level = LEVEL / len(self._laws) / len(harness.sampler.kernels)
        self._n_done = self._n_planned = 0

    def run(
        self, kernels: Sequence[str] | None, show: Callable[[str, int, int], object]
    ) -> CheckReport:
        """`show` is called after each batch, with its title and the trials done and planned."""
        every = list(self._harness.sampler.kernels)
        names = every if kernels is None else [kernels] if isinstance(kernels, str) else kernels
        if not names or set(names) - set(every):
            raise DataError(f"Choose kernels from {listed(map(quoted, every))}.")
        self._show, self._n_planned = show, len(names) * len(self._laws) * self._n_trials
        self._statistics = [law.statistics([self._seed, law.uses_data]) for law in self._laws]
        tests: list[KernelTest] = []
        failures: list[Failure] = []
        for name in names:
            if failure := self._try_kernel(name, tests):
                failures.append(failure)
        failed = {failure.name for failure in failures}
        notes = [self._pass_note(test) for test in tests if test.kernel not in failed]
        notes += self._limits(tests, [name for name in every if name not in names])
        return CheckReport(tuple(failures), tuple(notes), tuple(tests))

    def _try_kernel(self, name: str, tests: list[KernelTest]) -> Failure | None:
        n_moved = 0
        for law, statistics in zip(self._laws, self._statistics, strict=True):
            try:
                tests.append(test := self._test(name, law, statistics))
            except PluginError as error:
                problem = f"It could not be tried with {law.title}. {error.problem}"
                if not law.uses_data:
                    problem += " A kernel is given data=None when the data is off."
                return Failure(name, "code", problem, error.trace, seed=self._seed)
            if not test.passed:
                return self._failure(test, statistics)
            n_moved += test.sums.n_moved
        if n_moved >= _LEAST_MOVES:
            return None
        how = f"moved in only {counted(n_moved, 'trial')}" if n_moved else "never moved"
        problem = (
            f"It {how}, so it was not tested. If it changes something that no component shows, "
            "return that from `track`."
        )
        return Failure(name, "untested", problem, seed=self._seed)

    def _test(self, name: str, law: ExactLaw, statistics: Statistics) -> KernelTest:
        def trials(stage: int, n_trials: int, n_steps: int) -> Batch:
            self._n_planned += n_trials if stage else 0
            batches = list(self._batches(name, law, statistics, stage, n_trials, n_steps))
            sizes = sum((batch.sizes for batch in batches), Counter[tuple[int, int]]())
            return Batch(reduce(add, (batch.sums for batch in batches)), sizes)

        # Many short trials beat a few long ones, once a trial holds a couple of accepted moves.
        pilot = trials(_PILOT, min(N_PILOT, self._n_trials), 1).sums
        n_steps = min(
            math.ceil(_MOVES_A_TRIAL * pilot.n_trials / max(pilot.n_moved, 1)), _MOST_STEPS
        )
        rounds: list[Batch] = []

        def run_round(number: int, n_trials: int) -> ChangeSums:
            rounds.append(trials(number, n_trials, n_steps))
            return rounds[-1].sums

        passed, sums = keeps_law(run_round, self._n_trials, self._level)
        flows = Flows.of(rounds[-1].sizes)
        if not passed and len(flows.sizes):  # Only a single step gives the factor itself.
            flows = Flows.of(trials(_FLOWS, _FLOW_TRIALS * self._n_trials, 1).sizes)
        names = tuple(statistics.names)
        return KernelTest(name, law.title, passed, n_steps, names, sums, flows)

    def _batches(
        self, name: str, law: ExactLaw, statistics: Statistics, stage: int, n: int, n_steps: int
    ) -> Iterator[Batch]:
        key = [self._seed, zlib.crc32(str(name).encode()), law.uses_data, stage]
        jobs = (
            delayed(run_batch)(law, statistics, name, min(_BATCH, n - at), n_steps, [*key, at])
            for at in range(0, n, _BATCH)
        )
        for batch in Parallel(self._n_jobs, return_as="generator")(jobs):
            self._n_done += batch.sums.n_trials
            self._show(f"{name}, with {law.title}", self._n_done, self._n_planned)
            yield batch

    def _failure(self, test: KernelTest, statistics: Statistics) -> Failure:
        worst = test.sums.worst
        size, error = (statistics.unit(worst) * x for x in test.sums.mean_change(worst))
        quantity, wrong_births = test.quantities[worst], test.flows.sentence
        problem = (
            f"With {test.law}, a trial of {counted(test.n_steps, 'step')} changes {quantity} by "
            f"{figure(size, 2, '+')} ± {figure(error, 1)} on average, where a right kernel gives 0."
        )
        if wrong_births:
            problem = f"{wrong_births} {problem}"
        elif test.law != self._laws[0].title:
            problem += " It passed with the data off, so look at the likelihood, and at `simulate`."
        details = [test.flows.chart()] if wrong_births else []
        arguments = f"seed={self._seed}, kernels=[{test.kernel!r}], n_trials={self._n_trials}"
        details.append(f"To repeat it: check_sampler(sampler, {arguments})")
        figures = {"quantity": quantity, "size": size, "error": error}
        return Failure(
            test.kernel,
            "invariance",
            problem,
            "\n".join(details),
            seed=self._seed,
            **figures,  # type: ignore[arg-type]
        )

    def _pass_note(self, test: KernelTest) -> str:
        sums = test.sums
        tried = f"{sums.n_trials:,} trials of {counted(test.n_steps, 'step')}"
        if sums.n_moved < _LEAST_MOVES:
            moves = counted(sums.n_moved, "move")
            return f"{test.kernel}, with {test.law}: {moves} in {tried}, too few to tell."
        # Later rounds are larger, but only the first decides whether a fault is followed up.
        score = detectable_score(len(test.quantities), self._level)
        score *= math.sqrt(sums.n_trials / self._n_trials)
        seen = f"a drift of {score / math.sqrt(sums.n_moved):.1%} of a typical move"
        if (n_crossings := sums.squares[0]) >= _LEAST_MOVES:
            factor = math.exp(2 * score / math.sqrt(n_crossings))
            seen += f", or births {factor:.2f} times too likely at every k"
        return (
            f"{test.kernel}, with {test.law}: no drift in {len(test.quantities)} quantities, over "
            f"{tried}, of which {sums.n_moved:,} moved. It would have seen {seen}."
        )

    def _limits(self, tests: Sequence[KernelTest], left_out: Sequence[str]) -> Iterator[str]:
        if left_out:
            yield f"Not tried: {listed(left_out)}."
        elif not (self._statistics[0].has_fixed_size or any(t.sums.squares[0] for t in tests)):
            yield "No kernel changed k, so a chain would keep the k that it starts with."
        if len(self._laws) == 1:
            yield "Nothing was tried with the data on, since the sampler has no `simulate`."
        elif not self._harness.has("log_likelihood"):
            yield "Without `log_likelihood`, a fault in the likelihood's term is easily missed."
