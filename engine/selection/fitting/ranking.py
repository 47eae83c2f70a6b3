"""What a search found, as plain data, which can be saved and applied to new rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from jumpforest.engine.arrays import Floats
from jumpforest.engine.forest.chain.progress import ChainProgress
from jumpforest.engine.forest.chain.scheduler import Stop
from jumpforest.engine.forest.features.leaves import Feature, feature_matrix, narrowed, used_columns
from jumpforest.engine.forest.objectives.kinds import OBJECTIVES, ObjectiveKind
from jumpforest.engine.phrases import listed
from jumpforest.engine.selection.evaluation.cross_validation import sampled_rows, single
from jumpforest.engine.selection.evaluation.models import EffectsModel, Model
from jumpforest.engine.selection.explanation.explainer import Explainer, ForecastExplainer
from jumpforest.engine.selection.explanation.forests import ForestExplainer
from jumpforest.engine.selection.posterior.draws import Posterior
from jumpforest.engine.selection.posterior.ensemble import DrawnFunctions
from jumpforest.engine.selection.posterior.estimates import Estimate
from jumpforest.engine.tables.dataset import Dataset
from jumpforest.engine.tables.targets.base import NO_LIMITS

_EFFECT_HEADINGS = "effect", "effect low", "effect high"


@dataclass(frozen=True, eq=False)
class Ranking:
    features: tuple[Feature, ...]
    """The best first."""
    p_value: float
    chains: tuple[ChainProgress, ...]
    """The chains that ran on all rows."""
    cv_results: dict[str, Any] | None = None
    """The curve that the number of features was read from, if that number was left open."""
    stopped_by: Stop | None = None
    interactions: Mapping[tuple[str, ...], float] = field(default_factory=dict)
    """Under the evidence, the probability that each set of input columns forms a tree."""
    warning: str = ""
    """What cannot be trusted, if the chains did not converge."""
    posterior: Posterior | None = None
    """If the objective has one. A saved file keeps only what was read from it."""
    interaction_errors: Mapping[tuple[str, ...], float] = field(default_factory=dict)
    """The Monte Carlo standard error of each of the `interactions`. Not before format 3."""
    input_columns: Mapping[str, Estimate] = field(default_factory=dict)
    """The probability that each input column is in some tree. Not before format 3."""
    column_prior: float | None = None
    """The same probability, before any data is seen."""
    copies: Mapping[tuple[str, ...], Estimate] = field(default_factory=dict)
    """Groups of near copies, each with the probability that one of them is in some tree."""
    cautions: tuple[str, ...] = ()
    """What may mislead, though the chains converged."""
    functions: DrawnFunctions | None = None
    """The posterior's draws as functions. Not before format 3."""
    intercepts: Floats | None = None
    """Of the reported effects, in a result of format 3 or earlier, which predicted by them."""

    @property
    def measure(self) -> str:
        """What the share of the draws that hold something is called."""
        return "probability" if self.chains[0].recipe.settings.is_posterior else "visits"

    @property
    def objective(self) -> str:
        return self.chains[0].recipe.settings.objective

    @property
    def objective_kind(self) -> ObjectiveKind:
        return OBJECTIVES[self.objective]

    @property
    def columns(self) -> list[int]:
        return used_columns(self.features)

    def transform(self, X: Floats) -> Floats:
        """Shape (n_rows, n_features)."""
        return feature_matrix(self.features, X)

    def predictor(self, training: Dataset, size: int | None = None) -> "FeatureModel":
        """The model of the first `size` features. `training` holds the rows that it learns from.

        Under the evidence it is linear, and for all the features it has their reported effects.
        """
        features = self.features[:size]
        values, effects = bounded_values(features, training.X), [f.effect for f in features]
        if len(features) < len(self.features) or not effects or None in effects:
            return FeatureModel(
                features, Model(values, training, self.objective_kind.has_posterior)
            )
        target, slopes = training.target, np.array(effects)
        if self.intercepts is None:
            return FeatureModel(
                features, EffectsModel(target, slopes, target.calibration(values @ slopes))
            )
        return FeatureModel(
            features, EffectsModel(replace(target, limits=NO_LIMITS), slopes, self.intercepts)
        )

    def columns_text(self, feature: Feature, dataset: Dataset) -> str:
        """What a feature's probability is about: its input columns, or their near copies."""
        groups = {name: f"one of {listed(group)}" for group in self.copies for name in group}
        own = dict.fromkeys(dataset.inputs[leaf.column].column for leaf in feature.factors)
        return " × ".join(sorted({groups.get(name, name) for name in own}))

    def narrow_predictor(self, dataset: Dataset) -> "FeatureModel":
        """The model of all the features, for new rows that hold only `columns`."""
        model = self.predictor(single(dataset, sampled_rows(dataset)))
        return model._replace(features=narrowed(self.features))

    def explainer(self, dataset: Dataset) -> Explainer:
        """It explains the posterior or, without one, the model of the ranked features."""
        if self.functions:
            return ForestExplainer(dataset, self.functions)
        return ForecastExplainer(dataset, self.columns, self.narrow_predictor(dataset).predict)

    def table(self, dataset: Dataset) -> pd.DataFrame:
        """A row for each feature. Under the evidence, it has probabilities and effects too."""
        measures = ["weight", "occupation", "agreement", "source", "formula"]
        frame = pd.DataFrame(
            [(f.name, *(getattr(f, name) for name in measures)) for f in self.features],
            columns=["feature", *measures],
        )
        frame.insert(0, "rank", range(1, len(frame) + 1))
        if self.objective_kind.has_posterior:
            frame[self.measure] = [feature.probability for feature in self.features]
            names = dataset.target.response_names
            for place, name in enumerate(names):
                headings = [f"{h} ({name})" if len(names) > 1 else h for h in _EFFECT_HEADINGS]
                effects = [feature.effect_on(place) for feature in self.features]
                frame[headings] = dataset.target.reported(np.reshape(effects, (-1, 3)))
            frame[f"{self.measure} error"] = [feature.error for feature in self.features]
            frame["columns"] = [self.columns_text(feature, dataset) for feature in self.features]
        return frame


class FeatureModel(NamedTuple):
    features: tuple[Feature, ...]
    model: Model | EffectsModel

    def predict(self, X: Floats) -> Floats:
        """The class probabilities of each row, or its value of a numeric target."""
        return self.model.predict(bounded_values(self.features, X))


def bounded_values(features: Sequence[Feature], X: Floats) -> Floats:
    return np.reshape([feature.bounded_values(X) for feature in features], (-1, len(X))).T
