"""Each compiled loss against a plain reference."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.linear_model import Ridge

from jumpforest.engine import Settings, Tree
from jumpforest.engine.arrays import read_only
from jumpforest.engine.forest.features.rows import Minibatches
from jumpforest.engine.forest.features.table import FeatureTable
from jumpforest.engine.forest.features.trees import leaf_table
from jumpforest.engine.forest.subsets.losses.named import named_loss
from jumpforest.engine.forest.subsets.losses.neighbours import neighbour_losses
from jumpforest.engine.forest.subsets.losses.packed import packed_losses

LEAVES = [Tree.leaf(column) for column in range(6)]
TREES = [*LEAVES, LEAVES[0].join(LEAVES[1]), LEAVES[2].join(LEAVES[3]).join(LEAVES[4])]


def make_table(n_classes, discrete, n_rows=90):
    rng = np.random.default_rng(n_classes)
    y = np.arange(n_rows) % n_classes
    X = rng.integers(-1, 2, (n_rows, 6)) if discrete else rng.normal(size=(n_rows, 6))
    X = X.astype(float)
    X[:, 0] = np.where(y == 0, 1, X[:, 0])
    X[:, 5] = 7.0
    return FeatureTable(X, y)


def standardised(values):
    spread = values.std(axis=0)
    return (values - values.mean(axis=0)) / np.where(spread > 0, spread, 1)


def reference_beliefs(values, labels, n_classes, settings):
    targets, n_rows = np.eye(n_classes)[labels], len(labels)
    if settings.loss == "ridge":
        values, model = standardised(values), Ridge(alpha=settings.ridge_penalty)
        if not settings.leave_one_out:
            return model.fit(values, targets).predict(values)
        others = ~np.eye(n_rows, dtype=bool)
        return np.vstack([model.fit(values[o], targets[o]).predict(values[~o]) for o in others])
    if settings.loss == "hamming":
        distances = cdist(np.rint(values), np.rint(values), "hamming")
    else:
        distances = cdist(standardised(values), standardised(values))
    if settings.leave_one_out:
        np.fill_diagonal(distances, np.inf)
    radius = np.sort(distances, axis=1)[:, [settings.neighbours - 1]]
    votes = (distances <= radius + 1e-9) @ targets
    return votes / votes.sum(axis=1, keepdims=True)


def reference_loss(table, subset, rows, settings):
    features = {TREES[position].columns for position in subset}
    values = np.column_stack([table.product(columns)[rows] for columns in features]).astype(float)
    labels = table.labels[rows]
    beliefs = reference_beliefs(values, labels, table.n_classes, settings)
    targets = np.eye(table.n_classes)[labels]
    if settings.score == "zero_one":
        best = beliefs == beliefs.max(axis=1, keepdims=True)
        return 1 - ((best * targets).sum(axis=1) / best.sum(axis=1)).mean()
    return np.minimum(((beliefs.clip(0, 1) - targets) ** 2).sum(axis=1) / 2, 1).mean()


@pytest.mark.parametrize("loss", ["hamming", "euclidean", "ridge"])
@pytest.mark.parametrize("score", ["brier", "zero_one"])
@pytest.mark.parametrize("leave_one_out", [True, False])
@pytest.mark.parametrize(("n_classes", "discrete"), [(2, True), (3, False), (5, True)])
def test_loss_equals_its_reference(loss, score, leave_one_out, n_classes, discrete):
    table = make_table(n_classes, discrete)
    settings = Settings(loss=loss, score=score, leave_one_out=leave_one_out, neighbours=5)
    subsets = np.array([[[0, 1, 2, 3], [6, 6, 0, 5]], [[7, 0, 0, 0], [4, 3, 6, 7]]])
    rows = Minibatches(table.labels, 60).draw(2, np.random.default_rng(0))
    losses = named_loss(table, settings).on_rows(leaf_table(TREES), subsets, rows, None)
    expected = [[reference_loss(table, s, rows[g], settings) for s in subsets[g]] for g in (0, 1)]
    np.testing.assert_allclose(losses, expected, atol=1e-5)


@pytest.mark.parametrize("loss", ["hamming", "euclidean", "ridge"])
def test_a_constant_feature_scores_as_chance(loss):
    table = make_table(2, discrete=True)
    rng = np.random.default_rng(0)
    score = named_loss(table, Settings(loss=loss))(leaf_table(TREES), np.array([[[5]]]), rng)
    assert score[0, 0] == pytest.approx(0.25 * (90 / 89) ** 2, abs=1e-5)


def test_sampled_queries_estimate_the_loss_on_all_rows():
    table = make_table(3, discrete=True, n_rows=2000)
    settings, subset = Settings(), [0, 1, 2]
    rng = np.random.default_rng(0)
    rows = Minibatches(table.labels, 256).draw(300, rng)
    subsets = np.tile(subset, (300, 1, 1))
    losses = named_loss(table, settings).on_rows(leaf_table(TREES), subsets, rows, None)[:, 0]
    gaps = losses - [reference_loss(table, subset, batch, settings) for batch in rows]
    assert abs(gaps.mean()) < 4 * gaps.std() / np.sqrt(len(gaps))


def test_minibatches_are_distinct_rows_in_the_class_proportions():
    labels = np.repeat([0, 1, 2], [700, 200, 100])
    batches = Minibatches(labels, 100).draw(200, np.random.default_rng(0))
    for rows in batches:
        assert len(set(rows)) == 100
        assert np.bincount(labels[rows]).tolist() == [70, 20, 10]
    assert len(np.unique(batches)) == 1000


@pytest.mark.parametrize("n_rows", [4, 64, 65, 256, 333])
@pytest.mark.parametrize("subset_size", [1, 8, 40])
def test_packed_bits_give_the_plain_hamming_loss(n_rows, subset_size):
    rng = np.random.default_rng(n_rows)
    table = FeatureTable(rng.integers(3, size=(400, 30)), np.arange(400) % 3)
    data = read_only(table.columns), read_only(table.labels), 3
    leaves = leaf_table([*TREES, *map(Tree.leaf, range(6, 30))])
    rows = Minibatches(table.labels, n_rows).draw(3, rng)
    batch = *data, leaves, rng.integers(len(leaves), size=(3, 2, subset_size)), rows, 12
    for scoring in (True, False), (False, True):
        expected = neighbour_losses(*batch, True, *scoring, False)
        np.testing.assert_allclose(packed_losses(*batch, *scoring, False), expected, atol=1e-12)
