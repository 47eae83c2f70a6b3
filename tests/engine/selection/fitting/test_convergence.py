"""A fit's length, its errors and its warnings, the choice of objective, and short lists."""

import warnings
from itertools import product

import numpy as np
import pytest
from scipy.signal import lfilter
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from jumpforest.engine import (
    JumpDiffusionClassifier,
    JumpDiffusionRegressor,
    JumpDiffusionSelector,
    load_dataset,
    select_features,
)
from jumpforest.engine.forest.chain import scheduler
from jumpforest.engine.selection.posterior.frequencies import Frequencies, standard_errors
from jumpforest.engine.storage.saved import read_run, result_file

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

RNG = np.random.default_rng(0)
X, NOISE = RNG.standard_normal((400, 8)), RNG.standard_normal(400)
X -= X.mean(axis=0)
Y = 2 * np.maximum(X[:, 0] - 0.5, 0) + X[:, 1] * X[:, 2] + 0.3 * NOISE


@pytest.mark.parametrize("n_chains", [1, 8])
def test_the_error_of_a_mean_is_that_of_an_autoregression(n_chains):
    series = lfilter([1], [1, -0.6], RNG.standard_normal((n_chains, 64, 2000)), axis=1)
    typical = np.sqrt(np.mean(standard_errors(series) ** 2))
    assert typical == pytest.approx(series.mean(axis=(0, 1)).std(), rel=0.15)


def test_chains_that_stay_apart_count_as_one_draw_each():
    stuck = np.repeat([0.0, 1.0] * 4, 32).reshape(8, 32, 1)
    assert standard_errors(stuck)[0] == pytest.approx(0.5 / np.sqrt(7), rel=0.1)


def test_an_error_includes_a_drift_that_all_the_chains_share():
    rng = np.random.default_rng(0)

    def error(early):
        shares = np.repeat([early, 0.2], [10, 20])
        held = [[{"a"} if own else set() for own in rng.random(30) < shares] for _ in range(24)]
        return Frequencies(held, 10).errors["a"]

    assert error(0.2) < 0.03 < 0.15 < error(0.5)


def test_a_forest_that_is_still_growing_is_warned_of():
    slow = {"local_ratio": 0.0, "jump_rate": 2.0, "warm_up_steps": 0}
    with pytest.warns(ConvergenceWarning, match="was still drifting"):
        JumpDiffusionRegressor(n_chains=16, n_steps=20, settings=slow, random_state=0).fit(
            X, X.sum(axis=1)
        )


def test_a_rule_is_not_left_as_a_difference_of_two():
    data = load_dataset("rules")
    fitted = JumpDiffusionClassifier(objective="evidence", random_state=0).fit(data.X, data.y)
    false = [p for held, p in fitted.interactions_.items() if held not in data.planted]
    assert max(p for p in false) < 0.15


def test_two_seeds_agree_within_their_errors_and_noise_stays_below_its_prior():
    first, second = (JumpDiffusionRegressor(random_state=seed).fit(X, Y) for seed in (0, 1))
    assert {held for held, p in first.interactions_.items() if p > 0.9} == {(0,), (1, 2)}
    for held, probability in first.interactions_.items():
        error = np.hypot(first.interaction_errors_[held], second.interaction_errors_.get(held, 0))
        assert abs(probability - second.interactions_.get(held, 0)) < 4 * error + 0.01
    assert first.column_probabilities_[3:].max() < min(first.column_prior_, 0.15)
    assert first.column_errors_.max() < 0.05
    assert any(rule.startswith("(x0 − 0.") for rule in first.rules_)


def test_a_fit_is_lengthened_only_while_its_errors_are_large_and_no_length_is_given():
    def length(y, **options):
        return JumpDiffusionRegressor(random_state=0, **options).fit(copies, y).n_steps_[0]

    copies = np.column_stack([X[:, :2], X[:, 0] + 0.01 * X[:, 3]])
    assert length(X[:, 1] + 0.1 * NOISE) == 16
    assert length(X[:, 0] + NOISE, n_chains=2) > 16
    assert length(X[:, 0] + NOISE, n_chains=2, n_steps=20) == 20


def test_a_fit_that_is_stopped_in_its_warm_up_says_so(monkeypatch):
    monkeypatch.setattr(scheduler, "_ROUND_SECONDS", 0.0)
    with pytest.warns(ConvergenceWarning, match="stopped in their warm-up"):
        JumpDiffusionRegressor(n_chains=2).fit(X, Y, callback=lambda progress: True)


def test_a_threshold_lies_between_the_two_values_that_it_parts():
    years = np.arange(1851.0, 1963)
    y = 3 * (years <= 1886) + 0.1 * NOISE[: len(years)]
    rule = JumpDiffusionSelector(1, n_chains=4, random_state=0).fit(years[:, None], y).rules_[0]
    assert rule in ("x0 ≤ 1886", "x0 > 1886")


def test_a_product_is_held_to_its_training_range():
    fitted = JumpDiffusionRegressor(n_chains=2, n_steps=20, random_state=0).fit(X, Y)
    assert np.abs(fitted.predict(np.full((1, 8), 1e3))) < 3 * np.abs(Y).max()


def test_the_evidence_serves_twenty_classes():
    centres = np.array(list(product(range(5), range(4))))
    y = np.arange(400) % 20
    rows = np.column_stack([centres[y] + 0.1 * X[:, :2], X[:, 2:5]])
    fitted = JumpDiffusionClassifier(objective="evidence", n_chains=1, n_steps=30, random_state=0)
    assert fitted.fit(rows[:300], y[:300]).score(rows[300:], y[300:]) > 0.9


@pytest.mark.parametrize(("n_true", "objective"), [(2, "evidence"), (150, "subsets")])
def test_the_trial_tells_a_few_strong_columns_from_many_faint_ones(n_true, objective):
    rng, y = np.random.default_rng(1), np.arange(900) % 2
    rows = rng.standard_normal((900, 200))
    rows[:, :n_true] += 4 * y[:, None] / np.sqrt(n_true)
    with warnings.catch_warnings(action="ignore"):
        fitted = JumpDiffusionSelector(2, n_steps=2, n_chains=1).fit(rows, y)
    assert fitted.objective_ == objective


def test_ten_features_play_noughts_and_crosses(data_folder):
    with np.load(data_folder / "noughts_and_crosses.npz") as arrays:
        order = np.random.default_rng(0).permutation(len(arrays["y"]))
        rows, y = arrays["X"][order], arrays["y"][order]
    selector = JumpDiffusionSelector(10, objective="evidence", random_state=0)
    model = make_pipeline(selector, LogisticRegression(C=100)).fit(rows[:670], y[:670])
    assert model.score(rows[670:], y[670:]) > 0.9


def test_no_listed_feature_is_determined_by_those_above_it():
    data = load_dataset("rules")
    fitted = JumpDiffusionSelector(8, n_chains=4, n_steps=20, random_state=0).fit(data.X, data.y)
    values = fitted.transform(data.X)
    assert np.linalg.matrix_rank(values - values.mean(axis=0), tol=1e-6) == 8
    assert fitted.intervals_[0].prod() > 0


def test_a_saved_result_keeps_its_errors_and_its_prior():
    result = select_features(load_dataset("toy"), top=2, folds=2, steps=20, objective="evidence")
    old, new = result.ranking, read_run(result_file(result)).result.ranking
    assert 0 < new.column_prior == old.column_prior < 1
    assert new.input_columns == old.input_columns != {}
    assert new.interaction_errors == old.interaction_errors != {}
    assert result.table()["probability error"].tolist() == [f.error for f in new.features]
