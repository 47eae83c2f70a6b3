"""The posterior mean of the linear predictor, over every tree that the chains visited."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import log_expit, softmax

from jumpforest.engine.arrays import Floats
from jumpforest.engine.chain.chain import ChainState
from jumpforest.engine.data.dataset import Dataset
from jumpforest.engine.features.leaves import Feature, Leaf
from jumpforest.engine.features.trees import Tree

_CELLS_AT_ONCE = 2**23


def product_matrix(products: Sequence[Sequence[Leaf]], X: Floats) -> Floats:
    """Shape (n_products, n_rows), in single precision. A leaf that recurs is computed once."""

    @cache
    def values_of(leaf: Leaf) -> Floats:
        return leaf.values(X).astype(np.float32)

    values = np.ones((len(products), len(X)), dtype=np.float32)
    for own, leaves in zip(values, products, strict=True):
        for leaf in leaves:
            own *= values_of(leaf)
    return values


def _blocks(products: Sequence[Sequence[Leaf]], X: Floats) -> Iterator[Floats]:
    n_rows = max(1, _CELLS_AT_ONCE // (1 + len(products)))
    for start in range(0, len(X), n_rows):
        yield product_matrix(products, np.asfortranarray(X[start : start + n_rows]))


@dataclass(frozen=True, eq=False)
class PosteriorMean:
    """Gives the target, or the log odds of each class against the rest."""

    features: tuple[Feature, ...]
    coefficients: Floats
    """Of each feature's product of leaves, shape (n_responses, n_features)."""
    intercepts: Floats

    @staticmethod
    def of(
        dataset: Dataset, draws: Sequence[tuple[ChainState, float]], visited: Mapping[Tree, Feature]
    ) -> "PosteriorMean":
        """From draws with their shares, and the feature of each tree that they hold."""
        places = {tree: place for place, tree in enumerate(visited, 1)}
        mean = np.zeros((len(draws[0][0].latent["coefficients"]), 1 + len(places)))
        for state, share in draws:
            own = [0, *(places[tree] for tree in state.trees)]
            mean[:, own] += share * state.latent["coefficients"]
        centre, spread = dataset.target.score_scaling()
        mean *= spread
        mean[:, 0] += centre

        # The chain's coefficients are of standardised features.
        sums, squares = np.zeros((2, len(places)))
        for values in _blocks([tree.leaves for tree in places], dataset.X):
            sums += values.sum(axis=1, dtype=np.float64)
            squares += np.square(values).sum(axis=1, dtype=np.float64)
        means = sums / len(dataset.X)
        coefficients = mean[:, 1:] / np.sqrt(squares / len(dataset.X) - means**2)
        return PosteriorMean(
            tuple(visited.values()), coefficients, mean[:, 0] - coefficients @ means
        )

    def predict(self, X: Floats) -> Floats:
        """Shape (n_responses, n_rows)."""
        blocks = _blocks([feature.factors for feature in self.features], X)
        sums = np.concatenate([self.coefficients @ values for values in blocks], axis=1)
        predicted: Floats = sums + self.intercepts[:, np.newaxis]
        return predicted

    def predict_proba(self, X: Floats) -> Floats:
        """Shape (n_rows, n_classes), over the classes that had rows."""
        logits = self.predict(X).T
        both = np.hstack([-logits, logits]) if logits.shape[1] == 1 else logits
        probabilities: Floats = softmax(log_expit(both), axis=1)
        return probabilities
