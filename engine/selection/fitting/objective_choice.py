"""Which objective a fit uses when it is left open."""

from jumpforest.engine.forest.objectives.kinds import EVIDENCE, OBJECTIVES, SUBSETS, ObjectiveKind
from jumpforest.engine.forest.screening.problem import Problem
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.selection.fitting.evidence import EvidenceStrategy
from jumpforest.engine.selection.fitting.options import FitOptions
from jumpforest.engine.selection.fitting.strategy import Strategy
from jumpforest.engine.selection.fitting.subsets import SubsetsStrategy
from jumpforest.engine.selection.fitting.trial import subsets_lead
from jumpforest.engine.tables.dataset import DataError, Dataset

_STRATEGIES: dict[ObjectiveKind, type[Strategy]] = {
    strategy.objective: strategy for strategy in (SubsetsStrategy, EvidenceStrategy)
}

_MOST_CLASSES = 50
"""The evidence fits a regression for each class, so with more even its trial is too slow."""
_MOST_FEATURES = 50
"""A posterior seldom holds more trees, so a longer list would be filled with unlikely ones."""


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


def asks_for_subsets(options: FitOptions) -> bool:
    """Whether the options name the paper's objective, or something that only it has."""
    name = options.overrides.get("objective", options.objective)
    own = options.overrides.keys() & Settings(objective=EVIDENCE.name).unused
    return name == SUBSETS.name or (
        name == "auto" and bool(_papers_options(options) or own - {"information_weight"})
    )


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
    count = options.n_features_to_select or 0
    if problem.dataset.n_classes > _MOST_CLASSES or count > _MOST_FEATURES:
        return False
    return not subsets_lead(problem, options)
