import arviz_stats
import numpy as np
import pytest
from scipy import signal, stats

from jumpforest.engine import DataError, RunRecord, compare_runs, diagnose
from jumpforest.engine.runs.quantities import Quantity
from jumpforest.engine.runs.sizes import round_trips, size_law

NAMES = "centre", "height"
SOURCES = np.array([[1.0, 5.0], [4.0, 5.0], [8.0, 5.0]])


def chain(seed, n=1000, sources=SOURCES, faint=0.3):
    """Independent draws. The last source is there only at times."""
    rng = np.random.default_rng(seed)
    draws = sources + rng.normal(0, [0.02, 1], (n, *sources.shape))
    return [draw if rng.random() < faint else draw[:-1] for draw in draws]


def judged(chains, **options):
    return diagnose(RunRecord.from_draws(chains, NAMES), **options)


def slow_sizes(rate, n_steps, n_chains, rng):
    law = np.append(stats.poisson.pmf(np.arange(9), 3), 0)
    sizes, paths = rng.choice(10, n_chains, p=law / law.sum()), []
    for _ in range(n_steps):
        new = sizes + rng.choice([-1, 1], n_chains)
        is_taken = (rng.random(n_chains) < rate) & (rng.random(n_chains) * law[sizes] < law[new])
        paths.append(sizes := np.where(is_taken, new, sizes))
    return np.transpose(paths), law / law.sum()


def test_independent_draws_converge_and_give_their_own_frequencies():
    chains = [chain(seed) for seed in range(4)]
    diagnosis = judged(chains)
    assert diagnosis.converged, diagnosis
    sizes = np.array([[len(draw) for draw in own[500:]] for own in chains])
    assert diagnosis.sizes.probability.to_dict() == {2: (sizes == 2).mean(), 3: (sizes == 3).mean()}
    assert diagnosis.sizes.error[3] == pytest.approx(np.sqrt(0.21 / 2000), rel=0.6)
    assert diagnosis.sizes.chain_1[3] == (sizes[1] == 3).mean()
    assert diagnosis.transitions.loc[2, 3] == ((sizes[:, :-1] == 2) & (sizes[:, 1:] == 3)).sum()
    assert float(arviz_stats.ess(diagnosis.to_arviz())["k"]) == pytest.approx(diagnosis.size.ess)
    catalogue = diagnosis.catalogue
    assert catalogue.probability.tolist() == pytest.approx([1, 1, 0.3], abs=0.05)
    assert catalogue.centre.tolist() == pytest.approx([1, 4, 8], abs=0.01)
    assert catalogue.centre_spread.tolist() == pytest.approx([0.02] * 3, rel=0.25)


def test_right_chains_are_seldom_refused_for_the_many_points_that_were_tried():
    assert sum(judged([chain([s, n], 500) for n in range(4)]).converged for s in range(20)) >= 18


@pytest.mark.parametrize("n_sources", [3, 30])
def test_chains_that_agree_on_k_in_different_modes_have_not_converged(n_sources):
    sources = np.column_stack([np.arange(n_sources), np.full(n_sources, 5.0)])
    moved = sources.copy()
    moved[1, 0] += 0.1
    chains = [chain(seed, 600, moved if seed == 3 else sources) for seed in range(4)]
    diagnosis = judged(chains)
    assert (diagnosis.grade, diagnosis.size.has_high_rhat) == ("not converged", False)
    assert diagnosis.worst.name.startswith(("distance to centre = 1", "distance to centre = 0.9"))
    assert "different modes" in diagnosis.verdict
    rng = np.random.default_rng(0)
    shuffled = judged([[rng.permutation(draw) for draw in own] for own in chains])
    assert repr(shuffled) == repr(diagnosis)
    assert shuffled.catalogue.equals(diagnosis.catalogue)


def test_the_milder_word_lies_between_the_two_limits():
    grades = [judged([chain(seed, n) for seed in range(4)]).grade for n in (30, 140, 1000)]
    assert grades == ["not converged", "nearly converged", "converged"]


