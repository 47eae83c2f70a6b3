"""Folds, the error of the first few features on rows held out, and how many features suffice."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.selection.evaluation.models import BlackBoxModel, Model, deal
from jumpforest.engine.tables.cleaning.gaps import Filler
from jumpforest.engine.tables.cleaning.level_effects import with_effects_of, with_level_effects
from jumpforest.engine.tables.cleaning.likelihoods import with_own_likelihood
from jumpforest.engine.tables.dataset import Dataset, with_rows

MOST_ROWS = 20_000

# A saved run holds a row of predictions for each of these, so they are part of its format.
_SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 50, 75, 100, 150, 200, 300, 500)


class Fold(NamedTuple):
    train: Ints
    test: Ints

    def split(self, dataset: Dataset) -> tuple[Dataset, Floats]:
        """The training set and the held-out X.

        The training rows alone fill the gaps, give the effects of a category's many levels, and
        choose a likelihood that was not named.
        """
        training, new = single(dataset, self.train), dataset.X[self.test]
        if training.unfilled is not None and dataset.unfilled is not None:
            filler = Filler.learn(training.unfilled)
            training = replace(training, X=filler.fill(training.unfilled), unfilled=None)
            new = filler.fill(dataset.unfilled[self.test])
        training = with_level_effects(with_own_likelihood(with_level_effects(training)))
        if dataset.level_codes is not None:
            new = with_effects_of(training, new, dataset.level_codes[self.test])
        return training, new


def single(dataset: Dataset, rows: Ints) -> Dataset:
    """Some of the `sampled_rows`, as a data set."""
    part = with_rows(dataset, rows)
    return replace(part, weights=None) if dataset.target.has_frequencies else part


def sampled_rows(dataset: Dataset) -> Ints:
    """The rows that models are trained and tested on: all, or a sample of a long table.

    A row of a table of frequencies is repeated, so that folds can part the rows that it stands for.
    """
    if dataset.target.has_frequencies:
        return dataset.target.independent_rows(MOST_ROWS)
    strata = dataset.strata
    if len(strata) <= MOST_ROWS:
        return np.arange(len(strata))
    order = np.random.default_rng(0).permutation(len(strata))
    # Two rows of each class come first, so that a rare one is not missed.
    firsts = [order[strata[order] == stratum][:2] for stratum in np.unique(strata)]
    return np.sort(pd.unique(np.concatenate([*firsts, order]))[:MOST_ROWS])


def make_folds(dataset: Dataset, count: int, seed: int) -> list[Fold]:
    """Stratified folds that keep groups whole. Unlike scikit-learn's, they allow any class size.

    If the rows have times, each fold predicts a stretch of them from all that came before.
    """
    rows = sampled_rows(dataset)
    if dataset.times is None:
        keys = np.random.default_rng(seed).random(len(rows)), dataset.strata[rows]
        turns = deal(rows := rows[np.lexsort(keys)], dataset, count)
        folds = [Fold(np.sort(rows[turns != t]), np.sort(rows[turns == t])) for t in range(count)]
    else:
        turns = (rankdata(dataset.times[rows], "min") - 1) * (count + 1) // len(rows)
        folds = [Fold(rows[turns < t], rows[turns == t]) for t in range(1, count + 1)]
    return [fold for fold in folds if len(fold.test) and len(set(dataset.y[fold.train])) > 1]


def exposed(forecasts: Floats, dataset: Dataset, rows: Ints) -> Floats:
    """Forecasts for one unit of exposure, as those for these rows."""
    return forecasts if dataset.exposure is None else forecasts * dataset.exposure[rows]


def curve_sizes(most: int) -> Ints:
    """The numbers of features at which the error is measured."""
    return np.array([*(size for size in _SIZES if size < most), most])


def predict_by_size(
    training: Dataset, known: Floats, new: Floats, most: int, classifier: Any = None
) -> Iterator[Floats]:
    """For each of the `curve_sizes`, the predictions for `new` from that many columns."""
    for size in curve_sizes(most):
        if classifier is None:
            yield Model(known[:, :size], training).predict(new[:, :size])
        else:
            yield BlackBoxModel(known[:, :size], training, classifier).predict(new[:, :size])
