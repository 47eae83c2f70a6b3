"""New rows for a fitted model, and what to say if they are unlike those that it learned from."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from jumpforest.engine.arrays import Floats
from jumpforest.engine.errors import DataError
from jumpforest.engine.phrases import counted, figure, listed, quoted
from jumpforest.engine.tables.cleaning.encoder import Encoder
from jumpforest.engine.tables.dataset import Dataset
from jumpforest.engine.tables.readers.columns import Places
from jumpforest.engine.tables.readers.frames import frame_columns, has_levels_or_codes


def encode_new_frame(
    frame: pd.DataFrame, dataset: Dataset, used: Sequence[int]
) -> tuple[Floats, list[str]]:
    """The `used` features with their gaps, and a sentence for each column with unknown levels."""
    names = list(dict.fromkeys(dataset.inputs[feature].column for feature in used))
    if absent := [quoted(name) for name in names if name not in frame]:
        raise DataError(f"The table lacks columns that the fit needs: {listed(absent)}.")
    places, encoder = Places(frame.index.to_numpy(), "row"), Encoder.of(dataset)
    read = frame_columns(frame[names], places, encoder.known_levels, has_levels_or_codes, [])
    return encoder.encode({column.name: column for column in read}, places, used)


def unfamiliar_numbers(X: Floats, dataset: Dataset, used: Sequence[int]) -> list[str]:
    """Warnings of values outside the training range, and of new gaps. X still has its gaps."""
    known = (dataset.X if dataset.unfilled is None else dataset.unfilled)[:, used]
    lows, highs = dataset.X[:, used].min(axis=0), dataset.X[:, used].max(axis=0)
    # New rows often lie a little outside the training range, more so if training rows were few.
    margins = (highs - lows) * (0.25 + 8 / len(known))
    n_beyond = ((lows - margins > X) | (highs + margins < X)).sum(axis=0)
    n_gaps = np.where(np.isnan(known).any(axis=0), 0, np.isnan(X).sum(axis=0))
    names = [quoted(dataset.inputs[feature].column) for feature in used]
    beyond = []
    for p in np.flatnonzero(n_beyond).tolist():
        scale = dataset.time_scales.get(dataset.inputs[used[p]].column)
        low, high = (scale.text(end) if scale else figure(end) for end in (lows[p], highs[p]))
        beyond.append(f"{names[p]} ({counted(n_beyond[p], 'row')} outside {low} to {high})")
    gaps = [f"{names[p]} ({counted(n_gaps[p], 'row')})" for p in np.flatnonzero(n_gaps)]
    notes = []
    if beyond:
        notes.append(f"Outside the training range, so not to be trusted: {listed(beyond)}.")
    if gaps:
        notes.append(f"Missing, unlike in training, and so taken as the median: {listed(gaps)}.")
    return notes
