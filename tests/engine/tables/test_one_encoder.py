"""A data frame, the same table in a file, and new rows of either give the same features."""

import io

import numpy as np
import pandas as pd
import pytest

from jumpforest.engine import JumpDiffusionSelector, select_features
from jumpforest.engine.selection.results.applying import apply_result
from jumpforest.engine.tables.cleaning.encoder import Encoder
from jumpforest.engine.tables.dataset import Input
from jumpforest.engine.tables.reading import read_table

pytestmark = pytest.mark.filterwarnings("ignore:Set aside as", "ignore:The chains disagree")

N_ROWS = 240
ROWS = np.arange(N_ROWS)
BASE = np.sin(ROWS).round(3)
LABELS = np.where(BASE + np.cos(3 * ROWS) > 0, "ill", "well")
DAYS = pd.date_range("2024-01-30", periods=N_ROWS)


def cycled(*values):
    return [values[row % len(values)] for row in ROWS]


# Each column k, with the features that it gives and their values in the first three rows.
AWKWARD = {
    "a few dates": (DAYS[ROWS % 3], {"k": [19752, 19753, 19754]}),
    "dates with gaps": (
        cycled(DAYS[0].date(), None, DAYS[2].date()),
        {"k": [19752, 19753, 19754], "k is missing": [0, 1, 0]},
    ),
    "a time for each row": (DAYS + pd.Timedelta("6h"), {"k": [19752.25, 19753.25, 19754.25]}),
    "spellings": (
        cycled("red", "Red ", "NA", "blue", "red", None),
        {"k is missing": [0, 0, 1], "k=blue": [0, 0, 0], "k=red": [1, 1, 0]},
    ),
    "the type category": (pd.Categorical(cycled("m", "f")), {"k=m": [1, 0, 1]}),
    "true and false": (ROWS % 3 == 0, {"k": [1, 0, 0]}),
    "true, false and gaps": (
        cycled(True, None, False, True),
        {"k": [1, 1, 0], "k is missing": [0, 1, 0]},
    ),
    "gaps and infinities": (
        cycled(np.nan, np.inf, 1.5, 2.5, 7),
        {"k": [2.5, 7, 1.5], "k is missing": [1, 0, 0]},
    ),
    "nullable integers": (
        pd.array(cycled(4, None, 1, 2), "Int64"),
        {"k": [4, 2, 1], "k is missing": [0, 1, 0]},
    ),
    "numbers as text": ([f"{row % 20}.5" for row in ROWS], {"k": [0.5, 1.5, 2.5]}),
    "prices": (cycled("$1,200.50", "$3.25", "$10"), {"k": [1200.5, 3.25, 10]}),
    "a constant": ([7] * N_ROWS, {}),
    "an empty column": ([np.nan] * N_ROWS, {}),
    "names": ([f"row {row}" for row in ROWS], {}),
}
FORMATS = {
    "csv": lambda frame, file: frame.to_csv(file, index=False),
    "semicolons": lambda frame, file: frame.to_csv(file, index=False, sep=";", decimal=","),
    "xlsx": lambda frame, file: frame.to_excel(file, index=False),
    "parquet": lambda frame, file: frame.to_parquet(file),
}


def saved(frame, form="csv"):
    FORMATS[form](frame, file := io.BytesIO())
    return read_table(file.getvalue(), "rows")


def fit(frame, count=1):
    options = {"objective": "subsets", "compose": False, "n_steps": 1, "n_chains": 1}
    return JumpDiffusionSelector(count, random_state=0, **options).fit(frame, LABELS)


@pytest.mark.parametrize(("values", "expected"), AWKWARD.values(), ids=AWKWARD)
def test_a_frame_and_its_files_give_the_same_features(values, expected):
    frame = pd.DataFrame({"patient_id": 7 * ROWS, "base": BASE, "k": values})
    data = fit(frame).dataset_
    assert data.feature_names == ("base", *expected)
    assert data.X[:3, 1:].T.tolist() == list(expected.values())
    for form in FORMATS:
        read = saved(frame.assign(label=LABELS), form).to_dataset("label")
        assert (read.inputs, read.reference_levels) == (data.inputs, data.reference_levels), form
        np.testing.assert_array_equal(read.X, data.X, form)


