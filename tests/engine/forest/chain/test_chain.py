import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from jumpforest.engine import Chain, Settings, suggest_settings
from jumpforest.engine.forest.chain.events import DecidedBy
from jumpforest.engine.forest.chain.recipe import Recipe
from jumpforest.engine.forest.features.trees import leaf_table
from jumpforest.engine.tables.datasets.generated import make_synthetic, make_toy, make_xor

SYNTHETIC = make_synthetic()
SMALL = make_synthetic(n_rows=200, n_features=12)
JUMPING = Settings(first_jump_step=0, subset_size=4)


def run(chain, n_steps):
    return [chain.step() for _ in range(n_steps)]


def mean_weights(steps):
    totals = Counter()
    for step in steps:
        for tree, weight in zip(step.forest.trees, step.weights, strict=True):
            totals[tree.columns] += weight / len(steps)
    return totals


def informative_weight(settings, n_steps):
    steps = run(Chain(SYNTHETIC, replace(settings, jump_rate=0.0), seed=0), n_steps)
    return np.mean([step.weights[:9].sum() for step in steps[-100:]])


def test_the_repaired_diffusions_learn_and_the_printed_one_does_not():
    quiet = Settings(sigma=0.005)
    assert informative_weight(quiet, 1000) > 0.8
    assert informative_weight(quiet.with_diffusion("euclidean"), 1000) > 0.5
    assert informative_weight(quiet.with_diffusion("printed"), 16_000) < 0.25


@pytest.mark.parametrize("seed", range(3))
def test_the_papers_pairs_grow_and_the_noise_dies(seed):
    steps = run(Chain(SYNTHETIC, Settings(information_weight=400), seed=seed), 1500)
    weights = mean_weights(steps[750:])
    assert len({columns for columns, _ in weights.most_common(10)} & set(SYNTHETIC.planted)) >= 5
    assert sum(weight for columns, weight in weights.items() if max(columns) > 8) < 0.15


def test_xor_is_found_as_one_product():
    dataset = make_xor()
    steps = run(Chain(dataset, suggest_settings(dataset), seed=0), 1000)
    assert mean_weights(steps[500:]).most_common(1)[0][0] == (0, 1)


def test_a_seed_fixes_the_run_and_a_state_resumes_it():
    whole = run(Chain(SMALL, JUMPING, seed=3), 200)[-1]
    first, second = Chain(SMALL, JUMPING, seed=3), Chain(SMALL, JUMPING, seed=99)
    run(first, 80)
    second.state = first.state
    resumed = run(second, 120)[-1]
    assert (resumed.number, resumed.time) == (whole.number, whole.time)
    assert resumed.forest.trees == whole.forest.trees
    assert resumed.weights.tolist() == whole.weights.tolist()
    assert run(Chain(SMALL, JUMPING, seed=4), 200)[-1].weights.tolist() != whole.weights.tolist()


def test_settings_hold_from_the_next_step():
    chain = Chain(SMALL, JUMPING, seed=0)
    run(chain, 10)
    chain.settings = replace(JUMPING, subset_size=7, step_size=0.1, step_decay=1.0, step_horizon=10)
    step = chain.step()
    assert step.diffusion.subsets.shape == (16, 7)
    assert step.step_size == pytest.approx(0.05)


def test_jumps_arrive_as_a_poisson_process_in_the_chains_time():
    steps = run(Chain(SMALL, replace(JUMPING, first_jump_step=50), seed=0), 2050)
    assert not any(step.jumps for step in steps[:50])
    counts = np.array([len(step.jumps) for step in steps[50:]])
    assert counts.mean() == pytest.approx(2, abs=4 * math.sqrt(2 / 2000))
    assert counts.var() == pytest.approx(2, abs=4 * math.sqrt(10 / 2000))


@pytest.mark.parametrize(
    "change", [{"jump_rate": 0}, {"p_bud": 0, "p_cut": 0, "p_suppress": 0, "p_rebirth": 0}]
)
def test_without_jumps_the_forest_is_fixed(change):
    steps = run(Chain(SMALL, replace(JUMPING, **change), seed=0), 50)
    assert not any(step.jumps for step in steps)
    assert len(steps[-1].forest) == 12


def test_a_move_whose_reverse_is_off_is_never_accepted_and_says_why():
    settings = replace(JUMPING, p_cut=0, p_rebirth=0)
    assert settings.blocked_moves() == [("bud", "cut"), ("suppression", "rebirth")]
    jumps = [jump for step in run(Chain(SMALL, settings, seed=0), 50) for jump in step.jumps]
    assert jumps
    assert all(not jump.accepted and "undone" in jump.obstacle for jump in jumps)


def test_at_zero_sigma_there_is_no_noise_and_jumps_are_greedy():
    steps = run(Chain(SMALL, replace(JUMPING, sigma=0), seed=0), 200)
    assert not any(step.diffusion.noise.any() for step in steps)
    jumps = [jump for step in steps for jump in step.jumps]
    assert any(jump.accepted for jump in jumps)
    assert all(jump.accepted == (jump.terms.error > 0) for jump in jumps)


