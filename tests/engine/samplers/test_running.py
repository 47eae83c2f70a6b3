import numpy as np
import pandas as pd
import pytest
from planted import Wanderer

from jumpforest.engine import (
    ChangePointSampler,
    DataError,
    MixtureSampler,
    PluginError,
    check_sampler,
    diagnose,
    read_record,
    run_sampler,
    save_record,
)
from jumpforest.engine.samplers.harness import Harness
from jumpforest.engine.samplers.live import LiveRun
from jumpforest.explorer.session.samplers.project import with_code


def to(run, goal):
    while run.n_steps < goal:
        run.hurry(goal)
    return run


def test_the_record_is_that_of_a_plain_loop():
    sampler, rng = ChangePointSampler(), np.random.default_rng([7, 1])
    state, sizes, fits = sampler.draw_prior(rng), [], []
    for _ in range(500):
        for kernel in sampler.kernels.values():
            state = kernel(state, sampler.data, rng)
        sizes.append(len(state.heights) - 1)
        fits.append(sampler.log_likelihood(state, sampler.data))
    record = run_sampler(sampler, 500, 2, seed=7)
    steps = record.steps.query("chain == 1")
    assert (steps.k.tolist(), steps.log_likelihood.tolist()) == (sizes, fits)
    last = record.components.query("chain == 1 and step == 500")
    assert last.time.tolist() == state.edges[1:-1]
    assert (
        record.chains[1].draw(-1).curve.tolist() == sampler.curve(state, record.info.grid).tolist()
    )
    moves = record.moves.query("chain == 1").set_index("move")
    assert moves.proposed[["height", "shift"]].tolist() == [500, 500]
    assert (
        moves.accepted["birth"] - moves.accepted["death"] == sizes[-1] - record.chains[1].sizes[0]
    )
    jumps = record.jumps.query("basis == 'exact'")
    assert (jumps.accepted == (jumps.log_ratio >= jumps.log_uniform)).all()
    assert jumps.step.min() == 351


@pytest.mark.parametrize("kind", [Wanderer, ChangePointSampler])
def test_single_steps_stretches_and_workers_take_one_path(kind):
    record = run_sampler(kind, 700, 2, seed=2)
    first, second = (own.drop(columns="chain") for _, own in record.components.groupby("chain"))
    assert first.to_numpy().tolist() != second.to_numpy().tolist()
    singly = LiveRun.start(record.source, 2)
    for _ in range(700):
        singly.advance()
    quickly = to(LiveRun.start(record.source, 2), 700)
    for other in (singly.record, quickly.record, run_sampler(kind, 700, 2, seed=2, n_jobs=2)):
        pd.testing.assert_frame_equal(other.components, record.components)
    quickly.cursor.seek(300)  # Its proposals were not kept, so the steps are taken again.
    singly.cursor.seek(300)
    assert quickly.cursor.record.proposals(200) == singly.cursor.record.proposals(200)


@pytest.mark.parametrize("limit", [0, 40, 380])
def test_an_exception_names_its_step_and_keeps_the_steps_before(limit):
    with pytest.raises(PluginError, match="`walk` raised KeyError") as caught:
        run_sampler(Wanderer(limit), 400, 2)
    assert (caught.value.step, len(caught.value.record.steps)) == (limit + 1, 2 * limit)
    assert 'raise KeyError("too old")' in caught.value.trace


def test_a_live_run_goes_on_from_before_an_exception_as_if_there_had_been_none():
    whole, sampler = run_sampler(Wanderer, 600), Wanderer(300)
    run = LiveRun.start(run_sampler(sampler, 1).source)
    with pytest.raises(PluginError):
        to(run, 600)
    sampler.limit = np.inf
    pd.testing.assert_frame_equal(to(run, 600).record.components, whole.components)


def test_a_knob_holds_from_the_end_of_the_run_and_leaves_the_sampler_as_it_was():
    sampler = Wanderer()
    run = LiveRun(run_sampler(sampler, 30))
    run.cursor.seek(10)
    assert run.change({"stride": 0.0}) == 30
    places = to(run, 500).record.components.query("chain == 2").place.to_numpy()
    assert (np.diff(places[:30]) != 0).all()
    assert (places[30:] == places[29]).all()
    assert sampler.stride == 1
    assert "470 draws since the change at step 30" in diagnose(run.record).notes[0]


