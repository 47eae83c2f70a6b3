"""A result in a few plain sentences."""

from typing import TYPE_CHECKING

import numpy as np

from jumpforest.engine.data.dataset import Dataset
from jumpforest.engine.data.phrases import counted, listed, quoted
from jumpforest.engine.evaluation.significance import LEVEL
from jumpforest.engine.fitting.ranking import Ranking
from jumpforest.engine.fitting.text import figure
from jumpforest.engine.results.state import Request

if TYPE_CHECKING:
    from jumpforest.engine.results.result import Result


def verdict(result: "Result") -> list[str]:
    """The finding, and then the figures behind it."""
    return [_finding(result), _figures(result)]


def data_summary(dataset: Dataset) -> str:
    n_rows, n_features = dataset.X.shape
    rows = counted(n_rows, "row")
    if dataset.groups is not None:
        rows += f" in {counted(len(np.unique(dataset.groups)), 'group')}"
    label = quoted(dataset.origin.label) if dataset.origin else "the target"
    target = f"{dataset.n_classes} classes of {label}: {listed(map(quoted, dataset.class_names))}"
    if dataset.is_numeric:
        target = f"{label}, a number from {figure(dataset.y.min())} to {figure(dataset.y.max())}"
    return f"{rows}, {counted(n_features, 'feature')} and {target}."


def cautions(dataset: Dataset, ranking: Ranking | None) -> list[str]:
    """What may make a ranking misleading."""
    doubts = (
        [f"{ranking.warning} More chains may settle it."] if ranking and ranking.warning else []
    )
    return [*dataset.warnings, *doubts]


def provenance(dataset: Dataset, request: Request, ranking: Ranking) -> str:
    """The data and the settings that a ranking came from."""
    target = f", target {quoted(dataset.origin.label)}" if dataset.origin else ""
    objective = "the evidence" if ranking.objective == "evidence" else "the paper's objective"
    return (
        f"From {quoted(dataset.name)}{target}: {objective}"
        + " with settings given by hand" * (request.settings is not None)
        + ", single columns only" * (not request.products)
        + f", {counted(request.chains, 'chain')} of {counted(ranking.courses[0].length, 'step')}"
        + f", {request.folds} folds, seed {request.seed}."
    )


def _finding(result: "Result") -> str:
    if result.beats_chance:
        first = "feature does" if result.enough == 1 else f"{result.enough} do"
        fewer = f" The first {first} about as well as any longer list."
        return "The selected features beat chance." + fewer * (
            result.enough < len(result.ranking.features)
        )
    if result.ranking.p_value < LEVEL:
        guess, target = "commonest class", "labels depend"
        if result.dataset.is_numeric:
            guess, target = "mean", "target depends"
        return (
            f"These features do not clearly beat guessing the {guess}, though the {target} on the "
            f"columns (p = {max(result.ranking.p_value, 1e-300):.1g})."
        )
    return "Nothing beats chance: this ranking may be noise, so do not rely on it."


def _figures(result: "Result") -> str:
    dataset, errors, top = result.dataset, result.errors, result.work.request.top
    rows = f"{len(result.held_out[0]):,} held-out rows"
    if dataset.groups is not None:
        rows += f", in {len(np.unique(dataset.groups)):,} groups that were held out whole,"
    count = ("up to " if len(result.ranking.features) < top else "") + counted(top, "feature")
    if r2 := result.r2:
        return (
            f"With {count}, the RMSE on {rows} is {figure(errors.selected[-1])} ± "
            f"{figure(errors.standard_errors[-1])} (R² {r2.selected:.3f}), against "
            f"{figure(errors.f_test[-1])} (R² {r2.f_test:.3f}) for the F-test's {top}, "
            f"{figure(errors.all_columns)} (R² {r2.all_columns:.3f}) for all columns and "
            f"{figure(errors.guessing)} for guessing the mean."
        )
    text = (
        f"With {count}, the error on {rows} is {errors.selected[-1]:.1%} ± "
        f"{errors.standard_errors[-1]:.1%}, against {errors.f_test[-1]:.1%} for the F-test's "
        f"{top}, {errors.all_columns:.1%} for all columns and {errors.guessing:.1%} for guessing "
        "the commonest class."
    )
    if (balanced := result.balanced_errors) and (auc := result.auc):
        text += (
            f" A class is rare, so note that the AUC is {auc.selected:.3f} (F-test "
            f"{auc.f_test:.3f}, chance 0.5) and the balanced error {balanced.selected[-1]:.1%} "
            f"(F-test {balanced.f_test[-1]:.1%}, chance {balanced.guessing:.0%})."
        )
    return text
