"""A fit is a set of chains that can be replayed, spread over workers, stopped and resumed."""

import io
from dataclasses import replace

import joblib
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.tree import DecisionTreeClassifier

from jumpforest.engine import Chain, JumpDiffusionSelector, Settings, Tree
from jumpforest.engine.forest.chain import scheduler
from jumpforest.engine.forest.chain.occupation import OccupationStats
from jumpforest.engine.forest.chain.progress import ChainProgress, advance
from jumpforest.engine.forest.chain.recipe import Recipe
from jumpforest.engine.forest.features.trees import Forest
from jumpforest.engine.tables.datasets.generated import make_synthetic

DATA = make_synthetic(n_rows=300, n_features=14)
SELECTOR = JumpDiffusionSelector(n_steps=40, anneal=True, random_state=5)
JUMPING = Settings(first_jump_step=0, subset_size=4)


def result(fitted):
    curve = fitted.cv_results_["brier"].tolist()
    return fitted.get_feature_names_out().tolist(), fitted.weights_.tolist(), curve


def contents(stats):
    return stats.features, stats.mean_weights.tolist(), stats.occupations.tolist()


@pytest.fixture(scope="module")
def unbroken():
    return clone(SELECTOR).fit(DATA.X, DATA.y)


@pytest.fixture
def short_slices(monkeypatch):
    monkeypatch.setattr(scheduler, "_ROUND_SECONDS", 0.0)


def replayed_occupation(chain, recipe, n_steps):
    stats, changes = OccupationStats(), dict(recipe.changes)
    for number in range(n_steps):
        chain.settings = changes.get(number, chain.settings)
        step = chain.step()
        if number >= n_steps // 2:
            stats.add(step)
    return stats


def test_each_recipe_replays_its_chain(unbroken):
    assert unbroken.n_steps_ == [40, 40]
    assert contents(unbroken.ledgers_[0]) != contents(unbroken.ledgers_[1])
    for recipe, stats in zip(unbroken.recipes_, unbroken.ledgers_, strict=True):
        chain = Chain(unbroken.dataset_, recipe.settings, seed=recipe.seed)
        assert contents(replayed_occupation(chain, recipe, 40)) == contents(stats)


def test_a_chain_on_a_users_classifier_replays_too():
    tree = DecisionTreeClassifier(max_depth=3, max_features=1)
    fitted = JumpDiffusionSelector(2, estimator=tree, ranking="weight", n_steps=6, n_chains=1)
    fitted.fit(DATA.X, DATA.y)
    again = replayed_occupation(fitted.replay(), fitted.recipes_[0], 6)
    assert contents(again) == contents(fitted.ledgers_[0])


def test_annealing_cools_the_last_quarter(unbroken):
    recipe = unbroken.recipes_[0]
    sigmas = np.array([recipe.settings_after(n).sigma for n in range(40)]) / recipe.settings.sigma
    assert (sigmas[:30] == 1).all()
    assert (np.diff(sigmas) <= 0).all()
    assert sigmas[-1] == pytest.approx(0.1)


@pytest.mark.slow
def test_the_result_is_the_same_in_two_processes(unbroken):
    assert result(clone(SELECTOR).set_params(n_jobs=2).fit(DATA.X, DATA.y)) == result(unbroken)


@pytest.mark.slow
def test_chains_and_folds_run_on_a_dask_cluster(unbroken):
    from dask.distributed import Client, LocalCluster, get_task_stream

    options = {"n_workers": 1, "threads_per_worker": 2, "dashboard_address": None}
    with (
        LocalCluster(host="127.0.0.1", **options) as cluster,
        Client(cluster),
        joblib.parallel_config(backend="dask"),
        get_task_stream() as stream,
    ):
        fitted = clone(SELECTOR).set_params(n_jobs=-1).fit(DATA.X, DATA.y)
    assert result(fitted) == result(unbroken)
    tasks = " ".join(str(task["key"]) for task in stream.data)
    assert "_slice" in tasks
    assert "_score" in tasks


