"""Runs the chains of a user's sampler, with little cost beside the sampler's own."""

from copy import deepcopy
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.errors import DataError, PluginError
from jumpforest.engine.runs.draws import first_unusable
from jumpforest.engine.runs.frames import RunRecord
from jumpforest.engine.runs.info import MOST_CURVES
from jumpforest.engine.runs.layout import ACCEPTED, PROPOSED, Catalogue
from jumpforest.engine.runs.ragged import Ragged, component_bytes
from jumpforest.engine.runs.record import WINDOW, ChainRecord, stride_for
from jumpforest.engine.samplers.decisions import reported
from jumpforest.engine.samplers.description import describe
from jumpforest.engine.samplers.driver import SamplerDriver, SamplerRecipe, curve_of, move_info
from jumpforest.engine.samplers.harness import USE_DATA, Harness, no_state
from jumpforest.engine.samplers.progress import progress_bar

_N_STRETCHES, _LONGEST_STRETCH = 20, 20_000


def run_sampler(
    sampler: Any,
    n_steps: int,
    n_chains: int = 4,
    *,
    seed: int = 0,
    use_data: bool = True,
    n_jobs: int | None = None,
    progress: bool = True,
) -> RunRecord:
    """Run chains of a sampler, each from a draw of its prior. A step applies each kernel once.

    Parameters
    ----------
    sampler : CustomSampler
        An instance, or a class that takes no arguments.
    n_steps, n_chains : int
        The length of each chain, and how many there are.
    seed : int
        Fixes the run, whatever `n_jobs` is.
    use_data : bool
        If false the kernels get ``data=None``, and should return the prior.
    n_jobs : int, optional
        joblib's workers, which share the chains.
    progress : bool
        Whether a long run shows a bar on standard error.

    Returns
    -------
    RunRecord
        It has every step, up to 1,024 curves of each chain, and the last 150 steps' proposals.

    Raises
    ------
    PluginError
        If the sampler fails. Its `record` has the steps before that.

    Examples
    --------
    >>> from jumpforest.engine import ChangePointSampler
    >>> run_sampler(ChangePointSampler(), 200).steps.shape
    (800, 4)
    """
    if min(n_steps, n_chains) < 1 or seed < 0:
        raise DataError("A run takes at least one step and one chain, and a seed from 0 up.")
    harness, n_steps = Harness(sampler), int(n_steps)
    values = {**harness.defaults, USE_DATA: use_data and harness.defaults[USE_DATA]}
    recipe = SamplerRecipe(harness.name, seed, ((0, values),), harness)
    info, stride = describe(harness, values), stride_for(n_steps, MOST_CURVES)
    chains = [
        _GrowingChain(SamplerDriver(recipe, n, info.grid).record, stride) for n in range(n_chains)
    ]
    # The last steps are taken one by one, with their proposals, for the app to show.
    n_quick = max(n_steps - WINDOW, 0)
    length = min(n_quick // _N_STRETCHES + 1, _LONGEST_STRETCH)
    fault = None
    with progress_bar(n_steps * n_chains, "steps", progress) as bar, Parallel(n_jobs) as parallel:
        for first in range(1, n_quick + 1, length):
            steps = range(first, min(first + length, n_quick + 1))
            stretches = parallel(
                delayed(_advance)(recipe, number, chain.state, steps, info.grid, stride)
                for number, chain in enumerate(chains)
            )
            for chain, stretch in zip(chains, stretches, strict=True):
                chain.add(stretch)
                fault = fault or stretch.fault
            if fault:
                break
            bar.update(len(steps) * n_chains)
        tails = [chain.last_step() for chain in chains]
        if not fault:
            ends = parallel(
                delayed(_finish)(recipe, number, info.grid, tail, n_steps)
                for number, tail in enumerate(tails)
            )
            tails, fault = [tail for tail, _ in ends], next((f for _, f in ends if f), None)
    records = list(map(_GrowingChain.record, chains, tails))
    if fault:
        fault.record = RunRecord(records, info=info)
        raise fault
    return RunRecord(records, source=recipe, info=info)


class _Stretch(NamedTuple):
    draws: Ragged
    numbers: Floats
    curves: dict[int, Floats]
    decisions: list[Any]
    """Each move, and then whether it was accepted."""
    ends: Ints
    """How many entries `decisions` had after each step."""
    state: Any
    fault: PluginError | None


def _advance(
    recipe: SamplerRecipe, number: int, start: Any, steps: range, grid: Floats, stride: int
) -> _Stretch:
    harness = recipe.harness
    assert harness
    state, rng, values = start[0], np.random.default_rng(), recipe.values_after(0)
    rng.bit_generator.state = start[1]
    components, measure, width = (
        harness.sampler.components,
        harness.numbers,
        len(harness.parameters),
    )
    draws: list[bytes] = []
    numbers: list[float] = []
    ends: list[int] = []
    curves, fault, has_curves = {}, None, bool(len(grid))
    with reported(whole=False) as decisions:
        try:
            with harness.applied(values, [recipe.seed, number, steps[0]]):
                data, kernels = harness.data(values), list(harness.sampler.kernels.items())
                for step in steps:
                    for name, kernel in kernels:
                        if (state := kernel(state, data, rng)) is None:
                            raise no_state(name)
                    content = component_bytes(components(state), width)
                    if has_curves and not step % stride:
                        curves[step] = curve_of(harness, state, grid)
                    numbers += measure(state, data).values()
                    draws.append(content)
                    ends.append(len(decisions))
        except PluginError as error:
            fault, error.step = error, steps[0] + len(draws)
    ragged = Ragged.of_bytes(draws, width)
    table = np.reshape(numbers, (len(draws), len(numbers) // max(len(draws), 1)))
    n_sound = len(draws)
    if where := first_unusable(ragged, harness.parameters):
        n_sound, fault = where[0], PluginError(harness.name, f"A component has {where[1]}.")
        ragged, fault.step = ragged.take(np.arange(n_sound)), steps[n_sound]
    end = state, rng.bit_generator.state
    return _Stretch(
        ragged, table[:n_sound], curves, decisions, np.array(ends[:n_sound]), end, fault
    )


class _GrowingChain:
    def __init__(self, first: ChainRecord, stride: int) -> None:
        self._first, self._stride, self.state = first, stride, deepcopy(first.states[0])
        self._draws = [first.parameters_in(np.arange(1))]
        self._numbers = [np.array([list(first.draw(0).numbers.values())])]
        self._curves = dict(zip([0], first.curves["values"], strict=False))
        self._moves, self._n_steps = Catalogue(), 0
        self._decisions: list[Ints] = []
        """Rows of a step, a move, and whether it was accepted."""

    def add(self, stretch: _Stretch) -> None:
        self.state = None if stretch.fault else stretch.state
        if not (n_steps := len(stretch.ends)):
            return
        entries = stretch.decisions[: stretch.ends[-1]]
        steps = self._n_steps + 1 + np.arange(n_steps)
        moves = np.fromiter(map(self._moves.__getitem__, entries[::2]), np.int64)
        owners = steps.repeat(np.diff(stretch.ends, prepend=0) // 2)
        self._decisions.append(np.array([owners, moves, np.array(entries[1::2], bool)]))
        self._n_steps += n_steps
        self._draws.append(stretch.draws)
        self._numbers.append(stretch.numbers)
        self._curves |= {at: curve for at, curve in stretch.curves.items() if at <= self._n_steps}

    def last_step(self) -> ChainRecord:
        """A record of that alone, for a driver to go on from."""
        moves = tuple(move_info(name, place) for name, place in self._moves.items())
        layout, draws = replace(self._first.layout, moves=moves), self._draws[-1]
        numbers = dict(zip(layout.numbers.names or (), self._numbers[-1][-1], strict=True))
        last = draws.take(np.array([len(draws.sizes) - 1]))
        record = ChainRecord.of_draws(layout, last, numbers, first=self._n_steps)
        return replace(record, states={self._n_steps: self.state} if self.state else {})

    def record(self, tail: ChainRecord) -> ChainRecord:
        """All of it, given what followed `last_step`."""
        layout, rows = tail.layout, np.arange(1, len(tail.steps))
        columns = zip(layout.numbers.names or (), np.vstack(self._numbers).T, strict=True)
        numbers = {name: np.append(own, tail.steps["numbers"][name][1:]) for name, own in columns}
        draws = Ragged.joined([*self._draws, tail.parameters_in(rows)])
        record = ChainRecord.of_draws(layout, draws, numbers, first=0)
        counts, n_moves = record.steps["counts"], len(layout.moves)
        if self._moves:
            steps, places, accepted = np.hstack(self._decisions)
            cells = steps * n_moves + places
            for row, own in ((PROPOSED, cells), (ACCEPTED, cells[accepted > 0])):
                each = np.bincount(own, minlength=len(counts) * n_moves).reshape(-1, n_moves)
                counts[:, row] = each.cumsum(axis=0)
        counts[self._n_steps :] += tail.steps["counts"]
        curves = self._curves | {at: own for at, own in tail.curves if not at % self._stride}
        curves |= dict(zip([tail.last], tail.curves["values"][-1:], strict=False))
        return replace(
            record.with_curves([*curves], [*curves.values()]),
            jumps=tail.jumps,
            texts=tail.texts,
            jumps_after=self._n_steps,
            states={**self._first.states, **tail.states},
        )


def _finish(
    recipe: SamplerRecipe, number: int, grid: Floats, record: ChainRecord, n_steps: int
) -> tuple[ChainRecord, PluginError | None]:
    driver = SamplerDriver(recipe, number, grid, record)
    try:
        while driver.record.last < n_steps:
            driver.lengthen()
    except PluginError as error:
        return driver.record, error
    return driver.record, None
