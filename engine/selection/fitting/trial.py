"""A trial of the two objectives on held-out rows, by which "auto" chooses between them."""

from dataclasses import replace

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.forest.chain.progress import ChainProgress, advance
from jumpforest.engine.forest.chain.recipe import Recipe
from jumpforest.engine.forest.features.rows import capped_rows
from jumpforest.engine.forest.objectives.kinds import EVIDENCE
from jumpforest.engine.forest.screening.problem import Problem
from jumpforest.engine.forest.screening.screen import Screen
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.forest.subsets.losses.named import named_loss
from jumpforest.engine.selection.fitting.evidence import EvidenceStrategy
from jumpforest.engine.selection.fitting.request import Request
from jumpforest.engine.selection.fitting.subsets import SubsetsStrategy, pilot_loss
from jumpforest.engine.selection.posterior.draws import Posterior
from jumpforest.engine.tables.dataset import Dataset
from jumpforest.engine.tables.targets.measures import brier_scores

_MOST_ROWS, _ENOUGH_TEST_ROWS, _N_FOLDS = 1500, 100, 3
_SUBSET_SIZES = (5, 10, 20, 50, 200)
_CHAIN_COLUMNS, _CHAIN_STEPS = 50, 40
_CLEAR_LEAD, _STANDARD_ERRORS = 0.8, 2.5
"""To lead is to cut the rival's Brier score to this share, and by more than chance would."""


def subsets_lead(problem: Problem, request: Request) -> bool:
    """Whether the paper's loss, on some of the best columns, does better than a short chain.

    The chain has any settings that the request fixes. The trial has no random seed, so every fit
    of a table with those settings has the same objective.
    """
    if not replace(Settings(objective=EVIDENCE.name), **request.fixed).has_jumps:
        return True  # The evidence starts from an empty forest, which would stay empty.
    problem = SubsetsStrategy(request).encode(problem)
    screen, dataset = problem.screen, problem.dataset
    loss = named_loss(screen.table, pilot_loss(screen, request))
    rows = capped_rows(dataset.y, _MOST_ROWS)
    rows = rows[np.bincount(dataset.y)[dataset.y[rows]] > 1]  # Every fold must know every class.
    classes, subsets = np.unique(dataset.y[rows]), []
    y = np.searchsorted(classes, dataset.y)
    evidence: list[Floats] = []
    for fold in range(_N_FOLDS):
        test, train = rows[fold::_N_FOLDS], np.delete(rows, np.s_[fold::_N_FOLDS])
        if len(classes) < 2 or sum(map(len, evidence)) >= _ENOUGH_TEST_ROWS:
            break
        columns = _best_columns(problem.screen, _problem(dataset.X[train], y[train]).screen)
        coded = screen.table.columns[columns].T.astype(np.float64)
        sizes = sorted({min(size, len(columns)) for size in _SUBSET_SIZES})
        predictors = [(loss.fit_predictor(coded[train, :n], y[train], 0), n) for n in sizes]
        forecasts = [own.predict_proba(coded[test, :n]) for own, n in predictors]
        subsets.append([brier_scores(own, y[test]) for own in forecasts])
        X = dataset.X[:, columns[:_CHAIN_COLUMNS]]
        forecast = _chain_forecasts(X[train], y[train], X[test], request)
        evidence.append(brier_scores(forecast, y[test]))
    if not evidence:
        return False
    best_subset, chain = min(np.hstack(subsets), key=np.mean), np.hstack(evidence)
    # A tie goes to the evidence, unless the table is wide: it is then slow, and its lists short.
    is_wide = dataset.X.shape[1] > dataset.X.shape[0]
    return not _leads(chain, best_subset) if is_wide else _leads(best_subset, chain)


def _leads(scores: Floats, rival: Floats) -> bool:
    gains = rival - scores
    is_beyond_chance = gains.mean() > _STANDARD_ERRORS * gains.std() / np.sqrt(len(gains))
    return bool(is_beyond_chance and scores.mean() < _CLEAR_LEAD * rival.mean())


def _best_columns(whole: Screen, fold: Screen) -> list[int]:
    """The best on the training rows, after any that are clearly above noise on all the rows."""
    best = whole.clear_columns + fold.best_columns(_SUBSET_SIZES[-1]).tolist()
    return list(dict.fromkeys(best))[: _SUBSET_SIZES[-1]]


def _problem(X: Floats, y: Ints) -> Problem:
    columns, classes = (tuple(map(str, range(count))) for count in (X.shape[1], y.max() + 1))
    return Problem.of(Dataset("", X, y, columns, classes))


def _chain_forecasts(X: Floats, y: Ints, X_test: Floats, request: Request) -> Floats:
    problem = _problem(X, y)
    train = problem.dataset
    n_steps = EvidenceStrategy(request).enough_steps(_CHAIN_STEPS)
    settings, _ = EvidenceStrategy(Request(steps=n_steps, overrides=request.fixed)).plan(problem)
    recipe = Recipe(0, replace(settings, local_ratio=settings.local_ratio / 2))
    chain = ChainProgress(recipe, n_steps, n_steps // 2)
    chain = advance(recipe.start(train, problem.screen), chain)
    return train.target.forecasts(Posterior(train, [chain]).ensemble.mean_scores(X_test).T)
