"""Runs the chains of a user's sampler."""

from typing import Any

from joblib import Parallel, delayed

from jumpforest.engine.arrays import Floats
from jumpforest.engine.errors import DataError, PluginError
from jumpforest.engine.runs.frames import RunRecord
from jumpforest.engine.runs.info import MOST_CURVES
from jumpforest.engine.runs.record import WINDOW, ChainRecord, stride_for
from jumpforest.engine.samplers.description import describe
from jumpforest.engine.samplers.driver import SamplerDriver
from jumpforest.engine.samplers.harness import USE_DATA, Harness
from jumpforest.engine.samplers.progress import progress_bar
from jumpforest.engine.samplers.recipe import SamplerRecipe
from jumpforest.engine.samplers.stretches import StretchRecorder, advance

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
        StretchRecorder(SamplerDriver(recipe, n, info.grid).record, stride) for n in range(n_chains)
    ]
    # The last steps are taken one by one, with their proposals, for the app to show.
    n_quick = max(n_steps - WINDOW, 0)
    length = min(n_quick // _N_STRETCHES + 1, _LONGEST_STRETCH)
    fault = None
    with progress_bar(n_steps * n_chains, "steps", progress) as bar, Parallel(n_jobs) as parallel:
        for first in range(1, n_quick + 1, length):
            steps = range(first, min(first + length, n_quick + 1))
            stretches = parallel(
                delayed(advance)(recipe, number, chain.state, steps, info.grid, stride)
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
    records = list(map(StretchRecorder.record, chains, tails))
    if fault:
        fault.record = RunRecord(records, info=info)
        raise fault
    return RunRecord(records, source=recipe, info=info)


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
