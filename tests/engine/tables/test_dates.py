"""Dates and durations are numbers, and are shown as what they are."""

import numpy as np
import pandas as pd
import pytest

from jumpforest.engine import DataError, JumpDiffusionRegressor, select_features
from jumpforest.engine.forest.features.axes import ColumnAxis
from jumpforest.engine.forest.features.leaves import Leaf, Shape
from jumpforest.engine.forest.features.rules import formula, rule
from jumpforest.engine.forest.features.trees import RuleTree
from jumpforest.engine.forest.features.typed import TypedFeature
from jumpforest.engine.selection.results.applying import apply_result
from jumpforest.engine.storage.saved import read_run, result_file
from jumpforest.engine.tables.cleaning.encoder import Encoder
from jumpforest.engine.tables.dataset import Input
from jumpforest.engine.tables.reading import read_table

DAYS = pd.date_range("2023-01-01", periods=300)
NUMBERS = 19358 + np.arange(300)
SALES = 100 + 30 * (DAYS >= "2023-06-30") + np.random.default_rng(0).normal(0, 3, 300)


def table(values, **others):
    frame = pd.DataFrame({"when": values, **others, "sales": SALES[: len(values)]})
    return read_table(frame.to_csv(index=False).encode(), "sales.csv")


def read(values, time=None, **others):
    return table(values, **others).to_dataset("sales", time=time)


@pytest.mark.parametrize(
    ("form", "hours"),
    [
        *((form, 0) for form in ("%Y-%m-%d", "%Y/%m/%d", "%d-%m-%Y", "%m/%d/%Y", "%d.%m.%y")),
        *((form, 0) for form in ("%d %b %Y", "%B %d, %Y", "%d-%b-%y", "%A, %d %B %Y", "%d%b%Y")),
        ("%d/%m/%Y 18:00", 18),
        ("%m/%d/%Y 6:00:00 PM", 18),
        ("%Y-%m-%dT08:00:00+02:00", 6),
        ("%Y-%m-%dT06:00:00.000Z", 6),
    ],
)
def test_dates_are_days_since_1970_as_a_feature_and_as_the_time(form, hours):
    data = read(DAYS.strftime(form), time="when")
    assert data.X[:, 0].tolist() == data.times.tolist() == (NUMBERS + hours / 24).tolist()


@pytest.mark.parametrize(
    ("values", "numbers"),
    [
        (["2023-01", "2023-02", "2023-04"], [19358, 19389, 19448]),
        (["2023Q1", "2023Q2", "2023-Q3"], [19358, 19448, 19539]),
        (["Jan 2023", "February 2023", "Apr 2023"], [19358, 19389, 19448]),
        (["2023-01-01", "NA", "2023-01-05", "-"], [19358, 19360, 19362, 19360]),
        (["31/12/69", "1/1/70", "2/1/23"], [-1, 0, 19359]),
        (["1:30", "0:00:05.5", "26:00:00", "-0:01"], [5400, 5.5, 93600, -60]),
        (["1 day", "12 days", "3 days"], [1, 12, 3]),
        (pd.to_timedelta([-1, 30, 2], "h"), [-3600, 108_000, 7200]),
    ],
)
def test_periods_gaps_and_durations(values, numbers):
    assert read(values).X[:, 0].tolist() == numbers


@pytest.mark.parametrize(
    "values",
    [
        ["May", "June"],
        ["1.2.10", "1.3.11"],
        ["2011-12", "2012-13"],
        ["1:40", "1:80"],
        ["1-5", "6-10"],
    ],
)
def test_codes_that_resemble_times_stay_text(values):
    assert read(values * 3).inputs[0].level in values


def test_an_order_that_nothing_settles_is_not_guessed():
    values, why = ["01/02/2024", "03/02/2024", "04/05/2024"], "day or its month first"
    data = read(values, x=[1.5, 2, 7])
    assert data.feature_names == ("x",)
    assert why in " ".join(data.notes)
    with pytest.raises(DataError, match="day or its year first"):
        read(DAYS.strftime("%y-%m-%d"))
    for options in ({}, {"time": "when", "x": [1.5, 2, 7]}):
        with pytest.raises(DataError, match=why):
            read(values, **options)


