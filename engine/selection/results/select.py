"""Ranking the features of a data set, and repeating the whole search inside each fold."""

import time
from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from jumpforest.engine.errors import DataError
from jumpforest.engine.forest.features.scores import f_test_order
from jumpforest.engine.forest.plugins.bundle import NO_PLUGINS, Plugins
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.selection.evaluation.cross_validation import (
    Fold,
    curve_sizes,
    exposed,
    make_folds,
    predict_by_size,
    sampled_rows,
    single,
)
from jumpforest.engine.selection.evaluation.models import Model
from jumpforest.engine.selection.fitting.fit import FitProgress, fit
from jumpforest.engine.selection.fitting.ranking import Ranking
from jumpforest.engine.selection.fitting.request import Request
from jumpforest.engine.selection.results.result import Result
from jumpforest.engine.selection.results.state import FoldPredictions, SelectionState
from jumpforest.engine.tables.cleaning.repeats import with_repeats_grouped
from jumpforest.engine.tables.dataset import Dataset, in_name_order

Observer = Callable[[SelectionState], object]
"""Told of the state several times a second. It may raise, and the state can be taken up later."""

_LEAST_SECONDS = 1e-3


def select_features(
    dataset: Dataset,
    *,
    top: int = 10,
    seed: int = Request.seed,
    folds: int = Request.folds,
    chains: int | None = None,
    steps: int | None = None,
    products: bool = True,
    objective: str = Request.objective,
    settings: Settings | None = None,
    max_time: float | None = None,
    n_jobs: int | None = None,
    moves: Any = (),
    energies: Any = (),
    loss: Any = None,
) -> Result:
    """The best features of a table, with the error of the same search on rows that it did not see.

    This is what the Results tab and ``jumpforest select`` run. To feed a model of your own, put
    `JumpDiffusionSelector` in a pipeline.

    Parameters
    ----------
    dataset : Dataset
        The table and its target, as `read_dataset` or `load_dataset` gives them. If it has
        `groups`, each is held out whole.
    top : int
        How many features to rank. A table that gives fewer has a shorter list.
    seed : int
        Fixes the result.
    folds : int
        The search runs once on all rows, and once in each fold.
    chains : int, optional
        The chains of each search. By default the fit chooses, as `JumpDiffusionSelector` does.
    steps : int, optional
        The length of each chain. By default it follows from the data.
    products : bool
        False ranks single columns only.
    objective : {"auto", "subsets", "evidence"}
        What the chains seek, as for `JumpDiffusionSelector`.
    settings : Settings, optional
        Those of every chain, with their objective. By default they follow from the data.
    max_time : float, optional
        About how many seconds all the searches may take together. If that cuts their chains
        short, the verdict says so, and the seed no longer fixes the result.
    n_jobs : int, optional
        Workers, which share the chains of each search. -1 is one for each core. The result does
        not depend on it.
    moves, energies, loss : optional
        Plug-ins, as for `Chain`.

    Returns
    -------
    Result
        With `table()`, `verdict()`, the cross-validated `errors`, and `ranking.transform(X)`.

    Examples
    --------
    >>> from jumpforest.engine import load_dataset
    >>> result = select_features(load_dataset("xor"), top=1, folds=2, chains=1, steps=40)
    >>> result.table()["feature"].tolist(), result.beats_chance
    (['z(X1)·z(X2)'], True)
    """
    plugins = Plugins.of(moves, energies, loss)
    request = Request(
        plugins=plugins.names,
        top=top,
        seed=seed,
        folds=folds,
        chains=chains,
        steps=steps,
        products=products,
        objective=objective,
        settings=settings,
        max_time=max_time,
    )
    return run_selection(
        *prepare(with_repeats_grouped(dataset), request), n_jobs=n_jobs, plugins=plugins
    )


