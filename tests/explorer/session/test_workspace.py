import doctest

import pytest
from sklearn.naive_bayes import GaussianNB
from waiting import finish, settled

from jumpforest.engine import JumpDiffusionSelector, load_dataset
from jumpforest.engine.forest.diagnostics.ensemble import Ensemble
from jumpforest.engine.forest.plugins.bundle import NO_PLUGINS
from jumpforest.engine.selection.fitting.request import Request
from jumpforest.explorer.serving import notebook
from jumpforest.explorer.session import selection
from jumpforest.explorer.session.project import Opening
from jumpforest.explorer.session.workspace import Workspace

BRIEF = Request(folds=2, chains=1, steps=20)


@pytest.fixture
def workspace():
    workspace = Workspace()
    workspace.open("toy", "Toy", lambda: Opening.of(load_dataset("toy")))
    settled(workspace.player)
    yield workspace
    workspace.close()


def select(workspace, request=BRIEF):
    workspace.selection.start(workspace.project, request)
    finish(workspace.selection)
    return workspace.project.result


def test_an_error_in_a_selection_is_shown_and_the_next_one_runs(workspace, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr(selection, "run_selection", lambda *_: 1 / 0)
        assert select(workspace) is None
    assert "ZeroDivisionError" in workspace.selection.error
    assert not workspace.selection.is_running(workspace.project)
    assert select(workspace)
    assert workspace.selection.error == ""


def test_a_cancelled_selection_keeps_the_last_result_and_is_taken_up_again(workspace, monkeypatch):
    starts, run_selection = [], selection.run_selection

    def cancel_after_the_ranking(dataset, state, follow, *rest):
        def spy(latest):
            if len(starts) == 1 and latest.ranking:
                workspace.selection.cancel()
            follow(latest)

        starts.append(state.n_fits_done)
        return run_selection(dataset, state, spy, *rest)

    first, second = select(workspace), Request(top=2, folds=2, chains=1, steps=20)
    monkeypatch.setattr(selection, "run_selection", cancel_after_the_ranking)
    assert select(workspace, second) is first
    assert select(workspace, second).work.request == second
    assert starts == [0, 1]


def test_the_example_of_explore_runs():
    failed, attempted = doctest.testmod(notebook)
    assert (failed, attempted > 0) == (0, True)


def test_a_selectors_own_classifier_goes_with_its_chain(workspace):
    wine = load_dataset("wine")
    selector = JumpDiffusionSelector(
        2, estimator=GaussianNB(), n_chains=1, n_steps=3, random_state=0
    )
    opening = notebook._opening(selector.fit(wine.X, wine.y), 0, NO_PLUGINS)
    chain = selector.replay(0)
    losses = [chain.step().loss for _ in range(3)]

    def shown_losses():
        return settled(workspace.player).record.steps["numbers"]["loss"][1:].tolist()

    workspace.open("own", "Wine", lambda: opening)
    assert shown_losses() == losses
    workspace.player.reset()
    workspace.player.seek(3)
    assert shown_losses() == losses
    recipe = settled(workspace.player).fresh_recipe
    ensemble = Ensemble(opening.dataset, recipe, 2, 16)
    ensemble.advance()
    assert ensemble.record.steps.loss[0] == losses[0]
