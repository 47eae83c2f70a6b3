import csv
import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_selection import f_classif

from jumpforest.engine import (
    DataError,
    Dataset,
    JumpDiffusionSelector,
    load_dataset,
    select_features,
)
from jumpforest.engine.forest.features.leaves import PLAIN, Feature, Leaf
from jumpforest.engine.forest.features.scores import f_test_order
from jumpforest.engine.selection.fitting.request import SAVED
from jumpforest.engine.selection.results import select
from jumpforest.engine.selection.results.applying import apply_result
from jumpforest.engine.storage.exports import ranking_csv, to_csv, transformed_csv
from jumpforest.engine.tables.readers.columns import tidy
from jumpforest.engine.tables.reading import read_table

QUICK = {"folds": 3, "chains": 1, "steps": 40}


def dataset_of(X, y):
    names = tuple(f"x{i}" for i in range(X.shape[1]))
    return Dataset("made", X, np.asarray(y), names, tuple(map(str, range(max(y) + 1))))


def rows_of(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))


def test_a_pair_that_the_f_test_misses_is_found(result):
    errors = result.errors
    assert result.table().feature[0] == "z(u)·z(v)"
    # No column tells anything alone, and 0.35 is over four standard errors below a half.
    assert errors.selected.min() < 0.25 < 0.35 < errors.f_test[0]
    assert result.verdict()[0].startswith("The selected features beat chance")
    assert result.confusion.sum(axis=1).tolist() == np.bincount(result.dataset.y).tolist()
    assert 1 - np.trace(result.confusion) / 240 == pytest.approx(errors.selected[-1])


def test_wide_noise_does_not_beat_chance():
    """Features chosen on all 60 rows would classify them well."""
    X = np.random.default_rng(0).normal(size=(60, 600))
    found = select_features(dataset_of(X, np.arange(60) % 2), **QUICK)
    assert min(found.errors.selected[-1], found.errors.f_test[-1]) > 0.3
    assert found.verdict()[0].startswith("Nothing beats chance")


def test_each_fold_fills_its_gaps_from_its_own_rows(result, monkeypatch):
    seen, rank = [], select._rank
    monkeypatch.setattr(select, "_rank", lambda data, *r: seen.append(data) or rank(data, *r))
    data, work = result.dataset, replace(result.work, folds=())
    select.run_selection(data, work)
    place, medians = data.feature_names.index("gappy"), set()
    for fold, (train, test) in zip(seen, select.make_folds(data, 3, 0), strict=True):
        raw = data.unfilled[train, place]
        medians.add(median := np.median(raw[np.isfinite(raw)]))
        assert set(fold.X[np.isnan(raw), place]) == {median}
        assert sorted([*train, *test]) == list(range(240))
    assert len(medians) > 1


def test_the_order_of_the_columns_does_not_matter(result, frame, as_table):
    data = as_table(frame.iloc[:, ::-1]).to_dataset("kind")
    given = {name: getattr(result.work.request, name) for name in SAVED if name != "plugins"}
    assert ranking_csv(select_features(data, **given)) == ranking_csv(result)


@pytest.mark.parametrize("name", ["xor", "synthetic"])
def test_a_ranking_computes_what_the_selector_does(name):
    whole = load_dataset(name)
    data = replace(whole, X=whole.X[:500].astype(float), y=whole.y[:500])
    ranking = select_features(data, top=5, folds=2, chains=1, steps=40).ranking
    selector = JumpDiffusionSelector(5, n_chains=1, n_steps=40, random_state=0).fit(data.X, data.y)
    new = whole.X[500:].astype(float)
    np.testing.assert_allclose(ranking.transform(new), selector.transform(new), atol=1e-9)
    assert any(len(feature.factors) > 1 for feature in ranking.features)


def test_the_f_test_orders_columns_as_scikit_learn_does():
    wine = load_dataset("wine")
    expected = np.argsort(-f_classif(wine.X, wine.y)[0]).tolist()
    assert f_test_order(np.c_[wine.X, np.full(178, 0.1)], wine.y).tolist() == [*expected, 13]


@pytest.mark.parametrize("y", [[0, 0, 1, 1], [0, 0, 0, 1, 1, 1, 2], [0] * 20 + [1, 1]])
def test_tiny_tables_and_classes_get_a_verdict(y):
    X = np.random.default_rng(0).normal(size=(len(y), 2))
    found = select_features(dataset_of(X, y), top=2, chains=1, steps=10)
    assert (len(found.table()), found.confusion.sum(), found.beats_chance) == (2, len(y), False)


