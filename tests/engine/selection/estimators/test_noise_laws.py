"""No row is dropped, a prediction is a mean, and an interval has the noise of its own row."""

import numpy as np
import pandas as pd
import pytest

from jumpforest.engine import JumpDiffusionRegressor, read_dataset, select_features
from jumpforest.engine.selection.results.applying import apply_result
from jumpforest.engine.tables.reading import read_table

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(params=[0, 1])
def rng(request):
    return np.random.default_rng(request.param)


def regress(X, y, likelihood="auto", **given):
    model = JumpDiffusionRegressor(likelihood=likelihood, n_chains=6, n_steps=20, random_state=0)
    return model.fit(X, y, **given)


def coverage(model, X, y, **given):
    low, high = model.predict_interval(X, **given).T
    return (low <= y) & (y <= high)


def claims(n_rows, share, rng):
    X = rng.normal(size=(n_rows, 6))
    X[:, 0] = rng.random(n_rows) < 0.1
    is_large = (X[:, 0] > 0) & (rng.random(n_rows) < share)
    noise = 100 * rng.normal(size=n_rows) + is_large * rng.uniform(15_000, 25_000, n_rows)
    return X, (1000 + 100 * X[:, 1] + noise).round()


@pytest.mark.parametrize(("share", "shift"), [(0.3, 0), (0.3, -1000), (0.5, 0)])
def test_large_claims_among_flagged_rows_are_the_flags_effect(share, shift, rng):
    X, y = claims(1000, share, rng)
    model, is_flagged = regress(X, y + shift), X[:, 0] > 0
    predictions = model.predict(X) - shift
    assert model.column_probabilities_[0] > 0.95
    assert predictions[is_flagged].mean() == pytest.approx(y[is_flagged].mean(), rel=0.15)
    assert predictions[~is_flagged].mean() == pytest.approx(1000, rel=0.1)


def test_a_gain_on_a_region_that_no_short_rule_gives_is_kept(rng):
    X = rng.normal(size=(4000, 6))
    is_inside = X[:, :4].sum(axis=1) > 4
    y = X[:, 4] + 50 * is_inside + rng.normal(size=4000)
    predictions = regress(X, y).predict(X)
    assert predictions[is_inside].mean() > 25
    assert predictions.mean() == pytest.approx(y.mean(), abs=0.1)


def test_no_rule_is_made_for_the_last_row_of_a_column(rng):
    X, new = rng.normal(size=(180, 5)), rng.normal(size=(200, 5))
    y = 8 * X[:, 0] + 0.3 * rng.normal(size=180)
    y[X[:, 0].argmax()] -= 12
    y[:3] += [5, -4, 6]
    new[:, 0] = X[:, 0].max()
    model = JumpDiffusionRegressor(random_state=0).fit(X, y)
    assert np.mean(model.predict(new) - 8 * new[:, 0]) == pytest.approx(0, abs=2)
    assert f"on row {X[:, 0].argmax()}" in model.summary()


@pytest.mark.parametrize("likelihood", ["poisson", "negative_binomial", "tweedie"])
def test_a_mistyped_count_is_named_and_gets_no_rule(likelihood, rng):
    X = rng.normal(size=(400, 4))
    means = np.exp(1.5 + 0.5 * X[:, 0])
    y = rng.poisson(means).astype(float)
    y[7] = 900
    model = regress(X, y, likelihood)
    assert "900 on row 7" in model.summary()
    assert model.predict(X).mean() == pytest.approx(means.mean(), rel=0.1)
    assert model.predict(X)[7] < 2 * means[7]


def charges(n_rows, rng):
    X = pd.DataFrame({"age": rng.integers(18, 65, n_rows), "bmi": rng.normal(30, 6, n_rows)})
    X["smoker"] = (rng.random(n_rows) < 0.2) * 1
    base = (3.3 * X.age**2 + 600 + X.smoker * (14000 + 19000 * (X.bmi > 30))).to_numpy()
    extra = (rng.random(n_rows) < 0.09) * rng.uniform(9000, 20000, n_rows)
    return X, base * np.exp(0.04 * rng.normal(size=n_rows)) + extra, base + 0.09 * 14500


