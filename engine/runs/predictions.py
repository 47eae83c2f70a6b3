"""Gives a record of another program's draws the curves that they predict."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from jumpforest.engine.errors import DataError, call
from jumpforest.engine.runs.frames import RunRecord
from jumpforest.engine.runs.info import CURVE_POINTS, MOST_CURVES
from jumpforest.engine.runs.ragged import spaced
from jumpforest.engine.runs.record import ChainRecord


def with_fit(record: RunRecord, curve: Callable[..., Any] | None, x: Any, y: Any) -> RunRecord:
    """Without `curve`, its stored curves are taken to lie at `x`, one value for each datum."""
    info, places = record.info, None if x is None else np.asarray(x, np.float64).ravel()
    if y is not None:
        if places is None or np.shape(y) != places.shape:
            raise DataError("`y` needs `x`, with one place for each of its values.")
        info = replace(info, observed=np.array([places, y], np.float64))
    if curve is None:
        if places is None or not len(info.grid) or len(places) != info.grid[-1] + 1:
            raise DataError("Give a `curve`, or an `x` with one place for each stored prediction.")
        if y is None:
            info = replace(info, observed=info.observed.copy())
            info.observed[0] = places[info.observed[0].astype(np.int64)]
        info = replace(info, grid=places[info.grid.astype(np.int64)], labels=("x", info.labels[1]))
        return RunRecord(record.chains, info=info)
    if places is None:
        places = np.concatenate([own.components["parameters"][:, 0] for own in record.chains])
    grid = np.linspace(places.min(), places.max(), CURVE_POINTS)
    most = max(4 * MOST_CURVES // len(record.chains), 1)

    def predicted(chain: ChainRecord) -> ChainRecord:
        rows = spaced(len(chain.steps), min(most, MOST_CURVES))
        curves = [call("curve", curve, chain.draw(row).parameters.copy(), grid) for row in rows]
        own = replace(chain, layout=replace(chain.layout, n_points=len(grid)))
        return own.with_curves(chain.kept[rows], [np.broadcast_to(c, grid.shape) for c in curves])

    info = replace(info, grid=grid, labels=(record.chains[0].layout.parameters[0], "curve"))
    return RunRecord(list(map(predicted, record.chains)), info=info)
