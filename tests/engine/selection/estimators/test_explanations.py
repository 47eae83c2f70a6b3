"""What a fit says of itself, against problems whose answers are known."""

import holoviews as hv
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.feature_selection import SelectFromModel

from jumpforest import explorer
from jumpforest.engine import (
    JumpDiffusionClassifier,
    JumpDiffusionRegressor,
    JumpDiffusionSelector,
    load_dataset,
    select_features,
)
from jumpforest.engine.selection.results.rows import account_of
from jumpforest.engine.storage.saved import read_run, result_file

BRIEF = {"n_chains": 4, "random_state": 0}


def table(n_rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 3)), columns=["$$a$$", "b", "noise"])
    X["kind"] = rng.choice(["p", "q", "r"], n_rows)
    truth = 2 * X["$$a$$"] + X.b + (X.kind == "q")
    return X, truth, truth + rng.normal(0, 0.5, n_rows)


@pytest.fixture(scope="module")
def regressor():
    X, _, y = table(500, 0)
    return JumpDiffusionRegressor(**BRIEF).fit(X, y)


def test_intervals_hold_new_observations_and_draws_the_truth(regressor):
    X, truth, y = table(2000, 1)
    low, high = regressor.predict_interval(X).T
    assert ((low < y) & (y < high)).mean() == pytest.approx(0.9, abs=0.035)
    assert regressor.predict(X, return_std=True)[1].mean() == pytest.approx(0.5, abs=0.06)
    draws = regressor.sample_predictions(X)
    assert np.mean(abs(draws.mean(axis=0) - truth) < 2 * draws.std(axis=0)) > 0.5
    assert draws.std(axis=0).mean() < 0.15


def test_importance_is_each_columns_share_of_the_variance(regressor):
    variances = np.array([4, 1, 0, 2 / 9])
    assert regressor.feature_importances_ == pytest.approx(variances / variances.sum(), abs=0.04)
    low, high = regressor.importance_intervals_.T
    assert (low < high)[:2].all()
    X, _, y = table(200, 2)
    chooser = SelectFromModel(JumpDiffusionRegressor(**BRIEF), threshold=0.05)
    assert chooser.fit(X.iloc[:, :3], y).get_support().tolist() == [True, True, False]


def test_contributions_add_up_and_effects_have_the_true_slopes(regressor):
    X = table(50, 3)[0]
    parts = regressor.contributions(X)
    np.testing.assert_allclose(parts.sum(axis=1), regressor.predict(X), atol=1e-3)
    assert np.polyfit(X.b, parts.b, 1)[0] == pytest.approx(1, abs=0.1)
    curve, levels = regressor.effect("$$a$$"), regressor.effect("kind")["mean"]
    assert np.polyfit(curve.index, curve["mean"], 1)[0] == pytest.approx(2, abs=0.1)
    assert levels["q"] - levels["p"] == pytest.approx(1, abs=0.2)
    assert regressor.effect("b", "kind").index.names == ["b", "kind"]


@pytest.mark.parametrize("kind", ["two classes", "four classes", "counts"])
def test_a_curve_is_the_weighted_mean_prediction_and_parts_add_up(kind):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(400, 3)), columns=list("abc"))
    score, weights = 1.2 * X.a + 0.4 * X.b + X.b * (X.c > 0), np.where(X.a > 0, 1.0, 3.5)
    if kind == "counts":
        model, y = JumpDiffusionRegressor(n_steps=20, **BRIEF), rng.poisson(np.exp(score))
        predict = model.predict
    else:
        model = JumpDiffusionClassifier(objective="evidence", n_steps=20, **BRIEF)
        cuts = [0] if kind == "two classes" else [-3, 0, 3]
        y, predict = np.digitize(3 * score + rng.logistic(size=400), cuts), model.predict_proba
    curve = model.fit(X, y, sample_weight=weights).effect("b").iloc[-120::17]

    def last(rows):
        return predict(rows).reshape(400, -1)[:, -1]

    means = [np.average(last(X.assign(b=b)), weights=weights) for b in curve.index]
    np.testing.assert_allclose(curve["mean"], means, rtol=1e-6)
    draws = np.atleast_3d(model.sample_predictions(X.assign(b=curve.index[4])))[..., -1]
    band = np.quantile(np.average(draws, axis=1, weights=weights), [0.05, 0.95])
    np.testing.assert_allclose(curve.iloc[4, 1:3].astype(float), band, atol=0.25 * np.ptp(band))
    total = model.contributions(X, label=None if kind == "counts" else y.max()).sum(axis=1)
    np.testing.assert_allclose((np.exp if kind == "counts" else expit)(total), last(X), rtol=1e-6)


def test_every_plot_renders_and_a_name_stays_text(regressor):
    X, _, y = table(20, 4)
    curve = hv.render(explorer.plot_effect(regressor, "$$a$$"), backend="bokeh")
    assert curve.xaxis[0].axis_label.text == "$$a$$"
    for plot in (
        explorer.plot_importance(regressor),
        explorer.plot_effect(regressor, "kind"),
        explorer.plot_effect(regressor, "b", "kind"),
        explorer.plot_contributions(regressor, X, 3),
        explorer.plot_predictions(regressor, X, y),
    ):
        sources = [renderer.data_source for renderer in hv.render(plot, backend="bokeh").renderers]
        assert all(len(next(iter(source.data.values()))) >= 2 for source in sources)


@pytest.mark.parametrize("objective", ["evidence", "subsets"])
@pytest.mark.parametrize("kind", [JumpDiffusionClassifier, JumpDiffusionSelector])
def test_classes_are_explained_under_both_objectives(kind, objective):
    X, _, y = table(300, 5)
    model = kind(objective=objective, n_steps=60, **BRIEF).fit(X, y > 0)
    assert model.importances().index[0] == "$$a$$"
    curve = model.effect("$$a$$")["mean"]
    assert curve.iloc[0] < 0.35 < 0.65 < curve.iloc[-1]
    assert "$$a$$" in model.summary()


def test_a_jump_in_years_is_put_between_the_right_two():
    years = np.arange(1851.0, 1963)[:, np.newaxis]
    y = 10 * (years[:, 0] <= 1886) + np.random.default_rng(0).normal(0, 0.3, len(years))
    predicted = JumpDiffusionRegressor(**BRIEF).fit(years, y).predict(years)
    assert ((predicted > 5) == (years[:, 0] <= 1886)).all()


def test_a_saved_result_keeps_its_bands_and_explains_a_row():
    result = select_features(load_dataset("curve"), top=3, folds=2, chains=2, steps=20)
    opened, X = read_run(result_file(result)).result, result.dataset.X[:9]
    assert opened.lacks == ""
    np.testing.assert_allclose(opened.predict_interval(X), result.predict_interval(X), atol=1e-4)
    pd.testing.assert_frame_equal(opened.effect("x"), result.effect("x"), atol=1e-4)
    account = account_of(opened, 20)
    total = account.baseline + sum(part for *_, part in account.parts)
    assert total == pytest.approx(float(account.predicted), abs=1e-3)
