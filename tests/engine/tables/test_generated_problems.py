import itertools
from itertools import permutations

import numpy as np
import pytest
from sklearn.metrics import mutual_info_score

from jumpforest.engine.errors import DataError
from jumpforest.engine.tables.dataset import Dataset
from jumpforest.engine.tables.datasets.generated import (
    make_friedman,
    make_rules,
    make_synthetic,
    make_toy,
    make_xor,
)

CLASS_PAIRS = [([0, 4], [2, 6]), ([1, 3], [5, 7]), ([0, 7], [3, 8])]


def class_likelihoods(X):
    """P(x | class) over the nine columns that matter."""

    def all_ones(columns):
        return np.all(X[:, columns] == 1, axis=1) * 3.0 ** (len(columns) - 9)

    return np.column_stack(
        [0.3 * (all_ones(a + b) + all_ones(a) + all_ones(b)) + 0.1 / 3**9 for a, b in CLASS_PAIRS]
    )


def assert_frequency(events, probability):
    assert abs(events.mean() - probability) < 5 * np.sqrt(probability / len(events))


def test_the_synthetic_problem_has_the_exact_bayes_error():
    likelihoods = class_likelihoods(np.array(list(itertools.product([-1, 0, 1], repeat=9))))
    np.testing.assert_allclose(likelihoods.sum(axis=0), 1)
    exact = 1 - likelihoods.max(axis=1).sum() / 3
    assert exact == pytest.approx(0.2336, abs=5e-5)

    data = make_synthetic(n_rows=400_000, n_features=10)
    assert_frequency(class_likelihoods(data.X).argmax(axis=1) != data.y, exact)
    for label, value in itertools.product(range(3), [-1, 0, 1]):
        assert_frequency(data.X[data.y == label, 9] == value, 1 / 3)
    assert [list(pair) for pair in data.planted] == list(itertools.chain(*CLASS_PAIRS))


def test_xor_is_told_by_the_product_and_by_no_single_column():
    data = make_xor(n_rows=20_000)
    assert np.mean((data.X[:, 0] * data.X[:, 1] < 0) == data.y) > 0.98
    for column in data.X.T:
        assert_frequency((column > 0) == data.y, 0.5)


def test_the_toy_has_a_strong_pair_and_a_weaker_single():
    data = make_toy(n_rows=50_000)
    first, second, third = data.X.T
    assert_frequency((first * second > 0) != data.y, 0.1)
    assert_frequency((third > 0) != data.y, 0.25)
    assert_frequency((first > 0) != data.y, 0.5)


@pytest.mark.parametrize("make", [make_synthetic, make_xor, make_toy])
def test_the_seed_fixes_the_rows(make):
    assert np.array_equal(make(seed=1).X, make(seed=1).X)
    assert not np.array_equal(make(seed=1).X, make(seed=2).X)


@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        ([[0.0, 1.0], [1.0, 0.0]], [0, 1], "shape"),
        ([[0.0], [np.nan]], [0, 1], "missing"),
        ([[0.0], [1.0]], [1, 1], "one class"),
        ([[0.0], [1.0]], [0, 2], "from 0 to 1"),
    ],
)
def test_an_unusable_dataset_is_refused(X, y, cause):
    with pytest.raises(DataError, match=cause):
        Dataset("bad", np.array(X), np.array(y), ("x",), ("a", "b"))


def test_each_condition_of_the_rule_gains_clearly_in_any_order():
    data = make_rules()
    plan, calls, minutes = data.X[:, :3].T
    for order in permutations([plan == 1, calls > 3, minutes <= 200]):
        rules = np.logical_and.accumulate(order)
        nats = [len(data.y) * mutual_info_score(data.y, rule) for rule in rules]
        assert np.diff([0, *nats]).min() > 50
    assert np.mean(rules[-1] != data.y) == pytest.approx(0.05, abs=0.02)


def test_friedmans_target_is_its_formula_plus_unit_noise():
    data = make_friedman()
    a, b, c, d, e = data.X[:, :5].T
    noise = data.y - (10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e)
    assert data.is_numeric
    assert (noise.mean(), noise.std()) == pytest.approx((0, 1), abs=0.13)
