"""Chains, estimators and saved runs with a user's code in them."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from saving import run_file
from sklearn.base import clone

from jumpforest.engine import (
    Chain,
    CustomEnergy,
    DataError,
    JumpDiffusionClassifier,
    JumpDiffusionSelector,
    PluginError,
    Settings,
    load_dataset,
    open_run,
    resume_chain,
)
from jumpforest.engine.forest.chain.recipe import Recipe
from jumpforest.engine.forest.plugins.files import gather_plugins

EXAMPLES = Path(__file__).parents[4] / "examples"
FILES = [EXAMPLES / f"{name}.py" for name in ("swap_leaf", "costly_columns", "centroid_loss")]
PLUGINS = gather_plugins(FILES)
(SWAP,), CostlyColumns = PLUGINS.moves, type(PLUGINS.energies[0])
TOY, QUICK = load_dataset("toy"), Settings(sigma=0.3, subset_size=2, first_jump_step=0)


@pytest.mark.parametrize("settings", [QUICK, Settings(objective="evidence")])
def test_the_record_has_every_term_and_they_add_up_to_the_verdict(settings):
    record = Chain(TOY, settings, seed=0, moves=[SWAP], energies=[CostlyColumns]).run(150)
    steps, jumps, weights = (
        record.steps,
        record.jumps.query("basis != 'impossible'"),
        record.weights,
    )
    total = jumps.loc[:, "error":"cost"].sum(axis=1)
    assert total.to_numpy() == pytest.approx(jumps.log_ratio)
    assert (jumps.accepted == (total > jumps.log_uniform)).all()
    assert {-1, 1} <= set(jumps.cost)
    assert jumps.query("move == 'swap'").accepted.any()
    assert steps.n_accepted.sum() == jumps.accepted.sum()
    assert weights.groupby("step").weight.sum().to_numpy() == pytest.approx(1)
    assert len(weights) == steps.n_trees.sum()


def test_a_run_of_no_steps_has_empty_tables():
    record = Chain(TOY).run(0)
    assert [len(table) for table in (record.steps, record.jumps, record.weights)] == [0, 0, 0]


def test_an_energy_of_the_weights_tilts_the_diffusion_to_its_law():
    class Tilt(CustomEnergy):
        def value(self, state):
            return -3 * math.log(max(next(iter(state.values())), 1e-300))

    flat = replace(QUICK, sigma=0.5, step_size=0.25, jump_rate=0.0, subsets_per_step=2)
    chain = Chain(TOY, flat, seed=0, energies=[Tilt], loss=lambda _, s, rng: np.zeros(s.shape[:2]))
    # P₁³ on the triangle is Dirichlet(4, 1, 1).
    assert np.mean([chain.step().weights[0] for _ in range(8000)]) == pytest.approx(4 / 6, abs=0.04)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (lambda state: 1 / 0, "ZeroDivisionError"),
        (lambda state: (dict.fromkeys(state, 0.9), {}), "off the simplex"),
        (lambda state: (dict.fromkeys(state, math.nan), {}), "weight of nan"),
    ],
)
def test_a_fault_names_the_step_and_the_proposal_and_keeps_the_run(fault, words):
    class Faulty(type(SWAP)):
        def apply(self, state, draws):
            return fault(state) if len(state) > 3 else super().apply(state, draws)

    chain = Chain(TOY, QUICK, seed=0, moves=[Faulty])
    with pytest.raises(PluginError, match=words) as caught:
        chain.run(2000)
    error, sound = caught.value, Chain(TOY, QUICK, seed=0, moves=[SWAP])
    assert error.step - 1 == chain.n_steps == len(error.record.steps) > 0
    assert "swap drew {tree: X" in error.proposal
    sound.run(chain.n_steps)
    assert np.array_equal(sound.weights, chain.weights)


def test_a_saved_run_names_its_plugins_and_goes_on_only_with_them(tmp_path):
    chain = Chain(TOY, QUICK, seed=3, moves=[SWAP], energies=PLUGINS.energies, loss=PLUGINS.loss)
    chain.run(10)
    chain.settings = chain.settings.updated({"p_swap": 0.9})
    chain.run(10)
    (path := tmp_path / "run.jumpforest").write_bytes(run_file(TOY, Recipe.of(chain), chain.state))
    with pytest.raises(DataError, match="move swap, energy cost, loss centroid"):
        resume_chain(path)
    data, recipe, step = open_run(path, plugins=FILES)
    replayed, expected = recipe.start(data), chain.run(20).jumps
    replayed.run(step)
    for other in replayed, resume_chain(path, plugins=FILES):
        pd.testing.assert_frame_equal(other.run(20).jumps, expected)


def test_a_run_saved_without_plugins_does_not_gain_them(tmp_path):
    chain = Chain(TOY, QUICK, seed=3)
    (path := tmp_path / "run.jumpforest").write_bytes(run_file(TOY, Recipe.of(chain), chain.state))
    assert open_run(path, plugins=FILES)[1] == Recipe(3, QUICK)


@pytest.mark.parametrize("objective", ["subsets", "evidence"])
@pytest.mark.slow
def test_a_price_makes_the_selector_take_a_columns_cheap_twin(objective):
    X = np.random.default_rng(0).standard_normal((300, 5))
    X[:, 1] = X[:, 0] + 0.3 * X[:, 1]
    for dear, cheap in (0, 1), (1, 0):
        prices = CostlyColumns({f"x{dear}": 300.0}, 0.0)
        selector = JumpDiffusionSelector(
            1, objective=objective, moves=[SWAP], energies=[prices], n_steps=150, random_state=0
        )
        assert clone(selector).fit(X, X[:, 0] + X[:, 1] > 0).features_ == [(cheap,)]


def test_a_loss_of_the_users_drives_the_classifiers_chains():
    wine = load_dataset("wine")
    vote = JumpDiffusionClassifier(loss=PLUGINS.loss, n_steps=20, random_state=0).fit(
        wine.X, wine.y
    )
    own = Chain(
        vote.dataset_, vote.recipes_[0].settings, seed=vote.recipes_[0].seed, loss=PLUGINS.loss
    )
    assert vote.replay().step().loss == own.step().loss
    assert vote.score(wine.X, wine.y) > 0.9


@pytest.mark.parametrize(
    ("text", "error", "words"),
    [
        ("x = 1", DataError, "defines no .*CustomMove"),
        ("def broken(:", PluginError, "could not be run"),
        (None, DataError, "There is no file"),
    ],
)
def test_a_file_that_gives_no_plugin_says_why(text, error, words, tmp_path):
    if text:
        (tmp_path / "mine.py").write_text(text)
    with pytest.raises(error, match=words):
        gather_plugins(tmp_path / "mine.py")