def test_two_classes_need_two_rows_each():
    with pytest.raises(DataError, match="two rows each"):
        select_features(dataset_of(np.eye(4), [0, 0, 0, 1]))


def with_features(result, *names):
    features = tuple(
        Feature(name, (Leaf(result.dataset.feature_names.index(name), 0, 1, PLAIN),), 0, 0, 0)
        for name in names
    )
    return replace(
        result, work=replace(result.work, ranking=replace(result.ranking, features=features))
    )


def test_applying_to_the_same_rows_gives_the_same_features(result, frame, as_table):
    columns = dict(apply_result(result, as_table(frame.drop(columns="kind").iloc[:, ::-1]))[0])
    values = np.column_stack([columns[name] for name in result.table().feature])
    np.testing.assert_array_equal(values, result.ranking.transform(result.dataset.X))
    assert columns["name"] == frame.name.tolist()
    assert np.mean(columns["predicted"] == frame.kind) > 0.85


def test_new_rows_are_filled_and_coded_as_the_old_ones_taught(result, frame):
    table = read_table(b"Gappy,site\n,NORTH\n100,west\n", "new.csv")
    columns, notes = apply_result(with_features(result, "gappy", "site=north"), table)
    assert dict(columns)["gappy"].tolist() == [frame.gappy[np.isfinite(frame.gappy)].median(), 100]
    assert dict(columns)["site=north"].tolist() == [1, 0]
    assert any("“west”" in note for note in notes)


@pytest.mark.parametrize(
    ("text", "cause"), [(b"a,b\n1,2\n", "lacks.*“gappy”"), (b"gappy,b\n1,2\nlow,3\n", "line 3 has")]
)
def test_new_rows_that_do_not_fit_are_refused(result, text, cause):
    with pytest.raises(DataError, match=cause):
        apply_result(with_features(result, "gappy"), read_table(text, "new.csv"))


@pytest.mark.parametrize("text", [b"name,site,u\nr7,north,1\n", b"site,u,name\nnorth,1,r7\n"])
def test_a_single_new_row_keeps_its_identifier(result, text):
    columns, _ = apply_result(with_features(result, "u"), read_table(text, "new.csv"))
    assert columns[0] == ("name", ["r7"])


def test_a_category_never_passes_for_the_identifier_of_new_rows(result):
    table = read_table(b"site,u\nnorth,1\nsouth,2\n", "new.csv")
    assert apply_result(with_features(result, "u"), table)[0][0] == ("line", ["2", "3"])


def test_a_file_and_a_data_frame_give_the_same_indicators(as_table):
    frame = pd.DataFrame(
        {"sex": list("mf" * 6), "c": ["b", None, "A"] * 4, "x": np.arange(12) ** 2}
    )
    read = as_table(frame.assign(y=[0, 0, 1] * 4)).to_dataset("y")
    fitted = JumpDiffusionSelector(1, n_steps=1).fit(frame, read.y).dataset_
    assert read.feature_names == fitted.feature_names
    assert read.feature_names == ("sex=m", "c is missing", "c=A", "c=b", "x")
    assert read.inputs == fitted.inputs
    assert read.reference_levels == fitted.reference_levels == {"sex": "f"}
    np.testing.assert_array_equal(read.X, fitted.X)


def test_exports_hold_no_live_formula(result):
    chosen = with_features(result, "=noise", "u")
    header, *rows = rows_of(transformed_csv(chosen))
    assert header == ["name", "'=noise", "u", "kind"]
    assert {row[-1] for row in rows} == {"'@same", "other"}
    assert any(row[2].startswith("-") for row in rows)
    assert rows_of(ranking_csv(chosen))[1][:2] == ["1", "'=noise"]


WORDS = st.text('ab é窗,;\t|"=+@<\n', max_size=6).map(lambda text: tidy(f"{text}q"))


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.data(), st.lists(WORDS, min_size=2, max_size=5, unique=True), st.integers(1, 6))
def test_any_table_that_is_written_reads_back_the_same(data, names, n_rows):
    def cells(kind):
        return data.draw(st.lists(kind, min_size=n_rows, max_size=n_rows))

    texts = cells(WORDS.map(lambda word: f"{word}z"))
    numbers = {name: cells(st.floats()) for name in names[1:]}
    table = read_table(to_csv([(names[0], texts), *numbers.items()]), "written.csv")
    assert table.columns == tuple(names)
    assert table.column(names[0]).cells() == texts
    for name, values in numbers.items():
        np.testing.assert_array_equal(table.column(name).numbers, values)
