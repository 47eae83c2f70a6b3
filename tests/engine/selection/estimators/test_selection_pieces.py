"""The parts of the selector against plain references."""

import re
from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import chi2_contingency
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from jumpforest.engine import Chain, Dataset, Settings, Tree
from jumpforest.engine.forest.features.forms import ProductForm, forms_of, kind_of
from jumpforest.engine.forest.features.leaves import Feature, Leaf, Shape
from jumpforest.engine.forest.features.rows import Minibatches, capped_rows
from jumpforest.engine.forest.features.rules import formula
from jumpforest.engine.forest.features.table import FeatureTable
from jumpforest.engine.forest.features.trees import Forest, leaf_table
from jumpforest.engine.forest.moves.rebirth_suppression import InformedRebirth
from jumpforest.engine.forest.screening.interactions import Contrasts, chi_square_surprise
from jumpforest.engine.forest.screening.screen import Screen
from jumpforest.engine.forest.subsets.losses.batch import mean_score
from jumpforest.engine.forest.subsets.losses.named import named_loss
from jumpforest.engine.forest.subsets.losses.neighbours import neighbour_shares
from jumpforest.engine.forest.subsets.prior import GrammarPrior
from jumpforest.engine.selection.short_list.product_forms import cell_sums
from jumpforest.engine.tables.datasets.generated import make_synthetic

RNG = np.random.default_rng(0)
LEVELS = [(0, 1), (3, 7), (-1, 1), (0, 1, 2), (-1, 0, 1), (-30, -20, -10)]
MIXED = np.column_stack([*(RNG.choice(levels, 200) for levels in LEVELS), RNG.normal(4, 2, 200)])
TABLE = FeatureTable(MIXED, np.arange(200) % 2)


def evaluate(name, columns):
    """A feature's formula, read as Python."""
    text = re.sub(r"\[not (\w)\]", r"[\1=0]", name).replace("=", "==").replace("≠", "!=")
    text = text.replace("·", "*").replace("[", "(1.0*(").replace("]", "))").replace("≤", "<=")
    functions = {"z": lambda x: (x - x.mean()) / x.std(), "max": np.maximum}
    return eval(text.replace("²", "**2"), functions, columns)


def test_every_formula_is_what_its_feature_computes():
    products = [
        ProductForm(columns, shapes).leaves(TABLE)
        for columns in [*combinations(range(7), 1), *combinations(range(7), 2), (0, 3, 6)]
        for shapes in forms_of(tuple(kind_of(TABLE, column) for column in columns))[0]
    ]
    rules = "above", "at most", "outside", "within"
    leaves = [Leaf(6, 3.5, 1.25, Shape(rule)) for rule in rules]
    leaves += [
        Leaf(6, TABLE.centres[6], TABLE.scales[6], Shape(r, 9)) for r in ("clipped", "square")
    ]
    for rule in "excess", "shortfall":
        leaves += [Leaf(6, 0, 1, Shape(rule, knot)) for knot in (-0.5, 0, 4.25)]
        leaves.append(Leaf(6, 4, 2, Shape(rule, 0.5)))
    for column, levels in enumerate(LEVELS):
        gap = levels[1] - levels[0]
        leaves += [Leaf(column, v, gap, Shape(rule)) for v in levels for rule in ("is", "is not")]
        leaves += [Leaf(column, levels[0], gap, Shape("sign"))] * (len(levels) == 2)
    products += [*combinations(leaves, 1), *combinations(leaves, 2)]
    dataset = Dataset("mixed", MIXED, TABLE.labels, tuple("abcdefg"), ("no", "yes"))
    columns = dict(zip("abcdefg", MIXED.T, strict=True))
    for leaves in products:
        named = evaluate(formula(leaves, dataset), columns)
        np.testing.assert_allclose(Feature("", leaves).values(MIXED), named, atol=1e-9)


def test_a_clipped_leaf_is_bounded_in_a_product_and_whole_alone():
    X, leaf = np.array([[-999.0], [1.0], [999.0]]), Leaf(0, 0.0, 2.0, Shape("clipped", 3))
    assert leaf.values(X).tolist() == [-3, 0.5, 3]
    assert leaf._replace(shape=Shape("square", 3)).values(X).tolist() == [9, 0.25, 9]
    assert Feature("", (leaf,)).values(X).tolist() == [-999, 1, 999]


@pytest.mark.parametrize(
    ("y", "sizes"), [(range(8), [2] * 4), ([0] * 7 + [5], [7, 1]), ([0] + [5] * 7, [1, 7])]
)
def test_the_strata_of_a_numeric_target(y, sizes):
    dataset = Dataset("numbers", np.eye(8), np.array(y, dtype=float), tuple("abcdefgh"), ())
    assert dataset.is_numeric
    assert np.bincount(dataset.strata).tolist() == sizes


@pytest.mark.parametrize("columns", [(0, 2, 3), (1, 6, 4), (6,)])
def test_cell_sums_give_the_sums_of_every_form(columns):
    curvatures, *residuals = RNG.random((3, 200), dtype=np.float32)
    forms, cells = forms_of(tuple(kind_of(TABLE, column) for column in columns))
    leaves = np.array([columns])
    arguments = leaves, TABLE.is_discrete[leaves[0]], curvatures, np.array(residuals)
    sums = cell_sums(TABLE.columns, *arguments)[0]
    values = np.array(
        [ProductForm(columns, form).values(TABLE.columns.__getitem__) for form in forms]
    )
    np.testing.assert_allclose(cells**2 @ sums[0], values**2 @ curvatures, atol=1e-3)
    expected = values @ np.transpose([curvatures, *residuals])
    np.testing.assert_allclose(cells @ sums[1:].T, expected, atol=1e-3)