@pytest.mark.parametrize("likelihood", ["auto", "lognormal"])
def test_a_quiet_group_does_not_get_a_noisy_groups_factor(likelihood, rng):
    model, (X, _, means) = regress(*charges(700, rng)[:2], likelihood), charges(3000, rng)
    is_smoker = X.smoker.to_numpy() == 1
    assert model.predict(X)[is_smoker].mean() == pytest.approx(means[is_smoker].mean(), rel=0.07)
    assert coverage(model, X, model.predict(X)).mean() > 0.99


def test_apply_predicts_with_the_model_of_its_intervals(rng, tmp_path):
    X, y, _ = charges(500, rng)
    X.assign(y=y).to_csv(path := tmp_path / "charges.csv", index=False)
    result = select_features(read_dataset(path, "y"), top=1, folds=2, chains=4, steps=16)
    columns = dict(apply_result(result, read_table(path.read_bytes(), path.name))[0])
    assert (
        np.mean(
            (columns["low"] <= columns["predicted"]) & (columns["predicted"] <= columns["high"])
        )
        > 0.99
    )
    np.testing.assert_allclose(
        columns["predicted"], result.sample_predictions(X).mean(axis=0), rtol=0.15
    )
    assert len(result.held_out[0]) == 500
    assert result.errors.guessing == pytest.approx(y.std())


def test_an_interval_is_as_wide_as_its_own_rows_noise(rng):
    X = rng.uniform(0, 10, (4600, 2))
    y = 2 * X[:, 0] - 5 + (0.2 + 0.5 * X[:, 0]) * rng.normal(size=4600)
    is_covered = coverage(regress(X[:600], y[:600]), X, y)
    for rows in X[:, 0] < 2, X[:, 0] > 8:
        assert is_covered[rows].mean() == pytest.approx(0.9, abs=0.05)


@pytest.mark.parametrize("top", [1, 95])
def test_a_share_and_a_capped_score_stay_inside_their_limits(top, rng):
    X = rng.normal(size=(2500, 3))
    share = 1 / (1 + np.exp(-1 - 1.6 * X[:, 0] - X[:, 1]))
    y = np.minimum(85 + 12 * X[:, 0] + 8 * X[:, 1] + 6 * rng.normal(size=2500), 95)
    y = rng.beta(15 * share, 15 * (1 - share)) if top == 1 else y
    model = regress(X[:500], y[:500])
    values = np.column_stack([model.predict(X), model.predict_interval(X)])
    assert 0 <= values.min() < values.max() <= top
    assert coverage(model, X[500:], y[500:]).mean() == pytest.approx(0.9, abs=0.06)
    totals = model.contributions(X).sum(axis=1)
    np.testing.assert_allclose(
        totals if model.likelihood_ == "normal" else np.exp(totals), values[:, 0], atol=1e-9
    )


def test_a_longer_exposure_gathers_more_amounts_and_not_larger_ones(rng):
    X, years = rng.normal(size=(900, 3)), rng.choice([0.1, 1, 10], 900)
    roots = np.exp(0.25 * X[:, 0])
    y = rng.standard_gamma(rng.poisson(2 * years * roots)) * 100 * roots
    spreads = regress(X, y, exposure=years).predict(X, True, exposure=years)[1]
    ratios = spreads / np.sqrt(2 * years * roots * 2 * (100 * roots) ** 2)
    for length in 0.1, 1, 10:
        assert ratios[years == length].mean() == pytest.approx(1, abs=0.15)


def test_amounts_that_are_mostly_zero_at_random_show_their_threshold(rng):
    X = rng.normal(size=(1200, 5))
    y = (rng.random(1200) < 0.25) * rng.lognormal(5, 0.5, 1200) * np.where(X[:, 0] > 0.3, 2.5, 1)
    assert regress(X, y).column_probabilities_[0] > 0.95


def test_heavy_tails_arrive_before_the_draws_are_kept(rng):
    X = rng.normal(size=(1500, 5))
    model = JumpDiffusionRegressor(random_state=0).fit(X, X[:, 0] + rng.standard_t(4, 1500))
    assert np.mean(model._ranking.functions.noise[1] == 4) > 0.9
