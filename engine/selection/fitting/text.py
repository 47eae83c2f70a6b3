"""A ranking as text."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from jumpforest.engine.forest.features.leaves import Feature
from jumpforest.engine.phrases import listed
from jumpforest.engine.selection.fitting.ranking import Ranking
from jumpforest.engine.selection.posterior.estimates import Estimate
from jumpforest.engine.tables.dataset import Dataset

_LEAST_LISTED, _MOST_LISTED = 0.05, 20


def effect_text(feature: Feature, dataset: Dataset) -> tuple[str, str]:
    """Its effect and that effect's interval. Of several, the one that is most clearly not 0."""
    names = dataset.target.response_names
    effects = np.array([feature.effect_on(place) for place in range(len(names))])
    place = int(np.argmax(np.abs(effects[:, 0]) / (effects[:, 2] - effects[:, 1] + 1e-300)))
    effect, interval = dataset.target.effect_text(*effects[place])
    if len(names) > 1:
        effect += f" on {names[place]}"
    return effect, interval


class Item(NamedTuple):
    """A set of input columns, with the listed features on it."""

    title: str
    """Empty if its only feature says as much."""
    estimate: Estimate
    features: list[tuple[int, Feature]]
    """Each with its rank."""


def items(ranking: Ranking, dataset: Dataset) -> list[Item]:
    """The features grouped by their input columns, so that each probability is shown once."""
    by_columns = defaultdict(list)
    for rank, feature in enumerate(ranking.features, 1):
        by_columns[ranking.columns_text(feature, dataset)].append((rank, feature))
    copied, found = {name for group in ranking.copies for name in group}, []
    for title, own in by_columns.items():
        first = own[0][1]
        is_copy = any(dataset.inputs[leaf.column].column in copied for leaf in first.factors)
        against = _against([feature for _, feature in own], dataset)
        title = title + against if len(own) > 1 or is_copy or against else ""
        found.append(Item(title, Estimate(first.probability or 0.0, first.error), own))
    return found


def _against(features: Sequence[Feature], dataset: Dataset) -> str:
    """The reference of a category of three or more levels: those that no feature marks."""
    marked = [dataset.inputs[f.factors[0].column] for f in features if len(f.factors) == 1]
    if len(marked) < len(features) or None in (source.level for source in marked):
        return ""
    levels = [source for source in dataset.inputs if source.column == marked[0].column]
    others = [source.level or "missing" for source in levels if source not in marked]
    return f" (against {listed(others)})" if others and len(levels) > 2 else ""


def likely_interactions(ranking: Ranking) -> list[tuple[str, Estimate]]:
    """The sets of several columns that are worth a look, the likeliest first."""
    return _listed(
        (" × ".join(held), Estimate(probability, ranking.interaction_errors.get(held)))
        for held, probability in ranking.interactions.items()
        if len(held) > 1
    )


def likely_columns(ranking: Ranking) -> list[tuple[str, Estimate]]:
    copied = {name for group in ranking.copies for name in group}
    groups = ((f"one of {listed(group)}", estimate) for group, estimate in ranking.copies.items())
    return _listed([*groups, *(e for e in ranking.input_columns.items() if e[0] not in copied)])


def _listed(entries: Iterable[tuple[str, Estimate]]) -> list[tuple[str, Estimate]]:
    found = [entry for entry in entries if entry[1].probability >= _LEAST_LISTED]
    return sorted(found, key=lambda entry: -entry[1].probability)[:_MOST_LISTED]


def ranking_lines(ranking: Ranking, dataset: Dataset) -> list[str]:
    """A heading and a line for each feature. The name comes last, as it may be of any width."""
    if not ranking.features:
        return ["No feature was selected."]
    if ranking.features[0].probability is None:
        lines = (f"{r:4}  {_visits(f)}  {f.name}" for r, f in enumerate(ranking.features, 1))
        return ["rank  weight  occupation  agreement  feature", *lines]
    rows = [("rank", ranking.measure, "effect", "95% interval", "feature")]
    for title, estimate, own in items(ranking, dataset):
        shown, indent = ("", "  ") if title else (str(estimate), "")
        rows += [("", str(estimate), "", "", title)] if title else []
        rows += [(str(r), shown, *effect_text(f, dataset), indent + f.name) for r, f in own]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    key = f"An effect is what one unit of a feature {dataset.target.effect_meaning}."
    return [*("  ".join(map(str.rjust, row, [*widths[:-1], 0])) for row in rows), key]


def _visits(feature: Feature) -> str:
    if feature.source == "screen":
        return "from the screen".rjust(29)
    return f"{feature.weight:6.3f}  {feature.occupation:10.2f}  {feature.agreement:9.2f}"
