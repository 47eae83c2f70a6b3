"""What a fitted model should say of new rows that are unlike those that it learned from."""

from collections.abc import Sequence

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.data.dataset import Dataset
from jumpforest.engine.data.phrases import counted, listed, quoted


def unfamiliar_numbers(X: Floats, dataset: Dataset, used: Sequence[int]) -> list[str]:
    """Of the `used` features, as X holds them before its gaps are filled."""
    known = (dataset.X if dataset.unfilled is None else dataset.unfilled)[:, used]
    lows, highs = dataset.X[:, used].min(axis=0), dataset.X[:, used].max(axis=0)
    # A fresh sample strays a little beyond any other, and the more so beyond a small one.
    margins = (highs - lows) * (0.25 + 8 / len(known))
    n_beyond = ((lows - margins > X) | (highs + margins < X)).sum(axis=0)
    n_gaps = np.isnan(X).sum(axis=0) * ~np.isnan(known).any(axis=0)
    names = [quoted(dataset.inputs[feature].column) for feature in used]
    beyond = [
        f"{names[p]} ({counted(n_beyond[p], 'row')} outside {lows[p]:.3g} to {highs[p]:.3g})"
        for p in np.flatnonzero(n_beyond)
    ]
    gaps = [f"{names[p]} ({counted(n_gaps[p], 'row')})" for p in np.flatnonzero(n_gaps)]
    sentences = {
        f"Outside the training range, so not to be trusted: {listed(beyond)}.": beyond,
        f"Missing, as no training row was, and so taken as the median: {listed(gaps)}.": gaps,
    }
    return [sentence for sentence, found in sentences.items() if found]
