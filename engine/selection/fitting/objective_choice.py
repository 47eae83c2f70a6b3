"""Which objective a fit uses when it is left open."""

from jumpforest.engine.errors import DataError
from jumpforest.engine.forest.objectives.kinds import EVIDENCE, OBJECTIVES, SUBSETS, ObjectiveKind
from jumpforest.engine.forest.screening.problem import Problem
from jumpforest.engine.forest.settings import ONLY_UNDER, Settings
from jumpforest.engine.selection.fitting.evidence import EvidenceStrategy
from jumpforest.engine.selection.fitting.request import Request
from jumpforest.engine.selection.fitting.strategy import Strategy
from jumpforest.engine.selection.fitting.subsets import SubsetsStrategy
from jumpforest.engine.selection.fitting.trial import subsets_lead
from jumpforest.engine.tables.dataset import Dataset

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
    strategy = choose_strategy(problem, Request(top=None, objective=objective or default))
    return strategy.plan(strategy.encode(problem))[0]


def choose_strategy(problem: Problem, request: Request) -> Strategy:
    """The strategy of the objective that is named, or else of the one that suits the table."""
    name = request.named_objective
    objective = _automatic(problem, request) if name == "auto" else OBJECTIVES[name]
    if not objective.uses_loss and (papers := _papers_options(request)):
        raise ValueError(f'{papers[0]} needs classes as the target, and objective="subsets".')
    if objective.name not in problem.dataset.target.objectives:
        raise DataError('A numeric target needs the objective "evidence": "subsets" classifies.')
    return _STRATEGIES[objective](request)


def asks_for_subsets(request: Request) -> bool:
    """Whether the request names the paper's objective, or something that only it has."""
    if request.named_objective != "auto":
        return request.named_objective == SUBSETS.name
    return bool(_papers_options(request)) or _sets_only(SUBSETS, request)


def _automatic(problem: Problem, request: Request) -> ObjectiveKind:
    """A setting that both objectives have chooses neither, but it holds in their trial."""
    dataset = problem.dataset
    if SUBSETS.name not in dataset.target.objectives or not _moves_serve(SUBSETS, request):
        return EVIDENCE
    # Without products the user wants plain columns, and the evidence would give steps and hinges.
    if asks_for_subsets(request) or not request.products:
        return SUBSETS
    if dataset.n_classes > _MOST_CLASSES or (request.top or 0) > _MOST_FEATURES:
        return SUBSETS
    if _sets_only(EVIDENCE, request):
        return EVIDENCE
    return SUBSETS if subsets_lead(problem, request) else EVIDENCE


def _sets_only(objective: ObjectiveKind, request: Request) -> bool:
    """Whether the request has a setting that the other objective would ignore."""
    return not ONLY_UNDER[objective.name].isdisjoint(request.fixed)


def _moves_serve(objective: ObjectiveKind, request: Request) -> bool:
    return all(objective.name in move.objectives for move in request.code.moves)


def _papers_options(request: Request) -> list[str]:
    """The options that the evidence cannot follow. Settings with an objective may hold any."""
    if "objective" in request.fixed:
        return []
    is_set = {
        "estimator": request.classifier is not None or request.loss_name != "auto",
        "information_weight": request.rewards_information,
        f"ranking={request.ranking!r}": request.ranking in ("weight", "occupation"),
        "anneal": request.anneal,
        "loss": request.code.loss is not None,
        "moves": not _moves_serve(EVIDENCE, request),
    }
    return [name for name in is_set if is_set[name]]
