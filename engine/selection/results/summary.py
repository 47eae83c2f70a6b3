"""A result in a few plain sentences."""

import numpy as np

from jumpforest.engine.phrases import counted, quoted
from jumpforest.engine.selection.evaluation.significance import LEVEL
from jumpforest.engine.selection.fitting.ranking import Ranking
from jumpforest.engine.selection.fitting.request import Request
from jumpforest.engine.selection.results.state import SelectionState
from jumpforest.engine.tables.dataset import Dataset
from jumpforest.engine.tables.targets.held_out import HeldOut


def data_summary(dataset: Dataset) -> str:
    n_rows, n_features = dataset.X.shape
    rows = counted(n_rows, "row")
    if dataset.groups is not None:
        rows += f" in {counted(len(np.unique(dataset.groups)), 'group')}"
    return f"{rows}, {counted(n_features, 'feature')} and {dataset.target.description}."


def cautions(dataset: Dataset, ranking: Ranking | None) -> list[str]:
    """What may make a ranking misleading."""
    found = [*dataset.warnings, *(ranking.cautions if ranking else ())]
    if ranking and ranking.warning:
        found.append(f"{ranking.warning} More chains or steps may settle it.")
    return list(dict.fromkeys(found))


def provenance(dataset: Dataset, request: Request, ranking: Ranking) -> str:
    """The data and the settings that a ranking came from."""
    target = f", target {quoted(dataset.origin.label)}" if dataset.origin else ""
    search = ranking.objective_kind.noun
    if request.settings:
        search += " with settings given by hand"
    if dataset.is_numeric:
        search += f" with the likelihood “{dataset.target.likelihood}”"
    for role in ("weight", "exposure", "group", "time"):
        if dataset.origin and (column := getattr(dataset.origin, role)):
            search += f", with {quoted(column)} as the {role}"
    if request.plugins:
        search += f", with the plug-ins {', '.join(request.plugins)}"
    if not request.products:
        search += ", single columns only"
    steps = counted(min(chain.n_steps for chain in ranking.chains), "step")
    if ranking.stopped_by == "time":
        steps += " or more when time ran out"
    return (
        f"From {quoted(dataset.name)}{target}: {search}, {counted(len(ranking.chains), 'chain')} "
        f"of {steps}, {request.folds} folds, seed {request.seed}."
    )


def better_baseline(dataset: Dataset, held_out: HeldOut) -> str:
    """A sentence to open with, if a plain model did better by more than a standard error."""
    target = dataset.target
    balanced = target.balanced_errors(held_out)  # With a rare class, the plain error says little.
    errors = balanced or target.errors(held_out)
    measure = "balanced error" if balanced else target.measure
    best, name = min(
        (errors.all_columns, "all columns"), (errors.f_test[-1], "the F-test's columns")
    )
    if best >= errors.selected[-1] - errors.standard_errors[-1]:
        return ""
    figures = (target.error_text(error) for error in (best, errors.selected[-1]))
    return f"A plain model on {name} did better: its {measure} is {', against '.join(figures)}. "


def finding(dataset: Dataset, ranking: Ranking, beats_chance: bool, enough: int) -> str:
    """`enough` is the fewest features that do about as well as any number."""
    if beats_chance:
        found = "The selected features beat chance."
        if enough < len(ranking.features):
            first = "feature does" if enough == 1 else f"{enough} do"
            found += f" The first {first} about as well as any longer list."
        return found
    if ranking.p_value < LEVEL:
        target = dataset.target
        return (
            f"These features do not clearly beat guessing the {target.guess}, though the "
            f"{target.dependence} on the columns (p = {max(ranking.p_value, 1e-300):.1g})."
        )
    if any((feature.probability or 0) > 0.5 for feature in ranking.features):
        return (
            "The evidence is weak: some features are likely, but they do not clearly beat chance."
        )
    return "Nothing beats chance: this ranking may be noise, so do not rely on it."


def figures(dataset: Dataset, ranking: Ranking, held_out: HeldOut) -> str:
    """The cross-validated error, beside those of the baselines."""
    top, rows = int(held_out.sizes[-1]), f"{len(held_out.truth):,} held-out rows"
    if dataset.times is not None:
        rows += ", each predicted from earlier ones,"
    elif dataset.groups is not None:
        rows += f", in {len(np.unique(dataset.groups)):,} groups that were held out whole,"
    count = ("up to " if len(ranking.features) < top else "") + counted(top, "feature")
    return f"With {count}, {dataset.target.comparison(held_out, rows)}"


def time_note(work: SelectionState) -> str:
    """A sentence to follow the figures, if the time limit cut any chains short."""
    if not work.n_fits_cut_short:
        return ""
    return (
        f" Time ran out in {work.n_fits_cut_short} of the {work.n_fits_done} searches, so their "
        "chains are unfinished: features may be missing, and the figures are rough."
    )
