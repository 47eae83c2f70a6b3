"""What the estimators find. `pytest --seed N` draws other data and other chains."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from jumpforest.engine import JumpDiffusionClassifier, JumpDiffusionSelector
from jumpforest.engine.tables.datasets.generated import make_synthetic

QUICK = {"n_steps": 100, "n_chains": 1}


@pytest.fixture
def seed(pytestconfig):
    return pytestconfig.getoption("seed")


@pytest.fixture
def rng(seed):
    return np.random.default_rng(seed)


def zero_sum(X):
    return X[:, [4, 11, 23]].sum(axis=1) % (X.max() + 1) == 0


def rules(X):
    return (X[:, 3:12] == [1, 0, 1, 0, 0, 0, 1, 1, 0]).reshape(-1, 3, 3).all(axis=2).any(axis=1)


@pytest.mark.parametrize("n_values", [2, 3])
@pytest.mark.parametrize("truth", [zero_sum, rules])
def test_three_way_structure_becomes_linear(truth, n_values, rng, seed):
    X = rng.integers(n_values, size=(6000, 30))
    y = truth(X) ^ (rng.random(6000) < 0.1)
    model = make_pipeline(JumpDiffusionSelector(10, random_state=seed), LogisticRegression())
    model.fit(X[:2000], y[:2000])
    assert model.score(X[2000:], truth(X)[2000:]) > 0.96
    assert model[0].found_signal_


@pytest.mark.parametrize("n_values", [2, 3])
@pytest.mark.parametrize("truth", [zero_sum, rules])
def test_the_vote_learns_three_way_structure(truth, n_values, rng, seed):
    X = rng.integers(n_values, size=(3000, 30))
    y = truth(X) ^ (rng.random(3000) < 0.1)
    vote = JumpDiffusionClassifier(random_state=seed, **QUICK).fit(X[:2000], y[:2000])
    assert vote.score(X[2000:], truth(X)[2000:]) > 0.96


@pytest.mark.slow
def test_the_information_term_gives_the_papers_pairs(seed):
    data = make_synthetic(seed=seed)
    fitted = JumpDiffusionSelector(10, information_weight=400, random_state=seed)
    features = fitted.fit(data.X, data.y).features_
    assert len(set(features) & set(data.planted)) >= 4
    assert max(map(max, features[:6])) <= 8
    assert (np.diff(fitted.weights_) <= 1e-3).all()


@pytest.mark.slow
def test_the_vote_comes_near_the_bayes_error(seed):
    train, test = make_synthetic(seed=seed), make_synthetic(4000, seed=seed + 1)
    vote = JumpDiffusionClassifier(random_state=seed).fit(train.X, train.y)
    assert 1 - vote.score(test.X, test.y) < 0.2336 + 0.04


@pytest.mark.slow
def test_a_product_of_real_columns_is_found_in_a_wide_table(rng, seed):
    X = rng.normal(5, 3, (400, 600))
    y = (X[:, 77] - 5) * (X[:, 501] - 5) > 0
    fitted = JumpDiffusionSelector(2, random_state=seed, **QUICK).fit(X, y)
    assert fitted.features_[0] == (77, 501)


def test_a_second_source_beats_a_near_duplicate(rng, seed):
    strong, weak = rng.normal(size=(2, 1500, 1))
    X = np.hstack([strong + 0.01 * rng.normal(size=(1500, 5)), weak, rng.normal(size=(1500, 10))])
    y = (2 * strong + 0.7 * weak).ravel() + rng.normal(size=1500) > 0
    fitted = JumpDiffusionSelector(2, compose=False, random_state=seed, **QUICK).fit(X, y)
    assert fitted.features_[0][0] < 5
    assert fitted.features_[1] == (5,)


def test_fewer_features_are_the_first_of_more(rng, seed):
    X, y = rng.normal(size=(60, 200)), np.arange(60) % 2
    few, many = (JumpDiffusionSelector(m, random_state=seed, **QUICK).fit(X, y) for m in (16, 32))
    assert few.features_ == many.features_[:16]


@pytest.mark.slow
def test_cross_validation_chooses_the_number(rng, seed):
    X = rng.normal(size=(900, 30))
    y = X[:, :4].sum(axis=1) + 0.5 * rng.normal(size=900) > 0
    fitted = JumpDiffusionSelector(random_state=seed, n_steps=150).fit(X, y)
    assert set(fitted.features_[:4]) == {(0,), (1,), (2,), (3,)}
    assert len(fitted.features_) <= 12
    assert fitted.agreement_[:4].tolist() == [1.0] * 4
    assert fitted.occupations_[:4].min() > 0.9
    errors = dict(zip(fitted.cv_results_["n_features"], fitted.cv_results_["error"], strict=True))
    assert errors[4] < 0.13 < 0.25 < errors[1]


def test_a_rare_class_is_not_overlooked(rng, seed):
    X = rng.normal(size=(6000, 40))
    y = np.arange(6000) % 100 == 0
    X[y, 7] += 3.5
    X[y, 31] -= 3.5
    fitted = JumpDiffusionSelector(2, compose=False, random_state=seed, **QUICK).fit(X, y)
    assert set(fitted.features_) == {(7,), (31,)}
    vote = JumpDiffusionClassifier(10, random_state=seed, **QUICK).fit(X[:4000], y[:4000])
    assert recall_score(y[4000:], vote.predict(X[4000:])) > 0.5


@pytest.mark.parametrize("estimator", ["svm", "cart", KNeighborsClassifier(), MultinomialNB()])
def test_any_classifier_can_be_the_black_box(estimator, rng, seed):
    y = np.arange(300) % 3
    X = rng.random((300, 6)) < 0.1
    X[:, 1], X[:, 4] = y == 1, y == 2
    options = {"estimator": estimator, "compose": False, "n_steps": 8, "n_chains": 1}
    fitted = JumpDiffusionSelector(2, random_state=seed, **options).fit(X, y)
    assert set(fitted.features_) == {(1,), (4,)}
    assert not hasattr(estimator, "classes_")


@pytest.mark.slow
def test_shuffled_labels_give_nothing(rng, seed):
    X, y = rng.normal(size=(80, 300)), np.arange(80) % 2
    selector = JumpDiffusionSelector(8, random_state=seed, n_steps=30, n_chains=1)
    accuracy = cross_val_score(make_pipeline(selector, LogisticRegression()), X, y).mean()
    assert abs(accuracy - 0.5) < 0.3
    fits = [clone(selector).fit(X, rng.permutation(y)) for _ in range(12)]
    empty = [fitted for fitted in fits if not fitted.found_signal_]
    assert len(empty) >= 9  # Each errs with a chance of at most 1%.
    assert empty[0].summary().startswith("Nothing was found")


def test_columns_that_work_only_together_are_something(rng, seed):
    X = rng.normal(size=(500, 10))
    selector = JumpDiffusionSelector(2, compose=False, random_state=seed, **QUICK)
    assert set(selector.fit(X, X[:, 2] * X[:, 6] > 0).features_) == {(2,), (6,)}
    assert selector.found_signal_


def test_many_weak_columns_are_something(rng, seed):
    y = np.arange(100) % 2
    X = rng.normal(size=(100, 1000)) + 0.2 * y[:, np.newaxis]
    assert JumpDiffusionSelector(5, random_state=seed, n_steps=10).fit(X, y).found_signal_


def test_weak_columns_show_beneath_a_shared_nuisance(rng, seed):
    y = np.arange(100) % 2
    brightness = 3 * rng.normal(size=(100, 1))
    X = rng.normal(size=(100, 1000)) + brightness + np.outer(y, rng.choice([-0.2, 0.2], 1000))
    assert JumpDiffusionSelector(5, random_state=seed, n_steps=10).fit(X, y).found_signal_


def test_gametes_first_feature_is_the_pair(data_folder, rng, seed):
    data, order = np.load(data_folder / "gametes_2way_1000.npz"), rng.permutation(1000)
    fitted = JumpDiffusionSelector(2, random_state=seed).fit(data["X"][:, order], data["y"])
    assert set(order[list(fitted.features_[0])]) == set(data["relevant"])


def test_madelon_beats_the_f_test(data_folder, rng, seed):
    data, order = np.load(data_folder / "madelon.npz"), rng.permutation(500)
    selector = JumpDiffusionSelector(10, random_state=seed)
    model = make_pipeline(selector, StandardScaler(), KNeighborsClassifier())
    model.fit(data["X"][:, order], data["y"])
    assert 1 - model.score(data["X_test"][:, order], data["y_test"]) < 0.122
