"""Choices of the two papers that are not the defaults, each against its definition."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from jumpforest.engine import (
    Chain,
    JumpDiffusionClassifier,
    JumpDiffusionSelector,
    ProjectionPursuitDiscriminant,
    Settings,
    load_dataset,
)
from jumpforest.engine.density.discriminant.indices import LikelihoodRatioIndex
from jumpforest.engine.density.discriminant.model_ratio import ModelRatioIndex


def test_the_complete_printed_settings_take_every_choice_and_can_be_repaired():
    printed = Settings().as_printed(completely=True)
    assert (printed.temperature, printed.jacobian) == (pytest.approx(1), False)
    assert printed.scheduled_step(9000) == pytest.approx(printed.step_size / 10)
    assert printed.repaired(completely=True) == Settings()
    assert Settings().as_printed().sigma == Settings().sigma
    assert len(Chain(load_dataset("wine"), printed, seed=0).run(5).steps) == 5


@pytest.mark.parametrize(("name", "loss"), [("synthetic", "hamming"), ("xor", "euclidean")])
def test_g_on_the_whole_training_set_has_no_noise(name, loss):
    whole = Settings(loss=loss, start_size=1, subsets_per_step=2, batch_rows=10**9, sigma=0.0)
    sampled, exact = (
        Chain(load_dataset(name), replace(whole, score_all_rows=flag), seed=0).run(5).steps.loss
        for flag in (False, True)
    )
    assert np.ptp(exact) < 1e-3 < np.ptp(sampled)


def test_a_ranking_by_occupation_follows_the_time_in_the_forest():
    data = load_dataset("wine")
    selector = JumpDiffusionSelector(8, ranking="occupation", random_state=0).fit(data.X, data.y)
    assert selector.objective_ == "subsets"
    assert (np.diff(selector.occupations_) <= 0).all()
    assert selector.occupations_[0] > selector.occupations_[-1]


def test_the_majority_rule_counts_one_vote_for_each_predictor():
    data = load_dataset("wine")
    vote = JumpDiffusionClassifier(7, voting="hard", random_state=0).fit(data.X[::2], data.y[::2])
    counts = 7 * vote.predict_proba(data.X[1::2])
    assert counts == pytest.approx(counts.round())
    assert vote.score(data.X[1::2], data.y[1::2]) > 0.85
    with pytest.raises(ValueError, match="voting"):
        JumpDiffusionClassifier(voting="hard", objective="evidence").fit(data.X, data.y)


@pytest.fixture(scope="module")
def two_differences():
    """The classes differ in the mean of the first column and in the spread of the second."""
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((3000, 4)), rng.integers(2, size=3000)
    X[:, 0] += 2.5 * y
    X[:, 1] *= 1 + 2 * y
    return (X - X.mean(axis=0)) / X.std(axis=0), y


def test_the_model_ratio_starts_as_the_plain_one_and_forgets_a_direction_once_added(
    two_differences,
):
    (X, y), rng, axes = two_differences, np.random.default_rng(1), np.eye(4)
    index, plain = ModelRatioIndex(X, y, 0.2, rng), LikelihoodRatioIndex(X, y, 2, 0.2)
    for axis in axes:
        assert index(axis)[0] == pytest.approx(plain(axis)[0], abs=1e-3)
    index.add_term(axes[0], rng)
    assert abs(index(axes[0])[0]) < 0.15 * plain(axes[0])[0]
    slanted = np.array([0.5, 0.7, 0.1, 0.5])
    differences = approx_fprime(slanted, lambda direction: index(direction)[0], 1e-5)
    assert index(slanted)[1] == pytest.approx(differences, abs=0.01)


def test_the_search_by_the_model_ratio_finds_both_differences(two_differences):
    X, y = two_differences
    model = ProjectionPursuitDiscriminant(deflation="models", random_state=0).fit(
        X[:2000], y[:2000]
    )
    assert np.abs(model.components_).argmax(axis=1).tolist() == [0, 1]
    assert model.score(X[2000:], y[2000:]) > 0.88
