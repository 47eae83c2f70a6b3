"""The paper's black box (2.3): any scikit-learn classifier, scored out of bag."""

from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.base import clone
from sklearn.utils import get_tags

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.forest.features.table import FeatureTable
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.forest.subsets.losses.base import NamedLoss, Predictor
from jumpforest.engine.forest.subsets.losses.batch import mean_score

_ONE_HELD_OUT_IN = 4


class BlackBox:
    """A copy of a classifier that scales its features and gives a probability to every class."""

    def __init__(self, classifier: Any, n_classes: int) -> None:
        self._model = clone(classifier)
        self._n_classes = n_classes
        self._needs_positive = get_tags(classifier).input_tags.positive_only
        self._open_seeds = [
            name
            for name, value in self._model.get_params().items()
            if name.rpartition("__")[2] == "random_state" and value is None
        ]
        # A warm start would carry one subset's fit into the next.
        warm = [name for name in self._model.get_params() if name.endswith("warm_start")]
        self._model.set_params(**dict.fromkeys(warm, False))

    def seed(self, seed: int) -> None:
        self._model.set_params(**dict.fromkeys(self._open_seeds, seed))

    def fit(self, values: Floats, labels: Ints) -> "BlackBox":
        """`values` has shape (n_rows, n_features)."""
        self._prior = np.bincount(labels, minlength=self._n_classes) / len(labels)
        self._low, self._high = values.min(axis=0), values.max(axis=0)
        self._varies = (self._high > self._low) & (self._prior.max() < 1)
        self._centre, self._spread = values.mean(axis=0), values.std(axis=0)
        if self._varies.any():
            self._model.fit(self._scaled(values), labels)
        return self

    def predict_proba(self, values: Floats) -> Floats:
        """Probabilities, or else squashed margins, or else votes: shape (n_rows, n_classes)."""
        if not self._varies.any():
            return np.tile(self._prior, (len(values), 1))
        model, scaled = self._model, self._scaled(values)
        seen = np.flatnonzero(self._prior)
        probabilities = np.zeros((len(values), self._n_classes))
        if hasattr(model, "predict_proba"):
            shares = model.predict_proba(scaled)
            is_known = np.isfinite(shares).all(axis=1, keepdims=True)
            probabilities[:, seen] = np.where(is_known, shares, self._prior[seen])
        elif (margins := _margins(model, scaled, len(seen))) is not None:
            probabilities[:, seen] = softmax(margins, axis=1)
        else:
            probabilities[np.arange(len(values)), model.predict(scaled)] = 1
        return probabilities

    def _scaled(self, values: Floats) -> Floats:
        kept = self._varies
        if self._needs_positive:
            low, high = self._low[kept], self._high[kept]
            return np.asarray(np.clip((values[:, kept] - low) / (high - low), 0, 1))
        scaled: Floats = (values[:, kept] - self._centre[kept]) / self._spread[kept]
        return scaled


def _margins(model: Any, values: Floats, n_classes: int) -> Floats | None:
    """A score for each class, such that a margin of 1 means about 90%."""
    if not hasattr(model, "decision_function"):
        return None
    margins: Floats = model.decision_function(values)
    if margins.ndim == 1:
        return np.column_stack([-margins, margins])
    is_pairwise = getattr(model, "decision_function_shape", "") == "ovo"
    return 2 * margins if margins.shape[1] == n_classes and not is_pairwise else None


class BlackBoxLoss(NamedLoss):
    """Trains on three quarters of a minibatch and scores the rest."""

    is_compiled = False

    def __init__(self, table: FeatureTable, settings: Settings, classifier: Any) -> None:
        super().__init__(table, settings)
        self._classifier = classifier
        self._box = BlackBox(classifier, table.n_classes)

    def on_rows(self, leaves: Ints, subsets: Ints, rows: Ints, rng: np.random.Generator) -> Floats:
        losses = np.empty(subsets.shape[:2])
        for group, batch in enumerate(rows):
            labels = self.table.labels[batch]
            in_bag, held_out = self._split(labels, rng)
            self._box.seed(int(rng.integers(2**31)))
            for member, subset in enumerate(subsets[group]):
                values = self.values_of(leaves, subset, batch)
                box = self._box.fit(values[in_bag], labels[in_bag])
                shares = box.predict_proba(values[held_out])
                losses[group, member] = mean_score(shares, labels[held_out], self._scoring[1])
        return losses

    def fit_predictor(self, values: Floats, labels: Ints, seed: int) -> Predictor:
        box = BlackBox(self._classifier, self.table.n_classes)
        box.seed(seed)
        return box.fit(values, labels)

    def _split(self, labels: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
        order = np.lexsort((rng.random(len(labels)), labels))
        if not self.settings.leave_one_out:
            return order, order
        stride = min(_ONE_HELD_OUT_IN, len(labels))
        is_held_out = np.arange(len(labels)) % stride == rng.integers(stride)
        return order[~is_held_out], order[is_held_out]


class SvmLoss(BlackBoxLoss):
    name, title = "svm", "Linear SVM (slow)"

    def __init__(self, table: FeatureTable, settings: Settings) -> None:
        from sklearn.svm import LinearSVC  # Slow to import.

        super().__init__(table, settings, LinearSVC(C=0.1, dual=False))


class CartLoss(BlackBoxLoss):
    name, title = "cart", "CART (slow)"

    def __init__(self, table: FeatureTable, settings: Settings) -> None:
        from sklearn.tree import DecisionTreeClassifier  # Slow to import.

        super().__init__(table, settings, DecisionTreeClassifier(min_samples_leaf=5))
