"""Which objective a fit uses when it is left open."""

import numpy as np

from jumpforest.engine.chain.progress import ChainProgress, advance
from jumpforest.engine.chain.recipe import Recipe
from jumpforest.engine.data.dataset import DataError, Dataset
from jumpforest.engine.features.rows import capped_rows
from jumpforest.engine.fitting.evidence import EvidenceStrategy
from jumpforest.engine.fitting.options import FitOptions
from jumpforest.engine.fitting.strategy import Strategy
from jumpforest.engine.fitting.subsets import SubsetsStrategy, pilot_loss
from jumpforest.engine.objectives.kinds import EVIDENCE, OBJECTIVES, SUBSETS, ObjectiveKind
from jumpforest.engine.objectives.subsets.losses.named import named_loss
from jumpforest.engine.screening.problem import Problem
from jumpforest.engine.settings import Settings
from jumpforest.engine.targets.measures import brier_scores

_STRATEGIES: dict[ObjectiveKind, type[Strategy]] = {
    strategy.objective: strategy for strategy in (SubsetsStrategy, EvidenceStrategy)
}

_MOST_CLASSES = 50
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
    problem, default = Problem.of(dataset), dataset.target.objectives[0]
    strategy = choose_strategy(problem, FitOptions(objective=objective or default))
    return strategy.plan(strategy.encode(problem))[0]


def choose_strategy(problem: Problem, options: FitOptions) -> Strategy:
    """That of the objective which the options name, or else of the one that suits the table."""
    name = options.overrides.get("objective", options.objective)
    objective = _automatic(problem, options) if name == "auto" else OBJECTIVES[name]
    if not objective.uses_loss and (papers := _papers_options(options)):
        raise ValueError(f'{papers[0]} needs classes as the target, and objective="subsets".')
    if objective.name not in problem.dataset.target.objectives:
        raise DataError('A numeric target needs the objective "evidence": "subsets" classifies.')
    return _STRATEGIES[objective](options)


def _automatic(problem: Problem, options: FitOptions) -> ObjectiveKind:
    if SUBSETS.name not in problem.dataset.target.objectives or not _moves_serve(SUBSETS, options):
        return EVIDENCE
    # Released settings, such as σ, have the meaning that the paper's objective gives them.
    is_tuned = options.overrides.keys() - Settings().unused - {"information_weight"}
    if is_tuned or _papers_options(options) or not options.compose:
        return SUBSETS
    return EVIDENCE if _suits_evidence(problem, options) else SUBSETS


def _moves_serve(objective: ObjectiveKind, options: FitOptions) -> bool:
    return all(objective.name in move.objectives for move in options.plugins.moves)


def _papers_options(options: FitOptions) -> list[str]:
    is_set = {
        "estimator": options.classifier is not None or options.loss_name != "auto",
        "information_weight": options.rewards_information,
        f"ranking={options.ranking!r}": options.ranking in ("weight", "occupation"),
        "anneal": options.anneal,
        "loss": options.plugins.loss is not None,
        "moves": not _moves_serve(EVIDENCE, options),
    }
    return [] if "objective" in options.overrides else [name for name in is_set if is_set[name]]


def _suits_evidence(problem: Problem, options: FitOptions) -> bool:
    """Not on wide tables, where many weak columns add up, nor where neighbours clearly lead."""
    dataset = problem.dataset
    n_rows, n_columns = dataset.X.shape
    if n_columns > min(n_rows, _MOST_COLUMNS) or dataset.n_classes > _MOST_CLASSES:
        return False
    if (options.n_features_to_select or 0) > _MOST_FEATURES:
        return False
    if n_columns <= _PILOT_SIZES[1]:  # Neighbours would use them all, and so select nothing.
        return True
    problem = SubsetsStrategy(options).encode(problem)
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
    recipe = Recipe(0, Settings(objective=EVIDENCE.name, warm_up_steps=_PILOT_STEPS // 4))
    chain = advance(recipe.start(part), ChainProgress(recipe, _PILOT_STEPS, _PILOT_STEPS // 2))
    shares = np.zeros((len(test), dataset.n_classes))
    shares[:, np.unique(part.y)] = 0
    return bool(min(local) < _CLEAR_LEAD * brier_scores(shares, y[test]).mean())