def test_a_hot_chain_shortens_its_step_and_says_so():
    step = Chain(SYNTHETIC, Settings(sigma=0.2), seed=0).step()
    assert step.shortened
    assert step.step_size == pytest.approx(1 / (10 * 100 * 0.02))


def test_only_the_euclidean_geometry_reflects():
    euclidean = run(Chain(SYNTHETIC, JUMPING.with_diffusion("euclidean"), seed=0), 300)
    reflected = [step.diffusion for step in euclidean if step.diffusion.reflection is not None]
    assert reflected
    for move in reflected:
        np.testing.assert_allclose(
            move.start + move.drift + move.noise + move.reflection, move.end, atol=1e-12
        )
        assert move.end.min() == 0
    fisher = run(Chain(SYNTHETIC, JUMPING, seed=0), 300)
    assert all(step.diffusion.reflection is None for step in fisher)


def test_estimated_change_of_error_agrees_with_the_exact_sum():
    toy, settings = make_toy(), replace(JUMPING, subset_size=2, max_leaves=2, sigma=0.1)
    gaps = []
    for seed in range(300):
        exact, estimated = (
            Chain(toy, replace(settings, exact_limit=limit, max_pairs=6), seed=seed).step().jumps
            for limit in (100, 0)
        )
        if exact and exact[0].basis == DecidedBy.EXACT:
            gaps.append(estimated[0].terms.error - exact[0].terms.error)
    assert len(gaps) > 50
    assert abs(np.mean(gaps)) < 4 * np.std(gaps) / math.sqrt(len(gaps))


def test_wide_tables_can_start_from_their_best_columns():
    chain = Chain(SYNTHETIC, Settings(start_size=9), seed=0)
    assert [tree.columns for tree in chain.forest.trees] == [(column,) for column in range(9)]


def ends_or_between(low, high):
    return st.sampled_from([low, high]) | st.floats(low, high, allow_subnormal=False)


ANY_SETTINGS = st.builds(
    Settings,
    sigma=ends_or_between(0, 2),
    step_size=ends_or_between(1e-5, 2),
    step_decay=ends_or_between(0, 1),
    diffusion=st.sampled_from(["fisher", "euclidean", "printed"]),
    subset_size=st.integers(1, 30),
    jump_rate=ends_or_between(0, 10),
    first_jump_step=st.just(0),
    p_bud=ends_or_between(0, 1),
    p_cut=ends_or_between(0, 1),
    p_suppress=ends_or_between(0, 1),
    p_rebirth=ends_or_between(0, 1),
    rebirth=st.sampled_from(["informed", "grammar", "paper"]),
    nested_draws=st.booleans(),
    energy=st.sampled_from(["description", "paper"]),
    reference=st.sampled_from(["uniform", "lebesgue"]),
    information_weight=ends_or_between(0, 1000),
    max_leaves=st.integers(1, 8),
    shared_leaves=st.booleans(),
    loss=st.sampled_from(["hamming", "euclidean", "ridge"]),
    score=st.sampled_from(["brier", "zero_one"]),
    leave_one_out=st.booleans(),
    batch_rows=st.integers(4, 64),
    start_size=st.integers(0, 20),
)


@hypothesis_settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(ANY_SETTINGS, min_size=1, max_size=3))
def test_any_settings_keep_the_weights_on_the_simplex_and_the_forest_valid(schedule):
    chain = Chain(SMALL, schedule[0], seed=0)
    for settings in schedule:
        chain.settings = settings
        for step in run(chain, 15):
            trees = step.forest.trees
            assert len(set(trees)) == len(trees) == len(step.weights) >= 1
            assert step.weights.min() >= 0
            assert step.weights.sum() == pytest.approx(1)
            assert 0 <= step.loss <= 1 + 1e-12
            assert (step.forest.leaves == leaf_table(trees)).all()
            for jump in step.jumps:
                assert jump.accepted == (sum(jump.terms) > jump.log_uniform)
                assert not math.isnan(sum(jump.terms))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sigma": -1}, "sigma must be a number from 0 to 100, not -1"),
        ({"subset_size": 2.5}, "subset_size must be a whole number"),
        ({"jump_rate": math.nan}, "jump_rate must be a number of at least 0"),
        ({"diffusion": "riemann"}, "diffusion must be one of"),
        ({"jacobian": "no"}, "jacobian must be one of"),
    ],
)
def test_bad_settings_are_named(change, message):
    with pytest.raises(ValueError, match=message):
        Settings(**change)


def test_a_recipe_keeps_the_past_and_replaces_the_future():
    first, second, third = (Settings(sigma=sigma) for sigma in (0.1, 0.2, 0.3))
    recipe = Recipe(0, first).with_change(10, second).with_change(20, third)
    assert [recipe.settings_after(n) for n in (9, 10, 19, 20)] == [first, second, second, third]
    assert recipe.with_change(10, third).changes == ((10, third),)
    assert recipe.with_change(10, first).changes == ()
    assert recipe.with_change(0, third) == Recipe(0, third)
