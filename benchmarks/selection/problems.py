"""The tables of the benchmarks, split for training and testing, with their columns shuffled."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from sklearn import datasets
from sklearn.model_selection import RepeatedStratifiedKFold, train_test_split

from jumpforest.engine import DataError, load_dataset
from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.tables.datasets.downloads import find_local
from jumpforest.engine.tables.datasets.faces import TEST, load_faces
from jumpforest.engine.tables.datasets.generated import make_synthetic

LABEL_NOISE = 0.1


@dataclass(frozen=True)
class TrainTest:
    X: Floats
    y: Ints
    X_test: Floats
    y_test: Ints
    origins: Ints
    """The place of each column before the shuffle."""

    def unshuffled(self, columns: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted(self.origins[list(columns)].tolist()))


Splits = Callable[[int], Iterator[TrainTest]]
"""The splits for one seed."""


def shuffled(X: Floats, y: Ints, X_test: Floats, y_test: Ints, seed: int) -> TrainTest:
    order = np.random.default_rng([seed, 7]).permutation(X.shape[1])
    return TrainTest(X.take(order, axis=1), y, X_test.take(order, axis=1), y_test, order)


@cache
def archive(name: str) -> dict[str, Floats]:
    path = find_local(f"{name}.npz")
    if path is None:
        raise DataError(f"{name}.npz is not in the folder that JUMPFOREST_DATA names.")
    with np.load(path) as arrays:
        return {k: v.astype(float) if k[0] == "X" else v for k, v in arrays.items()}


def official(name: str) -> Splits:
    def splits(seed: int) -> Iterator[TrainTest]:
        yield shuffled(*(archive(name)[key] for key in ("X", "y", "X_test", "y_test")), seed)

    return splits


def held_out(table: Callable[[], tuple[Floats, Ints]]) -> Splits:
    """A stratified 30% for testing, drawn anew for each seed."""

    def splits(seed: int) -> Iterator[TrainTest]:
        X, y = table()
        parts = train_test_split(X, y, test_size=0.3, stratify=y, random_state=seed)
        yield shuffled(parts[0], parts[2], parts[1], parts[3], seed)

    return splits


def folds(
    table: Callable[[], tuple[Floats, Ints]], n_repeats: int, scramble: bool = False
) -> Splits:
    def splits(seed: int) -> Iterator[TrainTest]:
        X, y = table()
        if scramble:
            y = np.random.default_rng(seed).permutation(y)
        scheme = RepeatedStratifiedKFold(n_splits=5, n_repeats=n_repeats, random_state=0)
        for train, test in scheme.split(X, y):
            yield shuffled(X[train], y[train], X[test], y[test], seed)

    return splits


def stored(name: str) -> Callable[[], tuple[Floats, Ints]]:
    return lambda: (archive(name)["X"], archive(name)["y"])


def leukemia() -> tuple[Floats, Ints]:
    dataset = load_dataset("leukemia")
    return dataset.X, dataset.y


def colon() -> tuple[Floats, Ints]:
    return np.log10(archive("colon")["X"]), archive("colon")["y"]


def breast_cancer() -> tuple[Floats, Ints]:
    return datasets.load_breast_cancer(return_X_y=True)


def digits() -> tuple[Floats, Ints]:
    dataset = load_dataset("digits")
    return dataset.X, dataset.y


def faces(seed: int) -> Iterator[TrainTest]:
    train, test = load_dataset("faces"), faces_test()
    yield shuffled(train.X, train.y, test.X, test.y, seed)


faces_test = cache(lambda: load_faces(TEST))


def synthetic(seed: int) -> Iterator[TrainTest]:
    train, test = make_synthetic(seed=seed), make_synthetic(20_000, seed=1000 + seed)
    yield shuffled(train.X, train.y, test.X, test.y, seed)


def gametes(seed: int) -> Iterator[TrainTest]:
    """All rows train: the test is whether the pair is found."""
    X, y = stored("gametes_2way_1000")()
    yield shuffled(X, y, X, y, seed)


def planted(rule: Callable[[Ints, np.random.Generator], Ints], n_values: int) -> Splits:
    """2,000 rows of 30 uniform columns, with a tenth of the labels flipped."""

    def splits(seed: int) -> Iterator[TrainTest]:
        rng = np.random.default_rng(seed)
        X = rng.integers(n_values, size=(22_000, 30))
        y = (rule(X, rng) ^ (rng.random(len(X)) < LABEL_NOISE)).astype(int)
        X = X.astype(float)
        yield shuffled(X[:2000], y[:2000], X[2000:], y[2000:], seed)

    return splits


def zero_sum(X: Ints, rng: np.random.Generator) -> Ints:
    """Three columns add up to 0, modulo their number of values. No two of them tell anything."""
    return X[:, :3].sum(axis=1) % (X.max() + 1) == 0


def any_of_three_rules(X: Ints, rng: np.random.Generator) -> Ints:
    """An OR of three ANDs, each of which asks three columns for a value drawn at random."""
    wanted = rng.integers(X.max() + 1, size=9)
    return (X[:, :9] == wanted).reshape(-1, 3, 3).all(axis=2).any(axis=1)