@pytest.mark.parametrize("metric", ["hamming", "euclidean"])
def test_beliefs_in_new_rows_are_those_of_the_nearest_rows_and_their_ties(metric):
    rows = RNG.integers(3, size=(250, 4)) if metric == "hamming" else RNG.normal(size=(250, 4))
    known, new = np.split(rows.astype(np.float32), [200])
    labels = RNG.integers(3, size=200, dtype=np.int32)
    distances = cdist(new, known, metric)
    votes = (distances <= np.sort(distances)[:, [6]]) @ np.eye(3)[labels]
    queries = new.T.copy(), np.arange(50)
    beliefs = neighbour_shares(known.T.copy(), labels, 3, *queries, 7, metric == "hamming", False)
    np.testing.assert_allclose(beliefs, votes / votes.sum(axis=1, keepdims=True))


def test_mean_score_is_half_the_brier_score_or_the_error():
    beliefs, labels = RNG.dirichlet(np.ones(3), 50), RNG.integers(3, size=50)
    brier = ((beliefs - np.eye(3)[labels]) ** 2).sum(axis=1).mean()
    assert mean_score(beliefs, labels, False) == pytest.approx(brier / 2)
    assert mean_score(beliefs, labels, True) == pytest.approx(np.mean(beliefs.argmax(1) != labels))


@pytest.mark.parametrize("memoriser", [KNeighborsClassifier(1), DecisionTreeClassifier()])
def test_a_black_box_is_scored_on_rows_that_it_has_not_seen(memoriser):
    leaves, subsets = leaf_table([Tree.leaf(6)]), np.zeros((20, 2, 1), dtype=int)
    unseen, seen = (
        named_loss(TABLE, Settings(leave_one_out=hide), memoriser)(leaves, subsets, RNG)
        for hide in (True, False)
    )
    assert not seen.any()
    assert 0.35 < unseen.mean() < 0.65
    assert (unseen[:, 0] == unseen[:, 1]).all()


@pytest.mark.parametrize("loss", ["svm", "cart"])
def test_a_chain_takes_a_black_box_by_name(loss):
    chain = Chain(make_synthetic(n_rows=400, n_features=9), Settings(loss=loss), seed=0)
    assert 0.15 < chain.step().loss < 1 / 3


def test_a_pure_interaction_scores_the_chi_square_of_its_table():
    X = np.tile(np.indices((3, 3, 2, 2)).reshape(4, -1).T, (10, 1))
    y = np.where(X[:, 2] == 1, (X[:, 0] + X[:, 1]) % 3 != 0, (X[:, 0] + X[:, 1]) % 3 == 0)
    found = Contrasts(FeatureTable(X, y), np.arange(4), order=3).strongest(3)
    assert found.clear.tolist() == [[0, 1, 2]]
    cells = np.zeros((18, 2))
    np.add.at(cells, (X[:, :3] @ [6, 2, 1], y.astype(int)), 1)
    alone = [[np.sum((X[:, 2] == value) & (y == label)) for label in (0, 1)] for value in (0, 1)]
    pure = chi2_contingency(cells)[0] - chi2_contingency(alone, correction=False)[0]
    assert found.surprise[0] == pytest.approx(chi_square_surprise(pure, 4), rel=1e-3)


def test_related_noise_columns_are_no_interaction():
    X = RNG.normal(size=(60, 1)) + 0.5 * RNG.normal(size=(60, 400))
    screen = Screen(FeatureTable(X, np.arange(60) % 2))
    assert screen.clear_columns == []


def test_a_tree_on_two_shortlists_is_drawn_as_often_as_its_probability_says():
    a, b = Tree.leaf(0), Tree.leaf(1)
    prior = GrammarPrior(Settings(max_leaves=2), FeatureTable(np.eye(9), np.arange(9) % 2))
    law, forest = InformedRebirth(prior, [{a: 1.0}, {a: 1, b: 1}]), Forest([])
    share = np.mean([law.draw(forest, RNG) == a for _ in range(4000)])
    assert np.exp(law.log_probability(a, forest)) == pytest.approx(0.525 + 0.3 * 0.85 / 9)
    assert share == pytest.approx(0.525 + 0.3 * 0.85 / 9, abs=0.04)


def test_balanced_minibatches_give_rare_classes_all_they_can():
    labels = np.repeat([0, 2, 3], [900, 10, 90])
    for rows in Minibatches(labels, 100, balanced=True).draw(20, RNG):
        assert len(set(rows)) == 100
        assert np.bincount(labels[rows]).tolist() == [45, 0, 10, 45]
    assert np.bincount(labels[capped_rows(labels, 500)]).tolist() == [400, 0, 10, 90]


def test_every_row_is_a_query_when_the_minibatch_is_the_whole_table():
    values = np.column_stack([TABLE.columns[6], TABLE.columns[0]])
    loss = named_loss(FeatureTable(values[:192], TABLE.labels[:192]), Settings(loss="euclidean"))
    sampled = loss(leaf_table([Tree.leaf(0)]), np.zeros((3, 1, 1), dtype=int), RNG).mean()
    neighbours = KNeighborsClassifier(12).fit(values[:192, :1], TABLE.labels[:192])
    beliefs = neighbours.predict_proba(None)[:, 1]
    assert sampled == pytest.approx(np.mean((beliefs - TABLE.labels[:192]) ** 2), abs=1e-5)
