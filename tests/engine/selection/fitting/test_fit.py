"""A fit runs in blocks, within a time limit, and its results hold no surprises."""

import inspect
from dataclasses import replace

import pytest

from jumpforest.engine import (
    JumpDiffusionSelector,
    Settings,
    load_dataset,
    select_features,
)
from jumpforest.engine.forest.chain import scheduler
from jumpforest.engine.forest.chain.progress import ChainProgress, advance
from jumpforest.engine.forest.chain.recipe import Recipe
from jumpforest.engine.selection.estimators import selector
from jumpforest.engine.selection.fitting.evidence import EvidenceStrategy
from jumpforest.engine.selection.fitting.fit import fit
from jumpforest.engine.selection.fitting.request import Request
from jumpforest.engine.storage.records import read_chain, write_chain
from jumpforest.engine.storage.saved import read_run, result_file

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

TOY = load_dataset("toy")
REQUEST = Request(top=None, objective="evidence", steps=20, chains=2)


@pytest.fixture
def asked(monkeypatch):
    """The chains' steps each time that a fit asks whether it is done, which it is at 50."""
    seen = []

    def more_steps(self, problem, chains):
        seen.append([chain.n_steps for chain in chains])
        return 15 if chains[0].n_steps < 50 else 0

    monkeypatch.setattr(EvidenceStrategy, "more_steps", more_steps)
    return seen


def draws(ranking):
    by_chain = ranking.posterior.by_chain
    return [[(s.n_steps, s.trees, s.weights.tolist()) for s in states] for states in by_chain]


@pytest.mark.slow
def test_a_fit_is_lengthened_between_blocks_however_it_is_run(asked, monkeypatch):
    whole = fit(TOY, REQUEST)
    assert (asked, whole.stopped_by) == ([[20, 20], [35, 35], [50, 50]], None)
    assert [n_steps for n_steps, *_ in draws(whole)[0]] == list(range(26, 51))
    assert draws(fit(TOY, replace(REQUEST, n_jobs=2))) == draws(whole)

    monkeypatch.setattr(scheduler, "_ROUND_SECONDS", 0.0)
    seen = []
    fit(TOY, REQUEST, seen.append)
    for n_steps in 20, 27, 50:
        assert seen[n_steps - 1].chains[0].n_steps == n_steps
        assert draws(fit(TOY, REQUEST, resume=seen[n_steps - 1])) == draws(whole)


@pytest.mark.usefixtures("asked")
@pytest.mark.parametrize(("n_steps", "stop"), [(20, "callback"), (50, None)])
def test_a_fit_stopped_at_the_end_of_a_block_is_cut_short_unless_it_was_done(n_steps, stop):
    ranking = fit(TOY, REQUEST, lambda progress: progress.n_steps == 2 * n_steps)
    assert (ranking.chains[0].n_steps, ranking.stopped_by) == (n_steps, stop)


def test_the_draws_of_a_lengthened_chain_stay_evenly_spaced_also_when_it_is_saved():
    recipe = Recipe(0, Settings(objective="evidence", jump_rate=1.0))
    first = advance(recipe.start(TOY), ChainProgress(recipe, 301, 150))
    longer = read_chain(write_chain(first.lengthened(301)), TOY.X.shape[1])
    steps = [state.n_steps for state in advance(recipe.start(TOY), longer).draws]
    assert steps == list(range(2, 603, 2))


def test_a_selection_that_runs_out_of_time_says_so_also_when_it_is_opened_again():
    result = select_features(TOY, top=2, folds=2, chains=2, steps=10**8, max_time=0.3)
    assert result.ranking.stopped_by == "time"
    assert "Time ran out in 3 of the 3 searches" in result.verdict()[1]
    assert read_run(result_file(result)).result.verdict() == result.verdict()


def test_a_selection_is_the_same_with_workers_and_time_to_spare():
    old = select_features(TOY, top=2, folds=2, seed=3, chains=2, steps=20)
    new = select_features(TOY, top=2, folds=2, seed=3, chains=2, steps=20, n_jobs=2, max_time=1e6)
    assert replace(new.work.request, max_time=None) == old.work.request
    assert (new.ranking.features, new.verdict()) == (old.ranking.features, old.verdict())


def test_a_selection_takes_settings_of_the_evidence():
    settings = Settings(objective="evidence", expected_trees=2.0, warm_up_steps=5)
    result = select_features(TOY, top=1, folds=2, chains=1, steps=20, settings=settings)
    assert result.ranking.chains[0].recipe.settings == settings


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"top": 0}, "top must be a whole number from 1 to 1000"),
        ({"folds": 21}, "folds must be"),
        ({"settings": {"sigma": 1.0}}, "settings must be a Settings"),
        ({"max_time": 0}, "max_time must be"),
        ({"n_jobs": 0}, "n_jobs must be"),
    ],
)
def test_a_selection_names_the_argument_at_fault(given, message):
    with pytest.raises(ValueError, match=message):
        select_features(TOY, **given)


def test_only_reading_the_curve_runs_its_folds_and_only_once(monkeypatch):
    fitted = JumpDiffusionSelector(objective="evidence", n_steps=20).fit(TOY.X, TOY.y)
    calls = []
    monkeypatch.setattr(selector, "fit", lambda *given: calls.append(given) or fit(*given))
    assert "features_" in dir(fitted)
    inspect.getmembers(fitted)
    fitted._repr_mimebundle_()
    assert not calls
    assert fitted.cv_results_["n_features"].tolist() == [1, 2, 3]
    assert "cv_results_" in dir(fitted)
    assert len(calls) == 1


def test_a_feature_that_no_chain_visited_is_said_to_come_from_the_screen():
    options = replace(REQUEST, top=30, steps=2, products=False)
    xor = load_dataset("xor")
    ranking = fit(replace(xor, y=(xor.X[:, 5] > 0).astype(int)), options)
    states = [state for chain in ranking.chains for state in chain.draws]
    visited = {tree.columns[0] for state in states for tree in state.trees}
    sources = {(f.factors[0].column in visited, f.source) for f in ranking.features}
    assert sources == {(True, "chain"), (False, "screen")}
