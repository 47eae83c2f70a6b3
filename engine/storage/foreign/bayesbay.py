"""Reads BayesBay's results from Python. It keeps no file, and we open no pickle."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from jumpforest.engine.errors import DataError
from jumpforest.engine.phrases import counted, listed, quoted
from jumpforest.engine.runs.draws import LEAST_DRAWS, chains_of
from jumpforest.engine.runs.frames import RunRecord
from jumpforest.engine.runs.info import CURVE_POINTS, MOST_CURVES, RunInfo
from jumpforest.engine.runs.ragged import Ragged, spaced

_SIZE, _SITES, _FIT = ".n_dimensions", ".discretization", ".dpred"


def read_bayesbay(source: Any, space: str | None = None) -> RunRecord:
    """`source` is an inversion, or what its `get_results(concatenate_chains=False)` gave."""
    results = (
        source if isinstance(source, Mapping) else source.get_results(concatenate_chains=False)
    )
    spaces = [key.removesuffix(_SIZE) for key in results if str(key).endswith(_SIZE)]
    if not spaces:
        raise DataError("These are not BayesBay's results of a space whose dimension varies.")
    if (space := space or spaces[0]) not in spaces:
        raise DataError(f"There is no such space. Choose from {listed(map(quoted, spaces))}.")
    sizes = results[space + _SIZE]
    if not all(np.ndim(own) for own in sizes):
        raise DataError(
            "The chains are joined end to end, so they cannot be compared. Give the inversion "
            "itself, or its get_results(concatenate_chains=False)."
        )
    lengths = list(map(len, sizes))
    # A tempered chain saves draws only while it is cold, which may be seldom.
    used = [n for n, length in enumerate(lengths) if length >= min(LEAST_DRAWS, max(lengths))]
    own = {
        key: [chains[n] for n in used]
        for key, chains in results.items()
        if list(map(len, chains)) == lengths
    }
    names, draws = _components(own, space)
    numbers = {
        key: chains
        for key, chains in own.items()
        if key != space + _SIZE and np.isscalar(chains[0][0]) and np.isreal(chains[0][0])
    }
    notes = [f"BayesBay's space {quoted(space)}. It stores no log-likelihood."]
    if space + _SITES in own:
        notes.append("A site is the centre of a cell, and not the place of a change.")
    if n_left := len(lengths) - len(used):
        notes.append(f"Left out: {counted(n_left, 'chain')} with under {LEAST_DRAWS} draws.")
    fits = (key for key in results if key.endswith(_FIT) and len(results[key]) == len(lengths))
    fit = next(fits, "")
    predictions = [results[fit][n] for n in used] if fit else []
    points = spaced(np.size(predictions[0][0]) if fit else 0, CURVE_POINTS)
    chains = chains_of(names, draws, numbers, len(points))
    for place, curves in enumerate(predictions):
        rows = spaced(len(curves), MOST_CURVES)
        values = [np.ravel(curves[row])[points] for row in rows]
        # A chain has no prediction until it first needs its likelihood.
        n_without = lengths[used[place]] - len(curves)
        chains[place] = chains[place].with_curves(rows + n_without + 1, values)
    info = RunInfo(
        "BayesBay",
        tuple(notes),
        grid=points.astype(float),
        observed=_observed(source, fit, points),
        labels=("datum", fit.removesuffix(_FIT)),
    )
    return RunRecord(chains, info=info)


def _components(results: Mapping[str, Any], space: str) -> tuple[tuple[str, ...], list[Ragged]]:
    """Its sites come first, with a parameter for each of their coordinates."""
    keys = [key for key in results if key.startswith(f"{space}.") and key != space + _SIZE]
    keys = [key for key in keys if isinstance(results[key][0][0], np.ndarray)]
    if not keys:
        raise DataError(f"The space {quoted(space)} has no parameter that is a number.")
    names, columns = [], []
    for key in sorted(keys, key=lambda key: not key.endswith(_SITES)):
        name = "site" if key.endswith(_SITES) else key.removeprefix(f"{space}.")
        joined = [np.concatenate(chain).astype(np.float64) for chain in results[key]]
        width = joined[0].shape[1] if joined[0].ndim > 1 else 1
        names += [f"{name} {number}" for number in range(width)] if width > 1 else [name]
        columns.append([own.reshape(-1, width) for own in joined])
    by_chain = zip(results[space + _SIZE], *columns, strict=True)
    return tuple(names), [Ragged(np.array(k), np.hstack(own)) for k, *own in by_chain]


def _observed(source: Any, fit: str, points: Any) -> Any:
    """The data of the fitted target, which only an inversion has."""
    for target in getattr(getattr(source, "log_likelihood", None), "targets", None) or ():
        if target.name + _FIT == fit:
            return np.array([points, np.ravel(target.dobs)[points]], np.float64)
    return np.zeros((2, 0))
