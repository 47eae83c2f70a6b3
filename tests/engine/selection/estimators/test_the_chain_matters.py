"""What the evidence finds, and that chains of one step do not find it."""

import numpy as np
import pytest
from selection.rule_problems import NOISE_TARGETS, SCENARIOS, mixed_columns, overlapping_rules
from sklearn.datasets import make_friedman1
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from jumpforest.engine import JumpDiffusionRegressor, JumpDiffusionSelector

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
ONE_SHORT_STEP = {"n_steps": 1, "settings": {"local_ratio": 20.0}}


@pytest.fixture
def seed(request):
    return request.config.getoption("--seed")


def likely_sets(X, y, seed, least=0.5, **options):
    selector = JumpDiffusionSelector(objective="evidence", random_state=seed, **options).fit(X, y)
    return {columns for columns, given in selector.interactions_.items() if given > least}


@pytest.mark.parametrize("number", [3, 5])
def test_rules_of_four_leaves_need_the_chain(number, seed):
    (X, y), true_sets = SCENARIOS[number].draw(seed), set(SCENARIOS[number].true_sets)
    found = likely_sets(X, y, seed)
    assert true_sets <= found
    assert len(found - true_sets) <= 1
    assert len(likely_sets(X, y, seed, **ONE_SHORT_STEP) & true_sets) < len(true_sets) - 1


@pytest.mark.parametrize("target", NOISE_TARGETS)
def test_noise_gives_no_confident_set(target, seed):
    X = mixed_columns(rng := np.random.default_rng(seed))
    assert likely_sets(X, NOISE_TARGETS[target](rng, len(X)), seed, least=0.95) == set()


def test_ten_features_give_back_eight_overlapping_rules(seed):
    X, y = overlapping_rules(seed, 5000)
    model = make_pipeline(JumpDiffusionSelector(10, random_state=seed), LogisticRegression(C=100))
    assert model.fit(X[:2000], y[:2000]).score(X[2000:], y[2000:]) > 0.97


def test_the_vote_on_friedmans_problem_needs_the_chain(seed):
    X, y = make_friedman1(3000, 20, noise=1.0, random_state=seed)
    whole, short = (
        JumpDiffusionRegressor(random_state=seed, **options)
        .fit(X[:1000], y[:1000])
        .score(X[1000:], y[1000:])
        for options in ({}, ONE_SHORT_STEP)
    )
    assert whole > 0.94 > 0.92 > short


def test_a_short_run_on_few_columns_still_gives_as_many_features_as_were_asked(seed):
    X = np.random.default_rng(seed).standard_normal((300, 3))
    values = JumpDiffusionSelector(10, n_steps=1, random_state=seed).fit_transform(X, X[:, 0] > 0)
    assert np.unique(values, axis=1).shape == (300, 10)
