"""The record, with no chain of ours behind it."""

import pickle

import numpy as np
import pytest

from jumpforest.engine import RunRecord
from jumpforest.engine.runs.events import Draw, RecordedJump
from jumpforest.engine.runs.layout import Layout, MoveInfo
from jumpforest.engine.runs.record import WINDOW, ChainRecord
from jumpforest.engine.runs.recorder import Recorder, relaid
from jumpforest.engine.runs.sizes import size_law
from jumpforest.engine.runs.thinning import size_in_bytes
from jumpforest.engine.runs.timeline import Timeline

BIRTH, DEATH = MoveInfo("birth", "birth", "death", "birth"), MoveInfo("death", "death", "birth", "")
LAYOUT = Layout(np.dtype([("loss", "f8")]), ("place",), (BIRTH, DEATH), ("prior", "odds"))
N_STEPS, LIMIT = 20_000, 500_000


def walk(n_steps):
    """Each step's draw and proposals. A component is named by the step of its birth."""
    rng, held = np.random.default_rng(0), ()
    for step in range(1, n_steps + 1):
        is_birth = not held or rng.random() < 0.4
        change = ((), (step,)) if is_birth else (held[:1], ())
        jump = RecordedJump(
            step, 0, BIRTH if is_birth else DEATH, rng.random() < 0.5, *change, (1, 2)
        )
        if jump.accepted:
            held = (*held, step) if is_birth else held[1:]
        places = np.array(held, float)[:, np.newaxis]
        yield Draw(step, held, np.ones(len(held)), places, {"loss": 1 / step}), [jump]


@pytest.fixture(scope="module")
def run():
    steps, recorder = list(walk(N_STEPS)), Recorder(ChainRecord.empty(LAYOUT), LIMIT)
    handed_out = []
    for draw, jumps in steps:
        recorder.add(draw, jumps)
        if draw.number == 7777:
            recorder.mark_change()
        if draw.number == 500:
            handed_out.append(recorder.record)
        assert draw.number % 500 or size_in_bytes(recorder.record) <= LIMIT
    return steps, recorder.record, handed_out[0]


def test_a_long_record_is_bounded_and_each_kept_step_is_true(run):
    steps, record, _ = run
    assert len(record.steps) < N_STEPS / 4
    assert record.is_whole(N_STEPS - WINDOW, N_STEPS)
    for row, number in enumerate(record.kept):
        draw, true = record.draw(row), steps[number - 1][0]
        assert (draw.components, draw.numbers) == (true.components, true.numbers)
        assert draw.parameters.tolist() == true.parameters.tolist()
    after = record.jumps_after
    assert record.proposals(after) == [jumps[0] for _, jumps in steps[after:]]


def test_counts_and_the_law_of_k_cover_the_steps_that_were_dropped(run):
    steps, record, _ = run
    jumps = [jumps[0] for _, jumps in steps[7777:]]
    for place, move in enumerate(LAYOUT.moves):
        own = [jump.accepted for jump in jumps if jump.move == move]
        assert record.counts(7777)[:2, place].tolist() == [len(own), sum(own)]
    sizes = np.bincount([len(draw.components) for draw, _ in steps[7777:]])
    np.testing.assert_allclose(
        size_law([record.sizes_after(7777)]).probability, sizes / sizes.sum()
    )


@pytest.mark.parametrize(("after", "last"), [(0, N_STEPS), (19_000, N_STEPS), (0, 900)])
def test_the_run_since_or_until_any_step_has_evenly_spaced_draws(run, after, last):
    part = run[1].until(last)
    kept = part.kept[part.evenly(after, 160)]
    assert 10 < len(kept) <= 160
    assert len(set(np.diff(kept))) == 1


def test_a_record_that_was_handed_out_never_changes(run):
    steps, _, early = run
    assert early.proposals(0) == [jumps[0] for _, jumps in steps[:500]]
    assert early.draw(-1).components == steps[499][0].components


def test_a_timeline_has_the_means_of_its_stretches(run):
    steps, _, early = run
    ends, losses = Timeline(early).means("loss")
    assert ends.tolist() == list(range(4, 501, 4))
    np.testing.assert_allclose(losses, (1 / np.arange(1, 501)).reshape(-1, 4).mean(axis=1))
    first = next(draw.components[0] for draw, _ in steps if draw.components)
    held = [first in draw.components for draw, _ in steps[:500]]
    assert (
        Timeline(early).weights((first,))[1][0].tolist()
        == np.reshape(held, (-1, 4)).mean(1).tolist()
    )


def test_a_run_goes_on_with_a_move_that_its_record_did_not_have(run):
    early, split = run[2], MoveInfo("split", "split", "split", "split")
    later = Layout(
        np.dtype([("new", "f8"), ("loss", "f8")]), ("place",), (split, DEATH), LAYOUT.terms
    )
    recorder = Recorder(relaid(early, later))
    draw = Draw(501, (), np.zeros(0), np.zeros((0, 1)), {"loss": 0.5, "new": 1.0})
    recorder.add(draw, [RecordedJump(501, 0, split, True)])
    record = RunRecord([recorder.record])
    assert record.moves.proposed.tolist() == [*early.counts(0)[0], 1]
    assert record.steps.loss.tolist()[-2:] == [1 / 500, 0.5]
    assert record.jumps.move.iloc[-1] == "split"


def test_draws_of_another_program_become_frames_and_can_be_pickled():
    chains = [[np.zeros((0, 2)), [[1, 2], [3, 4]]], [[[5, 6]]]]
    record = pickle.loads(pickle.dumps(RunRecord.from_draws(chains, ["a", "b"])))
    assert record.steps[["chain", "step", "k"]].values.tolist() == [[0, 1, 0], [0, 2, 2], [1, 1, 1]]
    assert record.components[["a", "b"]].values.tolist() == [[1, 2], [3, 4], [5, 6]]
