"""The tables of a result, as the tab and the report both show them."""

from collections.abc import Sequence
from typing import Any

from jumpforest.engine import Dataset
from jumpforest.engine.forest.features.leaves import Feature
from jumpforest.engine.phrases import figure
from jumpforest.engine.selection.fitting.ranking import Ranking
from jumpforest.engine.selection.fitting.text import (
    effect_text,
    items,
    likely_columns,
    likely_interactions,
)
from jumpforest.engine.selection.posterior.estimates import Estimate
from jumpforest.engine.selection.results.result import Result
from jumpforest.engine.selection.results.rows import RowAccount
from jumpforest.explorer.widgets.style import PRODUCT_COLOURS, SINGLE_COLOURS, percent

Cell = dict[str, Any]
"""Its `text`, and perhaps a `kind`, which is a class in the style sheet, and a `style`."""
Rows = list[list[Cell]]

CONFUSION = "Held-out rows, classified from all the ranked features."
INTERACTIONS = "In any form; ± Monte Carlo error."
IMPORTANCE = "Each column's share of what moves the fit, with its 90% interval."
_MOST_COLUMNS = 30
_LONGEST_UNBROKEN = 22
RULES = (
    "A rule counts 1 where it holds, else 0; under sign or xor, 1 or −1. z(x) is x standardised."
)


def cell(text: object, kind: str = "", style: str = "") -> Cell:
    return {"text": str(text), "kind": kind, "style": style}


def measures(ranking: Ranking, dataset: Dataset) -> str:
    """What the columns of the ranking mean."""
    if ranking.objective_kind.has_posterior:
        return (
            f"{ranking.measure.title()}: that these columns act together, in any form. "
            f"Effect: what one unit of it {dataset.target.effect_meaning}."
        )
    return (
        "Each is ranked by what it adds to those above. Weight: its mean share of P. "
        "Occupation: its time in the forest. Agreement: the chains that mostly held it."
    )


def ranking_rows(ranking: Ranking, dataset: Dataset) -> Rows:
    features = ranking.features
    if not features:
        return message("The chains held no feature.")
    if ranking.objective_kind.has_posterior:
        headings = [ranking.measure.title(), "", "Effect", "95% interval"]
        rows = _items(ranking, dataset)
    else:
        headings, visits = _visits(ranking)
        rows = [
            [*_named(r, f), *row]
            for r, (f, row) in enumerate(zip(features, visits, strict=True), 1)
        ]
    return [
        [cell("#", "number"), cell("Feature", "wide"), *(cell(h, "number") for h in headings)],
        *rows,
    ]


def _named(rank: int, feature: Feature, style: str = "") -> list[Cell]:
    return [cell(rank, "number quiet"), cell(feature.name, "wide", style)]


def _visits(ranking: Ranking) -> tuple[list[str], Rows]:
    heaviest, n_chains = max(f.weight for f in ranking.features), len(ranking.chains)
    rows = [
        [
            cell("chain", "number quiet"),
            cell(f"{feature.weight:.3f}", "number"),
            _bar(feature.weight / (heaviest or 1), len(feature.factors) > 1),
            cell(f"{feature.occupation:.0%}", "number"),
            cell(f"{round(feature.agreement * n_chains)} of {n_chains}", "number"),
        ]
        if feature.source == "chain"
        else [cell("screen", "number quiet"), *[cell("")] * 4]
        for feature in ranking.features
    ]
    return ["From", "Weight", "", "Occupation", "Agreement"], rows


def _items(ranking: Ranking, dataset: Dataset) -> Rows:
    rows = []
    for title, estimate, own in items(ranking, dataset):
        shown = _probability(estimate, len(own[0][1].factors) > 1)
        if title:
            rows.append(
                [cell(""), cell(title, "wide", "font-weight: 600"), *shown, cell(""), cell("")]
            )
        for rank, feature in own:
            effect, interval = effect_text(feature, dataset)
            start = (
                [*_named(rank, feature, "padding-left: 1.6em"), cell(""), cell("")]
                if title
                else [*_named(rank, feature), *shown]
            )
            style = "white-space: normal" if len(interval) > _LONGEST_UNBROKEN else ""
            rows.append([*start, cell(effect, "number"), cell(interval, "number quiet", style)])
    return rows


