"""How many features to keep, by the error of each number of them in folds within the fit."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.forest.chain.progress import ChainProgress
from jumpforest.engine.forest.chain.scheduler import one_thread
from jumpforest.engine.forest.features.leaves import feature_matrix
from jumpforest.engine.forest.screening.problem import Problem
from jumpforest.engine.selection.evaluation import cross_validation as cv
from jumpforest.engine.selection.fitting.strategy import Strategy
from jumpforest.engine.tables.dataset import Dataset
from jumpforest.engine.tables.targets.held_out import fewest_as_good
from jumpforest.engine.tables.targets.measures import brier_scores, standard_errors

_N_FOLDS = 3
_MOST_FEATURES_TRIED = 100


class InnerFold(NamedTuple):
    problem: Problem
    """Of the training rows."""
    rows: Ints
    """Those held out, whose columns are `X`."""
    X: Floats


def inner_folds(strategy: Strategy, dataset: Dataset, seed: int) -> tuple[InnerFold, ...]:
    folds = []
    for fold in cv.make_folds(dataset, _N_FOLDS, seed):
        training, held_out = fold.split(dataset)
        folds.append(InnerFold(strategy.encode(Problem.of(training)), fold.test, held_out))
    return tuple(folds)


def choose_count(
    strategy: Strategy,
    dataset: Dataset,
    folds: Sequence[InnerFold],
    chains: Sequence[ChainProgress],
    seed: int,
    deadline: float,
) -> tuple[int, dict[str, Any]]:
    """The number of features to keep, and the curve of errors that it was read from."""
    n_rows, n_columns = dataset.X.shape
    most = min(_MOST_FEATURES_TRIED, n_columns, max(1, n_rows // 2))
    seconds = (deadline - time.monotonic()) / (len(folds) + 1)
    parts = Parallel(strategy.request.n_jobs)(
        delayed(_score)(strategy, fold, chain, most, seed, seconds)
        for fold, chain in zip(folds, chains, strict=True)
    )
    probabilities = np.concatenate(parts, axis=1)
    rows = np.concatenate([fold.rows for fold in folds])
    truth = dataset.y[rows]
    groups = None if dataset.groups is None else dataset.groups[rows]
    is_wrong, brier = probabilities.argmax(axis=2) != truth, brier_scores(probabilities, truth)
    curve = {
        "n_features": cv.curve_sizes(most),
        "error": is_wrong.mean(axis=1),
        "standard_error": standard_errors(is_wrong, groups),
        "brier": brier.mean(axis=1),
    }
    return fewest_as_good(curve["n_features"], brier, groups), curve


def _score(
    strategy: Strategy, fold: InnerFold, chain: ChainProgress, most: int, seed: int, seconds: float
) -> Floats:
    deadline, training = time.monotonic() + seconds, fold.problem.dataset
    with one_thread():
        features, _ = strategy.summarise(fold.problem, [chain], most, seed, deadline)
    known, new = feature_matrix(features, training.X), feature_matrix(features, fold.X)
    classifier = strategy.request.classifier
    return np.array(list(cv.predict_by_size(training, known, new, most, classifier)))
