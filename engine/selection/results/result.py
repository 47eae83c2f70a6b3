"""A finished selection: its ranking, its cross-validated errors, and a summary of both."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.errors import DataError
from jumpforest.engine.forest.features.axes import input_columns
from jumpforest.engine.forest.features.groups import row_weights
from jumpforest.engine.runs.bands import BAND
from jumpforest.engine.selection.evaluation.cross_validation import curve_sizes
from jumpforest.engine.selection.evaluation.dependence import neighbour_warning
from jumpforest.engine.selection.evaluation.significance import LEVEL
from jumpforest.engine.selection.explanation.explained import Explained, check_coverage
from jumpforest.engine.selection.explanation.explainer import Explainer
from jumpforest.engine.selection.fitting.ranking import Ranking
from jumpforest.engine.selection.fitting.text import ranking_lines
from jumpforest.engine.selection.results.state import SelectionState
from jumpforest.engine.selection.results.summary import (
    better_baseline,
    cautions,
    figures,
    finding,
    time_note,
)
from jumpforest.engine.tables.cleaning.gaps import fill_new_rows
from jumpforest.engine.tables.cleaning.new_rows import encode_new_frame
from jumpforest.engine.tables.dataset import Dataset, checked_rows
from jumpforest.engine.tables.targets.held_out import Errors, HeldOut, Scores

_MOST_POINTS, _MOST_CURVES, _STRETCHES = 1500, 4, 20


@dataclass(frozen=True, eq=False)
class Result(Explained):
    """It explains the posterior mean or, without a posterior, the model of the ranked features."""

    dataset: Dataset
    work: SelectionState

    @property
    def ranking(self) -> Ranking:
        assert self.work.ranking
        return self.work.ranking

    def table(self) -> pd.DataFrame:
        """The features, best first, with what the chains saw of each."""
        return self.ranking.table(self.dataset)

    def verdict(self) -> list[str]:
        """What was found, in a few plain sentences."""
        dataset, folds = self.dataset, self.pooled_folds
        headline = finding(dataset, self.ranking, self.beats_chance, self.enough)
        if self.beats_chance:
            headline = better_baseline(dataset, folds) + headline
        return [headline, figures(dataset, self.ranking, folds) + time_note(self.work)]

    def summary(self) -> str:
        """The ranking, the verdict and any cautions, as text."""
        lines = ranking_lines(self.ranking, self.dataset)
        return "\n".join([*lines, *self.verdict(), *(f"Warning: {c}" for c in self.cautions)])

    def predict_interval(self, X: Any, coverage: float = BAND) -> Floats:
        """As the regressor's. X is a data frame, or an array with the columns of `dataset.X`."""
        if not self.dataset.is_numeric:
            raise DataError("Only a numeric target has intervals.")
        return self.explainer.spread(self._encoded(X), check_coverage(coverage))[:, 1:]

    @cached_property
    def explainer(self) -> Explainer:
        return self.ranking.explainer(self.dataset)

    @property
    def lacks(self) -> str:
        """Why its curves have no bands, if so."""
        if self.ranking.functions:
            return ""
        if self.ranking.objective_kind.has_posterior:
            return "It was saved without its draws, so it has no bands. Select again to have them."
        return "The paper's objective has no posterior, so there are no bands."

    def _explainer(self) -> Explainer:
        return self.explainer

    def _input_names(self) -> list[str]:
        return input_columns(self.dataset)

    def _encoded(self, X: Any) -> Floats:
        dataset, used = self.dataset, self.explainer.columns
        if isinstance(X, pd.DataFrame):
            rows, oddities = encode_new_frame(X, dataset, used)
        else:
            rows, oddities = checked_rows(X, dataset)[:, used], []
        if oddities:
            warnings.warn(" ".join(oddities), stacklevel=3)
        return fill_new_rows(rows, dataset, used)

    @cached_property
    def errors(self) -> Errors:
        return self.dataset.target.errors(self.pooled_folds)

    @cached_property
    def balanced_errors(self) -> Errors | None:
        """If some class is rare, the mean of the classes' error rates."""
        return self.dataset.target.balanced_errors(self.pooled_folds)

    @property
    def curve(self) -> Errors:
        """The errors that tell most about this target, and `measure` names them."""
        return self.balanced_errors or self.errors

    @property
    def measure(self) -> str:
        return "balanced error" if self.balanced_errors else self.dataset.target.measure

    @cached_property
    def auc(self) -> Scores | None:
        """For classes, the area under the ROC curve: the mean for each class against the rest."""
        return self.dataset.target.auc(self.pooled_folds)

    @property
    def r2(self) -> Scores | None:
        """For a numeric target, the share of its variance that is explained."""
        return self.dataset.target.r2(self.pooled_folds)

    @cached_property
    def held_out(self) -> tuple[Any, Any]:
        """The target of the held-out rows, and its prediction from all the ranked features."""
        return self.pooled_folds.truth, self._pooled("selected")[-1]

    @cached_property
    def confusion(self) -> Ints:
        """Held-out rows by true class (rows) and by predicted class. Empty for a numeric target."""
        return self.dataset.target.confusion(*self.held_out)

    @property
    def recalls(self) -> Floats:
        """The confusion matrix as shares of each true class."""
        shares: Floats = self.confusion / np.maximum(self.confusion.sum(axis=1, keepdims=True), 1)
        return shares

    @cached_property
    def beats_chance(self) -> bool:
        """A test of the best number of features, corrected for the numbers that were tried."""
        folds = self.pooled_folds
        if row_weights(self.dataset).min() == 1:  # The rows of a group have nothing in common.
            folds = folds._replace(groups=None)
        if self.dataset.times is not None:  # Rows that are close in time err together.
            places = rankdata(self.dataset.times[self.held_out_rows], "min") - 1
            folds = folds._replace(groups=places * _STRETCHES // len(places))
            if self.ranking.p_value >= LEVEL:  # A drift can outlast any such stretch.
                return False
        target = self.dataset.target
        is_related = min(target.chances(folds)) * len(folds.sizes) < LEVEL
        return bool(is_related and target.beats_guessing(folds))

    @cached_property
    def cautions(self) -> list[str]:
        """What may make it misleading, a sentence or two each."""
        found, folds = cautions(self.dataset, self.ranking), self.pooled_folds
        if self.ranking.objective_kind.has_posterior or folds.probabilities is None:
            return found  # A fit with a posterior has tested its own residuals.
        forecasts = folds.probabilities[len(folds.sizes) - 1]
        warning = neighbour_warning(self.dataset, self._pooled("rows"), forecasts)
        return [*found, warning] if warning else found

    @cached_property
    def enough(self) -> int:
        """The fewest features that predict within a standard error of the best number."""
        return self.dataset.target.enough(self.pooled_folds)

    @property
    def held_out_rows(self) -> Ints:
        """The number of each row of `held_out`."""
        return np.asarray(self._pooled("rows"))

    @cached_property
    def plane_rows(self) -> Ints:
        """The number of each row of `plane`."""
        return np.random.default_rng(0).permutation(len(self.dataset.y))[:_MOST_POINTS]

    @cached_property
    def leading_effects(self) -> dict[str, pd.DataFrame]:
        """The `effect` of the few most important columns."""
        shares = self.importances().importance if self.ranking.features else pd.Series()
        return {str(n): self.effect(str(n)) for n in shares[shares > 0.005].index[:_MOST_CURVES]}

    def plane(self) -> tuple[Floats, Ints]:
        """Some rows on the two best features, with their strata. Discrete values are jittered."""
        rng, rows = np.random.default_rng(0), self.plane_rows
        points = np.zeros((len(rows), 2))
        for axis, feature in enumerate(self.ranking.features[:2]):
            points[:, axis] = feature.bounded_values(self.dataset.X[rows])
        for values in points.T:
            if len(levels := np.unique(values)) <= 12:
                gap = np.diff(levels).min() if len(levels) > 1 else 1.0
                values += rng.uniform(-0.3, 0.3, len(values)) * gap
        return points, self.dataset.strata[rows]

    @cached_property
    def pooled_folds(self) -> HeldOut:
        """What every model predicted for the held-out rows of all the folds."""
        dataset, rows = self.dataset, self._pooled("rows")
        has_probabilities = self.work.folds[0].probabilities is not None
        weights = dataset.target.weights
        if weights is not None:  # A row that folds have parted shares out its weight.
            weights = weights[rows] / np.bincount(rows)[rows]
        return HeldOut(
            curve_sizes(self.work.top),
            dataset.y[rows],
            np.vstack([self._pooled(name) for name in ("selected", "f_test", "all_columns")]),
            self._pooled("probabilities", 1) if has_probabilities else None,
            None if dataset.groups is None else dataset.groups[rows],
            weights if weights is not None and np.ptp(weights) else None,
            None if dataset.exposure is None else dataset.exposure[rows],
        )

    def _pooled(self, name: str, axis: int = -1) -> Any:
        return np.concatenate([getattr(fold, name) for fold in self.work.folds], axis=axis)
