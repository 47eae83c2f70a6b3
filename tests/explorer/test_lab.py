"""The lab's recorder and playhead, without a browser."""

import threading
import time
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from density.true_densities import BANANA, CLUSTERS

from jumpforest.engine import load_dataset
from jumpforest.engine.density.pursuit.frames import PursuitFrame
from jumpforest.engine.density.steps import FitStep
from jumpforest.engine.density.vectors import angle_between
from jumpforest.explorer.tabs.lab.data_menus import DataMenus
from jumpforest.explorer.tabs.lab.datasets import from_example
from jumpforest.explorer.tabs.lab.playhead import Playhead
from jumpforest.explorer.tabs.lab.recorded_fits import record_pursuit
from jumpforest.explorer.tabs.lab.recorder import FitRecorder


def wait(probe):
    deadline = time.monotonic() + 60
    while not probe():
        assert time.monotonic() < deadline
        time.sleep(0.002)


@pytest.fixture
def recorder():
    recorder = FitRecorder()
    yield recorder
    recorder.close()


def start(recorder, fit):
    recorder.start(lambda: from_example(BANANA, 0), None, fit)
    return recorder.recording


@pytest.fixture(scope="module")
def frames():
    steps = record_pursuit(CLUSTERS.draw(500, 0), "gaussian", "bfgs", 1, seed=0)
    return [step for step in steps if isinstance(step, PursuitFrame)]


def test_cancel_does_not_wait_for_a_step_and_nothing_runs_after_it(recorder):
    entered, released, reached = threading.Event(), threading.Event(), []

    def slow(_):
        yield "early"
        entered.set()
        released.wait(60)
        yield "late"
        reached.append("the next step")

    cancelled = start(recorder, slow)
    assert entered.wait(60)
    recorder.cancel()
    assert not cancelled.is_running
    released.set()
    following = start(recorder, lambda _: iter([FitStep("busy"), "frame"]))
    wait(lambda: following.is_finished)
    assert (cancelled.frames, reached, following.frames) == (["early"], [], ["frame"])


def test_an_error_stays_with_the_fit_that_raised_it(recorder):
    failed = start(recorder, lambda rows: record_pursuit(rows.X[:12], "gaussian", "bfgs", 1, 0))
    wait(lambda: not failed.is_running)
    assert "needs 30 distinct rows" in failed.error
    following = start(recorder, lambda _: iter(["frame"]))
    wait(lambda: not following.is_running)
    assert (following.error, following.is_finished) == ("", True)


def test_playing_shows_every_frame_and_turns_smoothly_within_a_climb(frames):
    playhead, seen, now = Playhead(), [], 0.0
    playhead.play(frames)
    while playhead.playing:
        playhead.tick(frames, now := now + 0.03, more_to_come=False)
        seen.append((playhead.position, playhead.loadings(frames)))
    assert {position for position, _ in seen} == set(range(len(frames)))
    turns = [
        angle_between(before, after)
        for (position, before), (_, after) in pairwise(seen)
        if frames[position].stage == "climbing"
    ]
    assert 0 < np.degrees(max(turns)) < 5


def test_playing_waits_at_the_end_for_a_fit_that_is_running(frames):
    playhead = Playhead()
    playhead.play(frames[:1])
    playhead.tick(frames[:1], 0.0, more_to_come=True)
    assert playhead.playing
    playhead.tick(frames[:1], 1.0, more_to_come=False)
    assert not playhead.playing


def test_skipping_stops_at_the_top_and_then_at_the_decision(frames):
    playhead, stages = Playhead(), [frame.stage for frame in frames]
    playhead.to_next_decision(frames)
    assert playhead.position == stages.index("accepted") - 1
    playhead.to_next_decision(frames)
    assert playhead.position == stages.index("accepted")


def test_a_column_chosen_of_one_table_is_not_taken_for_one_of_the_next():
    def showing(name):
        snapshot = SimpleNamespace(dataset=load_dataset(name), recipe=SimpleNamespace(seed=0))
        _, read, pair = rows.request(snapshot, needs_pair=True)
        rows.show(read(), needs_pair=True)
        return lambda: rows.request(snapshot, needs_pair=True)[2], pair

    rows = DataMenus()
    chosen, _ = showing("wine")
    rows.menus.edit("Second column", 9)
    assert chosen() == (0, 9)
    chosen, first = showing("moons")
    rows.menus.edit("Second column", 9)  # It was on its way from the browser.
    assert first == chosen() == (0, 1)
