"""The fit of a running chain, and the classic problems."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import special

from jumpforest.engine import Chain, Dataset, Settings, load_dataset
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


@pytest.mark.parametrize("names", [["b"], ["b", "c"]])
@pytest.mark.parametrize("kind", ["classes", "poisson"])
def test_among_other_columns_it_is_the_weighted_mean_prediction(kind, names):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 3))
    score, weights = 1.2 * X[:, 0] + X[:, 1] * (0.3 + 0.4 * (X[:, 2] > 0)), 1.5 + (X[:, 0] < 0)
    y, classes = rng.poisson(np.exp(score)).astype(float), ()
    if kind == "classes":
        y, classes = (4 * score + rng.logistic(size=1500) > 3).astype(int), ("no", "yes")
    data = Dataset("made", X, y, tuple("abc"), classes, target_kind=kind, weights=weights)
    chain = Chain(data, Settings(objective="evidence", warm_up_steps=5), seed=0)
    now = chain.run(25).chains[0].draw(-1)
    fit = LiveFit(data, chain._screen, chain.settings, names)
    curve = fit.curve(now)[0]
    for point in np.linspace(0.25 * len(curve), 0.75 * len(curve), 6).astype(int):
        rows = X.copy()
        for column, values in fit._grid.items():
            rows[:, column] = values[point]
        mean = np.average(chain.predict(rows).reshape(1500, -1)[:, -1], weights=weights)
        # The curve has drawn coefficients, and the prediction their mode.
        assert curve[point] == pytest.approx(mean, rel=0.1, abs=0.025)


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
