import random
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from planted import FAULTS, FaultyChangePoints, GibbsScan, Ladder, bayesbay_swap, right_swap

from jumpforest.engine import (
    ChangePointSampler,
    CustomSampler,
    DataError,
    MixtureSampler,
    check_sampler,
    decide,
)
from jumpforest.engine.samplers.invariance import ChangeSums, keeps_law

EXAMPLES = Path(__file__).parents[3] / "examples"
OWN_GENERATOR = np.random.default_rng(5)


class Scatter(CustomSampler):
    """k is Poisson(2), and each place is uniform."""

    parameters = ("place",)

    def __init__(self, **kernels):
        self.kernels = kernels

    def draw_prior(self, rng):
        return rng.random(rng.poisson(2)).tolist()

    def components(self, state):
        return state


def in_place(state, data, rng, factor=1.0):
    """It changes its argument, and draws from three generators that are not `rng`."""
    if random.random() < 0.5:
        if np.random.random() < factor * 2 / (len(state) + 1):  # noqa: NPY002
            state.append(OWN_GENERATOR.random())
    elif state and np.random.random() < len(state) / 2 / factor:  # noqa: NPY002
        state.pop(random.randrange(len(state)))
    return state


def doubled(state, data, rng):
    return in_place(state, data, rng, 2.0)


def example(name, kind):
    return runpy.run_path(str(EXAMPLES / name))[kind]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_found_in_its_kernel(fault):
    n_trials = 20_000 if fault == "redraw" else 4000
    report = check_sampler(FaultyChangePoints(fault), kernels=[FAULTS[fault]], n_trials=n_trials)
    (failure,) = report.failures
    assert (bool(report), failure.kernel, failure.seed) == (False, FAULTS[fault], 0)
    assert abs(failure.size) > 4 * failure.error
    assert failure.quantity in failure.problem
    assert ("data on" in failure.problem) == (fault == "the likelihood twice")


def test_the_flows_give_the_factor_and_name_the_mistake():
    def flows(fault):
        report = check_sampler(FaultyChangePoints(fault), kernels=["jump"], n_trials=8000)
        return report.tests[-1].flows, report.failures[0]

    ends, failure = flows("no factor at the ends of k")
    assert (np.abs(ends.log_ratios - np.log([2, 1, 1, 1, 0.5])) < 4 * ends.log_errors).all()
    assert failure.problem.startswith("Births from 1 to 2 are")
    assert "Only the ends of k are wrong" in failure.problem
    assert "|######" in failure.details
    curve, failure = flows("k + 2 for k + 1")
    truth = np.log((curve.sizes + 1) / (curve.sizes + 2))
    assert (np.abs(curve.log_ratios - truth) < 4 * curve.log_errors).all()
    assert flows("a factor of 1.2")[1].problem.startswith("At every k, births are 1.")


def test_only_the_wrong_kernel_fails_and_its_seed_repeats_it_alone_and_in_workers():
    sampler = Scatter(right=in_place, wrong=doubled)
    before = random.getstate(), OWN_GENERATOR.bit_generator.state
    (failure,) = check_sampler(sampler, seed=3, n_trials=2000).failures
    assert (random.getstate(), OWN_GENERATOR.bit_generator.state) == before
    assert (failure.kernel, failure.seed) == ("wrong", 3)
    again = check_sampler(sampler, seed=3, n_trials=2000, kernels=["wrong"])
    assert again.failures[0].size == failure.size
    assert "Not tried: right." in again.notes
    assert check_sampler(sampler, seed=4, n_trials=2000).failures[0].size != failure.size


@pytest.mark.slow
def test_workers_and_a_dask_cluster_give_the_same_report():
    import joblib
    from distributed import Client

    sampler = ChangePointSampler(mistake="no Jacobian")
    alone = repr(check_sampler(sampler, n_trials=1500))
    assert repr(check_sampler(sampler, n_trials=1500, n_jobs=2)) == alone
    options = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": None}
    with Client(host="127.0.0.1", **options), joblib.parallel_config(backend="dask"):
        assert repr(check_sampler(sampler, n_trials=1500, n_jobs=-1)) == alone


@pytest.mark.parametrize("kind", [GibbsScan, ChangePointSampler, MixtureSampler])
def test_right_samplers_pass_and_the_report_says_what_was_tried(kind):
    report = check_sampler(kind, n_trials=1500)
    assert report, report
    assert len(report.tests) == 2 * len(kind().kernels)
    assert all("It would have seen a drift of" in note for note in report.notes[:2])