def prepare(dataset: Dataset, request: Request) -> tuple[Dataset, SelectionState]:
    """The data as the search takes it, and the request cut to its size."""
    request.check_limits()
    rows = single(dataset, sampled_rows(dataset)) if dataset.target.has_frequencies else dataset
    groups = np.arange(len(rows.y)) if rows.groups is None else rows.groups
    unit = "rows" if dataset.groups is None else "groups"
    if request.named_objective not in ("auto", *dataset.target.objectives):
        raise DataError("The paper's objective needs classes. For a number, use the evidence.")
    if problem := rows.target.folds_problem(groups, unit):
        raise DataError(problem)
    return in_name_order(dataset), SelectionState(fitted_to(dataset, request))


def fitted_to(dataset: Dataset, request: Request) -> Request:
    """No more single columns than there are, and no more folds than rows or groups."""
    n_units = (
        len(sampled_rows(dataset)) if dataset.groups is None else len(pd.unique(dataset.groups))
    )
    request = replace(request, folds=min(request.folds, max(n_units, 2)))
    if request.top and not request.products:
        request = replace(request, top=min(request.top, dataset.X.shape[1]))
    if dataset.times is None:
        return request
    for count in range(request.folds, 1, -1):
        if len(make_folds(dataset, count, request.seed)) == count:
            return replace(request, folds=count)
    raise DataError("Folds in time need three stretches of time, with a target that varies early.")


def run_selection(
    dataset: Dataset,
    state: SelectionState,
    observe: Observer = lambda _: None,
    n_jobs: int | None = None,
    plugins: Plugins = NO_PLUGINS,
) -> Result:
    """Finish a selection. Only a time limit makes the result depend on how it was run."""
    code, objective = plugins.only(state.request.plugins), state.request.named_objective
    if objective != "auto":
        code = code.under(objective)
    request = replace(state.request, code=code, n_jobs=n_jobs)
    end = time.monotonic() + (request.max_time or 0) * (1 - state.share_done)

    def next_request() -> Request:
        """The fits that remain share the time that remains."""
        if request.max_time is None:
            return request
        seconds = (end - time.monotonic()) / (request.folds + 1 - state.n_fits_done)
        return replace(request, max_time=max(seconds, _LEAST_SECONDS))

    if state.ranking is None:
        ranking = _rank(dataset, next_request(), state, observe)
        observe(state := replace(state, ranking=ranking, progress=None))
    for fold in make_folds(dataset, request.folds, request.seed)[len(state.folds) :]:
        predictions = _predict(dataset, fold, next_request(), state, observe)
        observe(state := replace(state, folds=(*state.folds, predictions), progress=None))
    return Result(dataset, state)


def _rank(dataset: Dataset, request: Request, state: SelectionState, observe: Observer) -> Ranking:
    def follow(progress: FitProgress) -> None:
        observe(replace(state, progress=progress))

    ranking = fit(dataset, request, follow, state.progress)
    if ranking.stopped_by == "interrupt":
        raise KeyboardInterrupt  # A fit accepts an interrupted run, but a result does not.
    return ranking


def _predict(
    dataset: Dataset, fold: Fold, request: Request, state: SelectionState, observe: Observer
) -> FoldPredictions:
    (training, new), top, latest = fold.split(dataset), state.top, state

    def follow(current: SelectionState) -> None:
        nonlocal latest
        observe(latest := current)

    ranking = _rank(training, request, state, follow)
    rows = training.target.sample(len(training.y)).drawn(len(training.y))
    best = f_test_order(training.X[rows], training.target.rates[rows])[:top]
    by_model = []
    for predictions in chain(
        (ranking.predictor(training, size).predict(new) for size in curve_sizes(top)),
        predict_by_size(training, training.X[:, best], new[:, best], top),
        [Model(training.X, training).predict(new)],
    ):
        by_model.append(exposed(predictions, dataset, fold.test))
        observe(latest)
    return FoldPredictions.of(fold.test, np.array(by_model), ranking.stopped_by == "time")
