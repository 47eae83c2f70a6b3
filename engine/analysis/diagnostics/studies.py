"""Diagnostics from Python: one set of chains, or one for each point of a grid of settings."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from jumpforest.engine.aliases import RandomSource, seed_from
from jumpforest.engine.analysis.diagnostics.diagnosis import Diagnosis
from jumpforest.engine.analysis.diagnostics.ensemble import Ensemble
from jumpforest.engine.chain.chain import Chain
from jumpforest.engine.chain.recipe import Recipe
from jumpforest.engine.data.dataset import Dataset
from jumpforest.engine.settings import Settings


def diagnose(
    dataset: Dataset,
    settings: Settings | None = None,
    *,
    n_chains: int = 4,
    n_steps: int = 4000,
    seed: int = 0,
    moves: Iterable[Any] = (),
    energies: Iterable[Any] = (),
    loss: Any = None,
    random_state: RandomSource = None,
) -> Diagnosis:
    """Run several chains, and say whether they agree, as the Diagnostics tab does.

    Parameters
    ----------
    dataset, settings, moves, energies, loss
        As for `Chain`.
    n_chains, n_steps : int
        How many chains, and the length of each. Its first half is left out as warm-up.
    seed : int
        That of the first chain. The others take the next numbers.
    random_state : int or RandomState, optional
        scikit-learn's name for `seed`.

    Returns
    -------
    Diagnosis
        It has `converged`, a `verdict` in words, a `table` of R-hat and effective sample sizes,
        a table of `jumps` by move, the chains' `agreement`, each chain's share of accepted jumps
        that were `unresolved`, and `to_arviz()`.

    Examples
    --------
    >>> from jumpforest.engine import load_dataset
    >>> diagnosis = diagnose(load_dataset("toy"), n_steps=40)
    >>> diagnosis.converged, diagnosis.table.columns.tolist()
    (False, ['quantity', 'mean', 'rhat', 'ess', 'stuck'])
    """
    seed = seed_from(seed, 0, random_state)
    chain = Chain(dataset, settings, seed=seed, moves=moves, energies=energies, loss=loss)
    return _finished(dataset, Recipe.of(chain), n_chains, n_steps)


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
    random_state: RandomSource = None,
) -> pd.DataFrame:
    """Diagnose every combination of some settings' values, to see which mixes best.

    Parameters
    ----------
    dataset, settings, n_chains, n_steps, seed, random_state, moves, energies, loss
        As for `diagnose`.
    grid : dict
        From the name of a setting to the values to try. A move's odds are `p_<move>`.
    n_jobs : int, optional
        joblib's workers, which share the combinations.

    Returns
    -------
    DataFrame
        A row for each combination: the median `ess` of the quantities, `ess_per_second` of the
        processor's time, the largest `rhat`, the mean `loss`, and whether it `converged`.

    Examples
    --------
    >>> from jumpforest.engine import load_dataset
    >>> table = sweep(load_dataset("toy"), None, {"sigma": [0.1, 0.3]}, n_steps=40)
    >>> table.columns.tolist()
    ['sigma', 'ess', 'ess_per_second', 'rhat', 'loss', 'converged']
    """
    seed = seed_from(seed, 0, random_state)
    chain = Chain(dataset, settings, seed=seed, moves=moves, energies=energies, loss=loss)
    points = grid_points(Recipe.of(chain), grid)
    rows = Parallel(n_jobs)(
        delayed(_row)(dataset, recipe, n_chains, n_steps) for _, recipe in points
    )
    return pd.DataFrame([values | row for (values, _), row in zip(points, rows, strict=True)])


def grid_points(
    recipe: Recipe, grid: Mapping[str, Sequence[Any]]
) -> list[tuple[dict[str, Any], Recipe]]:
    if unknown := sorted(grid.keys() - (recipe.settings.as_dict().keys() - {"objective"})):
        raise ValueError(f"A sweep cannot vary {unknown[0]!r}: this chain has no such setting.")
    points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    return [(point, recipe.with_change(0, recipe.settings.updated(point))) for point in points]


def mixing(diagnosis: Diagnosis) -> dict[str, Any]:
    """One row of a sweep. A quantity on which some chain is stuck has no effective draws."""
    varying = [q for q in diagnosis.quantities if not q.is_constant]
    ess = float(np.median([np.nan_to_num(q.ess) for q in varying] or [0]))
    return {
        "ess": ess,
        "ess_per_second": ess / max(diagnosis.ensemble.seconds, 1e-9),
        "rhat": max((q.rhat for q in varying), default=np.nan),
        "loss": float(diagnosis.quantities[0].kept.mean()),
        "converged": diagnosis.converged,
    }


def _finished(dataset: Dataset, recipe: Recipe, n_chains: int, n_steps: int) -> Diagnosis:
    ensemble = Ensemble(dataset, recipe, n_chains, n_steps)
    while not ensemble.is_finished:
        ensemble.advance()
    return Diagnosis(ensemble)


def _row(dataset: Dataset, recipe: Recipe, n_chains: int, n_steps: int) -> dict[str, Any]:
    return mixing(_finished(dataset, recipe, n_chains, n_steps))