def test_the_fault_that_a_pass_rules_out_is_found_nine_times_in_ten():
    note = check_sampler(Scatter(jump=in_place), n_trials=1000).notes[0]
    factor = float(note.partition("or births ")[2].split()[0])
    faulty = Scatter(jump=lambda *arguments: in_place(*arguments, factor))
    assert sum(not check_sampler(faulty, seed=s, n_trials=1000) for s in range(40)) >= 30


def test_false_alarms_are_as_rare_as_the_level_says():
    rng = np.random.default_rng(0)

    def run_round(_, n_trials):
        return ChangeSums.of(n_trials, 5 * rng.standard_normal((n_trials, 3)))

    assert sum(not keeps_law(run_round, 50, 0.02)[0] for _ in range(3000)) <= 0.02 * 3000


def test_a_kernel_that_never_moves_has_not_passed():
    report = check_sampler(Scatter(jump=in_place, idle=lambda state, *_: state), n_trials=500)
    assert [(own.kernel, own.term) for own in report.failures] == [("idle", "untested")]
    assert "never moved" in repr(report)


def test_a_tracked_number_is_tested():
    class Noise(Scatter):
        def draw_prior(self, rng):
            return rng.exponential()

        def components(self, state):
            return []

        def track(self, state):
            return {"noise": state}

    def scale(jacobian):
        def kernel(state, data, rng):
            new = state * np.exp(u := rng.normal())
            return decide("scale", state, new, rng, prior=state - new, jacobian=jacobian * u)

        return Noise(scale=kernel)

    assert check_sampler(scale(1), n_trials=1000)
    assert check_sampler(scale(0), n_trials=1000).failures[0].quantity == "the level of noise"


@pytest.mark.parametrize(
    ("kernel", "cause"),
    [
        (lambda state, data, rng: data[0], "data=None"),
        (lambda state, data, rng: None, "returned None"),
        (lambda state, data, rng: [np.nan], "has NaN for “place”"),
        (lambda state, data, rng: [[1.0, 2.0]], "the shape (1, 2), and not (k, 1)"),
        (lambda state, data, rng: decide("m", state, state, rng, prior=np.nan), "is NaN"),
    ],
)
def test_a_kernel_that_cannot_be_run_fails_with_the_cause(kernel, cause):
    (failure,) = check_sampler(Scatter(broken=kernel), n_trials=200).failures
    assert (failure.kernel, failure.term) == ("broken", "code")
    assert cause in failure.problem


def test_what_is_no_sampler_is_refused():
    with pytest.raises(DataError, match="needs `kernels`"):
        check_sampler(Scatter())
    with pytest.raises(TypeError, match="Expected a CustomSampler"):
        check_sampler(in_place)
    with pytest.raises(DataError, match="Choose kernels from “jump”"):
        check_sampler(Scatter(jump=in_place), kernels=["jumps"])


def test_bayesbays_swap_of_temperatures_fails_and_a_right_one_passes():
    assert check_sampler(Ladder(right_swap), n_trials=4000)
    (failure,) = check_sampler(Ladder(bayesbay_swap()), n_trials=4000).failures
    assert failure.term == "invariance"


@pytest.mark.filterwarnings("ignore:All points input")
@pytest.mark.parametrize(
    ("name", "kind", "n_trials"),
    [
        ("pulses.py", "Pulses", 2000),
        ("bayesbay_step.py", "BayesBayStep", 4000),
        ("eryn_step.py", "ErynStep", 500),
    ],
)
def test_the_examples_pass(name, kind, n_trials):
    assert check_sampler(example(name, kind), n_trials=n_trials)


@pytest.mark.filterwarnings("ignore:All points input")
def test_eryn_fails_if_it_is_told_that_no_leaves_is_impossible():
    sampler = example("eryn_step.py", "ErynStep")()
    sampler._eryn.fill_zero_leaves_val = -1e300
    problem = check_sampler(sampler, n_trials=400).failures[0].problem
    assert problem.startswith("Deaths from 1 to 0 never happen")


def test_checking_and_diagnosing_load_no_compiler():
    code = (
        "import sys\n"
        "from jumpforest.engine import ChangePointSampler as S, check_sampler, diagnose\n"
        "import jumpforest.explorer.cli.check, jumpforest.explorer.cli.diagnose\n"
        "check_sampler(S, n_trials=100), diagnose(S, n_steps=50).verdict\n"
        "assert not {'numba', 'sklearn', 'panel', 'jumpforest.engine.forest'} & {*sys.modules}"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
