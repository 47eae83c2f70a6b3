"""A finished selection: its ranking, its cross-validated errors, and what they amount to."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtr

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.data.dataset import Dataset
from jumpforest.engine.evaluation import measures
from jumpforest.engine.evaluation.cross_validation import curve_sizes, fewest_as_good
from jumpforest.engine.evaluation.significance import LEVEL
from jumpforest.engine.features.groups import row_weights
from jumpforest.engine.fitting.ranking import Ranking
from jumpforest.engine.results.state import SelectionState
from jumpforest.engine.results.summary import verdict

_MOST_POINTS = 1500


class Errors(NamedTuple):
    """On held-out rows: the share misclassified, or the root mean squared error of a number."""

    sizes: Ints
    selected: Floats
    standard_errors: Floats
    f_test: Floats
    all_columns: float
    guessing: float
    """Of always naming the commonest class, or the mean."""


class Scores(NamedTuple):
    """One measure on held-out rows, from all the ranked features and from their two baselines."""

    selected: float
    f_test: float
    all_columns: float


@dataclass(frozen=True, eq=False)
class Result:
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
        return verdict(self)

    @cached_property
    def errors(self) -> Errors:
        if not self.dataset.is_numeric:
            return self._curve(self._losses, 1 - np.bincount(self._truth).max() / len(self._truth))
        squared = self._curve(self._losses, self._truth.var())
        selected = np.sqrt(squared.selected)
        spreads = squared.standard_errors / np.maximum(2 * selected, 1e-300)
        others = np.sqrt(squared.f_test), squared.all_columns**0.5, squared.guessing**0.5
        return Errors(squared.sizes, selected, spreads, *others)

    @cached_property
    def balanced_errors(self) -> Errors | None:
        """If some class is rare, the mean of the classes' error rates."""
        if self._probabilities is None or not measures.has_rare_class(self._truth):
            return None
        losses = measures.balanced_errors(self._probabilities, self._truth)
        return self._curve(losses, 1 - 1 / len(np.unique(self._truth)))

    @property
    def curve(self) -> Errors:
        """The errors that tell most about this target, and `measure` names them."""
        return self.balanced_errors or self.errors

    @property
    def measure(self) -> str:
        if self.dataset.is_numeric:
            return "RMSE"
        return "balanced error" if self.balanced_errors else "error"

    @cached_property
    def auc(self) -> Scores | None:
        """For classes, the area under the ROC curve: the mean for each class against the rest."""
        if self._probabilities is None:
            return None
        parts = self._probabilities[[len(self._sizes) - 1, -2, -1]]
        return Scores(*(measures.auc(part, self._truth)[0] for part in parts))

    @property
    def r2(self) -> Scores | None:
        """For a numeric target, the share of its variance that is explained."""
        if not self.dataset.is_numeric:
            return None
        errors = self.errors
        parts = errors.selected[-1], errors.f_test[-1], errors.all_columns
        return Scores(*(float(1 - (error / errors.guessing) ** 2) for error in parts))

    @cached_property
    def held_out(self) -> tuple[Any, Any]:
        """The target of the held-out rows, and its prediction from all the ranked features."""
        return self._truth, self._pooled("selected")[-1]

    @cached_property
    def confusion(self) -> Ints:
        """Held-out rows by true class (rows) and by predicted class. Empty for a numeric target."""
        counts = np.zeros((self.dataset.n_classes,) * 2, dtype=np.int64)
        if not self.dataset.is_numeric:
            np.add.at(counts, self.held_out, 1)
        return counts

    @property
    def recalls(self) -> Floats:
        """The confusion matrix as shares of each true class."""
        shares: Floats = self.confusion / np.maximum(self.confusion.sum(axis=1, keepdims=True), 1)
        return shares

    @cached_property
    def beats_chance(self) -> bool:
        """A test of the best number of features, corrected for the numbers that were tried.

        It is of the error against guessing, and also of the AUC if a class is rare or rows are
        grouped. For a numeric target it is of the rank correlation, which no extreme value sways.
        """
        truth, groups, n_sizes = self._truth, self._groups, len(self._sizes)
        losses = self._losses[:n_sizes]
        if row_weights(self.dataset).min() == 1:  # The rows of a group have nothing in common.
            groups = None
        if self.dataset.is_numeric:
            selected = self._pooled("selected")
            chances = [measures.rank_correlation_p(each, truth, groups) for each in selected]
        elif groups is None:
            chances = [bdtr(losses.sum(axis=1).min(), len(truth), self.errors.guessing)]
        else:
            guessing = truth != np.bincount(truth).argmax()
            chances = [measures.gain_p(guessing - each, groups) for each in losses]
        if (self.balanced_errors or groups is not None) and self._probabilities is not None:
            chances += [measures.auc(p, truth, groups)[1] for p in self._probabilities[:n_sizes]]
        return bool(min(chances) * n_sizes < LEVEL)

    @cached_property
    def enough(self) -> int:
        """The fewest features that predict within a standard error of the best number."""
        errors, n_sizes = self.errors, len(self._sizes)
        if self.dataset.is_numeric:
            losses = self._losses[:n_sizes] / errors.guessing**2
        elif self._probabilities is not None:
            losses = measures.brier_scores(self._probabilities[:n_sizes], self._truth)
        else:  # Format 1 kept only the predicted classes.
            limit = (errors.selected + errors.standard_errors)[errors.selected.argmin()]
            return int(errors.sizes[np.argmax(errors.selected <= limit)])
        return fewest_as_good(errors.sizes, losses, self._groups)

    def plane(self) -> tuple[Floats, Ints]:
        """Some rows on the two best features, with their strata. Discrete values are jittered."""
        rng = np.random.default_rng(0)
        rows = rng.permutation(len(self.dataset.y))[:_MOST_POINTS]
        points = np.zeros((len(rows), 2))
        for axis, feature in enumerate(self.ranking.features[:2]):
            points[:, axis] = feature.bounded_values(self.dataset.X[rows])
        for values in points.T:
            if len(levels := np.unique(values)) <= 12:
                gap = np.diff(levels).min() if len(levels) > 1 else 1.0
                values += rng.uniform(-0.3, 0.3, len(values)) * gap
        return points, self.dataset.strata[rows]

    def _curve(self, losses: Floats, guessing: float) -> Errors:
        means, n_sizes = losses.mean(axis=1), len(self._sizes)
        spreads = measures.standard_errors(losses[:n_sizes], self._groups)
        baselines = means[n_sizes:-1], float(means[-1]), float(guessing)
        return Errors(self._sizes, means[:n_sizes], spreads, *baselines)

    @cached_property
    def _losses(self) -> Floats:
        """Of each held-out row: at each size, then the F-test's, then that of all columns."""
        predictions = np.vstack([self._pooled(n) for n in ("selected", "f_test", "all_columns")])
        if self.dataset.is_numeric:
            return np.asarray(np.square(predictions - self._truth))
        return np.asarray(predictions != self._truth, dtype=np.float64)

    @cached_property
    def _probabilities(self) -> Floats | None:
        return (
            None if self.work.folds[0].probabilities is None else self._pooled("probabilities", 1)
        )

    @property
    def _sizes(self) -> Ints:
        return curve_sizes(self.work.request.top)

    @cached_property
    def _truth(self) -> Any:
        return self.dataset.y[self._pooled("rows")]

    @cached_property
    def _groups(self) -> Ints | None:
        return None if self.dataset.groups is None else self.dataset.groups[self._pooled("rows")]

    def _pooled(self, name: str, axis: int = -1) -> Any:
        return np.concatenate([getattr(fold, name) for fold in self.work.folds], axis=axis)