@pytest.mark.usefixtures("short_slices")
@pytest.mark.slow
def test_a_stopped_fit_resumes_exactly(unbroken):
    seen = []

    def stop_at_step_25(progress):
        seen.append(progress)
        return progress.chains[0].n_steps == 25

    stopped = clone(SELECTOR).fit(DATA.X, DATA.y, callback=stop_at_step_25)
    assert (stopped.stopped_by_, stopped.n_steps_) == ("callback", [25, 25])
    assert (seen[-1].n_steps, seen[-1].total_steps) == (5 * 25, 5 * 40)
    for progress in seen[3], seen[-1]:
        resumed = clone(SELECTOR).fit(DATA.X, DATA.y, resume=progress)
        assert resumed.stopped_by_ is None
        assert result(resumed) == result(unbroken)
    with pytest.raises(ValueError, match="other parameters"):
        clone(SELECTOR).set_params(n_steps=41).fit(DATA.X, DATA.y, resume=seen[-1])
    with pytest.raises(ValueError, match="other data"):
        clone(SELECTOR).fit(DATA.X[:, ::-1], DATA.y, resume=seen[-1])


def test_a_time_budget_cuts_the_chains_short():
    fitted = JumpDiffusionSelector(5, n_steps=10**9, max_time=0.2).fit(DATA.X, DATA.y)
    assert fitted.stopped_by_ == "time"
    assert fitted.transform(DATA.X).shape == (300, 5)


@pytest.mark.usefixtures("short_slices")
def test_an_interrupt_keeps_the_slices_that_were_complete(monkeypatch):
    step = Chain.step

    def interrupted(chain):
        if chain.n_steps == 7:
            raise KeyboardInterrupt
        return step(chain)

    monkeypatch.setattr(Chain, "step", interrupted)
    with pytest.warns(UserWarning, match="interrupted"):
        fitted = JumpDiffusionSelector(3, objective="subsets").fit(DATA.X, DATA.y)
    assert (fitted.stopped_by_, fitted.n_steps_, len(fitted.features_)) == ("interrupt", [7, 7], 3)


@pytest.mark.parametrize("verbose", [True, False])
def test_progress_goes_to_standard_error(verbose, capsys):
    JumpDiffusionSelector(3, n_steps=10, n_chains=2, verbose=verbose).fit(DATA.X, DATA.y)
    printed = capsys.readouterr()
    assert ("20/20" in printed.err, printed.out) == (verbose, "")


def test_the_ledger_counts_a_leaf_set_once_in_the_chains_time():
    a, b, c = map(Tree.leaf, range(3))
    step, stats = Chain(DATA, JUMPING).step(), OccupationStats()
    twins = Forest([a.join(b).join(c), a.join(c).join(b), a])
    stats.add(replace(step, forest=twins, weights=np.array([0.5, 0.3, 0.2]), step_size=3.0))
    stats.add(replace(step, forest=Forest([b, a]), weights=np.array([0.4, 0.6]), step_size=1.0))
    assert stats.features == [(0, 1, 2), (0,), (1,)]
    np.testing.assert_allclose(stats.mean_weights, [0.6, 0.3, 0.1])
    np.testing.assert_allclose(stats.occupations, [0.75, 1, 0.25])


def test_slices_and_a_saved_ledger_change_nothing():
    start = ChainProgress(
        Recipe(3, JUMPING).with_change(20, replace(JUMPING, sigma=0.02)), 60, burn_in=10
    )
    whole, progress = advance(start.recipe.start(DATA), start), start
    while not progress.is_finished:
        progress, file = advance(start.recipe.start(DATA), progress, n_steps=7), io.BytesIO()
        np.savez(file, **progress.occupation.to_arrays())
        file.seek(0)
        progress = replace(progress, occupation=OccupationStats.from_arrays(np.load(file)))
    assert progress.n_steps == 60
    assert contents(progress.occupation) == contents(whole.occupation)
    assert start.occupation.time == 0