def importance_rows(result: Result) -> Rows:
    if not result.leading_effects:
        return message("No column has an effect.")
    shares, rows = result.importances().head(_MOST_COLUMNS), []
    for name, share, low, high in shares[shares.importance >= 0.001].itertuples():
        interval = "" if result.lacks or low == high else f"{100 * low:.0f}–{high:.0%}"
        numbers = cell(percent(share), "number"), _bar(share / shares.importance.max(), True)
        rows.append([cell(name, "wide"), *numbers, cell(interval, "number quiet")])
    return [[cell("Column", "wide"), cell("Share", "number"), cell(""), cell("")], *rows]


def account_rows(account: RowAccount) -> Rows:
    largest = max((abs(part) for *_, part in account.parts), default=1)
    rows = [
        [cell("Column", "wide"), cell("Value", "number"), cell("Part", "number"), cell("")],
        [
            cell("baseline", "wide quiet"),
            cell(""),
            cell(figure(account.baseline), "number"),
            cell(""),
        ],
    ]
    for name, value, part in account.parts:
        signed = cell(f"+{figure(part)}" if part > 0 else figure(part), "number")
        rows.append(
            [cell(name, "wide"), cell(value, "name"), signed, _bar(abs(part) / largest, part > 0)]
        )
    return rows


def account_remark(account: RowAccount) -> str:
    return (
        f"{account.name}: observed {account.observed}, and fitted {account.predicted}. "
        f"The parts add up to {account.scale}."
    )


def interaction_rows(ranking: Ranking) -> Rows:
    together = _estimates("Together", ranking, likely_interactions(ranking))
    rows = together or message("No columns are likely to interact.")
    if ranking.column_prior is None:
        return rows
    heading = f"In any feature ({ranking.column_prior:.2f} before the data)"
    return rows + _estimates(heading, ranking, likely_columns(ranking))


def _estimates(heading: str, ranking: Ranking, found: Sequence[tuple[str, Estimate]]) -> Rows:
    rows = [[cell(name, "wide"), cell(estimate, "number")] for name, estimate in found]
    return rows and [
        [cell(heading, "wide heading"), cell(ranking.measure.title(), "number heading")],
        *rows,
    ]


def message(text: str) -> Rows:
    return [[cell(text, "waiting")]]


def _probability(estimate: Estimate, is_product: bool) -> list[Cell]:
    return [cell(estimate, "number"), _bar(estimate.probability, is_product)]


def _bar(share: float, is_product: bool) -> Cell:
    colour = (PRODUCT_COLOURS if is_product else SINGLE_COLOURS)[0]
    return cell("", "bar", f"--bar: {colour}; --share: {share:.0%}")


def confusion_rows(result: Result) -> Rows:
    names = result.dataset.class_names
    heading = [cell("true ↓  guess →", "corner"), *(cell(name, "count") for name in names)]
    rows = [[*heading, cell("right", "number last")]]
    for label, (counts, shares) in enumerate(zip(result.confusion, result.recalls, strict=True)):
        row = [cell(names[label], "name")]
        for guess, (count, share) in enumerate(zip(counts, shares, strict=True)):
            colour = "43 140 216" if guess == label else "213 94 0"
            shade = f"background: rgb({colour} / {0.55 * share**0.5:.2f})"
            row.append(cell(f"{count:,}", "count" if count else "count quiet", shade))
        rows.append([*row, cell(f"{shares[label]:.0%}", "number")])
    return rows


def error_rows(result: Result) -> Rows:
    errors, show = result.curve, result.dataset.target.error_text
    rows = [[cell(name, "number") for name in ("Features", "Jump diffusion", "F-test")]]
    for size, error, spread, f_test in zip(*errors[:4], strict=True):
        texts = size, f"{show(error)} ± {show(spread)}", show(f_test)
        rows.append([cell(text, "number") for text in texts])
    return rows
