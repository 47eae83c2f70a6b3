"""Which column is predicted and as what, which rows belong together, and which cells look wrong."""

import numpy as np
import pandas as pd
import pytest

from jumpforest.engine import DataError, read_dataset

N = 120
ROWS = np.arange(N)
A, B, NOISE = np.random.default_rng(0).standard_normal((3, N))
SITE = np.array(["Lyon", "Porto", "Graz"])[ROWS % 3]
SIGN = (A + NOISE > 0).astype(int)


@pytest.fixture
def read(tmp_path):
    def read(columns, *target, **options):
        pd.DataFrame({"a": A, "b": B} | columns).to_csv(tmp_path / "table.csv", index=False)
        return read_dataset(tmp_path / "table.csv", *target, **options)

    return read


@pytest.mark.parametrize(
    ("values", "task", "n_classes"),
    [
        (A + NOISE, "auto", 0),
        (ROWS**2, "auto", 0),
        (ROWS % 20 / 10, "auto", 0),
        (ROWS % 20 / 10, "classification", 20),
        (ROWS % 5 / 2, "auto", 5),
        (ROWS % 10, "auto", 10),
        (ROWS % 11, "auto", 0),
        (np.where(A < -1, 0, (11 + 3 * A).round()), "auto", 0),
        (np.repeat(range(6), [40, 35, 25, 12, 6, 2]), "auto", 0),
        (np.repeat(range(3, 9), [2, 8, 50, 45, 13, 2]), "auto", 6),
        (ROWS % 50, "classification", 50),
        (ROWS % 50, "regression", 0),
        (ROWS % 2, "regression", 0),
    ],
)
def test_a_target_is_classes_or_numbers(values, task, n_classes, read):
    data = read({"out": values}, "out", task=task)
    assert data.n_classes == n_classes
    assert (np.array(data.class_names, float)[data.y] if n_classes else data.y) == pytest.approx(
        values
    )


def test_an_exposure_of_0_leaves_its_row_out(read):
    data = read({"claims": ROWS % 4, "years": ROWS % 60 / 7}, "claims", exposure="years")
    assert data.X[:, 0].tolist() == np.delete(A, [0, 60]).tolist()
    assert "Left out, with an exposure of 0: lines 2, 62." in data.notes


def test_rows_without_a_numeric_target_are_left_out(read):
    data = read({"target": ["", "NA", "-", *NOISE[3:]]})
    assert (data.y.tolist(), data.X[:, 0].tolist()) == (NOISE[3:].tolist(), A[3:].tolist())


@pytest.mark.parametrize(
    ("values", "task", "cause"),
    [
        (SITE, "regression", "not all numbers: line 2 has “Lyon”"),
        (NOISE, "classification", "looks continuous"),
        (NOISE, "ranking", "auto, classification, regression"),
    ],
)
def test_a_task_that_does_not_fit_is_refused(values, task, cause, read):
    with pytest.raises(DataError, match=cause):
        read({"out": values}, "out", task=task)


@pytest.mark.parametrize("name", ["target", "Diagnosis", "y"])
@pytest.mark.parametrize("other", ["site", "group"])
def test_no_other_column_stands_in_for_the_one_named_as_target(name, other, read):
    if (name, other) != ("y", "group"):  # Those two names are equally weak.
        data = read({name: NOISE, other: SITE})
        assert (data.origin.label, data.is_numeric, data.warnings) == (name, True, ())
        with pytest.raises(DataError, match=f"“{name}” has one class only"):
            read({name: ["ill"] * N, other: SITE})
    else:
        assert "It could also be “y”" in read({name: NOISE, other: SITE}).warnings[0]


def test_a_coordinate_is_no_target(read):
    assert read({"x": NOISE, "y": NOISE**2, "site": SITE}).origin.label == "site"


def test_a_guess_among_several_names_the_others(read):
    columns = {"lived": SIGN, "port": SITE}
    (warning,) = read(columns).warnings
    assert "“port” is a guess. It could also be “lived”" in warning
    assert "as the target" in warning
    assert read(columns, "port").warnings == read(columns, drop=["lived"]).warnings == ()
    assert "could also be “price”" in read({"port": SITE, "price": NOISE}).warnings[0]
    assert read(columns, group="port").origin.label == "lived"


