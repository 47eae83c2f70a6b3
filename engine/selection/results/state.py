"""How much of a selection is done."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.selection.fitting.fit import FitProgress
from jumpforest.engine.selection.fitting.ranking import Ranking
from jumpforest.engine.selection.fitting.request import Request


@dataclass(frozen=True, eq=False)
class FoldPredictions:
    """The classes or the numbers predicted for the rows that one fold held out."""

    rows: Ints
    selected: NDArray[Any]
    """From the first few features of the fold's own ranking, shape (n_sizes, n_rows)."""
    f_test: NDArray[Any]
    all_columns: NDArray[Any]
    probabilities: Floats | None = None
    """Behind each predicted class, shape (2·n_sizes + 1, n_rows, n_classes). Not in format 1."""
    was_cut_short: bool = False
    """Whether time ran out before the fold's chains had finished."""

    @staticmethod
    def of(rows: Ints, predictions: Floats, was_cut_short: bool = False) -> "FoldPredictions":
        """`predictions` are those at each size, then the F-test's, then that of all columns."""
        best, probabilities, n_sizes = predictions, None, len(predictions) // 2
        if predictions.ndim == 3:  # A probability for each class.
            best, probabilities = predictions.argmax(axis=2), predictions.astype(np.float32)
        parts = best[:n_sizes], best[n_sizes:-1], best[-1]
        return FoldPredictions(rows, *parts, probabilities, was_cut_short)


@dataclass(frozen=True, eq=False)
class SelectionState:
    """The fit on all rows comes first, then one for each fold."""

    request: Request
    ranking: Ranking | None = None
    folds: tuple[FoldPredictions, ...] = ()
    progress: FitProgress | None = None
    """How far the present fit has come."""

    @property
    def top(self) -> int:
        """The number of features, which a selection never leaves open."""
        assert self.request.top
        return self.request.top

    @property
    def n_fits_done(self) -> int:
        return (self.ranking is not None) + len(self.folds)

    @property
    def n_fits_cut_short(self) -> int:
        is_first_cut = self.ranking is not None and self.ranking.stopped_by == "time"
        return is_first_cut + sum(fold.was_cut_short for fold in self.folds)

    @property
    def is_finished(self) -> bool:
        return self.n_fits_done > self.request.folds

    @property
    def share_done(self) -> float:
        part = self.progress.n_steps / self.progress.total_steps if self.progress else 0.0
        return (self.n_fits_done + part) / (self.request.folds + 1)

    @property
    def stage(self) -> str:
        if self.ranking is None:
            return "Ranking on all rows"
        n_folds = self.request.folds
        return f"Cross-validating, fold {min(len(self.folds) + 1, n_folds)} of {n_folds}"
