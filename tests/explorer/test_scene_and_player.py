import math
import threading
import time
from dataclasses import replace

import pytest
from waiting import settled

from jumpforest.engine import Chain, DataError, Settings, load_dataset
from jumpforest.engine.forest.chain.events import DecidedBy, Terms
from jumpforest.engine.forest.chain.recipe import Recipe
from jumpforest.engine.forest.moves import move_types
from jumpforest.explorer.app.scene import Scene, parse_query
from jumpforest.explorer.session.history.names import Names
from jumpforest.explorer.session.player import changed
from jumpforest.explorer.session.project import Opening
from jumpforest.explorer.session.worker import Worker
from jumpforest.explorer.session.workspace import Workspace
from jumpforest.explorer.tabs.chain.inspector.sentences import basis_of_decision, decision
from jumpforest.explorer.views.knobs import KNOBS, odds_knob
from jumpforest.explorer.widgets.style import shorten

QUICK = Settings(subset_size=2, subsets_per_step=4, first_jump_step=20, max_leaves=2, sigma=0.2)


@pytest.fixture
def workspace():
    workspace = Workspace()
    workspace.open("toy", "Toy", lambda: Opening(load_dataset("toy"), Recipe(3, QUICK)))
    settled(workspace.player)
    yield workspace
    workspace.close()


@pytest.fixture
def player(workspace):
    return workspace.player


@pytest.mark.parametrize("speed", [200, math.inf])
def test_the_seed_fixes_the_run_whatever_the_speed(player, speed):
    player.speed = speed
    player.play()
    settled(player, lambda frame: frame.snapshot.now.number >= 60)
    player.pause()
    now = settled(player).now
    chain = Chain(load_dataset("toy"), QUICK, seed=3)
    assert [chain.step() for _ in range(now.number)][-1].weights.tolist() == now.weights.tolist()


def test_next_jump_stops_at_the_first_accepted_one(player):
    player.step_to_jump()
    snapshot = settled(player)
    assert {mark.step for mark in snapshot.proposals if mark.accepted} == {snapshot.now.number}
    player.change({"jump_rate": 0.0})
    player.step_to_jump()
    assert settled(player).now.number == snapshot.now.number
    assert "Jumps are off" in player.remark


def test_a_change_lands_on_the_step_that_was_rewound_to(player):
    player.seek(900)
    settled(player)
    player.seek(420)
    player.change({"sigma": 0.1})
    assert settled(player).changes == ((420, ("sigma",)),)


def test_an_error_is_shown_and_the_player_goes_on(workspace, player):
    def missing():
        raise DataError("The file is missing.")

    workspace.open("own", "Broken", missing)
    assert settled(player).dataset.name == "Toy"
    assert player.error == "The file is missing."
    player.change({"sigma": -1})
    settled(player)
    assert "sigma must be" in player.error
    player.step()
    assert (settled(player).now.number, player.error) == (1, "")


def test_closing_ends_the_thread(player):
    player.play()
    player.close()
    player._thread.join(60)
    assert player._thread not in threading.enumerate()


def test_a_link_holds_the_run_with_its_changes(player):
    player.seek(30)
    settled(player)
    player.change({"diffusion": "euclidean", "jacobian": False})
    player.seek(50)
    settled(player)
    player.change({"sigma": 1 / 3})
    snapshot = settled(player)
    scene = Scene(tab="diagnostics", lesson="2-temperature", speed=math.inf).showing(
        player.frame.project, snapshot
    )
    again, problems = parse_query(scene.query())
    assert (again, problems) == (scene, [])
    assert again.recipe(snapshot.dataset) == snapshot.recipe
    assert again.step == 50


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ("sigma=hot", "sigma=hot was ignored: it must be a number"),
        ("sigma=nan", "sigma must be a number"),
        ("subset_size=0", "from 1 to 250"),
        ("subset_size=2.5", "whole number"),
        ("max_pairs=99999999", "at most 384"),
        ("loss=magic", "loss must be one of"),
        ("data=../secret", "choose from synthetic"),
        ("step=-1", "from 0 to"),
        ("colour=red", "no such setting"),
        ("fine_thresholds=false", "fine_thresholds=false was ignored: there is no such setting"),
        ("changes=5:corrected_law:false", "corrected_law=false was ignored: there is no such"),
        ("changes=x:sigma:1", "step=x was ignored"),
        ("changes=5:sigma", "it must be a number"),
    ],
)
def test_one_bad_value_is_reported_and_the_rest_apply(bad, message):
    scene, problems = parse_query(f"seed=7&{bad}&p_bud=0.5")
    (problem,) = problems
    assert message in problem
    assert scene.recipe(scene.read()) == Scene(seed=7, settings={"p_bud": 0.5}).recipe(scene.read())


@pytest.mark.parametrize("geometry", ["fisher", "euclidean"])
def test_both_ends_of_every_knob_run(geometry):
    base = changed(QUICK, {"diffusion": geometry, "first_jump_step": 0})
    for knob in (*KNOBS.values(), *map(odds_knob, move_types("subsets"))):
        is_menu = isinstance(knob.values, dict)
        stops = list(knob.values.values()) if is_menu else knob.stops(base)
        for value in (
            () if knob.name == "bandwidth" else stops if is_menu else (stops[0], stops[-1])
        ):
            chain = Chain(load_dataset("wine"), changed(base, {knob.name: value}), seed=0)
            assert [chain.step() for _ in range(3)][-1].weights.sum() == pytest.approx(1)


def test_a_refresh_leaves_an_error_on_the_page():
    worker = Worker("test")
    worker.submit(lambda: load_dataset("no such set"))
    worker.refresh()
    while worker.n_done < 2:
        time.sleep(0.01)
    worker.close()
    assert "no such set" in worker.error


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("mean radius", "mean radius"),
        ("GLUTATHIONE", "GLUTATHI…"),
        ("平均半径の標準偏差", "平均半径の標…"),
    ],
)
def test_wide_letters_take_more_room(name, shown):
    assert shorten(name, 12) == shown


def test_terms_that_cancel_are_not_given_as_the_reason():
    dataset = load_dataset("wine")
    chain = Chain(dataset, Settings(first_jump_step=0, jump_rate=50.0), seed=0)
    jump = next(jump for jump in chain.step().jumps if jump.basis != DecidedBy.IMPOSSIBLE)
    terms = Terms(error=-1.8, odds=-0.5, jacobian=2.4, reference=-2.4)
    sentence = decision(replace(jump, terms=terms, accepted=False), Names(dataset).tree, Settings())
    assert sentence.endswith("mainly because it raises the error.")


def test_a_verdict_is_one_sentence_that_says_what_it_rests_on():
    dataset, found = load_dataset("synthetic"), {}
    for sigma in (0.02, 1.0):
        chain = Chain(
            dataset, Settings(first_jump_step=0, max_pairs=6, sigma=sigma, jump_rate=50.0), seed=0
        )
        found |= {jump.basis: jump for _ in range(100) for jump in chain.step().jumps}
    for basis, words in (
        (DecidedBy.BOUND, "A bound decided"),
        (DecidedBy.UNRESOLVED, "Unresolved at the cap"),
        (DecidedBy.ESTIMATE, "from 6 pairs"),
        (DecidedBy.IMPOSSIBLE, "impossible"),
    ):
        jump = found[basis]
        assert words in basis_of_decision(jump, Settings())
        sentence = decision(jump, Names(dataset).tree, Settings())
        assert ("accepted" if jump.accepted else "rejected") in sentence.lower()
        assert sentence.index(".") == len(sentence) - 1
