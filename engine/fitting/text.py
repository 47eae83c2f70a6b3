"""A ranking as text."""

from collections.abc import Iterable, Sequence

import numpy as np

from jumpforest.engine.data.dataset import Dataset
from jumpforest.engine.features.leaves import Feature
from jumpforest.engine.fitting.ranking import Ranking
from jumpforest.engine.posterior.estimates import Estimate

_LEAST_LISTED, _MOST_LISTED = 0.05, 20


def effect_text(feature: Feature, dataset: Dataset) -> tuple[str, str]:
    """Its effect and that effect's interval. Of several, the one that is most clearly not 0."""
    names = dataset.target.response_names
    effects = np.array([feature.effect_on(place) for place in range(len(names))])
    place = int(np.argmax(np.abs(effects[:, 0]) / (effects[:, 2] - effects[:, 1] + 1e-300)))
    effect, interval = dataset.target.effect_text(*effects[place])
    return effect + f" on {names[place]}" * (len(names) > 1), interval


def likely_interactions(ranking: Ranking) -> list[tuple[str, Estimate]]:
    """The sets of several columns that are worth a look, the likeliest first."""
    return _listed(
        (" × ".join(held), Estimate(probability, ranking.interaction_errors.get(held)))
        for held, probability in ranking.interactions.items()
        if len(held) > 1
    )


def likely_columns(ranking: Ranking) -> list[tuple[str, Estimate]]:
    return _listed(ranking.input_columns.items())


def _listed(entries: Iterable[tuple[str, Estimate]]) -> list[tuple[str, Estimate]]:
    found = [entry for entry in entries if entry[1].probability >= _LEAST_LISTED]
    return sorted(found, key=lambda entry: -entry[1].probability)[:_MOST_LISTED]


def ranking_lines(features: Sequence[Feature], dataset: Dataset) -> list[str]:
    """A heading and a line for each feature. The name comes last, as it may be of any width."""
    if not features:
        return ["No feature was selected."]
    if features[0].probability is None:
        heading, cells = "weight  occupation  agreement", [_visits(f) for f in features]
    else:
        rows = [("probability", "effect", "95% interval")]
        shown = [str(Estimate(f.probability or 0.0, f.error)) for f in features]
        rows += [(p, *effect_text(f, dataset)) for p, f in zip(shown, features, strict=True)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        heading, *cells = ("  ".join(map(str.rjust, row, widths)) for row in rows)
    lines = zip(cells, features, strict=True)
    return [
        f"rank  {heading}  feature",
        *(f"{rank:4}  {text}  {feature.name}" for rank, (text, feature) in enumerate(lines, 1)),
    ]


def _visits(feature: Feature) -> str:
    if feature.source == "screen":
        return "from the screen".rjust(29)
    return f"{feature.weight:6.3f}  {feature.occupation:10.2f}  {feature.agreement:9.2f}"