def test_a_saved_run_opens_without_code_and_goes_on_only_with_the_same_code(tmp_path):
    run = LiveRun(run_sampler(Wanderer, 200))
    run.change({"stride": 0.5})
    save_record(to(run, 260).record, path := tmp_path / "run.jumpforest")
    saved = read_record(path)
    pd.testing.assert_frame_equal(saved.components, run.record.components)
    assert not LiveRun(saved).has_code
    resumed = LiveRun(with_code(saved, {"own": Harness(Wanderer)}))
    pd.testing.assert_frame_equal(
        to(resumed, 300).record.components, to(run, 300).record.components
    )

    edited = Wanderer()
    edited.kernels["again"] = edited.walk
    stuck = LiveRun(with_code(saved, {"own": Harness(edited)}))
    with pytest.raises(DataError, match="now takes another path"):
        stuck.advance()
    pd.testing.assert_frame_equal(stuck.record.components, saved.components)


@pytest.mark.parametrize("kind", [ChangePointSampler, MixtureSampler])
def test_with_the_data_off_a_classic_returns_its_prior(kind):
    sampler = kind(most=6)
    sizes = diagnose(run_sampler(sampler, 4000, use_data=False)).sizes
    assert (np.abs(sizes.probability - pd.Series(sampler.size_prior)) < 3 * sizes.error).all()


@pytest.mark.slow
@pytest.mark.parametrize("kind", [ChangePointSampler, MixtureSampler])
def test_the_classics_match_the_published_figures(kind):
    diagnosis, published = diagnose(run_sampler(kind, 100_000)), pd.Series(kind().published)
    assert (diagnosis.sizes.probability[published.index] - published).abs().max() < 0.02
    assert diagnosis.converged


@pytest.mark.parametrize("mistake", ["no Jacobian", "no factor at the ends of k", "redraw"])
def test_each_mistake_of_the_mixture_is_found(mistake):
    sampler = MixtureSampler(most=8, mistake=mistake)
    assert not check_sampler(sampler, kernels=["split"], n_trials=3000)


def test_the_classics_take_other_data_in_any_unit():
    rng = np.random.default_rng(0)
    times = np.append(rng.uniform(0, 4e6, 300), rng.uniform(4e6, 1e7, 60))
    sampler = ChangePointSampler(times, span=(0, 1e7))
    best = diagnose(sampler, n_steps=3000).catalogue.nlargest(1, "probability").iloc[0]
    assert (best.probability > 0.9, best.time) == (True, pytest.approx(4e6, rel=0.03))
    assert not sampler.published
    values = 1e-3 * np.append(rng.normal(-4, 1, 80), rng.normal(4, 1, 80))
    found = diagnose(MixtureSampler(values), n_steps=1200).catalogue.nlargest(2, "probability")
    assert sorted(found["mean"]) == pytest.approx([-4e-3, 4e-3], abs=5e-4)
    with pytest.raises(DataError, match="with no gap"):
        MixtureSampler([1, np.nan, 2])


@pytest.mark.parametrize("kind", [ChangePointSampler, MixtureSampler])
def test_the_determinant_in_the_inspector_is_that_of_the_map(kind):
    run = LiveRun(run_sampler(kind, 1, 1))
    move, decisions = "birth" if kind is ChangePointSampler else "split", []
    while not (found := [d for d in decisions if d.move == move and d.details]):
        run.advance()
        decisions = run.recall()
    numbers = [np.atleast_1d(own) for own in found[0].details.values() if not isinstance(own, str)]
    if kind is ChangePointSampler:
        (time, u), (h,), after, determinant = numbers
        edges = found[0].state.edges
        share = (time - max(e for e in edges if e < time)) / np.diff(edges)[
            np.searchsorted(edges, time) - 1
        ]
        start = np.array([h, u])

        def mapped(h, u):
            return h * np.array([(u / (1 - u)) ** (1 - share), ((1 - u) / u) ** share])
    else:
        us, whole, *pair, determinant = numbers
        start, after = np.concatenate([whole, us]), np.concatenate(pair)

        def mapped(mean, variance, w, u1, u2, u3):
            gap, within = u2 * variance**0.5, (1 - u2**2) * variance
            left = mean - gap * ((1 - u1) / u1) ** 0.5, within * u3 / u1, w * u1
            right = mean + gap * (u1 / (1 - u1)) ** 0.5, within * (1 - u3) / (1 - u1), w * (1 - u1)
            return np.array([*left, *right])

    assert mapped(*start) == pytest.approx(after)
    slopes = [(mapped(*start + e) - mapped(*start - e)) / 2e-7 for e in 1e-7 * np.eye(len(start))]
    assert abs(np.linalg.det(slopes)) == pytest.approx(determinant[0], rel=1e-3)
