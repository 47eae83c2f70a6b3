"""Files written by the first release. They are never written again: every release opens them."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

from jumpforest.engine import DataError, open_run, resume_chain
from jumpforest.engine.selection.evaluation.cross_validation import curve_sizes
from jumpforest.engine.selection.fitting.request import Request
from jumpforest.engine.selection.results.applying import apply_result
from jumpforest.engine.storage.archive import unpack
from jumpforest.engine.storage.saved import read_run
from jumpforest.engine.tables.dataset import Origin
from jumpforest.engine.tables.reading import read_table

RESULT = Path(__file__).with_name("format-1-result.jumpforest")
CHAIN = Path(__file__).with_name("format-1-chain.jumpforest")


@pytest.fixture(scope="module")
def saved():
    return read_run(RESULT.read_bytes()).result


def test_the_data(saved):
    data = saved.dataset
    assert (data.name, data.class_names) == ("rows.csv", ("other", "same"))
    assert data.feature_names == ("site=north", "site=south", "u", "v", "w")
    assert (data.X[1].tolist(), np.bincount(data.y).tolist()) == (
        [0, 1, 1.1, -1.54, 0.36],
        [37, 43],
    )
    np.testing.assert_array_equal(data.unfilled[[4, 9, 11], 4], [np.nan, np.nan, np.inf])
    assert (len(data.notes), data.notes[0]) == (5, "Dropped: “spare”.")
    inputs = ("site", "north"), ("site", "south"), ("u", None), ("v", None), ("w", None)
    rows = tuple(f"r{row}" for row in range(80))
    assert data.origin == Origin("kind", None, False, ("spare",), inputs, "name", rows)


def test_the_ranking_and_its_errors(saved):
    assert saved.work.request == Request(
        top=3, seed=1, folds=2, chains=2, steps=60, objective="subsets"
    )
    table = saved.table()
    assert table.feature.tolist() == ["z(u)·z(v)", "u", "site=north"]
    measures = [[0.597, 1, 1], [0.091, 0.333, 0], [0.071, 0.467, 0.5]]
    np.testing.assert_allclose(table[["weight", "occupation", "agreement"]], measures, atol=1e-3)
    assert np.log10(saved.ranking.p_value) == pytest.approx(-17.567, abs=1e-3)
    assert saved.confusion.tolist() == [[37, 0], [0, 43]]
    assert [*saved.errors.f_test, saved.errors.all_columns] == pytest.approx(
        [0.475, 0.5, 0.2375, 0.1]
    )


def test_the_sizes_that_the_rows_of_guesses_stand_for():
    sizes = [1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 50, 75, 100, 150, 200, 300, 500, 1000]
    assert curve_sizes(1000).tolist() == sizes


def test_the_chains_of_the_result(saved):
    first, second = saved.ranking.chains
    assert (first.recipe.seed, second.recipe.seed) == (1826077032, 1838233708)
    assert (first.n_steps, first.length, first.burn_in) == (60, 60, 30)
    assert [tree.columns for tree in first.state.trees] == [(2, 3), (0,), (4,)]
    written = unpack(RESULT.read_bytes())["chains"][0]["settings"]
    assert len(written) == 34
    assert written.items() <= asdict(first.recipe.settings).items()
    pair = [c.occupation.mean_weights[c.occupation.features.index((2, 3))] for c in (first, second)]
    assert np.mean(pair) == pytest.approx(0.597, abs=1e-3)


def test_the_result_applies_to_new_rows(saved):
    new = read_table(b"u,v,site\n2,2,north\n2,-2,south\n", "new.csv")
    columns = dict(apply_result(saved, new)[0])
    assert columns["predicted"] == ["same", "other"]
    assert columns["site=north"].tolist() == [1, 0]
    u, v = saved.dataset.X.T[2:4]
    product = (2 - u.mean()) / u.std() * (np.array([2, -2]) - v.mean()) / v.std()
    np.testing.assert_allclose(columns["z(u)·z(v)"], product)


def test_a_live_chain_with_a_change_of_settings():
    data, recipe, step = open_run(CHAIN)
    assert (data.X.shape, data.planted, recipe.seed, step) == ((120, 3), ((0, 1), (2,)), 3, 40)
    assert [recipe.settings_after(n).sigma for n in (9, 10)] == [0.045, 0.1]
    history = unpack(CHAIN.read_bytes())["history"]
    assert (history["steps"][-1], history["sizes"][:4].tolist()) == (40, [4, 4, 3, 1])

    chain = resume_chain(CHAIN)
    assert ([tree.columns for tree in chain.forest.trees], chain.weights.tolist()) == (
        [(0, 1)],
        [1],
    )
    assert (chain.settings.sigma, chain.time) == (0.1, pytest.approx(16))
    assert chain.state.generator["state"]["state"] == 219479506833751374734903233690431253226
    assert chain.step().number == 41


def test_a_cut_anywhere_is_refused_and_a_changed_byte_never_changes_the_result(saved):
    content = RESULT.read_bytes()
    for place in range(0, len(content), 41):
        with pytest.raises(DataError):
            read_run(content[:place])
        try:
            run = read_run(content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :])
        except DataError:
            continue
        # A zip file has dates and other fields that nothing reads.
        assert run.result.ranking.features == saved.ranking.features
        np.testing.assert_equal(run.result.errors, saved.errors)
