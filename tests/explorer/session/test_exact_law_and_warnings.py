from dataclasses import replace

import numpy as np
import pytest

from jumpforest.engine import Dataset, Settings, load_dataset, suggest_settings
from jumpforest.engine.forest.analysis.exact_law import GibbsLaw
from jumpforest.engine.forest.analysis.ternary import VERTICES
from jumpforest.engine.forest.chain.recipe import Recipe
from jumpforest.engine.forest.features.toy import TREES
from jumpforest.engine.forest.features.trees import leaf_table
from jumpforest.engine.forest.subsets.losses.named import named_loss
from jumpforest.engine.forest.subsets.objective import all_subsets
from jumpforest.explorer.session.history.run import Run
from jumpforest.explorer.session.history.watcher import Watcher
from jumpforest.explorer.session.snapshot import Focus

TOY = Settings(
    sigma=0.2,
    subset_size=2,
    subsets_per_step=4,
    step_size=0.3,
    jump_rate=10.0,
    first_jump_step=0,
    max_leaves=2,
    expected_trees=3.0,
    exact_limit=64,
)


def watch(name, settings, n_steps):
    watcher = Watcher(Run(load_dataset(name), Recipe(0, settings)), Focus())
    watcher.run.seek(n_steps)
    return watcher


@pytest.mark.parametrize(
    "change",
    [{}, {"reference": "lebesgue", "p_bud": 0, "p_cut": 0, "rebirth": "paper"}],
    ids=["all moves", "births of single columns"],
)
def test_visits_approach_the_exact_law(change):
    truth = watch("toy", replace(TOY, **change), 8000).snapshot().exact_law
    assert truth.law.sum() == pytest.approx(1)
    assert truth.distances[-1] < 0.08 < truth.distances[0]


def test_the_drawn_density_is_the_gibbs_density():
    settings = replace(TOY, jump_rate=0.0)
    table = Run(load_dataset("toy"), Recipe(0, settings)).screen.table
    image = GibbsLaw(table, settings).density(TREES[:3], present=0b111)
    subsets = all_subsets(3, 2)[np.newaxis]
    rng = np.random.default_rng(0)
    g = named_loss(table, settings)(leaf_table(TREES), subsets, rng).reshape(3, 3)

    def gibbs(row, column):
        top = (row + 0.5) / len(image)
        right = (column + 0.5) / len(image) - top * VERTICES[0, 0]
        weights = np.array([top, 1 - top - right, right])
        return np.exp(-weights @ g @ weights / settings.temperature)

    assert image[5, 10] / image[20, 28] == pytest.approx(gibbs(5, 10) / gibbs(20, 28))
    assert np.isnan(image[-1, 0])


@pytest.mark.parametrize(
    ("name", "change", "reason"),
    [
        ("wine", {}, "toy problem only"),
        ("toy", {"sigma": 0}, "σ = 0"),
        ("toy", {"subset_size": 9}, "k of 3"),
    ],
)
def test_an_unknown_law_says_why(name, change, reason):
    assert reason in watch(name, replace(TOY, **change), 1).snapshot().exact_law


def faults(watcher):
    return {warning.fault: warning.text for warning in watcher.snapshot().warnings}


EUCLIDEAN = Settings().with_diffusion("euclidean")


@pytest.mark.parametrize(
    ("fault", "knob", "settings"),
    [
        ("frozen", "Raise α or σ", Settings(sigma=0.0, step_size=0.001, jump_rate=0.0)),
        ("frozen", "Lower γ", Settings(sigma=0.0, step_decay=1, step_horizon=1, jump_rate=0.0)),
        ("noise", "Lower σ", Settings(sigma=0.7, first_jump_step=0)),
        ("bouncing", "Lower α", replace(EUCLIDEAN, step_size=0.02, sigma=0.15, jump_rate=0.0)),
        ("irreversible", "Raise the odds of a cut", Settings(p_cut=0.0)),
        ("collapsed", "paper's energy", Settings(energy="paper", first_jump_step=0)),
        ("shortened", "lower σ", Settings(sigma=0.15, jump_rate=0.0)),
    ],
)
def test_each_fault_is_named_with_its_knob(fault, knob, settings):
    assert knob in faults(watch("synthetic", settings, 600))[fault]


@pytest.mark.parametrize(
    ("name", "geometry"),
    [
        ("synthetic", "fisher"),
        ("synthetic", "euclidean"),
        ("xor", "fisher"),
        ("wine", "fisher"),
        ("toy", "fisher"),
    ],
)
def test_a_healthy_chain_draws_no_warning(name, geometry):
    watcher = watch(name, suggest_settings(load_dataset(name)).with_diffusion(geometry), 0)
    for n_steps in range(150, 1201, 150):
        watcher.run.seek(n_steps)
        assert faults(watcher) == {}


def test_a_wide_table_opens_cold_enough_for_whole_steps():
    rng = np.random.default_rng(0)
    names = tuple(map(str, range(4000)))
    wide = Dataset("wide", rng.normal(size=(40, 4000)), np.arange(40) % 2, names, ("a", "b"))
    run = Run(wide, Recipe(0, suggest_settings(wide)))
    run.advance()
    assert not run.driver.recall(1).shortened
