"""A result in a few plain sentences."""

from typing import TYPE_CHECKING

import numpy as np

from jumpforest.engine.data.dataset import Dataset
from jumpforest.engine.data.phrases import counted, quoted
from jumpforest.engine.evaluation.significance import LEVEL
from jumpforest.engine.fitting.ranking import Ranking
from jumpforest.engine.results.state import Request

if TYPE_CHECKING:
    from jumpforest.engine.results.result import Result


def verdict(result: "Result") -> list[str]:
    """The finding, and then the figures behind it."""
    return [_finding(result), _figures(result) + _time_note(result)]


def data_summary(dataset: Dataset) -> str:
    n_rows, n_features = dataset.X.shape
    rows = counted(n_rows, "row")
    if dataset.groups is not None:
        rows += f" in {counted(len(np.unique(dataset.groups)), 'group')}"
    return f"{rows}, {counted(n_features, 'feature')} and {dataset.target.description}."


def cautions(dataset: Dataset, ranking: Ranking | None) -> list[str]:
    """What may make a ranking misleading."""
    doubts = (
        [f"{ranking.warning} More chains may settle it."] if ranking and ranking.warning else []
    )
    return [*dataset.warnings, *doubts]


def provenance(dataset: Dataset, request: Request, ranking: Ranking) -> str:
    """The data and the settings that a ranking came from."""
    target = f", target {quoted(dataset.origin.label)}" if dataset.origin else ""
    steps = counted(min(chain.n_steps for chain in ranking.courses), "step")
    return (
        f"From {quoted(dataset.name)}{target}: {ranking.objective_kind.noun}"
        + " with settings given by hand" * (request.settings is not None)
        + ", single columns only" * (not request.products)
        + f", {counted(request.chains, 'chain')} of {steps}"
        + " or more when time ran out" * (ranking.stopped_by == "time")
        + f", {request.folds} folds, seed {request.seed}."
    )


def _time_note(result: "Result") -> str:
    n_cut = (result.ranking.stopped_by == "time") + sum(f.was_cut_short for f in result.work.folds)
    if not n_cut:
        return ""
    return (
        f" Time ran out in {n_cut} of the {result.work.n_fits_done} searches, so their chains are "
        "unfinished: features may be missing, and the figures are rough."
    )


def _finding(result: "Result") -> str:
    if result.beats_chance:
        first = "feature does" if result.enough == 1 else f"{result.enough} do"
        fewer = f" The first {first} about as well as any longer list."
        return "The selected features beat chance." + fewer * (
            result.enough < len(result.ranking.features)
        )
    if result.ranking.p_value < LEVEL:
        target = result.dataset.target
        return (
            f"These features do not clearly beat guessing the {target.guess}, though the "
            f"{target.dependence} on the columns (p = {max(result.ranking.p_value, 1e-300):.1g})."
        )
    return "Nothing beats chance: this ranking may be noise, so do not rely on it."


def _figures(result: "Result") -> str:
    dataset, top = result.dataset, result.work.request.top
    rows = f"{len(result.held_out[0]):,} held-out rows"
    if dataset.groups is not None:
        rows += f", in {len(np.unique(dataset.groups)):,} groups that were held out whole,"
    count = ("up to " if len(result.ranking.features) < top else "") + counted(top, "feature")
    return f"With {count}, {dataset.target.comparison(result.pooled_folds, rows)}"
