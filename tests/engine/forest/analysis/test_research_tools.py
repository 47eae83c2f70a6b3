"""What a researcher needs to test a move, and to say whether it helped."""

import math
from pathlib import Path

import arviz
import numpy as np
import pandas as pd
import pytest

from jumpforest.engine import (
    Chain,
    CustomEnergy,
    CustomMove,
    Settings,
    check_chain,
    diagnose,
    load_dataset,
    read_dataset,
    select_features,
    sweep,
)
from jumpforest.engine.forest.analysis.explain import weight_shifts
from jumpforest.engine.forest.features.rules import formula
from jumpforest.engine.forest.features.typed import TypedFeature
from jumpforest.engine.forest.plugins.files import gather_plugins
from jumpforest.explorer.session.history.names import Names

EVIDENCE = Settings(objective="evidence", warm_up_steps=5)
EXAMPLE = Path(__file__).parents[4] / "examples" / "shift_threshold.py"


class WrongWhenLarge(CustomMove):
    def draw(self, state, random):
        random.choice("tree", state)
        random.normal("u")

    def apply(self, state, draws):
        state[draws["tree"]] *= math.exp(draws["u"])
        total = sum(state.values())
        return {t: w / total for t, w in state.items()}, draws | {"u": -draws["u"]}

    def log_jacobian(self, state, draws):
        total = 1 + math.expm1(draws["u"]) * state[draws["tree"]]
        return draws["u"] * (len(state) <= 30) - len(state) * math.log(total)


def test_a_jacobian_that_is_wrong_only_in_a_large_forest_is_caught_and_its_weight_shown():
    small = check_chain(load_dataset("toy"), Settings(), moves=[WrongWhenLarge], n_trials=100)
    assert small.passed
    assert "right on forests of 1 to " in repr(small)
    report = check_chain(
        load_dataset("synthetic"), Settings(), moves=[WrongWhenLarge], n_trials=100
    )
    (failure,) = report.failures
    (shift,), _ = weight_shifts(failure.example.jump)
    assert failure.term == "jacobian"
    assert f"From {{X{shift.tree.columns[0] + 1}: {shift.before:.4g}," in failure.details


def test_the_example_shifts_a_threshold_and_is_named_where_it_cannot_run():
    moves = gather_plugins([EXAMPLE]).moves
    assert check_chain(load_dataset("curve"), moves=moves, n_trials=300).passed
    report = check_chain(load_dataset("toy"), Settings(), moves=moves)
    assert not report.passed
    assert "move nudge: skipped" in repr(report)


@pytest.fixture(scope="module")
def mixed_table(tmp_path_factory):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"mean size": rng.normal(size=200), "size": rng.integers(6, size=200)})
    frame = frame.assign(z=rng.choice(["a or b", "c", "d-1"], 200), on=rng.choice(["y", "n"], 200))
    path = tmp_path_factory.mktemp("mixed") / "t.csv"
    frame.assign(target=rng.normal(size=200)).to_csv(path, index=False)
    return read_dataset(path, "target")


@pytest.fixture(scope="module")
def many_trees(mixed_table):
    chain = Chain(mixed_table, EVIDENCE.updated({"use_data": False}), seed=0)
    return sorted({tree for _ in range(40) for jump in chain.step().jumps for tree in jump.added})


def test_every_leaf_is_made_again_from_its_parts(mixed_table, many_trees):
    chain = Chain(mixed_table, EVIDENCE, moves=[WrongWhenLarge], seed=0)
    move = chain._kernel.moves[-1].own
    for leaf in {*move.leaves, *(leaf for tree in many_trees for leaf in move.leaves_of(tree))}:
        assert move.make_leaf(*move.read_leaf(leaf)) == leaf


def test_whatever_is_printed_of_a_tree_can_be_typed(mixed_table, many_trees):
    names = Names(mixed_table)
    assert len(many_trees) > 300
    for tree in many_trees:
        plain = names.tree(tree).replace("≤", "<=").replace("·", "*").upper()
        for text in (names.tree(tree), names.brief(tree), formula(tree.leaves, mixed_table), plain):
            assert TypedFeature.of(text, mixed_table).matches(tree), text
    typed = TypedFeature.of("size > 2", mixed_table)
    assert {names.tree(tree) for tree in many_trees if typed.matches(tree)} <= {"size > 2"}
    with pytest.raises(ValueError, match="named “height”"):
        TypedFeature.of("size > 2 and height < 1", mixed_table)


def test_a_rules_own_name_has_its_conditions():
    curve = load_dataset("curve")
    chain, names = Chain(curve, EVIDENCE, seed=0), Names(curve)
    trees = {tree for _ in range(10) for jump in chain.step().jumps for tree in jump.added}
    assert [tree.name(curve.feature_names) for tree in trees] == [*map(names.tree, trees)]


def test_a_chain_that_never_moved_has_not_converged_and_a_sweep_says_where_time_went():
    rules, track = load_dataset("rules"), {"n": len}
    still = diagnose(rules, EVIDENCE.updated({"jump_rate": 0.0}), n_steps=400)
    assert (still.converged, "jumps are off" in still.verdict) == (False, True)
    table = sweep(rules, EVIDENCE, {"jump_rate": [0.0, 5.0]}, n_steps=60, track=track)
    assert table.loc[0, ["ess_per_second", "mean_n", "time_birth"]].tolist() == [0, 0, 0]
    assert table.loc[1, ["ess_per_second_n_error", "ess_per_second_n", "time_birth"]].min() > 0
    assert table.filter(like="time_").sum(axis=1).tolist() == pytest.approx([1, 1])


def test_weights_that_mix_well_in_one_forest_are_not_a_converged_chain():
    fixed = Settings(jump_rate=0, sigma=0.4, subsets_per_step=4, subset_size=2)
    diagnosis = diagnose(load_dataset("toy"), fixed, n_steps=1500)
    assert diagnosis.table.rhat.max() < 1.05
    assert (diagnosis.converged, "jumps are off" in diagnosis.verdict) == (False, True)


def test_a_record_is_diagnosed_and_arviz_opens_the_export(tmp_path):
    chain = Chain(load_dataset("toy"), Settings(sigma=0.3, first_jump_step=0), seed=0)
    diagnosis = diagnose(chain.run(5), n_steps=60, n_chains=2)
    assert diagnosis.ensemble.recipe.settings == chain.settings
    (path := tmp_path / "chains.nc").write_bytes(diagnosis.to_netcdf())
    rhat = arviz.rhat(arviz.from_netcdf(path), var_names=["loss"])["loss"]
    assert float(rhat) == pytest.approx(diagnosis.table.rhat[0])


def test_a_selection_obeys_an_energy():
    class WithoutX1(CustomEnergy):
        def value(self, state):
            return math.inf if any(0 in tree.columns for tree in state) else 0.0

    result = select_features(
        load_dataset("toy"),
        top=1,
        folds=2,
        chains=1,
        steps=20,
        objective="evidence",
        energies=[WithoutX1],
    )
    assert result.table().feature.tolist() == ["X3"]
