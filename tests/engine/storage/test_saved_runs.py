import io
import json
import os
import shutil
import zipfile
from dataclasses import replace
from functools import reduce
from operator import getitem, setitem
from pathlib import Path

import numpy as np
import pytest
from saving import run_file
from sklearn.naive_bayes import GaussianNB

from jumpforest.engine import Chain, DataError, Settings, load_dataset, open_run, resume_chain
from jumpforest.engine.forest.chain import scheduler
from jumpforest.engine.forest.chain.progress import ChainProgress, advance
from jumpforest.engine.forest.chain.recipe import Recipe
from jumpforest.engine.forest.plugins.files import gather_plugins
from jumpforest.engine.selection.fitting.request import Request
from jumpforest.engine.selection.results.select import prepare, run_selection
from jumpforest.engine.selection.results.state import SelectionState
from jumpforest.engine.storage.archive import write_atomically
from jumpforest.engine.storage.checkpoints import Checkpoint
from jumpforest.engine.storage.exports import ranking_csv, transformed_csv
from jumpforest.engine.storage.saved import read_run, result_file
from jumpforest.engine.tables.reading import read_table

FORMAT_1 = Path(__file__).parents[2] / "released/b0ce67e/format-1-result.jumpforest"


def edited(change):
    """The file of format 1, with its JSON document changed."""
    with zipfile.ZipFile(FORMAT_1) as old, zipfile.ZipFile(content := io.BytesIO(), "w") as new:
        change(document := json.loads(old.read("jumpforest.json")))
        new.writestr("jumpforest.json", json.dumps(document))
        for name in old.namelist()[1:]:
            new.writestr(name, old.read(name))
    return content.getvalue()


def test_a_resumed_chain_equals_an_unbroken_one(tmp_path):
    data, first = load_dataset("xor"), Settings(first_jump_step=0, loss="euclidean", start_size=8)
    recipe = Recipe(3, first).with_change(10, replace(first, sigma=0.1))
    chain = recipe.start(data)
    state = advance(chain, ChainProgress(recipe, 40, 0)).state
    (path := tmp_path / "run").write_bytes(run_file(data, recipe, state))

    resumed = resume_chain(path)
    assert open_run(path)[1:] == (recipe, 40)
    assert any(tree.children for tree in state.trees)
    for _ in range(30):
        ours, theirs = resumed.step(), chain.step()
        assert (ours.forest.trees, ours.time) == (theirs.forest.trees, theirs.time)
        np.testing.assert_array_equal(ours.weights, theirs.weights)


@pytest.mark.parametrize("n_steps", [0, 12])
@pytest.mark.parametrize("target", ["classes", "numbers"])
def test_a_resumed_evidence_chain_equals_an_unbroken_one(target, n_steps, tmp_path):
    data = load_dataset("wine")
    if target == "numbers":
        data = replace(data, y=data.X[:, 0] * (data.X[:, 1] > 2) + data.y, class_names=())
    recipe = Recipe(3, Settings(objective="evidence", warm_up_steps=0))
    chain = recipe.start(data)
    for _ in range(n_steps):
        chain.step()
    (path := tmp_path / "run").write_bytes(run_file(data, recipe, chain.state))

    resumed = resume_chain(path)
    assert bool(resumed.forest.trees) == bool(n_steps)
    for _ in range(10):
        ours, theirs = resumed.step(), chain.step()
        assert ours.forest.trees == theirs.forest.trees
        np.testing.assert_array_equal(ours.weights, theirs.weights)


def test_one_file_holds_a_live_chain_and_a_result_on_reordered_columns(result, frame, as_table):
    data, recipe = as_table(frame).to_dataset("kind"), Recipe(5, Settings())
    assert data.feature_names != result.dataset.feature_names
    chain = recipe.start(data)
    chain.step()
    run = read_run(run_file(data, recipe, chain.state, result))
    assert (run.dataset.feature_names, run.run.recipe, run.step) == (data.feature_names, recipe, 1)
    assert transformed_csv(run.result) == transformed_csv(result)
    assert run.result.ranking.chains[0].recipe == result.ranking.chains[0].recipe


