"""Commands that arrive during a replay, or inside a step that would take minutes."""

import threading
import time
from dataclasses import replace

import pytest
from sklearn.naive_bayes import GaussianNB
from waiting import finish, settled, until

from jumpforest.engine import Settings, load_dataset
from jumpforest.engine.forest.chain.recipe import Recipe
from jumpforest.explorer.session.history.run import Run
from jumpforest.explorer.session.project import Opening
from jumpforest.explorer.session.workspace import Workspace

QUICK = Recipe(0, Settings(subset_size=2, subsets_per_step=4, sigma=0.2, first_jump_step=0))
FITTING = threading.Event()


class SlowClassifier(GaussianNB):
    def fit(self, X, y):
        FITTING.set()
        time.sleep(0.03)
        return super().fit(X, y)


ENDLESS = Recipe(0, replace(QUICK.settings, jump_rate=1e6), classifier=SlowClassifier())


@pytest.fixture
def open_player():
    workspaces = []

    def open_player(recipe=QUICK, step=0):
        workspaces.append(workspace := Workspace())
        workspace.open("own", "Toy", lambda: Opening(load_dataset("toy"), recipe, step))
        finish(workspace.player)
        return workspace.player

    yield open_player
    for workspace in workspaces:
        workspace.close()


def inside_a_step(player, command):
    FITTING.clear()
    getattr(player, command)()
    assert FITTING.wait(120)
    return player


@pytest.mark.parametrize("command", ["play", "step"])
def test_a_long_step_lets_other_chains_run_and_is_undone_by_pause(open_player, command):
    heavy, light = open_player(ENDLESS), open_player()
    before = settled(heavy).run.past.state
    inside_a_step(heavy, command)
    light.seek(200)
    assert settled(light).now.number == 200
    heavy.pause()
    assert settled(heavy).now.number == 0
    assert settled(heavy).run.past.state.generator == before.generator
    assert settled(heavy).run.past.state.weights.tolist() == before.weights.tolist()


def test_a_long_step_ends_with_its_page_and_its_thread_with_the_workspace(open_player):
    player = inside_a_step(open_player(ENDLESS), "play")
    player.set_watched(False)
    assert (settled(player).now.number, player.playing) == (0, False)
    player.set_watched(True)
    inside_a_step(player, "play").close()
    until(lambda: not player._thread.is_alive())


def test_a_replay_reaches_its_goal_whatever_is_asked_meanwhile(open_player):
    player = open_player()
    player.set_watched(False)  # So that the replay cannot end before the commands arrive.
    player.seek(300)
    player.suspend()
    player.step()
    player.change({"sigma": 0.1})
    finish(player)
    assert (player.frame.project.step, player.activity) == (301, "Replaying to step 301…")
    player.set_watched(True)
    snapshot = settled(player)
    assert (snapshot.now.number, snapshot.changes) == (301, ((301, ("sigma",)),))
    assert player.activity == ""


def test_pause_stops_a_long_replay_and_says_so(open_player):
    player = open_player(step=10**7)
    assert player.playing
    player.pause()
    assert settled(player).now.number == player.frame.project.step < 10**7
    assert (player.activity, player.remark) == ("", "The replay to step 10,000,000 was stopped.")


def test_the_first_run_stays_the_ghost_through_later_branches():
    run = Run(load_dataset("toy"), QUICK)
    run.seek(60)
    first = run.record
    for step, sigma in ((30, 0.1), (40, 0.3), (0, 0.4)):
        run.seek(step)
        run.change(replace(QUICK.settings, sigma=sigma))
        run.seek(50)
        assert run.ghost is first