@pytest.mark.parametrize("wrong", ["31/02/2023", "01/25/2023", "2023-13-01", "soon", "45000"])
def test_a_cell_that_is_no_date_is_named(wrong):
    with pytest.raises(DataError, match=f"holds dates, but line 42 has “{wrong}”"):
        read([*DAYS[:40].strftime("%d/%m/%Y"), wrong])


@pytest.mark.parametrize(
    ("values", "leaf", "as_rule", "as_formula"),
    [
        (DAYS, (19537.5, 1, "above"), "when ≥ 2023-06-30", "[when≥2023-06-30]"),
        (DAYS, (19537, 1, "at most"), "when ≤ 2023-06-29", "[when≤2023-06-29]"),
        (DAYS, (19537, 1, "excess"), "(when − 2023-06-29)₊", "max(when-(2023-06-29),0)"),
        (DAYS, (19537, 9, "rise"), "rise(when at 2023-06-29 ± 9 days)", None),
        (DAYS, (19537, 1.5, "within"), "2023-06-28 ≤ when ≤ 2023-06-30", None),
        (DAYS, (19537, 1.5, "outside"), "when < 2023-06-28 or when ≥ 2023-07-01", None),
        (DAYS[[0, 1, 5] * 3], (19359, 1, "is"), "when = 2023-01-02", "[when=2023-01-02]"),
        (DAYS + pd.Timedelta("1h"), (19537.25, 1, "above"), "when > 2023-06-29 06:00", None),
        (DAYS - DAYS[0], (11.5, 1, "above"), "when ≥ 12 days", None),
        ((DAYS - DAYS[0]) / 100, (5400, 1, "above"), "when > 1:30:00", "[when>1:30:00]"),
    ],
)
def test_rules_show_dates_and_can_be_typed_back(values, leaf, as_rule, as_formula):
    data, leaves = read(values), [Leaf(0, *leaf[:2], Shape(leaf[2]))]
    assert rule(leaves, data) == as_rule
    assert as_formula in (None, formula(leaves, data))
    assert TypedFeature.of(as_rule, data).matches(RuleTree.of(leaves))


def test_an_axis_is_labelled_with_dates():
    ticks = ColumnAxis.of(read(DAYS), "when", 50).ticks
    assert [text for _, text in ticks] == [str(np.datetime64(int(day), "D")) for day, _ in ticks]


def test_a_saved_result_reads_new_dates_in_the_order_that_it_learned():
    result = select_features(read(DAYS.strftime("%d/%m/%Y")), top=1, folds=2, chains=2, seed=0)
    assert result.ranking.features[0].name in ("when ≥ 2023-06-30", "when ≤ 2023-06-29")
    opened = read_run(result_file(result)).result
    for values in (["07/01/2023", "01/07/2023"], ["2023-01-07", "2023-07-01"]):
        columns = dict(apply_result(opened, table(values))[0])
        assert columns["when"] == values
        assert columns["predicted"] == pytest.approx([100, 130], abs=1.5)


def test_a_frames_dates_give_a_curve_over_dates():
    model = JumpDiffusionRegressor(random_state=0, n_chains=2).fit(DAYS.to_frame(name="day"), SALES)
    curve = model.effect("day")["mean"]
    assert curve["2023-07-10":].mean() - curve[:"2023-06-20"].mean() == pytest.approx(30, abs=1.5)
    new = pd.DataFrame({"day": ["2023-06-29", "2023-06-30"]})
    assert np.diff(model.predict(new)) == pytest.approx(30, abs=3)
    with pytest.warns(UserWarning, match="outside 2023-01-01 to 2023-10-27"):
        model.predict(pd.DataFrame({"day": pd.to_datetime(["2030-01-01"])}))


def test_dates_that_an_earlier_result_took_as_text_stay_text():
    encoder, new = Encoder((Input("when", "13/01/2023"),), {}), table(["13/01/2023", "14/01/2023"])
    assert encoder.encode({"when": new.column("when")}, new.places)[0].tolist() == [[1], [0]]


def test_a_duration_can_be_the_target():
    data = table(pd.to_timedelta(NUMBERS, "s")).to_dataset("when")
    assert data.y.tolist() == NUMBERS.tolist()
