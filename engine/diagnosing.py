"""Whether a run has converged: another program's, a user's sampler's, or our own chain's."""

from collections.abc import Iterable
from os import PathLike
from typing import TYPE_CHECKING, Any

from jumpforest.engine.runs.comparison import RunComparison
from jumpforest.engine.runs.diagnosis import Diagnosis
from jumpforest.engine.runs.frames import RunRecord
from jumpforest.engine.samplers.recipe import SamplerRecipe
from jumpforest.engine.samplers.running import run_sampler
from jumpforest.engine.samplers.sampler import CustomSampler
from jumpforest.engine.storage.opening import read_record
from jumpforest.engine.user_code import of_kind

if TYPE_CHECKING:
    from jumpforest.engine.forest.diagnostics.ensemble import Tracked
    from jumpforest.engine.forest.settings import Settings


def diagnose(
    dataset: Any,
    settings: "Settings | None" = None,
    *,
    n_chains: int = 4,
    n_steps: int = 4000,
    seed: int = 0,
    moves: Iterable[Any] = (),
    energies: Iterable[Any] = (),
    loss: Any = None,
    track: "Tracked | None" = None,
    warm_up: float = 0.5,
) -> Diagnosis:
    """Say whether chains have converged, as the Diagnostics tab does.

    Parameters
    ----------
    dataset : RunRecord, path, CustomSampler, Dataset or Chain
        The draws of a record or a file are judged as they are. For a sampler or a data set, chains
        are run first. So they are for a `Chain`, or what its `run` returned, with its latest
        settings and its plug-ins.
    settings, moves, energies, loss
        As for `Chain`.
    n_chains, n_steps : int
        How many chains are run, and the length of each.
    seed : int
        Fixes them. Our own chains take this seed and the next ones.
    track : dict, optional
        Quantities of our own chain to follow, by name. Each is a function of a state, which is a
        dict from each tree to its weight.
    warm_up : float
        The share of each chain that is left out, up to a half. Give 0 if that was done already.

    Returns
    -------
    Diagnosis
        It has `converged`, a `verdict` in words, a `table` of R-hat and effective sample sizes,
        p(k) with its errors as `sizes`, the `transitions` of k, a `catalogue` of the components,
        and `to_arviz()`. That of our own chains also has a table of `jumps` by move, the chains'
        `agreement`, each chain's share of accepted jumps that were `unresolved`, and the `seconds`
        spent in each move.

    Examples
    --------
    >>> from jumpforest.engine import ChangePointSampler
    >>> diagnosis = diagnose(run_sampler(ChangePointSampler(), 100))
    >>> diagnosis.converged, diagnosis.sizes.columns[:2].tolist()
    (False, ['probability', 'error'])
    """
    source, is_sampler = dataset, bool(of_kind([dataset], CustomSampler))
    is_at_hand = isinstance(source, str | PathLike) or (
        isinstance(source, RunRecord) and isinstance(source.source, SamplerRecipe | None)
    )
    if not (is_sampler or is_at_hand):
        from jumpforest.engine.forest.diagnostics.studies import ensemble_of, finished

        plugins = {"moves": moves, "energies": energies, "loss": loss}
        return finished(
            ensemble_of(source, settings, seed, plugins, n_chains, n_steps, track), warm_up
        )
    if settings or moves or energies or track or loss is not None:
        raise ValueError("Settings, plug-ins and `track` are for running our own chain.")
    if is_sampler:
        source = run_sampler(source, n_steps, n_chains, seed=seed)
    return Diagnosis(source if isinstance(source, RunRecord) else read_record(source), warm_up)


def compare_runs(first: Any, second: Any) -> RunComparison:
    """Say whether two runs sample the same law, within their Monte Carlo errors.

    Parameters
    ----------
    first, second
        Each is what `diagnose` takes, or what it returns.

    Returns
    -------
    RunComparison
        It is true if the runs `agree`. It has a `verdict`, and a `table` of every p(k) and of the
        mean of each quantity that both runs have.

    Examples
    --------
    >>> from jumpforest.engine import ChangePointSampler
    >>> compare_runs(ChangePointSampler(), ChangePointSampler(mistake="no Jacobian")).agree
    False
    """
    one, other = (run if isinstance(run, Diagnosis) else diagnose(run) for run in (first, second))
    return RunComparison(one, other)
