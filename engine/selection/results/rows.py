"""Each column's contribution to one row's prediction."""

from typing import NamedTuple

import numpy as np

from jumpforest.engine.forest.features.axes import cell_text
from jumpforest.engine.phrases import figure
from jumpforest.engine.selection.results.result import Result

_MOST_PARTS = 6


class RowAccount(NamedTuple):
    name: str
    observed: str
    predicted: str
    """By the fit to all rows. For classes, the likeliest and its probability."""
    scale: str
    """What the baseline and the parts add up to."""
    baseline: float
    parts: list[tuple[str, str, float]]
    """A column, its value in this row and its part, the largest first. The last may be the rest."""


def account_of(result: Result, row: int) -> RowAccount:
    dataset, explainer = result.dataset, result.explainer
    target, X = explainer.target, dataset.X[[row]]
    scores = explainer.mean(X[:, explainer.columns])
    forecast, values = target.forecasts(scores.T)[0], result.contributions(X).iloc[0]
    if dataset.is_numeric:
        observed, predicted = figure(dataset.y[row], 6), figure(forecast, 6)
        scale = "the prediction's logarithm" if target.takes_exposure else "the prediction"
        if dataset.exposure is not None:
            size, name = dataset.exposure[row], dataset.origin and dataset.origin.exposure
            observed += f" {target.column or ''} in {figure(size, 6)} {name or 'units of exposure'}"
            predicted, scale = figure(forecast * size), "the logarithm of the rate"
    else:
        observed = dataset.class_names[dataset.y[row]]
        predicted = f"{dataset.class_names[forecast.argmax()]} ({forecast.max():.0%})"
        scale = f"the log odds of {target.response_names[scores.argmax()]}"
    own = values.iloc[1:]
    largest = own[own != 0].sort_values(key=np.abs, ascending=False)
    parts = [
        (str(name), cell_text(dataset, str(name), row), float(part))
        for name, part in largest.iloc[:_MOST_PARTS].items()
    ]
    if len(largest) > _MOST_PARTS:
        parts.append(("all other columns", "", float(largest.iloc[_MOST_PARTS:].sum())))
    name = dataset.row_name(row)
    return RowAccount(name, observed, predicted, scale, float(values.iloc[0]), parts)