def test_any_changed_or_added_byte_is_refused():
    toy, recipe = load_dataset("toy"), Recipe(0, Settings())
    content = run_file(toy, recipe, recipe.start(toy).state)
    for place in [*range(0, len(content), 29), *range(len(content) - 300, len(content))]:
        with pytest.raises(DataError):
            read_run(content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :])
    with pytest.raises(DataError, match="checksum"):
        read_run(content + b"\n")


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("chains 0 state weights", [np.nan, 0.5, 0.5]),
        ("chains 0 state weights", [-0.5, 0.5, 1.0]),
        ("chains 0 state weights", [0.0, 0.0, 0.0]),
        ("chains 0 state trees", [0, 0, 1]),
        ("chains 0 state time", np.inf),
        ("chains 1 ledger time", np.nan),
        ("chains 0 settings sigma", np.nan),
        ("selection ranking p_value", np.nan),
        ("selection ranking features 0 weight", np.nan),
        ("selection ranking features 0 factors 0 2", 0.0),
        ("selection ranking features 0 factors 0 3 0", "cube"),
        ("selection folds 0 all_columns", [7] * 40),
        ("selection request top", 2),
    ],
)
def test_an_impossible_value_is_refused(path, value):
    *steps, last = (int(key) if key.isdigit() else key for key in path.split())
    with pytest.raises(DataError, match="damaged"):
        read_run(edited(lambda document: setitem(reduce(getitem, steps, document), last, value)))


def test_a_run_on_a_users_classifier_names_it_and_is_never_replayed_without(tmp_path):
    data, recipe = load_dataset("wine"), Recipe(0, Settings(), classifier=GaussianNB())
    chain = recipe.start(data)
    (path := tmp_path / "run").write_bytes(run_file(data, recipe, chain.state))
    with pytest.raises(DataError, match=r"not loaded: classifier GaussianNB\(\)"):
        resume_chain(path)
    with pytest.raises(DataError, match=r"not by GaussianNB\(var_smoothing=1\)"):
        open_run(path, classifier=GaussianNB(var_smoothing=1))
    assert resume_chain(path, classifier=GaussianNB()).step().loss == chain.step().loss


def test_edges_and_planted_pairs_are_saved():
    for data in map(load_dataset, ("digits", "toy")):
        state = Chain(data, seed=0).state
        back = read_run(run_file(data, Recipe(0, Settings()), state)).dataset
        assert (back.planted, back.feature_names) == (data.planted, data.feature_names)
        np.testing.assert_equal(back.edges and vars(back.edges), data.edges and vars(data.edges))


def test_a_result_reads_back_the_same(result):
    run = read_run(result_file(result))
    assert run.result.ranking.features == result.ranking.features
    assert run.result.verdict() == result.verdict()
    assert transformed_csv(run.result) == transformed_csv(result)
    assert (run.dataset.origin, run.dataset.notes) == (result.dataset.origin, result.dataset.notes)
    np.testing.assert_array_equal(run.dataset.unfilled, result.dataset.unfilled)


def test_the_recipe_of_a_saved_result_replays_its_chain(result):
    run = read_run(result_file(result))
    data, recipe, step = run.dataset, run.run.recipe, run.step
    replayed = advance(recipe.start(data), ChainProgress(recipe, step, 0))
    np.testing.assert_array_equal(replayed.state.weights, run.run.past.state.weights)


