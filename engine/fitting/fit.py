"""A whole fit, in three steps: plan the chains, run them, and summarise what they saw."""

import math
import time
import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.parallel import Parallel, delayed

from jumpforest.engine.arrays import Floats
from jumpforest.engine.chain.progress import ChainProgress
from jumpforest.engine.data.dataset import Dataset
from jumpforest.engine.evaluation import cross_validation as cv
from jumpforest.engine.evaluation.measures import brier_scores, standard_errors
from jumpforest.engine.evaluation.significance import p_value
from jumpforest.engine.features.leaves import Feature, feature_matrix
from jumpforest.engine.fitting.defaults import plan_chains
from jumpforest.engine.fitting.objective_choice import with_objective
from jumpforest.engine.fitting.options import FitOptions
from jumpforest.engine.fitting.ranking import Ranking
from jumpforest.engine.fitting.scheduler import (
    Callback,
    FitProgress,
    one_thread,
    run_chains,
)
from jumpforest.engine.posterior.candidates import rank_features
from jumpforest.engine.posterior.draws import Posterior
from jumpforest.engine.posterior.short_list import summarise
from jumpforest.engine.screening.problem import Problem

_CHAINS_SHARE_OF_TIME = 0.7
_N_FOLDS = 3
_MOST_FEATURES_TRIED = 100


def search(
    dataset: Dataset,
    options: FitOptions,
    callback: Callback | None = None,
    resume: FitProgress | None = None,
) -> Ranking:
    """Rank the features. Under the paper's objective, folds choose their number if it is open."""
    with one_thread():
        start, budget = time.monotonic(), options.max_time or math.inf
        seed = check_random_state(options.random_state).randint(2**31 - 1)
        seed, whole = resume.seed if resume else seed, Problem.of(dataset)
        options, n_chains = with_objective(whole, options), options.n_chains
        is_counted = options.objective == "subsets" and not options.n_features
        folds = cv.make_folds(dataset, _N_FOLDS, seed) if is_counted or options.with_curve else []
        splits = [fold.split(dataset) for fold in folds]
        whole = whole.under(options.objective, options.overrides)
        in_folds = [
            Problem.of(training).under(options.objective, options.overrides)
            for training, _ in splits
        ]

        # Planning is done here, so that no worker's arithmetic can tip a pilot.
        seeds = np.random.SeedSequence(seed).generate_state(n_chains + len(folds)).tolist()
        chains = plan_chains(whole.screen, options, seeds[:n_chains])
        for problem, own_seed in zip(in_folds, seeds[n_chains:], strict=True):
            chains += plan_chains(problem.screen, options, [own_seed])
        fresh = FitProgress(seed, _fingerprint(dataset), tuple(chains))
        if resume and _outline(resume) != _outline(fresh):
            raise ValueError("`resume` comes from a fit with other parameters or other data.")

        problems, deadline = [whole] * n_chains + in_folds, start + _CHAINS_SHARE_OF_TIME * budget
        progress, stop = run_chains(problems, resume or fresh, options, deadline, callback)

        # Whoever stopped the chains is waiting, so the greedy passes take their short cuts.
        deadline = -math.inf if stop in ("callback", "interrupt") else start + budget
        count, curve = options.n_features, None
        if folds:
            held_out = [new for _, new in splits]
            runs = list(zip(in_folds, progress.courses[n_chains:], held_out, strict=True))
            count, curve = _choose_count(dataset, folds, runs, options, seed, deadline)
        finished = progress.courses[:n_chains]
        features = _rank(whole, finished, count, options, seed, deadline)
        ranking = Ranking(features, p_value(whole, features, seed), finished, curve, stop)
        if options.objective == "subsets":
            return ranking
        posterior = Posterior(dataset, finished)
        return replace(ranking, interactions=posterior.sets, warning=posterior.disagreement())


def _rank(
    problem: Problem,
    chains: Sequence[ChainProgress],
    count: int | None,
    options: FitOptions,
    seed: int,
    deadline: float,
) -> tuple[Feature, ...]:
    if options.objective == "subsets":
        return rank_features(problem, chains, count or 1, options.ranking, seed, deadline)
    features = summarise(problem, chains, count, deadline)
    return features if features or options.may_be_empty else summarise(problem, chains, 1, deadline)


def _choose_count(
    dataset: Dataset,
    folds: Sequence[cv.Fold],
    runs: Sequence[tuple[Problem, ChainProgress, Floats]],
    options: FitOptions,
    seed: int,
    deadline: float,
) -> tuple[int, dict[str, Any]]:
    """The number of features to keep, and the curve of errors that it was read from."""
    n_rows, n_columns = dataset.X.shape
    most = min(_MOST_FEATURES_TRIED, n_columns, max(1, n_rows // 2))
    seconds = (deadline - time.monotonic()) / (len(folds) + 1)
    parts = Parallel(options.n_jobs)(
        delayed(_score)(*run, most, options, seed, seconds) for run in runs
    )
    probabilities = np.concatenate(parts, axis=1)
    rows = np.concatenate([fold.test for fold in folds])
    truth = dataset.y[rows]
    groups = None if dataset.groups is None else dataset.groups[rows]
    is_wrong, brier = probabilities.argmax(axis=2) != truth, brier_scores(probabilities, truth)
    curve = {
        "n_features": cv.curve_sizes(most),
        "error": is_wrong.mean(axis=1),
        "standard_error": standard_errors(is_wrong, groups),
        "brier": brier.mean(axis=1),
    }
    return cv.fewest_as_good(curve["n_features"], brier, groups), curve


def _score(
    problem: Problem,
    chain: ChainProgress,
    held_out: Floats,
    most: int,
    options: FitOptions,
    seed: int,
    seconds: float,
) -> Floats:
    deadline, training = time.monotonic() + seconds, problem.dataset
    with one_thread():
        features = _rank(problem, [chain], most, options, seed, deadline)
    known, new = feature_matrix(features, training.X), feature_matrix(features, held_out)
    return np.array(list(cv.predict_by_size(training, known, new, most, options.classifier)))


def _fingerprint(dataset: Dataset) -> int:
    rows = dataset.y.tobytes() + (b"" if dataset.groups is None else dataset.groups.tobytes())
    return zlib.crc32(np.ascontiguousarray(dataset.X).data, zlib.crc32(rows))


def _outline(progress: FitProgress) -> tuple[object, ...]:
    return progress.fingerprint, [
        # Two copies of one classifier are not equal, but they print alike.
        (r.seed, r.settings, r.changes, repr(r.classifier), r.plugins.names, c.length, c.burn_in)
        for c in progress.courses
        for r in [c.recipe]
    ]