@pytest.mark.parametrize("rate", [1, 0.05, 0.004])
def test_two_errors_cover_the_truth_also_when_k_is_slow(rate):
    paths, truth = slow_sizes(rate, 2500, 800, np.random.default_rng(0))
    laws = [size_law(list(own)) for own in paths.reshape(-1, 4, 2500)]
    hits = [np.abs(own.probability - truth[: len(own.error)]) <= 2 * own.error for own in laws]
    assert 0.89 < np.concatenate(hits).mean() < 0.99


def test_walkers_that_drift_together_count_as_one_chain():
    rng = np.random.default_rng(0)
    shared = signal.lfilter([0.6], [1, -0.8], rng.normal(size=(1, 4000)))
    values = 0.5 * shared + rng.normal(size=(32, 4000))
    truth = values.var() / (0.5**2 * 9 / 2000 + 1 / 64_000)
    assert Quantity("x", values, is_ensemble=True).ess == pytest.approx(truth, rel=0.4)
    sizes = list((values > 0).astype(int))
    assert size_law(sizes, is_ensemble=True).error[1] > 2 * size_law(sizes).error[1]


def test_round_trips_count_only_whole_ones():
    assert round_trips([np.array([1, 1, 2, 3, 3, 2, 3, 1, 1, 2, 3, 3])]) == (1, 3, 1)


def test_odd_runs_get_an_answer_that_says_what_is_odd():
    unequal = judged([chain(seed, n) for seed, n in enumerate((800, 3000, 1500))])
    assert (unequal.converged, "800 to 3,000 draws" in unequal.notes[0]) == (True, True)
    alone = judged([chain(0)])
    assert (alone.converged, alone.verdict[:20]) == (False, "Undecided: one chain")
    drifting = judged([[draw + step / 100 for step, draw in enumerate(chain(0))]])
    assert drifting.grade == "not converged"
    at_times = judged([chain(seed, sources=SOURCES[:1]) for seed in range(4)])
    assert (at_times.converged, round(at_times.sizes.probability[0], 1)) == (True, 0.7)
    empty = judged([[[]] * 100] * 4)
    assert (empty.verdict, len(empty.catalogue)) == ("Not converged: the chains never moved.", 0)
    apart = judged([chain(seed, faint=seed % 2) for seed in range(4)])
    assert (apart.converged, apart.sizes.error.min() > 0.15) == (False, True)


def test_a_log_likelihood_is_followed_however_large_or_infinite():
    rng, chains = np.random.default_rng(0), [chain(seed) for seed in range(4)]
    fits = rng.normal(-1e9, 1, (4, 1000))
    fits[:, ::50] = -np.inf
    assert diagnose(RunRecord.from_draws(chains, NAMES, fits)).converged
    fits[0] += 3
    assert diagnose(RunRecord.from_draws(chains, NAMES, fits)).worst.name == "log_likelihood"


@pytest.mark.parametrize(
    ("chains", "cause"),
    [
        ([chain(0, 5), chain(1, 5)], "Too short to judge: the run has 5 draws"),
        ([chain(0), chain(1, 3)], "chain 1 has 3 draws"),
        ([chain(0), []], "Chain 1 has no draws"),
        ([], "The run has no draws"),
        ([[[[1, 2]], [[3, np.nan]]]], "Draw 1 of chain 0 has NaN for “height”"),
        ([[np.ones((2, 3))]], r"the shape \(2, 3\), and not \(k, 2\)"),
        (chain(0), "Give a list of chains"),
    ],
)
def test_draws_that_cannot_be_judged_are_refused_with_the_cause(chains, cause):
    with pytest.raises(DataError, match=cause):
        judged(chains)


def test_two_runs_agree_unless_k_or_a_place_differs():
    def run(seed, **options):
        return judged([chain([seed, number], **options) for number in range(4)])

    assert sum(compare_runs(run(seed), run(seed + 50)).agree for seed in range(10)) == 10
    assert "differ, most in" in compare_runs(run(0), run(1, faint=0.4)).verdict
    moved = compare_runs(run(0), run(1, sources=SOURCES + np.array([0.02, 0])))
    assert (moved.agree, "distance to centre" in moved.verdict) == (False, True)
