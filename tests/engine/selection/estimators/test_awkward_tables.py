"""Stray cells, bands, gaps and the types of a data frame. `pytest --seed N` draws other tables."""

from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

from jumpforest.engine import (
    Chain,
    JumpDiffusionClassifier,
    JumpDiffusionRegressor,
    JumpDiffusionSelector,
    Settings,
)
from jumpforest.engine.forest.chain.progress import ChainProgress, advance

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:The chains disagree")
both_objectives = pytest.mark.parametrize("objective", ["subsets", "evidence"])


@pytest.fixture
def rng(pytestconfig):
    return np.random.default_rng(pytestconfig.getoption("seed"))


@pytest.fixture
def X(rng):
    return pd.DataFrame(rng.normal(size=(400, 20)), columns=list("abcdefghijklmnopqrst"))


@pytest.fixture
def y(X, rng):
    return X.a + 0.3 * rng.normal(size=400) > 0


def selector(objective="subsets", count=2, n_steps=40):
    return JumpDiffusionSelector(
        count, objective=objective, n_steps=n_steps, n_chains=1, random_state=0
    )


SPOILED = {
    "one stray cell": lambda a, y: a.mask(a.index == y.idxmin(), 999),
    "a huge one": lambda a, y: a.mask(a.index == y.idxmax(), -1e12),
    "a code in a tenth": lambda a, y: a.mask(a.index % 10 == 0, -999),
    "heavy skew": lambda a, y: np.exp(4 * a),
    "mostly zeros": lambda a, y: np.expm1(4 * (a - 0.3).clip(0)),
}


@both_objectives
@pytest.mark.parametrize("spoil", SPOILED.values(), ids=SPOILED)
def test_a_column_with_far_values_comes_first(objective, spoil, X, y):
    fitted = selector(objective).fit(X.assign(a=spoil(X.a, y)), y)
    assert (fitted.features_[0], fitted.found_signal_) == ((0,), True)


@both_objectives
@pytest.mark.parametrize("band", ["|d| > 0.67", "|d| < 0.3", "0 < d < 1", "with a stray"])
def test_a_band_is_its_column_alone(objective, band, X):
    y = {"|d| < 0.3": X.d.abs() < 0.3, "0 < d < 1": X.d.between(0, 1)}.get(band, X.d.abs() > 0.67)
    X.loc[0, "d"] *= 1000 if band == "with a stray" else 1
    assert selector(objective).fit(X, y).features_[0] == (3,)


