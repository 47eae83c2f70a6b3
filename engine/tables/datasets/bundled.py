"""Real data sets that come with scikit-learn, and so need no download."""

from typing import Any

from sklearn import datasets

from jumpforest.engine.tables.dataset import Dataset
from jumpforest.engine.tables.datasets.edges import edge_dataset


def _from_bunch(name: str, bunch: Any, class_names: tuple[str, ...]) -> Dataset:
    features = tuple(map(str, bunch.feature_names))
    return Dataset(name, bunch.data, bunch.target, features, class_names)


def load_breast_cancer() -> Dataset:
    return _from_bunch("Breast cancer", datasets.load_breast_cancer(), ("malignant", "benign"))


def load_wine() -> Dataset:
    return _from_bunch("Wine", datasets.load_wine(), ("cultivar 1", "cultivar 2", "cultivar 3"))


def load_digits() -> Dataset:
    """The 288 edge features of 1,797 handwritten digits."""
    bunch = datasets.load_digits()
    return edge_dataset(
        "Digits",
        bunch.images,
        bunch.target,
        tuple(map(str, bunch.target_names)),
        background=bunch.images.mean(axis=0),
        # On 8×8 pixels a wider window turns half of the features on, and blurs the strokes.
        spread=2,
    )
