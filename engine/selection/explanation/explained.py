"""The methods by which an estimator or a result explains its fit."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import pandas as pd

from jumpforest.engine.arrays import Floats
from jumpforest.engine.forest.features.axes import ColumnAxis, crossed, input_columns
from jumpforest.engine.phrases import listed
from jumpforest.engine.runs.bands import BAND_ENDS
from jumpforest.engine.selection.explanation.explainer import Explainer


class Explained(ABC):
    @abstractmethod
    def _explainer(self) -> Explainer: ...

    @abstractmethod
    def _input_names(self) -> list[str]: ...

    @abstractmethod
    def _encoded(self, X: Any) -> Floats:
        """New rows, as the explainer takes them."""

    @property
    def feature_importances_(self) -> Floats:
        """Each input column's share of the total effects. They sum to 1.

        A column's total effect is half the mean squared change in the mean fit, on the scale of
        the link, when that column alone is redrawn.
        """
        totals = self._total_effects()[:, 0]
        return totals / totals.sum() if totals.any() else np.full(len(totals), 1 / len(totals))

    @property
    def importance_intervals_(self) -> Floats:
        """For each input column, the 90% interval of its share over the draws, shape (n, 2)."""
        totals, shares = self._total_effects()[:, 1:], self.feature_importances_
        low, high = np.quantile(totals / totals.sum(axis=0).clip(1e-300), BAND_ENDS, axis=1)
        return np.column_stack([np.minimum(low, shares), np.maximum(high, shares)])

    def importances(self) -> pd.DataFrame:
        """Each input column's `importance`, with its `low` and `high`, the largest first."""
        values = np.column_stack([self.feature_importances_, self.importance_intervals_])
        frame = pd.DataFrame(values, self._input_names(), ["importance", "low", "high"])
        return frame.sort_values("importance", ascending=False, kind="stable")

    def effect(self, column: str | int, other: str | int | None = None) -> pd.DataFrame:
        """The mean prediction over the rows, with one or two columns set to each of their values.

        This is the partial dependence. The rows count by their weights.

        Parameters
        ----------
        column, other : str or int
            Input columns, by name or by place. One gives a curve, and two give a map.

        Returns
        -------
        DataFrame
            Its index holds the columns' values. `mean` is the prediction, or the probability of
            the second class, and `low` and `high` bound its 90% band. With three or more classes,
            each has rows of its own, and `class` names it.
        """
        explainer = self._explainer()
        dataset, target = explainer.dataset, explainer.target
        names = [self._name(each) for each in (column, other) if each is not None]
        if len(set(names)) < len(names):
            raise ValueError("A map needs two different columns.")
        n_points = explainer.n_points if other is None else explainer.n_map_points
        axes = [ColumnAxis.of(dataset, name, n_points) for name in names]
        mean, draws = explainer.dependence(crossed(axes))
        low, high = np.quantile(draws, BAND_ENDS, axis=1)
        places = np.meshgrid(*(axis.values for axis in axes))
        index = pd.MultiIndex.from_arrays([own.ravel() for own in places], names=names)
        curves = [
            pd.DataFrame(
                {"mean": own, "low": np.minimum(below, own), "high": np.maximum(above, own)},
                index if len(names) > 1 else index.get_level_values(0),
            )
            for own, below, above in zip(mean, low, high, strict=True)
        ]
        if len(curves) == 1:
            return curves[0]
        pairs = zip(curves, target.response_names, strict=True)
        return pd.concat([curve.assign(**{"class": name}) for curve, name in pairs])

    def contributions(self, X: Any, label: Any = None) -> pd.DataFrame:
        """A baseline and each input column's Shapley value, which add up to a row's score.

        The score is the prediction, or its logarithm for a count or an amount, or the log odds of
        the second class.

        Parameters
        ----------
        X : array or data frame of shape (n_rows, n_columns)
            Rows with the columns that were fitted.
        label : optional
            Of three or more classes, the one whose log odds against the rest are explained. By
            default each row's likeliest.
        """
        explainer, rows = self._explainer(), self._encoded(X)
        baseline, parts = explainer.parts(rows)
        responses = explainer.target.response_names
        if label is not None and str(label) not in responses:
            raise ValueError(f"label must be one of {listed(responses)}, not {label!r}.")
        chosen = explainer.mean(rows).argmax(axis=0)
        if label is not None:
            chosen[:] = responses.index(str(label))
        names, places = self._input_names(), np.arange(len(rows))
        values = [parts[n][chosen, places] if n in parts else np.zeros(len(rows)) for n in names]
        first = "baseline" if "baseline" not in names else "(baseline)"
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(np.column_stack([baseline[chosen], *values]), index, [first, *names])

    def sample_predictions(self, X: Any) -> Floats:
        """Posterior draws of the prediction, without the noise of a new observation.

        Parameters
        ----------
        X : array or data frame of shape (n_rows, n_columns)
            Rows with the columns that were fitted.

        Returns
        -------
        ndarray of shape (n_draws, n_rows), or for classes (n_draws, n_rows, n_classes)
        """
        explainer = self._explainer()
        draws = explainer.draws(self._encoded(X)).transpose(1, 2, 0)
        return np.array([explainer.target.forecasts(scores) for scores in draws])

    def _total_effects(self) -> Floats:
        effects = self._explainer().total_effects
        zeros = np.zeros_like(next(iter(effects.values())))
        return np.array([effects.get(name, zeros) for name in self._input_names()])

    def _name(self, column: str | int) -> str:
        names = self._input_names()
        if isinstance(column, int | np.integer) and -len(names) <= column < len(names):
            column = names[column]
        if column not in (used := input_columns(self._explainer().dataset)):
            raise ValueError(f"The fit has no column {column!r}. It has {listed(used)}.")
        return str(column)


def check_coverage(coverage: float) -> float:
    if not 0 < coverage < 1:
        raise ValueError(f"coverage must lie between 0 and 1, not {coverage!r}.")
    return coverage