@pytest.fixture(scope="module")
def everything():
    columns = {name: values for name, (values, _) in AWKWARD.items()}
    return pd.DataFrame({"base": BASE} | columns)


@pytest.mark.parametrize("rows", [[1], [2, 5, 59]], ids=["one row", "three"])
def test_new_rows_get_the_features_that_they_had_in_training(everything, rows):
    data = fit(everything).dataset_
    fitted = fit(everything, len(data.feature_names))
    trained = fitted.transform(everything)
    assert trained.shape == data.X.shape
    np.testing.assert_array_equal(fitted.transform(everything.iloc[rows]), trained[rows])
    for feature, values in zip(fitted.fitted_features_, trained.T, strict=True):
        np.testing.assert_array_equal(values, feature.values(data.X))


@pytest.mark.parametrize("form", FORMATS)
def test_apply_gives_the_features_of_the_training_rows(everything, form, result_of_all):
    data, rows = result_of_all.dataset, [1, 2, 5, 59]
    columns = dict(apply_result(result_of_all, saved(everything.iloc[rows], form))[0])
    assert len(result_of_all.ranking.columns) == data.X.shape[1]
    for feature in result_of_all.ranking.features:
        np.testing.assert_array_equal(columns[feature.name], feature.values(data.X)[rows])


@pytest.fixture(scope="module")
def result_of_all(everything):
    data = saved(everything.assign(label=LABELS)).to_dataset("label")
    options = {"objective": "subsets", "products": False, "folds": 2, "chains": 1, "steps": 1}
    return select_features(data, top=data.X.shape[1], seed=0, **options)


def test_the_levels_of_runs_that_were_saved_earlier_are_still_found():
    encoder = Encoder(
        (Input("day", "2024-01-31 00:00:00"), Input("smoker", "True")),
        {"day": "2024-01-30 00:00:00", "smoker": "False"},
    )
    table = saved(pd.DataFrame({"day": DAYS[:2], "smoker": [True, False]}), "xlsx")
    X, notes = encoder.encode({name: table.column(name) for name in table.columns}, table.places)
    assert (X.tolist(), notes) == ([[0, 1], [1, 0]], [])


def test_a_price_that_an_earlier_run_took_as_a_category_is_still_found():
    encoder = Encoder((Input("price", "$3"),), {"price": "$10"})
    table = saved(pd.DataFrame({"price": ["$10", "$3"]}), "parquet")
    assert encoder.encode({"price": table.column("price")}, table.places)[0].tolist() == [[0], [1]]


def test_a_column_of_many_levels_is_noted_and_may_name_subjects():
    frame = pd.DataFrame({"k": [f"v{row % 60}" for row in ROWS]})
    data, fitted = saved(frame.assign(label=LABELS)).to_dataset("label"), fit(frame)
    assert "Each value became its effect on the target: “k” (60)." in data.notes
    np.testing.assert_array_equal(data.X, fitted.dataset_.X)
    with pytest.warns(UserWarning, match="New or rare values of “k”"):
        new = fitted.transform(pd.DataFrame({"k": ["v7", "V7 ", "w"]}))
    assert new[:, 0].tolist() == [data.level_effects["k"]["v7"]] * 2 + [0]
    assert "“k” (60 values in 240 rows)" in data.warnings[0]


def test_positions_count_the_columns_that_are_set_aside():
    fitted = fit(pd.DataFrame({"id": 7 * ROWS, "same": 1, "base": BASE}))
    assert fitted.feature_names_in_.tolist() == ["id", "same", "base"]
    assert (fitted.features_, fitted.get_support().tolist()) == ([(2,)], [False, False, True])


def test_a_frame_has_its_index_so_consecutive_numbers_are_a_feature():
    assert fit(pd.DataFrame({"t": ROWS, "base": BASE})).dataset_.feature_names == ("t", "base")


def test_a_constant_column_makes_up_the_count_that_is_asked_for():
    assert fit(pd.DataFrame({"same": 1, "base": BASE}), 2).features_ == [(1,), (0,)]