@pytest.mark.parametrize("n_fits", [0, 2])
def test_a_selection_resumed_in_mid_fit_equals_an_unbroken_one(
    result, n_fits, tmp_path, monkeypatch
):
    monkeypatch.setenv("JUMPFOREST_CACHE", str(tmp_path))
    data, fresh, told = result.dataset, SelectionState(result.work.request), []

    def stop(work):
        if work.n_fits_done == n_fits and work.progress and work.progress.n_steps >= 70:
            checkpoint.follow(work)
            checkpoint.write()
            raise InterruptedError

    checkpoint = Checkpoint(data, fresh, told.append)
    with monkeypatch.context() as slow, pytest.raises(InterruptedError):
        slow.setattr(scheduler, "_ROUND_SECONDS", 0.0) or run_selection(data, fresh, stop)
    work = Checkpoint(data, fresh, told.append).state
    assert 0 < work.progress.n_steps < work.progress.total_steps
    resumed = run_selection(data, work)
    assert ranking_csv(resumed) == ranking_csv(result)
    np.testing.assert_equal(
        [vars(f) for f in resumed.work.folds], [vars(f) for f in result.work.folds]
    )

    assert Checkpoint(replace(data, y=1 - data.y), fresh, told.append).state is fresh
    with pytest.raises(DataError, match="checkpoint of an unfinished"):
        open_run(checkpoint.path)
    checkpoint.path.write_bytes(checkpoint.path.read_bytes()[:-30])
    assert Checkpoint(data, fresh, told.append).state is fresh
    assert [line.split()[0] for line in told] == ["Resuming", "Starting"]


def test_a_checkpoint_resumes_with_its_plug_in_unless_that_was_edited(tmp_path, monkeypatch):
    monkeypatch.setenv("JUMPFOREST_CACHE", str(tmp_path))
    file = Path(shutil.copy(Path(__file__).parents[3] / "examples/costly_columns.py", tmp_path))
    data, plugins, told = load_dataset("wine"), gather_plugins([file]), []
    request = Request(top=2, folds=2, chains=1, steps=8, plugins=plugins.names)
    data, fresh = prepare(data, request)

    def opened():
        return Checkpoint(data, fresh, told.append, [file], plugins)

    checkpoint = opened()
    run_selection(data, fresh, checkpoint.follow, plugins=plugins)
    checkpoint.write()
    assert opened().state.share_done > 0
    file.write_text(file.read_text(encoding="utf-8") + "# Edited.\n", encoding="utf-8")
    assert opened().state is fresh
    assert [line.split()[0] for line in told] == ["Resuming"]


def test_a_gap_with_the_bits_that_matlab_writes_is_saved():
    X = np.array([[1.5, -np.nan], [2.5, 1], [4, 2], [0.5, 7]])
    assert np.signbit(X[0, 1])
    np.savez(content := io.BytesIO(), X=X, y=[0, 1, 0, 1])
    data = read_table(content.getvalue(), "from MATLAB").to_dataset("y")
    back = read_run(run_file(data, Recipe(0, Settings()), Chain(data, seed=0).state)).dataset
    np.testing.assert_array_equal(back.unfilled, X)


def test_a_setting_that_a_file_predates_takes_its_default():
    content = edited(lambda document: document["chains"][0]["settings"].pop("screen_interactions"))
    assert read_run(content).run.recipe.settings.screen_interactions is False


REFUSED = {
    "empty": (lambda: b"", "not a run saved by jumpforest"),
    "a table": (lambda: b"a,b\n1,2\n", "not a run saved by jumpforest"),
    "another archive": (lambda: b"PK\x05\x06" + bytes(18), "not a run saved by jumpforest"),
    "cut short": (lambda: FORMAT_1.read_bytes()[:-100], "cut short"),
    "a changed byte": (lambda: (c := FORMAT_1.read_bytes())[:300] + b"??" + c[302:], "damaged"),
    "a newer format": (lambda: edited(lambda d: d.update(format=5)), "format 5 by a newer"),
    "a newer setting": (
        lambda: edited(lambda d: d["chains"][0]["settings"].update(heat=1)),
        "newer jumpforest, with the setting 'heat'",
    ),
    "other data": (lambda: edited(lambda d: d["data"]["class_names"].reverse()), "fingerprint"),
    "a leaf outside the table": (
        lambda: edited(lambda d: d["chains"][0]["state"]["trees"].__setitem__(0, 99)),
        "damaged",
    ),
}


@pytest.mark.parametrize(("make", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_bad_file_is_refused_with_its_cause(make, cause):
    with pytest.raises(DataError, match=cause):
        read_run(make())


def test_a_write_that_fails_leaves_the_old_file(tmp_path, monkeypatch):
    def fail(_):
        raise OSError("full")

    (path := tmp_path / "run").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="full"):
        write_atomically(path, b"new")
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [("run", b"old")]
