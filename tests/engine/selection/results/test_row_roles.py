"""Weights, exposure, groups and time reach every part of a result, under every likelihood."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy.special import expit
from sklearn.model_selection import cross_val_score

from jumpforest.engine import (
    Dataset,
    JumpDiffusionClassifier,
    JumpDiffusionRegressor,
    read_dataset,
    select_features,
)
from jumpforest.engine.selection.evaluation.cross_validation import make_folds
from jumpforest.engine.selection.results.rows import account_of
from jumpforest.engine.storage.saved import read_run, result_file

pytestmark = pytest.mark.filterwarnings("ignore")
BRIEF = {"n_chains": 4, "n_steps": 20, "random_state": 0}
DRAWS = {
    "classes": lambda mean, rng: (rng.random(len(mean)) < mean / (3 + mean)).astype(int),
    "numbers": lambda mean, rng: 2 * np.log(mean) + rng.normal(size=len(mean)),
    "poisson": lambda mean, rng: rng.poisson(mean) * 1.0,
    "negative_binomial": lambda mean, rng: rng.poisson(mean * rng.gamma(2, 0.5, len(mean))) * 1.0,
    "lognormal": lambda mean, rng: mean * rng.lognormal(0, 0.6, len(mean)),
    "gamma": lambda mean, rng: mean * rng.gamma(3, 1 / 3, len(mean)),
    "tweedie": lambda mean, rng: rng.standard_gamma(rng.poisson(mean / 2)) * 2,
}
RATES = [kind for kind in DRAWS if kind not in ("classes", "numbers")]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def table(kind, X, y, **roles):
    classes = ("no", "yes") if kind == "classes" else ()
    return Dataset("made", X, y, tuple("abcdef"[: X.shape[1]]), classes, target_kind=kind, **roles)


def select(dataset, top=2, steps=16):
    result = select_features(dataset, top=top, folds=3, chains=4, steps=steps, objective="evidence")
    is_likely = any(feature.probability > 0.5 for feature in result.ranking.features)
    assert not (is_likely and "Nothing" in result.verdict()[0])
    return result


def read(frame, target, tmp_path, **roles):
    frame.to_csv(tmp_path / "table.csv", index=False)
    return read_dataset(tmp_path / "table.csv", target, **roles)


@pytest.mark.parametrize("kind", DRAWS)
def test_frequencies_equal_repeated_rows(kind, rng):
    X = rng.integers(2, size=(1500, 3)) * 1.0
    y = DRAWS[kind](np.exp(1 + 0.7 * X[:, 0] - 0.4 * X[:, 1]), rng)
    y = y if kind == "classes" else np.ceil(y)
    cells, counts = np.unique(np.column_stack([X, y]), axis=0, return_counts=True)
    frequencies = table(kind, cells[:, :3], cells[:, 3].astype(y.dtype), weights=counts * 1.0)
    single, counted = (select(own, steps=60) for own in (table(kind, X, y), frequencies))
    assert len(counted.held_out[0]) == 1500
    assert counted.errors.guessing == pytest.approx(single.errors.guessing)
    assert counted.errors.selected[-1] == pytest.approx(single.errors.selected[-1], rel=0.03)
    ours, theirs = (own.table().set_index("feature") for own in (counted, single))
    for column in "effect", "effect low", "effect high":
        assert ours[column].to_dict() == pytest.approx(theirs[column].to_dict(), abs=0.04)
    np.testing.assert_allclose(counted.effect("a")["mean"], single.effect("a")["mean"], rtol=0.02)


@pytest.mark.parametrize("kind", RATES)
def test_the_unit_of_an_exposure_changes_no_rule(kind, rng):
    X, years = rng.normal(size=(400, 3)), rng.uniform(0.3, 5, 400)
    y = DRAWS[kind](years * np.exp(0.5 + X[:, 0] / 2), rng)
    in_years, in_days = (select(table(kind, X, y, exposure=years * n), 1) for n in (1, 365))
    assert in_years.table().feature.tolist() == in_days.table().feature.tolist() == ["a"]
    assert in_days.table().effect[0] == pytest.approx(in_years.table().effect[0], rel=0.02)
    assert in_days.r2.selected == pytest.approx(in_years.r2.selected, abs=0.03)


@pytest.mark.parametrize(
    ("kind", "role"),
    [
        (k, role)
        for k in DRAWS
        for role in ("weights", "groups", "times", "exposure")
        if role != "exposure" or k in RATES
    ],
)
def test_noise_never_beats_chance(kind, role, rng):
    X, means, groups = rng.normal(size=(360, 4)), np.full(360, 3.0), np.arange(360) // 12
    values = {
        "weights": 1000 * rng.lognormal(0, 1, 360),
        "groups": groups,
        "times": np.arange(360.0),
        "exposure": np.exp(X[:, 0]),
    }[role]
    if role == "exposure":
        means *= values
    if role == "groups":
        X[:, :2], means = (
            rng.normal(size=(30, 2))[groups],
            means * rng.lognormal(0, 0.8, 30)[groups],
        )
    if role == "times":
        X, walk = X.cumsum(axis=0), rng.normal(size=360).cumsum()
        means *= np.exp((walk - walk.mean()) / walk.std())
    result = select(table(kind, X, DRAWS[kind](means, rng), **{role: values}))
    assert not result.beats_chance
    assert result.ranking.p_value > 0.01
    assert max(each.probability for each in result.ranking.input_columns.values()) < 0.95
    assert kind == "classes" or result.r2.selected < 0.05


def test_a_case_control_sample_gives_the_populations_effect_and_risk(rng):
    X = rng.normal(size=(30_000, 5))
    risks = expit(X[:, 0] + 0.7 * (X[:, 1] > 0) - 5)
    y = rng.random(30_000) < risks
    rows = y | (rng.random(30_000) < 0.02)
    model = JumpDiffusionClassifier(**BRIEF).fit(
        X[rows], y[rows], sample_weight=np.where(y, 1, 50.0)[rows]
    )
    assert model.found_signal_
    assert model.coefficients_[model.features_.index((0,))] == pytest.approx(1, abs=0.2)
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(risks.mean(), rel=0.15)


def test_an_effect_within_groups_is_found(rng):
    groups, X = np.arange(480) // 12, rng.normal(size=(480, 2))
    y = X[:, 0] + 3 * rng.normal(size=40)[groups] + rng.normal(size=480)
    model = JumpDiffusionRegressor(**BRIEF).fit(X, y, groups=groups)
    assert model.found_signal_
    assert model.p_value_ < 1e-20


def test_a_score_takes_the_exposure_or_is_refused(rng):
    X, years = rng.normal(size=(500, 2)), np.exp(rng.uniform(-2, 3, 500))
    y = rng.poisson(years * np.exp(0.5 * X[:, 0]))
    model = JumpDiffusionRegressor(**BRIEF).fit(X, y, exposure=years)
    assert model.score(X, y, exposure=years) > 0.8
    with pytest.raises(ValueError, match="needs exposure="):
        model.score(X, y)
    with pytest.warns(UserWarning, match="rates for one unit"):
        model.predict(X)
    with sklearn.config_context(enable_metadata_routing=True):
        assert cross_val_score(model, X, y, cv=2, params={"exposure": years}).min() > 0.8


def test_one_row_gives_its_count_its_exposure_and_its_gaps(rng, tmp_path):
    frame = pd.DataFrame({"a": rng.normal(size=300), "years": rng.uniform(1, 5, 300).round(1)})
    frame["income"] = (1e6 + 2e5 * rng.normal(size=300)).round(-2)
    frame["claims"] = rng.poisson(frame.years * np.exp(frame.a + frame.income / 1e6))
    frame.loc[0] = np.nan, 4.7, 1_151_100, 10
    account = account_of(select(read(frame, "claims", tmp_path, exposure="years")), 0)
    assert account.observed == "10 claims in 4.7 years"
    assert {name: value for name, value, _ in account.parts} == {
        "a": "missing",
        "income": "1,151,100",
    }


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_random_walks_with_a_date_give_no_certain_finding(is_shuffled, rng, tmp_path):
    walks = pd.DataFrame(rng.normal(size=(300, 7)).cumsum(axis=0), columns=[*"abcdef", "y"])
    walks["date"] = pd.date_range("2020-01-01", periods=300)
    result = select(
        read(walks.sample(frac=1, random_state=0) if is_shuffled else walks, "y", tmp_path)
    )
    assert "a series in time" in result.cautions[0]
    assert result.ranking.p_value > 0.01
    assert max(each.probability for each in result.ranking.input_columns.values()) < 0.9


def test_a_series_shows_a_quick_effect_and_is_less_certain_beyond_its_end(rng):
    X = pd.DataFrame({"date": pd.date_range("2020-01-01", periods=600), "a": rng.normal(size=600)})
    y = X.a.to_numpy() + 0.5 * rng.normal(size=600).cumsum() + 0.5 * rng.normal(size=600)
    known = (np.arange(600) % 3 > 0) & (np.arange(600) < 450)
    model = JumpDiffusionRegressor(**BRIEF).fit(X[known], y[known])
    assert model.coefficients_[model.features_.index((1,))] == pytest.approx(1, abs=0.15)
    assert np.std((model.predict(X) - y)[:450:3]) < 1
    low, high = model.predict_interval(X).T
    assert ((low <= y) & (y <= high))[:450:3].mean() == pytest.approx(0.9, abs=0.08)
    assert (high - low)[-1] == pytest.approx(2 * 1.645 * 0.5 * 150**0.5, rel=0.4)


def test_a_step_in_daily_sales_is_a_date(rng, tmp_path):
    sales = 100 + 30 * (np.arange(300) >= 180) + 5 * rng.normal(size=300)
    frame = pd.DataFrame({"date": pd.date_range("2023-01-01", periods=300), "sales": sales})
    result = select(read(frame, "sales", tmp_path), 1)
    assert result.table().feature[0] in ("date ≥ 2023-06-30", "date ≤ 2023-06-29")
    assert result.beats_chance


def districts(rng, size=2.0, n_rows=1500):
    effects, codes = size * rng.normal(size=120), rng.integers(120, size=n_rows)
    frame = pd.DataFrame({"district": [f"D{code}" for code in codes], "a": rng.normal(size=n_rows)})
    return frame.assign(y=effects[codes] + 3 * frame.a + rng.normal(size=n_rows)), effects


def test_a_category_of_many_levels_has_each_levels_effect(rng, tmp_path):
    frame, effects = districts(rng)
    result = read_run(result_file(select(read(frame, "y", tmp_path)))).result
    assert result.errors.selected[-1] < 1.12
    curve = result.effect("district")["mean"]
    assert np.corrcoef(curve, [effects[int(name[1:])] for name in curve.index])[0, 1] > 0.98
    assert len(curve) == 120
    assert frame.district[5] in [value for _, value, _ in account_of(result, 5).parts]


def test_the_effects_of_levels_never_see_a_rows_own_target(rng, tmp_path):
    frame = districts(rng, size=0.0, n_rows=500)[0]
    dataset = read(frame, "y", tmp_path)
    assert select(dataset).ranking.input_columns.get("district", [0])[0] < 0.9
    fold = make_folds(dataset, 3, 0)[0]
    changed = dataset.y + 100 * np.isin(np.arange(500), fold.test)
    for before, after in zip(
        fold.split(dataset), fold.split(replace(dataset, y=changed)), strict=True
    ):
        np.testing.assert_array_equal(getattr(before, "X", before), getattr(after, "X", after))


def test_an_additive_table_lists_its_columns_first(rng):
    for _ in range(3):
        X = rng.integers(2, size=(900, 4)) * 1.0
        y = (rng.random(900) < expit(X @ [1, 1.2, -1.5, 1.4] - 1)).astype(int)
        features = select(table("classes", X, y), 4).ranking.features
        assert sorted(feature.name for feature in features) == list("abcd")
