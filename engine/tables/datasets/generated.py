"""Problems whose answer is known."""

from dataclasses import replace

import numpy as np
from sklearn.datasets import make_friedman1

from jumpforest.engine.tables.dataset import Dataset, Input

# Section 8.1.1 of the paper, counted from 0: two pairs for each class, and their union.
_CLASS_PAIRS = (((0, 4), (2, 6)), ((1, 3), (5, 7)), ((0, 7), (3, 8)))
_SIGNAL_SHARE = 0.9


def _names(n_features: int) -> tuple[str, ...]:
    return tuple(f"X{column + 1}" for column in range(n_features))


def make_synthetic(n_rows: int = 2000, n_features: int = 100, seed: int = 0) -> Dataset:
    """The paper's three classes of ternary signals (8.1). The Bayes error is 23.36%."""
    rng = np.random.default_rng(seed)
    X = rng.integers(-1, 2, (n_rows, n_features)).astype(np.float32)
    y = rng.integers(3, size=n_rows)
    source = rng.choice(4, size=n_rows, p=[_SIGNAL_SHARE / 3] * 3 + [1 - _SIGNAL_SHARE])
    for label, (first, second) in enumerate(_CLASS_PAIRS):
        for number, columns in enumerate((first + second, first, second)):
            X[np.ix_((y == label) & (source == number), columns)] = 1
    planted = tuple(pair for pairs in _CLASS_PAIRS for pair in pairs)
    classes = ("class 1", "class 2", "class 3")
    return Dataset("Synthetic", X, y, _names(n_features), classes, planted=planted)


def make_xor(n_rows: int = 1000, n_features: int = 40, seed: int = 0) -> Dataset:
    """X1 and X2 are blurred signs whose product is the label; the rest is Gaussian noise."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows, n_features))
    signs = rng.choice([-1.0, 1.0], (n_rows, 2))
    X[:, :2] = signs + 0.4 * X[:, :2]
    y = (signs[:, 0] != signs[:, 1]).astype(np.int64)
    classes = ("same sign", "opposite")
    return Dataset("XOR in noise", X, y, _names(n_features), classes, planted=((0, 1),))


def make_parity(n_rows: int = 400, seed: int = 0) -> Dataset:
    """Six signs. A product of three and one of four give the class, and no part of either does."""
    X = np.random.default_rng(seed).choice([-1.0, 1.0], (n_rows, 6))
    y = 2 * (X[:, :3].prod(axis=1) > 0) + (X[:, 2:].prod(axis=1) > 0)
    classes, planted = ("− −", "− +", "+ −", "+ +"), ((0, 1, 2), (2, 3, 4, 5))
    return Dataset("Parity", X, y.astype(np.int64), _names(6), classes, planted=planted)


def make_toy(n_rows: int = 120, seed: int = 0) -> Dataset:
    """Three signs: X1·X2 gives the label 9 times in 10, and X3 alone 3 times in 4."""
    rng = np.random.default_rng(seed)
    label, first = rng.choice([-1.0, 1.0], (2, n_rows))
    second = first * label * rng.choice([1.0, -1.0], n_rows, p=[0.9, 0.1])
    third = label * rng.choice([1.0, -1.0], n_rows, p=[0.75, 0.25])
    X = np.column_stack([first, second, third])
    y = (label > 0).astype(np.int64)
    return Dataset("Toy", X, y, _names(3), ("minus", "plus"), planted=((0, 1), (2,)))


def make_friedman(n_rows: int = 1000, n_features: int = 20, seed: int = 0) -> Dataset:
    """10·sin(π·X1·X2) + 20·(X3 − ½)² + 10·X4 + 5·X5 + N(0, 1), with uniform columns."""
    X, y = make_friedman1(n_rows, n_features, noise=1.0, random_state=seed)
    return Dataset("Friedman", X, y, _names(n_features), (), planted=((0, 1), (2,), (3,), (4,)))


def make_rules(n_rows: int = 2000, seed: int = 0) -> Dataset:
    """Customers leave if plan = yes and calls > 3 and minutes ≤ 200. One label in 20 is flipped.

    Each condition holds for 55 to 60% of the rows, so that each shows in the label alone, and
    adding the next one gains clearly. The other columns are noise.
    """
    rng = np.random.default_rng(seed)
    plan, calls = rng.random(n_rows) < 0.6, rng.poisson(4.0, n_rows)
    minutes = rng.gamma(12, 16, n_rows).round()
    regions = ("east", "north", "south")
    region = rng.choice(regions, n_rows)
    columns = {
        Input("plan", "yes"): plan,
        Input("calls"): calls,
        Input("minutes"): minutes,
        Input("age (years)"): rng.integers(18, 80, n_rows),
        Input("tenure (months)"): rng.integers(1, 73, n_rows),
        Input("bill (€)"): rng.normal(45, 10, n_rows).round(2),
        Input("data (GB)"): rng.lognormal(1.5, 0.7, n_rows).round(1),
        Input("texts"): rng.poisson(30, n_rows),
        Input("paperless", "yes"): rng.random(n_rows) < 0.5,
        **{Input("region", name): region == name for name in regions},
    }
    leaves = (plan & (calls > 3) & (minutes <= 200)) ^ (rng.random(n_rows) < 0.05)
    return Dataset(
        "Rules",
        np.column_stack(list(columns.values())).astype(np.float64),
        leaves.astype(np.int64),
        tuple(column.name for column in columns),
        ("stays", "leaves"),
        planted=((0, 1, 2),),
        encoding=tuple(columns),
        reference_levels={"plan": "no", "paperless": "no"},
    )


def with_shuffled_labels(dataset: Dataset, seed: int = 0) -> Dataset:
    """The same rows with their labels dealt at random, so that there is nothing to find."""
    y = np.random.default_rng(seed).permutation(dataset.y)
    return replace(dataset, name=f"{dataset.name}, labels shuffled", y=y, planted=())
