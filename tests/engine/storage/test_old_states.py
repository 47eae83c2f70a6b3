"""The state in a file of an earlier release goes on under today's law."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from jumpforest.engine import Chain, DataError, Settings, load_dataset, read_dataset
from jumpforest.engine.forest.features.leaves import Leaf, Shape, product_values
from jumpforest.engine.forest.features.trees import RuleTree
from jumpforest.engine.forest.plugins.files import gather_plugins
from jumpforest.engine.storage.archive import unpack
from jumpforest.engine.storage.records import read_chain
from jumpforest.engine.storage.records import read_dataset as stored_dataset
from jumpforest.engine.storage.settings import read_settings, write_settings

RELEASED = Path(__file__).parents[2] / "released"
FILES = sorted(RELEASED.glob("*/*.jumpforest"))
FORMAT_2 = {"objective": "evidence", "warm_up_steps": 0}


def values_of(trees, X):
    return [product_values(tree.leaves, X).tolist() for tree in trees if tree.leaves]


def with_trees(chain, *trees, **latent):
    weights = np.full(len(trees), 1 / len(trees))
    trees = tuple(map(RuleTree.of, trees))
    return replace(chain.state, trees=trees, weights=weights, latent=latent)


def test_a_retired_setting_is_dropped_and_an_unknown_one_refused():
    settings = Settings(objective="evidence", hinges=False)
    stored = write_settings(settings)
    assert read_settings(stored | {"corrected_law": False, "fine_thresholds": True}) == settings
    with pytest.raises(DataError, match="newer jumpforest, with the setting 'heat'"):
        read_settings(stored | {"heat": 1})


def test_format_2_takes_the_present_law_but_keeps_all_its_rows():
    assert read_settings(FORMAT_2) == Settings(**FORMAT_2, least_rows=1)


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_stored_state_is_restored_and_goes_on(path):
    document = unpack(path.read_bytes())
    plugins = gather_plugins(sorted((RELEASED / "e19361f").glob("*.py")))
    data = stored_dataset(document["data"], plugins)
    stored = read_chain(document.get("live") or document["chains"][0], data.X.shape[1], plugins)
    chain, state = stored.recipe.start(data), stored.state
    chain.state = state
    assert [tree.columns for tree in chain.forest.trees] == [tree.columns for tree in state.trees]
    assert values_of(chain.forest.trees, data.X) == values_of(state.trees, data.X)
    assert chain.weights.tolist() == state.weights.tolist()
    np.testing.assert_equal(chain.state.latent, state.latent)
    steps = [chain.step() for _ in range(3)]
    assert steps[-1].number == state.n_steps + 3
    assert np.isfinite([step.loss for step in steps]).all()


def test_a_threshold_of_format_2_splits_the_rows_as_it_did():
    """Format 2 had the leaves x > 0.7 and 0.76 ≤ x ≤ 9.4 on this table."""
    curve = load_dataset("curve")
    chain = Chain(curve, read_settings(FORMAT_2), seed=0)
    step, band = Leaf(0, 0.7, 1.0, Shape("above")), Leaf(0, 5.08, 4.32, Shape("within"))
    chain.state = old = with_trees(chain, [step], [band])
    assert chain.forest.trees[0].leaves != (step,)  # Today's threshold in that gap is another.
    assert chain.forest.trees[1].leaves == (band,)
    assert values_of(chain.forest.trees, curve.X) == values_of(old.trees, curve.X)
    assert np.isfinite(chain.step().loss)


@pytest.mark.parametrize(
    "leaf", [Leaf(0, 1e6, 1.0, Shape("above")), Leaf(0, 5.0, 1.234, Shape("within"))]
)
def test_a_leaf_of_another_table_is_refused(leaf):
    chain = Chain(load_dataset("curve"), read_settings(FORMAT_2), seed=0)
    with pytest.raises(DataError, match="does not give"):
        chain.state = with_trees(chain, [leaf])


@pytest.mark.parametrize(
    ("target", "latent"), [("amount", {"noise": 0.5, "degrees": 0}), ("pair", {})]
)
def test_a_state_of_format_2_gains_the_random_intercepts_that_it_lacks(target, latent):
    others = [name for name in ("pair", "kind", "amount") if name != target]
    data = read_dataset(RELEASED / "d94d730/rows.csv", target, drop=others, group="family")
    chain = Chain(data, read_settings(FORMAT_2), seed=0)
    band = Leaf(0, -0.03, 1.07, Shape("within"))
    chain.state = with_trees(chain, [band], scale=0.1, coefficients=np.zeros((1, 2)), **latent)
    assert np.isfinite(chain.step().loss)
    assert chain.state.latent["group_variance"] > 0