def test_robust_coding_is_a_setting_that_replays_and_that_old_runs_lack(X, y):
    assert not selector().fit(X, y).recipes_[0].settings.robust_coding
    X.loc[y.idxmin(), "a"] = 999
    fitted = selector().fit(X, y, groups=np.arange(400) // 2)
    chain = fitted.replay()
    again = advance(chain, ChainProgress(fitted.recipes_[0], 40, 20)).occupation
    assert fitted.recipes_[0].settings.robust_coding
    assert again.mean_weights.tolist() == fitted.ledgers_[0].mean_weights.tolist()
    losses = [
        Chain(fitted.dataset_, Settings(loss="ridge", robust_coding=on), seed=0).step().loss
        for on in (False, True)
    ]
    assert losses[1] < losses[0] - 0.02


@both_objectives
def test_the_vote_stands_a_stray_cell(objective, X, y):
    X.loc[y.idxmin(), "a"] = 999
    vote = JumpDiffusionClassifier(10, objective=objective, n_steps=40, n_chains=1, random_state=0)
    assert vote.fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.8


@both_objectives
def test_labels_drawn_for_each_patient_are_no_signal(objective, X, rng):
    patients = np.repeat([f"p{number}" for number in range(40)], 8)
    rows, y = X.to_numpy()[:40].repeat(8, axis=0), (rng.permutation(40) % 2).repeat(8)
    rows += 0.05 * rng.normal(size=rows.shape)
    # Probabilities need chains of the default length.
    fitted = JumpDiffusionSelector(2, objective=objective, random_state=0)
    fitted.fit(rows, y, groups=patients)
    assert not fitted.found_signal_
    assert objective == "subsets" or max(fitted.interactions_.values()) < 0.9


@pytest.mark.parametrize(
    ("groups", "message"),
    [([1, 2], "inconsistent numbers"), ([None, 1] * 200, "missing"), ([1] * 400, "one value")],
)
def test_bad_groups_are_explained(groups, message, X, y):
    with pytest.raises(ValueError, match=message):
        selector().fit(X, y, groups=groups)


NUMBERS = {
    "decimals": lambda X: X.assign(a=X.a.map(lambda value: Decimal(repr(value)))),
    "text": lambda X: X.assign(a=X.a.map(repr)),
    "all text": lambda X: X.map(repr).astype("string"),
    "objects": lambda X: X.astype(object),
    "nullable": lambda X: X.astype("Float64"),
    "arrow": lambda X: pa.Table.from_pandas(X),
    "arrow types": lambda X: X.astype("double[pyarrow]"),
}


@pytest.mark.parametrize("convert", NUMBERS.values(), ids=NUMBERS)
def test_numbers_of_any_type_are_numbers(convert, X, y):
    X = X[["a", "b"]].round(3).mask(X.c > 2)
    fitted = selector(count=1, n_steps=2).fit(convert(X), y)
    assert fitted.dataset_.feature_names == ("a", "b", "a is missing", "b is missing")
    np.testing.assert_array_equal(fitted.dataset_.unfilled[:, :2], X)
    np.testing.assert_array_equal(fitted.transform(convert(X))[:, 0], X.a.fillna(X.a.median()))


@pytest.mark.parametrize("codes", [["1", "2", "3"], [f"0{2100 + n}" for n in range(20)]])
def test_a_few_numbered_levels_and_codes_stay_categories(codes, X, y):
    fitted = selector(n_steps=2).fit(X[["a"]].assign(k=np.resize(codes, 400)), y)
    assert fitted.dataset_.feature_names[1:] == tuple(f"k={code}" for code in codes)


DAYS = [date(2020, 1, 1) + timedelta(day) for day in range(400)]


def test_a_word_among_numbers_is_refused(X, y):
    with pytest.raises(ValueError, match=r"“k” holds numbers, but row 399 has “<0\.05”"):
        selector().fit(X.assign(k=[*map(str, np.arange(399) / 7), "<0.05"]), y)


@pytest.mark.parametrize(
    "values",
    [DAYS, [None, *DAYS[1:]], pd.period_range("2020", periods=400, freq="D"), list(map(str, DAYS))],
    ids=["dates", "dates and a gap", "periods", "text"],
)
def test_dates_of_any_type_are_numbers(values, X, y):
    fitted = selector(count=1, n_steps=2).fit(X[["a"]].assign(k=values), y)
    assert fitted.dataset_.X[1:, 1].tolist() == list(range(18263, 18662))


def test_a_column_that_hardly_repeats_is_set_aside_with_a_warning(X, y):
    with pytest.warns(UserWarning, match=r"Set aside as .*: “k”\. To use such a column"):
        fitted = selector(count=1, n_steps=2).fit(X[["a"]].assign(k=[f"n{day}" for day in DAYS]), y)
    assert fitted.dataset_.feature_names == ("a",)


def test_a_target_in_another_order_is_warned_of(X, y):
    with pytest.warns(UserWarning, match=r"pass y\.loc\[X\.index\]"):
        selector(n_steps=2).fit(X[["a", "b"]], y.sort_values())
    selector(n_steps=2).fit(X[["a", "b"]], y.set_axis(y.index + 1000))


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_new_gaps_are_filled_from_the_training_rows(container, X, y):
    fitted = selector(count=1, n_steps=2).fit(container(X[["a"]].to_numpy()), y)
    new = container(np.array([[np.nan], [np.inf], [7.0]]))
    assert fitted.transform(new)[:, 0].tolist() == [X.a.median(), X.a.max(), 7]


def test_the_regressor_takes_gaps_and_groups(X):
    model = JumpDiffusionRegressor(n_steps=20, n_chains=1, random_state=0)
    gappy = X.mask(X.t > 2)
    assert model.fit(gappy, 3 * X.a, groups=X.index // 2).score(gappy, 3 * X.a) > 0.85


def test_the_support_is_the_input_columns_that_are_used(X):
    frame = X[["a", "b"]].assign(site=np.resize(["Lyon", "Porto", "Rome"], 400), c=X.c)
    fitted = selector("evidence", 1).fit(frame, (frame.site == "Rome") & (frame.a > 0))
    assert fitted.get_support().tolist() == [True, False, True, False]
    assert fitted.get_support(indices=True).tolist() == [0, 2]