def test_a_table_of_measurements_takes_its_last_column_and_says_so(read):
    data = read({"price": NOISE})
    assert (data.origin.label, data.is_numeric) == ("price", True)
    assert "is a guess" in data.warnings[0]


def test_a_copy_of_a_numeric_target_draws_a_warning(read):
    (warning,) = read({"log": NOISE, "target": np.exp(NOISE / 4)}).warnings
    assert "without fail from: “log”." in warning


PATIENTS = ROWS // 4


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("patient_id", PATIENTS),
        ("patient", [f"P{number:02}" for number in PATIENTS]),
        ("Subject", 7 * PATIENTS),
        ("sampleID", [f"{number:03}" for number in PATIENTS]),
    ],
)
def test_an_identifier_that_repeats_gives_the_groups(name, values, read):
    data = read({name: values, "label": SIGN})
    assert (data.groups.tolist(), data.origin.group) == (PATIENTS.tolist(), name)
    assert data.feature_names == ("a", "b")
    assert f"Rows are grouped by “{name}”: 30 groups." in " ".join(data.notes)
    assert read({name: values, "label": SIGN}, drop=[name]).groups is None


@pytest.mark.parametrize(
    ("name", "values"), [("ward_id", ROWS % 4), ("who", [f"p{row // 2}" for row in ROWS])]
)
def test_other_columns_that_are_set_aside_and_repeat_draw_a_warning(name, values, read):
    data = read({name: values, "label": SIGN})
    assert data.groups is None
    assert f"“{name}” ({len(set(values))} values in 120 rows)" in data.warnings[0]
    assert "name it as the group" in data.warnings[0]
    grouped = read({name: values, "label": SIGN}, group=name)
    assert (len(set(grouped.groups)), grouped.warnings) == (len(set(values)), ())


def test_a_named_group_follows_the_rows_that_are_kept_and_is_no_feature(read):
    data = read({"site": ["", "", *SITE[2:]], "label": [*SIGN[:-1], ""]}, group="SITE")
    assert data.feature_names == ("a", "b")
    assert data.groups.tolist() == [3, 4, *np.unique(SITE, return_inverse=True)[1][2:-1]]


@pytest.mark.parametrize(
    ("group", "cause"),
    [("label", "both the target and the group"), ("one", "two different"), ("none", "no column")],
)
def test_an_unusable_group_is_refused(group, cause, read):
    with pytest.raises(DataError, match=cause):
        read({"one": [1] * N, "label": SIGN}, "label", group=group)


def changed(values, rows, value):
    return np.where(np.isin(ROWS, rows), value, values)


@pytest.mark.parametrize(
    ("values", "pointer"),
    [
        (changed(NOISE, [5], 999), "999 on line 7"),
        (changed(NOISE, [5, 9], -412.5), "-412.5 on lines 7, 11"),
        (changed(ROWS * 7 % 500, ROWS[::3], -99), "-99 on lines 2, 5, 8, 11, 14 and 35 more"),
        (changed(ROWS % 5 + 1, ROWS[:30], 9), "9 on lines 2, 3"),
        (changed(changed(NOISE, [0], -9999), [1], 9999), "-9999 on line 2; 9999 on line 3"),
        (changed(20 + ROWS % 60, [3, 4], -1), "-1 on lines 5, 6"),
    ],
)
def test_stray_cells_and_codes_are_pointed_at_and_kept(values, pointer, read):
    data = read({"x": values, "label": SIGN})
    assert f"“x” ({pointer}" in data.warnings[0]
    assert data.X[:, 2].tolist() == values.tolist()


@pytest.mark.parametrize(
    "values",
    [np.exp(1.5 * NOISE), ROWS % 10, ROWS % 100, ROWS % 3 - 1, ROWS == 0, (NOISE > 2) * NOISE],
    ids=["skewed", "digits", "up to 99", "signs", "rare", "mostly zero"],
)
def test_ordinary_columns_are_not_pointed_at(values, read):
    assert read({"x": values * 1, "label": SIGN}).warnings == ()
