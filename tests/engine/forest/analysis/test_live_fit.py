"""The fit of a running chain, and the classic problems."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import special

from jumpforest.engine import Chain, Settings, load_dataset
from jumpforest.engine.forest.analysis.live_fit import LiveFit
from jumpforest.engine.forest.analysis.size_prior import size_prior

STEPS = Settings(objective="evidence", steps_only=True, max_leaves=1, warm_up_steps=10)


def test_the_curve_is_the_chains_prediction():
    chain = Chain(load_dataset("curve"), Settings(objective="evidence", warm_up_steps=5), seed=0)
    now = chain.run(40).chains[0].draw(-1)
    fit = LiveFit(chain.dataset, chain._screen, chain.settings, ["x"])
    predicted = chain.predict(fit.axes[0].positions[:, np.newaxis])
    np.testing.assert_allclose(fit.curve(now)[0], predicted, atol=0.1)
    assert np.std(chain.predict(chain.dataset.X) - chain.dataset.y) < 0.45


def test_the_papers_chain_predicts_by_its_vote():
    toy = load_dataset("toy")
    chain = Chain(toy, Settings(subset_size=3, first_jump_step=0), seed=0)
    chain.run(100)
    assert (chain.predict(toy.X).argmax(axis=1) == toy.y).mean() > 0.8


def test_one_change_in_the_coal_lies_where_enumeration_puts_it():
    coal = load_dataset("coal")
    years, counts = coal.X[:, 0], coal.y
    # Each side's log rate has a flat prior, beside which the chain's is wide.
    n_before, before = np.arange(1, len(years)), counts.cumsum()[:-1]
    sides = (before, n_before), (counts.sum() - before, len(years) - n_before)
    exact = special.softmax(sum(special.gammaln(total) - total * np.log(n) for total, n in sides))

    def distance(sigma):
        chain = Chain(coal, replace(STEPS, most_trees=1, jump_rate=25.0, sigma=sigma), seed=0)
        chain.run(50)
        places = [int(chain.step().forest.trees[0].leaves[0].centre) - 1851 for _ in range(2500)]
        visits = np.bincount(places, minlength=len(exact)) / len(places)
        return np.abs(visits - exact).sum() / 2

    assert years[exact.argmax()] == 1891
    assert distance(STEPS.sigma) < 0.08
    assert distance(1.5 * STEPS.sigma) > 0.08  # A chain that is too hot is told apart.


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("coal", replace(STEPS, expected_trees=2.0, local_ratio=5.0, jump_rate=10.0)),
        ("toy", Settings(first_jump_step=0, jump_rate=40.0, expected_trees=2.0, subset_size=2)),
    ],
)
def test_without_the_data_the_chain_returns_its_prior(name, settings):
    dataset, settings = load_dataset(name), replace(settings, use_data=False)
    prior = size_prior(dataset, settings)

    def distance(settings):
        sizes = Chain(dataset, settings, seed=0).run(1500).steps.n_trees
        visits = np.bincount(sizes, minlength=len(prior))[: len(prior)] / len(sizes)
        return np.abs(visits - prior).sum() / 2

    assert distance(settings) < 0.1
    assert distance(replace(settings, use_data=True)) > 0.1
