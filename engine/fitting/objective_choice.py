"""Which objective a fit uses when it is left open."""

from dataclasses import replace

import numpy as np

from jumpforest.engine.chain.progress import ChainProgress, advance
from jumpforest.engine.chain.recipe import Recipe
from jumpforest.engine.data.dataset import DataError, Dataset
from jumpforest.engine.evaluation.measures import brier_scores
from jumpforest.engine.features.rows import capped_rows
from jumpforest.engine.fitting.defaults import pilot_loss, plan_settings
from jumpforest.engine.fitting.options import FitOptions
from jumpforest.engine.objectives.subsets.losses.named import named_loss
from jumpforest.engine.posterior.draws import Posterior
from jumpforest.engine.posterior.mean import Vote
from jumpforest.engine.screening.problem import Problem
from jumpforest.engine.settings import Settings

_MOST_CLASSES = 5
"""The evidence fits a regression for each class, and rules seldom tell many classes apart."""
_MOST_FEATURES = 50
"""A posterior seldom holds more trees, so a longer list would be filled with unlikely ones."""
_MOST_COLUMNS = 1500
_PILOT_ROWS, _PILOT_STEPS = 1500, 40
_PILOT_SIZES = (5, 10, 20)
_CLEAR_LEAD = 0.9
"""Neighbours must cut the short pilot's Brier score to this share: a whole run does better."""


def suggest_settings(dataset: Dataset, objective: str | None = None) -> Settings:
    """The settings that the selector's chains would have on a data set.

    They follow from the table's shape and from a short pilot, which compares the losses.

    Parameters
    ----------
    dataset : Dataset
        The table and its target.
    objective : {"subsets", "evidence", "auto"}, optional
        As for `JumpDiffusionSelector`. By default it is the paper's, "subsets", for classes, and
        "evidence" for a numeric target.

    Returns
    -------
    Settings

    Examples
    --------
    >>> from jumpforest.engine import load_dataset
    >>> suggest_settings(load_dataset("toy")).max_leaves
    3
    >>> suggest_settings(load_dataset("toy"), "auto").objective
    'evidence'
    """
    problem = Problem.of(dataset)
    options = FitOptions(objective=objective or ("evidence" if dataset.is_numeric else "subsets"))
    options = with_objective(problem, options)
    return plan_settings(problem.under(options.objective, options.overrides).screen, options)[0]


def with_objective(problem: Problem, options: FitOptions) -> FitOptions:
    """The options, with "subsets" or "evidence" in place of "auto"."""
    objective = options.overrides.get("objective", options.objective)
    papers = _papers_options(options)
    if objective == "auto" and any("subsets" not in m.objectives for m in options.plugins.moves):
        objective = "evidence"
    if objective == "auto":
        # Released settings, such as σ, have the meaning that the paper's objective gives them.
        tuned = options.overrides.keys() - Settings().unused - {"information_weight"}
        is_papers = papers or tuned or not options.compose or not _suits_evidence(problem, options)
        objective = "subsets" if is_papers and not problem.dataset.is_numeric else "evidence"
    if objective == "evidence" and papers:
        raise ValueError(f'{papers[0]} needs classes as the target, and objective="subsets".')
    if objective == "subsets" and problem.dataset.is_numeric:
        raise DataError('A numeric target needs the objective "evidence": "subsets" classifies.')
    if options.ranking == "auto" and objective == "subsets" and options.plugins:
        options = replace(options, ranking="weight")
    return replace(options, objective=objective)


def _papers_options(options: FitOptions) -> list[str]:
    is_set = {
        "estimator": options.classifier is not None or options.loss != "auto",
        "information_weight": options.overrides.get("information_weight", 0) > 0,
        f"ranking={options.ranking!r}": options.ranking in ("weight", "occupation"),
        "anneal": options.anneal,
        "loss": options.plugins.loss is not None,
        "moves": any("evidence" not in move.objectives for move in options.plugins.moves),
    }
    return [] if "objective" in options.overrides else [name for name in is_set if is_set[name]]


def _suits_evidence(problem: Problem, options: FitOptions) -> bool:
    """Not on wide tables, where many weak columns add up, nor where neighbours clearly lead."""
    dataset = problem.dataset
    n_rows, n_columns = dataset.X.shape
    if dataset.is_numeric:
        return True
    if n_columns > min(n_rows, _MOST_COLUMNS) or dataset.n_classes > _MOST_CLASSES:
        return False
    if (options.n_features or 0) > _MOST_FEATURES:
        return False
    if n_columns <= _PILOT_SIZES[1]:  # Neighbours would use them all, and so select nothing.
        return True
    problem = problem.under("subsets", options.overrides)
    settings = pilot_loss(problem.screen, options)
    return settings.loss == "ridge" or not _neighbours_lead(problem, settings)


def _neighbours_lead(problem: Problem, settings: Settings) -> bool:
    """Whether they beat a short chain on held-out rows. Both see the screen's best columns."""
    screen, dataset = problem.screen, problem.dataset
    best = screen.clear_columns + screen.best_columns(_PILOT_SIZES[-1]).tolist()
    columns = list(dict.fromkeys(best))[: _PILOT_SIZES[-1]]
    rows = capped_rows(dataset.y, _PILOT_ROWS)
    test, train = rows[2::3], np.delete(rows, np.s_[2::3])
    coded, y = screen.table.columns[columns].T.astype(np.float64), dataset.y

    loss, local = named_loss(screen.table, settings), []
    for size in _PILOT_SIZES:
        predictor = loss.fit_predictor(coded[train, :size], y[train], 0)
        local.append(brier_scores(predictor.predict_proba(coded[test, :size]), y[test]).mean())

    part = Dataset("", coded[train], y[train], tuple(map(str, columns)), dataset.class_names)
    recipe = Recipe(0, Settings(objective="evidence", warm_up_steps=_PILOT_STEPS // 4))
    chain = advance(recipe.start(part), ChainProgress(recipe, _PILOT_STEPS, _PILOT_STEPS // 2))
    shares = np.zeros((len(test), dataset.n_classes))
    shares[:, np.unique(part.y)] = Vote.of(Posterior(part, [chain])).predict_proba(coded[test])
    return bool(min(local) < _CLEAR_LEAD * brier_scores(shares, y[test]).mean())
