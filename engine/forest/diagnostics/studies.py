"""Diagnostics from Python: one set of chains, or one for each point of a grid of settings."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from jumpforest.engine.forest.chain.chain import Chain
from jumpforest.engine.forest.chain.driver import run_of
from jumpforest.engine.forest.chain.recipe import Recipe
from jumpforest.engine.forest.diagnostics.diagnosis import ChainDiagnosis
from jumpforest.engine.forest.diagnostics.ensemble import Ensemble, Tracked
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.runs.frames import RunRecord
from jumpforest.engine.runs.quantities import Quantity
from jumpforest.engine.tables.dataset import Dataset


def ensemble_of(
    source: Dataset | Chain | RunRecord,
    settings: Settings | None,
    seed: int,
    plugins: Mapping[str, Any],
    n_chains: int,
    n_steps: int,
    track: Tracked | None,
) -> Ensemble:
    """The chains that `diagnose` runs."""
    if isinstance(source, Dataset):
        recipe = Recipe.of(Chain(source, settings, seed=seed, **plugins))
        return Ensemble(source, recipe, n_chains, n_steps, track=track)
    if not isinstance(source, Chain | RunRecord):
        raise TypeError(
            "diagnose takes a record, a path, a sampler, a Dataset or a Chain, and not a "
            f"{type(source).__name__}. `read_record` and `RunRecord.from_draws` make a record."
        )
    if plugins["moves"] or plugins["energies"] or plugins["loss"] is not None:
        raise ValueError("A chain brings its own plug-ins. To give others, pass its data set.")
    table, (_, recipe, last, _) = run_of(source)
    recipe = replace(recipe.with_change(0, settings or recipe.settings_after(last)), seed=seed)
    return Ensemble(table, recipe, n_chains, n_steps, track=track)


def sweep(
    dataset: Dataset,
    settings: Settings | None,
    grid: Mapping[str, Sequence[Any]],
    *,
    n_chains: int = 4,
    n_steps: int = 2000,
    seed: int = 0,
    n_jobs: int | None = None,
    moves: Iterable[Any] = (),
    energies: Iterable[Any] = (),
    loss: Any = None,
    track: Tracked | None = None,
) -> pd.DataFrame:
    """Diagnose every combination of some settings' values, to see which mixes best.

    Parameters
    ----------
    dataset, settings, n_chains, n_steps, seed, moves, energies, loss, track
        As for `diagnose`.
    grid : dict
        From the name of a setting to the values to try. A move's odds are `p_<move>`.
    n_jobs : int, optional
        joblib's workers, which share the combinations.

    Returns
    -------
    DataFrame
        A row for each combination: the median `ess` of the quantities, `ess_per_second` of the
        processor's time, the largest `rhat`, the mean `loss`, and whether it `converged`. Then
        come standard errors, from leaving out each chain in turn; the share of the time in each
        move, as `time_<move>`; and `mean_<name>` and `ess_per_second_<name>` for what is tracked.

    Examples
    --------
    >>> from jumpforest.engine import load_dataset
    >>> table = sweep(load_dataset("toy"), None, {"sigma": [0.1, 0.3]}, n_steps=40)
    >>> table.columns[:7].tolist()
    ['sigma', 'ess', 'ess_per_second', 'rhat', 'loss', 'converged', 'ess_per_second_error']
    """
    chain = Chain(dataset, settings, seed=seed, moves=moves, energies=energies, loss=loss)
    points = grid_points(Recipe.of(chain), grid)
    rows = Parallel(n_jobs)(
        delayed(_row)(dataset, recipe, n_chains, n_steps, track) for _, recipe in points
    )
    table = pd.DataFrame([values | row for (values, _), row in zip(points, rows, strict=True)])
    return table.fillna({name: 0.0 for name in table if str(name).startswith("time_")})


def grid_points(
    recipe: Recipe, grid: Mapping[str, Sequence[Any]]
) -> list[tuple[dict[str, Any], Recipe]]:
    if unknown := sorted(grid.keys() - (recipe.settings.as_dict().keys() - {"objective"})):
        raise ValueError(f"A sweep cannot vary {unknown[0]!r}: this chain has no such setting.")
    points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    return [(point, recipe.with_change(0, recipe.settings.updated(point))) for point in points]


def mixing(diagnosis: ChainDiagnosis) -> dict[str, Any]:
    """One row of a sweep."""
    varying = [q for q in diagnosis.quantities if not q.is_constant]
    explored, losses = [] if diagnosis.unexplored else varying, diagnosis.quantities[0].kept
    speed, error = _ess_per_second(explored, diagnosis.ensemble)
    row = {
        "ess": _median_ess(explored),
        "ess_per_second": speed,
        "rhat": max((q.rhat for q in varying), default=np.nan),
        "loss": float(losses.mean()),
        "converged": diagnosis.converged,
        "ess_per_second_error": error,
        "loss_error": float(losses.mean(axis=1).std(ddof=1) / np.sqrt(len(losses))),
    }
    seconds = diagnosis.seconds
    row |= {f"time_{name}": own / (seconds.sum() or 1) for name, own in seconds.items()}
    for quantity in diagnosis.tracked:
        speed, error = _ess_per_second([quantity] if explored else [], diagnosis.ensemble)
        row[f"mean_{quantity.name}"] = float(quantity.kept.mean())
        row[f"ess_per_second_{quantity.name}"] = speed
        row[f"ess_per_second_{quantity.name}_error"] = error
    return row


def _median_ess(quantities: Sequence[Quantity]) -> float:
    """A quantity on which some chain is stuck has no effective draws."""
    return float(np.median([np.nan_to_num(q.ess) for q in quantities] or [0]))


def _ess_per_second(quantities: Sequence[Quantity], ensemble: Ensemble) -> tuple[float, float]:
    """With its standard error, by the jackknife."""
    seconds = np.array([max(chain.seconds.total(), 1e-9) for chain in ensemble.chains])
    without = [
        _median_ess([Quantity(q.name, np.delete(q.values, chain, axis=0)) for q in quantities])
        / np.delete(seconds, chain).sum()
        for chain in range(len(seconds))
    ]
    error = np.std(without) * np.sqrt(len(seconds) - 1)
    return _median_ess(quantities) / float(seconds.sum()), float(error)


def finished(ensemble: Ensemble, warm_up: float = 0.5) -> ChainDiagnosis:
    while not ensemble.is_finished:
        ensemble.advance()
    return ChainDiagnosis(ensemble, warm_up)


def _row(
    dataset: Dataset, recipe: Recipe, n_chains: int, n_steps: int, track: Tracked | None
) -> dict[str, Any]:
    return mixing(finished(Ensemble(dataset, recipe, n_chains, n_steps, track=track)))
