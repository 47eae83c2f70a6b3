"""Ordinary tables on which a fit could be confidently wrong."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.datasets import load_diabetes

from jumpforest.engine import (
    DataError,
    Dataset,
    JumpDiffusionClassifier,
    JumpDiffusionRegressor,
    JumpDiffusionSelector,
)
from jumpforest.engine.tables.cleaning.likelihoods import with_likelihood

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
SHORT = {"n_chains": 4, "n_steps": 20, "random_state": 0}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def table(rng, n_rows=400):
    return pd.DataFrame(rng.normal(size=(n_rows, 5)), columns=list("abcde"))


def regress(X, y, likelihood="auto", **given):
    return JumpDiffusionRegressor(likelihood=likelihood, **SHORT).fit(X, y, **given)


DRAWS = {
    "poisson": lambda mean, rng: rng.poisson(mean),
    "negative_binomial": lambda mean, rng: rng.poisson(mean * rng.gamma(2, 0.5, len(mean))),
    "lognormal": lambda mean, rng: mean * rng.lognormal(-0.5, 1, len(mean)),
    "gamma": lambda mean, rng: mean * rng.gamma(2, 0.5, len(mean)),
    "tweedie": lambda mean, rng: rng.standard_gamma(rng.poisson(mean**0.5 / 3)) * 3 * mean**0.5,
}


@pytest.mark.parametrize("name", DRAWS)
def test_each_likelihood_finds_the_factor_and_predicts_the_mean(name, rng):
    X = table(rng, 600)
    mean = np.exp(1.5 + 0.6 * X.a.to_numpy())
    model = regress(X, DRAWS[name](mean, rng), name if name == "gamma" else "auto")
    assert (model.likelihood_, model.features_[0], set(model.features_)) == (name, (0,), {(0,)})
    assert model.predict(X).mean() == pytest.approx(mean.mean(), rel=0.15)
    assert np.polyfit(X.a, np.log(model.predict(X)), 1)[0] == pytest.approx(0.6, abs=0.15)
    assert "×" in model.summary()
    assert name == "gamma" or model.likelihood_reason_ in model.summary()


@pytest.mark.parametrize("name", DRAWS)
def test_each_likelihood_finds_nothing_in_noise(name, rng):
    model = JumpDiffusionRegressor(likelihood=name, **SHORT | {"n_steps": 60})
    model.fit(table(rng), DRAWS[name](np.full(400, 4.0), rng))
    assert not model.found_signal_
    assert model.column_probabilities_.max() < 0.75


def test_claims_that_are_mostly_zero_have_their_mean_under_any_likelihood(rng):
    X = table(rng, 900)
    y = rng.gamma(2, 500, 900) * (rng.random(900) < np.where(X.a > 0, 0.3, 0.02))
    model = regress(X, y)
    assert (model.likelihood_, set(model.features_)) == ("tweedie", {(0,)})
    for fitted in (model, regress(X, y, "normal")):
        assert fitted.predict(X).mean() == pytest.approx(y.mean(), rel=0.15)


def test_a_skew_that_the_columns_explain_keeps_the_normal_likelihood(rng):
    X = table(rng)
    assert regress(X, 5 + X.a**2 + X.b**2 + 0.5 * rng.normal(size=400)).likelihood_ == "normal"


def test_an_exposure_is_no_effect_and_scales_the_prediction(rng):
    X, years = table(rng), rng.uniform(0.1, 10, 400)
    model = regress(X.assign(years=years), rng.poisson(years * np.exp(0.5 * X.a)), exposure=years)
    assert set(model.features_) == {(0,)}
    rates = model.predict(X.assign(years=years), exposure=1)
    assert rates.mean() == pytest.approx(np.exp(0.5 * X.a).mean(), rel=0.1)
    np.testing.assert_allclose(model.predict(X.assign(years=years), exposure=years), rates * years)


@pytest.mark.parametrize(
    ("likelihood", "given", "message"),
    [
        ("poisson", {}, "needs whole numbers from 0 up, but the target is"),
        ("normal", {"exposure": np.ones(400)}, "An exposure needs counts or amounts"),
        ("cauchy", {}, "must be auto, "),
    ],
)
def test_a_likelihood_that_does_not_suit_is_refused(likelihood, given, message, rng):
    with pytest.raises(DataError, match=message):
        regress(table(rng), rng.normal(size=400), likelihood, **given)


def test_weights_choose_the_rows_that_count_and_their_scale_does_not_matter(rng):
    X, is_first = table(rng), np.arange(400) % 2 == 0
    y = np.where(is_first, 2 * X.a, 2 * X.b) + rng.normal(size=400)
    weights = np.where(is_first, rng.integers(1000, 3000, 400), 1)
    model = regress(X, y, sample_weight=weights)
    assert model.features_ == [(0,)]
    assert model.coefficients_[0] == pytest.approx(2, abs=0.25)
    assert len(regress(X, y, sample_weight=is_first).dataset_.y) == 200
    for objective in ("evidence", "subsets"):
        selector = JumpDiffusionSelector(1, objective=objective, **SHORT)
        assert selector.fit(X, y > 0, sample_weight=weights).features_ == [(0,)]


def test_the_weights_of_a_table_of_frequencies_are_counts():
    cells = np.array([(a, b, y) for a in (0, 1) for b in (0, 1) for y in (0, 1)])
    counts = np.where(cells[:, 0] == cells[:, 2], 300, 100)
    model = JumpDiffusionClassifier(objective="evidence", **SHORT)
    model.fit(cells[:, :2], cells[:, 2], sample_weight=counts)
    assert model.predict_proba([[1, 0]])[0, 1] == pytest.approx(0.75, abs=0.03)


def test_diabetes_is_a_number_with_a_note_and_no_warning():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        selector = JumpDiffusionSelector(3, **SHORT).fit(*load_diabetes(return_X_y=True))
    assert [each.category.__name__ for each in caught] in ([], ["ConvergenceWarning"])
    assert not hasattr(selector, "classes_")
    assert "taken as amounts" in selector.summary()


@pytest.mark.parametrize(("rows", "factor"), [([7], 100), ([7], -3), ([7, 50, 300], 10)])
@pytest.mark.parametrize("groups", [None, np.arange(400) // 4], ids=["rows", "groups"])
def test_a_mistyped_target_is_named_and_sways_nothing(rows, factor, groups, rng):
    X = table(rng)
    y = 50 + 3 * X.a + rng.normal(size=400)
    y[rows] *= factor
    with pytest.warns(UserWarning, match="on row 7"):
        model = regress(X, y, groups=groups)
    assert (model.likelihood_, model.rules_) == ("normal", ["a"])
    assert model.coefficients_[0] == pytest.approx(3, abs=0.2)
    assert model.predict(X).max() < 65


@pytest.mark.parametrize("way", [1, -1])
def test_the_last_row_of_a_column_is_an_outlier_unless_its_trend_goes_that_far(way, rng):
    X = table(rng)
    y, last = 50 + 3 * X.a + rng.normal(size=400), (way * X.a).argmax()
    y[last] *= 100 * way
    with pytest.warns(UserWarning, match=f"on row {last}"):
        assert regress(X, y).coefficients_[0] == pytest.approx(3, abs=0.2)
    X.loc[last, "a"] = (y[last] - 50) / 3
    assert regress(X, y, "normal").predict(X)[last] == pytest.approx(y[last], rel=0.01)


@pytest.mark.parametrize("is_amount", [False, True])
def test_an_outlier_that_is_far_only_for_its_own_row_is_named_too(is_amount, rng):
    X = table(rng)
    X.loc[7, "a"] = -1.0
    noise = 0.2 * rng.normal(size=400)
    truth = np.exp(X.a + noise) if is_amount else 50 + 10 * (X.a + noise / 2)
    y = truth * np.where(X.index == 7, 100 if is_amount else 2, 1)
    with pytest.warns(UserWarning, match="on row 7"):
        model = regress(X, y)
    assert model.summary().count(" on row ") == 1
    assert model.predict(X).mean() == pytest.approx(truth.mean(), rel=0.06)
    assert model.predict(X)[7] < 1.5 * truth[7]


@pytest.mark.parametrize("name", ["poisson", "lognormal"])
def test_a_small_table_with_little_noise_keeps_its_log_link(name, rng):
    def chosen():
        X = rng.normal(size=(100, 5))
        mean = np.exp(2 + X[:, 0])
        y = rng.poisson(mean) if name == "poisson" else mean * rng.lognormal(0, 0.3, 100)
        data = Dataset("table", X, y.astype(float), tuple("abcde"), ())
        return with_likelihood(data, "auto").target.likelihood

    names = [chosen() for _ in range(200)]
    assert names.count("normal") <= 16  # About 4% do, since 100 rows say little.
    assert names.count(name) >= 180


@pytest.mark.parametrize("is_whole", [False, True])
def test_a_target_that_is_skewed_only_by_its_column_is_normal(is_whole, rng):
    for _ in range(10):
        X = rng.lognormal(size=(1000, 5))
        y = 50 + 20 * X[:, 0] + rng.normal(0, 5, 1000)
        data = Dataset("table", X, y.round(0 if is_whole else 3), tuple("abcde"), ())
        assert with_likelihood(data, "auto").target.likelihood == "normal"


def test_a_row_that_lacks_the_column_that_explains_it_sways_nothing(rng):
    X = table(rng)
    y = 10 * X.a + rng.normal(size=400) / 4
    X.loc[X.a.abs().idxmax(), "a"] = np.nan
    assert regress(X, y).coefficients_ == pytest.approx([10], abs=0.05)


def test_skewed_debits_are_told_how_to_be_fitted_as_amounts(rng):
    X = table(rng)
    model = regress(X, -np.exp(X.a + rng.normal(size=400) / 2))
    assert "change its sign" in model.likelihood_reason_


def test_far_values_that_share_a_rule_are_no_outliers(rng):
    X = table(rng)
    model = regress(X, X.a + 500 * (X.b > 2) + rng.normal(size=400), "normal")
    assert "Far from" not in model.summary()
    assert model.features_[0] == (1,)


def test_a_huge_offset_changes_nothing(rng):
    X = table(rng)
    y = 2 * X.a - 3 * X.b + rng.normal(size=400)
    plain, shifted = (JumpDiffusionSelector(4, **SHORT).fit(X, y + offset) for offset in (0, 1e12))
    assert shifted.rules_[:2] == plain.rules_[:2] == ["b", "a"]
    np.testing.assert_allclose(shifted.coefficients_[:2], plain.coefficients_[:2], atol=0.1)


def test_a_category_is_one_item_and_no_filler_blurs_an_effect(rng):
    X = table(rng, 600).assign(site=rng.choice(list("ABC"), 600), dose=rng.uniform(0, 40, 600))
    y = 130 + X.site.map({"A": 0, "B": 6, "C": -5}) - 0.3 * X.dose + 5 * rng.normal(size=600)
    selector = JumpDiffusionSelector(10, **SHORT).fit(X, y)
    assert selector.features_.count((5,)) == 2
    assert selector.summary().count("site (against ") == 1
    low, high = selector.intervals_[selector.features_.index((6,))]
    assert low * high > 0
    assert np.abs(selector.intervals_).max() < 15


def test_near_copies_are_one_item_of_which_one_is_selected(rng):
    X = table(rng)
    y = X.a + 0.4 * X.b + rng.normal(size=400)
    X = X.assign(**{f"a{n}": X.a + 0.01 * rng.normal(size=400) for n in range(5)})
    selector = JumpDiffusionSelector(random_state=0).fit(X, y)
    assert selector.copies_ == {(0, 5, 6, 7, 8, 9): pytest.approx(1, abs=0.02)}
    assert sorted(name[0] for name in selector.rules_) == ["a", "b"]
    assert "one of a, a0, a1" in selector.summary()


def test_twelve_nearly_noiseless_rows_are_a_finding(rng):
    X = table(rng, 12)
    assert regress(X, 2 * X.a - 3 * X.b + 0.01 * rng.normal(size=12)).found_signal_


def test_at_another_temperature_nothing_is_called_a_probability(rng):
    model = JumpDiffusionRegressor(settings={"sigma": 0.02}, n_steps=4, n_chains=1)
    with pytest.warns(UserWarning, match="temperature is 0.0002 and not 1"):
        model.fit(table(rng, 60), rng.normal(size=60))
    assert model.summary().splitlines()[1].split()[:2] == ["rank", "visits"]


@pytest.mark.parametrize("kind", ["number", "class", "count"])
def test_noise_that_is_constant_within_patients_stays_unlikely(kind, rng):
    patients = np.arange(800) // 20
    X = np.column_stack([rng.normal(size=800), rng.normal(size=(40, 10))[patients]])
    score = 3 * X[:, 0] + 1.5 * rng.normal(size=40)[patients]
    y = {
        "number": score + rng.normal(size=800),
        "class": rng.random(800) < expit(score),
        "count": rng.poisson(np.exp(score / 4)),
    }[kind]
    selector = JumpDiffusionSelector(objective="evidence", **SHORT).fit(X, y, groups=patients)
    assert set(selector.features_) == {(0,)}
    assert selector.column_probabilities_[1:].max() < 0.7


def test_a_few_hospitals_do_not_hide_what_varies_within_them(rng):
    hospitals, X = np.arange(400) // 100, table(rng)
    X["size"] = hospitals + 0.1 * rng.normal(size=400)
    y = 0.3 * X.a + 3 * rng.normal(size=4)[hospitals] + rng.normal(size=400)
    assert regress(X, y, groups=hospitals).column_probabilities_[0] > 0.9


def test_random_walks_are_warned_of_and_a_sorted_table_is_not(rng):
    walks = rng.normal(size=(300, 6)).cumsum(axis=0)
    with pytest.warns(UserWarning, match="Neighbouring rows have like residuals"):
        regress(walks[:, 1:], walks[:, 0])
    X = table(rng).assign(y=lambda X: X.a + rng.normal(size=400)).sort_values("y")
    assert "Neighbouring" not in regress(X.drop(columns="y"), X.y).summary()


@pytest.mark.parametrize("as_array", [False, True])
def test_being_missing_can_be_the_rule(as_array, rng):
    X = table(rng, 600).assign(kids=np.where(rng.random(600) < 0.15, np.nan, rng.poisson(2, 600)))
    y = X.kids.isna() ^ (rng.random(600) < 0.05)
    X = X.to_numpy() if as_array else X
    model = JumpDiffusionClassifier(objective="evidence", **SHORT).fit(X, y)
    assert model.rules_ == ["x5 is missing" if as_array else "kids is missing"]
    assert model.score(X, y) > 0.92


def test_an_ordered_category_keeps_its_order(rng):
    sizes = ["S", "M", "L", "XL"]
    X = table(rng).assign(size=pd.Categorical(rng.choice(sizes, 400), sizes, ordered=True))
    model = regress(X, 2.0 * (X["size"] >= "L") + rng.normal(size=400))
    assert model.rules_ in (["size ≥ L"], ["size ≤ M"])
    np.testing.assert_allclose(model.predict(X.astype({"size": str})), model.predict(X))


def test_unfamiliar_new_rows_get_the_right_value_or_one_warning(rng):
    X = table(rng).assign(smokes=rng.choice(["no", "yes"], 400))
    model = regress(X, 2 * X.a + 5 * (X.smokes == "yes") + 0.1 * rng.normal(size=400))
    new = X.iloc[[0] * 4].assign(a=0.0)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        right = model.predict(new.assign(smokes=["Yes", "1", "TRUE", "N"]))
    np.testing.assert_allclose(right, [5, 5, 5, 0], atol=0.2)
    with pytest.warns(UserWarning, match="New or rare") as caught:
        model.predict(new.assign(a=[0, 10, 100, 0], smokes=["yes", None, "often", "often"]))
    assert len(caught) == 1
    assert "“smokes” count as “no”, in 3 rows: a blank, “often”" in str(caught[0].message)
    assert "“a” (2 rows outside" in str(caught[0].message)


def test_a_target_with_no_noise_gets_its_plain_columns(rng):
    X = table(rng).assign(smokes=rng.choice(["no", "yes"], 400))
    model = JumpDiffusionRegressor(random_state=0).fit(X, 2 * X.a + 5 * (X.smokes == "yes"))
    assert sorted(model.features_) == [(0,), (5,)]
