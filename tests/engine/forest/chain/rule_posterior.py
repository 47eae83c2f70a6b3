"""The evidence's posterior on small tables, found by weighting draws from the prior.

The prior and the evidence are written here from their definitions, in plain NumPy.
"""

import math
from functools import cache
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit, softmax

from jumpforest.engine import Chain, Dataset, Settings
from jumpforest.engine.forest.evidence.rules.leaf_table import OFFSET_BITS
from jumpforest.engine.forest.evidence.rules.prior import RulePrior
from jumpforest.engine.forest.evidence.rules.vocabulary import vocabulary_of
from jumpforest.engine.forest.moves import type_of

KAPPA, SIZE_ODDS, N_BATCHES = 2.0, np.array([0.5, 0.3, 0.13]), 20
_DRAWN = 0.75
"""Each size has so many times the draws of the last."""
DEGREES, DEGREE_ODDS = np.array([0, 30, 15, 8, 4]), [0.6, 0.1, 0.1, 0.1, 0.1]
STATISTICS = (
    *("trees", "products", "leaves", "with the first column", "hinges", "ramps", "thresholds"),
    *("columns", "the first's weight", "ΣP²", "scale", "heavy tails"),
)


class LeafOption(NamedTuple):
    """A leaf. `family` is 1 for a discrete contrast, −1 for a discrete condition, and else 0."""

    odds: float
    values: np.ndarray
    family: int = 0
    is_hinge: bool = False
    is_ramp: bool = False
    threshold: float = 0.0


class SmallTable:
    """Three columns, with every tree that they give."""

    def __init__(self, X, options, max_leaves):
        self.X, self.max_leaves, trees, odds = X, max_leaves, [], []
        for size in range(1, max_leaves + 1):
            for columns in combinations(range(3), size):
                allowed = [
                    leaves
                    for leaves in product(*(options[column] for column in columns))
                    if not {1, -1} <= {leaf.family for leaf in leaves}
                ]
                own = np.array([math.prod(leaf.odds for leaf in leaves) for leaves in allowed])
                trees += [(columns, leaves) for leaves in allowed]
                odds += list(own / own.sum())
        self.columns, self.odds = [columns for columns, _ in trees], np.array(odds)
        self.uses = np.array([[column in own for column in range(3)] for own in self.columns])
        self.traits = np.array([traits(*tree) for tree in trees])
        values = np.array([np.prod([leaf.values for leaf in own], axis=0) for _, own in trees])
        self.varies = np.ptp(values, axis=1) > 1e-9
        spreads = np.where(self.varies, values.std(axis=1), 1)[:, None]
        self.values = (values - values.mean(axis=1, keepdims=True)) / spreads

    def tree_odds(self, subset):
        sizes, by_size = self.uses.sum(axis=1), SIZE_ODDS[: min(len(subset), self.max_leaves)]
        n_sets = [math.comb(len(subset), size + 1) for size in range(len(by_size))]
        by_set = np.pad(by_size / by_size.sum() / n_sets, (1, 3))[sizes]
        return self.odds * by_set * (self.uses[:, subset].sum(axis=1) == sizes)

    def prior_draws(self, size, count, typical_scale, rng):
        """Forests of one size with no tree twice or constant, with their weights and scales."""
        subsets = [list(own) for m in (1, 2, 3) for own in combinations(range(3), m)]
        odds = np.array([1 / len(own) / math.comb(3, len(own)) for own in subsets])
        counts = rng.multinomial(count, odds / odds.sum())
        trees = np.vstack(
            [
                rng.choice(len(self.odds), (n, size), p=self.tree_odds(subset))
                for subset, n in zip(subsets, counts, strict=True)
            ]
        )
        trees = trees[(np.diff(np.sort(trees)) > 0).all(axis=1) & self.varies[trees].all(axis=1)]
        weights = rng.dirichlet(np.ones(size), len(trees)) if size else np.zeros((len(trees), 0))
        return trees, weights, typical_scale / rng.gamma(2, size=len(trees))


def traits(columns, leaves):
    hinges, ramps, thresholds = (sum(leaf[place] for leaf in leaves) for place in (-3, -2, -1))
    return 1, len(columns) > 1, len(columns), 0 in columns, hinges, ramps, thresholds


def option_of(leaf, odds=0.0, X=None, family=0):
    is_hinge = leaf.shape.rule in ("excess", "shortfall")
    threshold = leaf.centre if is_hinge or leaf.shape.rule in ("above", "at most") else 0.0
    values, is_ramp = X if X is None else leaf.values(X), leaf.shape.rule in ("rise", "fall")
    return LeafOption(odds, values, family, is_hinge, is_ramp, threshold)


def settings_with(**values):
    chosen = {"expected_trees": KAPPA, "warm_up_steps": 0, "heavy_tails": False, "max_leaves": 3}
    chosen |= {"least_rows": 1, "uneven_noise": False}
    return Settings(objective="evidence", **chosen).updated(values)


def dataset_of(X, y):
    classes = () if y.dtype.kind == "f" else tuple("pqr"[: y.max() + 1])
    return Dataset("small", X, y, ("a", "b", "c"), classes)


def binary_table(repeats=3):
    X = np.array(list(product([0.0, 1.0], repeat=3)) * repeats)
    options = [
        [LeafOption(0.45, 1 - x, -1), LeafOption(0.45, x, -1), LeafOption(0.1, 2 * x - 1, 1)]
        for x in X.T
    ]
    return SmallTable(X, options, 3)


def real_table():
    """A binary column and two correlated real ones. Their leaves are the engine's."""
    noise = np.random.default_rng(3).standard_normal((2, 24))
    X = np.column_stack([np.arange(24) % 2, 3 + noise[0], 3 + noise[0] + 0.7 * noise[1]])
    vocabulary, options = vocabulary_of(dataset_of(X, X[:, 1]), settings_with()), [[], [], []]
    for cell, size in enumerate(vocabulary.cell_sizes[:-1]):
        for code in range(cell << OFFSET_BITS, (cell << OFFSET_BITS) + size):
            leaf, odds = vocabulary.leaf(code), math.exp(vocabulary.log_leaf_odds(code))
            options[leaf.column].append(option_of(leaf, odds, X, vocabulary.family[cell]))
    return SmallTable(X, options, 2)


@cache
def problem(name):
    """A table and a target, by a name such as "real, two classes"."""
    columns, target = name.split(", ")
    table = real_table() if columns == "real" else binary_table()
    X, noise = table.X, np.random.default_rng(0).standard_normal(len(table.X))
    y = 1.5 * X[:, 0] * (np.maximum(X[:, 1] - 2.5, 0) / 2 if columns == "real" else X[:, 1]) + noise
    return table, {
        "numeric": y,
        "an outlier": y + 5.0 * (np.arange(len(y)) == 0),
        "two classes": (np.median(y) < y).astype(int),
        "three classes": np.digitize(y, np.quantile(y, [1 / 3, 2 / 3])),
    }[target]


def log_evidence(design, variances, y, row_precisions):
    precisions = np.pad(1 / variances, ((0, 0), (1, 0)), constant_values=0.01)
    penalty, across = precisions[:, None] * np.eye(design.shape[1]), design.swapaxes(1, 2)
    occam = np.log(variances).sum(axis=1) / 2
    if y.dtype.kind == "f":
        y = (y - np.median(y)) / y.std()
        weighted = design * row_precisions[:, None]
        A, b = weighted @ across + penalty, weighted @ y
        left = row_precisions @ y**2 - (b * np.linalg.solve(A, b[..., None])[..., 0]).sum(axis=1)
        occam -= np.log(row_precisions).sum(axis=1) / 2
        return -np.linalg.slogdet(A)[1] / 2 - occam - len(y) / 2 * np.log(left)
    total, responses = 0, [1] if y.max() == 1 else range(y.max() + 1)
    for label in responses:
        mode = np.zeros(design.shape[:2])
        for _ in range(6):
            logits = (across @ mode[..., None])[..., 0]
            A = (design * (expit(logits) * expit(-logits))[:, None]) @ across + penalty
            slope = (
                design @ ((y == label) - expit(logits))[..., None] - (precisions * mode)[..., None]
            )
            mode = mode + np.linalg.solve(A, slope)[..., 0]
        height = log_expit(np.where(y == label, logits, -logits)).sum(axis=1)
        total += (
            height - (precisions * mode**2).sum(axis=1) / 2 - np.linalg.slogdet(A)[1] / 2 - occam
        )
    return total * y.max() / len(responses)


def statistics(traits, uses, weights, scales, degrees):
    """Of forests, from arrays whose first axis is over them and whose second is over trees."""
    first = (weights * uses[..., 0]).sum(axis=1)
    rest = uses.any(axis=1).sum(axis=1), first, (weights**2).sum(axis=1), np.log(scales)
    return np.column_stack([traits.sum(axis=1), *rest, np.greater(degrees, 0)])


def log_decay_of(table, y):
    """What each further tree costs. Another test shows that it gives the mean κ."""
    settings = settings_with(max_leaves=table.max_leaves)
    return RulePrior(settings, vocabulary_of(dataset_of(table.X, y), settings)).log_decay


@cache
def posterior_means(name, has_tails):
    """With the variances of their estimates."""
    (table, y), rng, shown, log_weights = problem(name), np.random.default_rng(1), [], []
    log_decay = log_decay_of(table, y)
    for size in range(18):
        count = round(40_000 * _DRAWN**size)
        typical_scale = 0.1 if y.dtype.kind == "f" else 0.5
        trees, weights, scales = table.prior_draws(size, count, typical_scale, rng)
        degrees = rng.choice(DEGREES, len(trees), p=DEGREE_ODDS) * has_tails
        halves = np.maximum(degrees, 1)[:, None] / 2
        drawn = rng.gamma(halves, 1 / halves, (len(trees), len(y)))
        precisions = np.where(degrees[:, None] > 0, drawn, 1.0)
        design = np.pad(table.values[trees], ((0, 0), (1, 0), (0, 0)), constant_values=1)
        heights = log_evidence(design, scales[:, None] * size * weights, y, precisions)
        log_weights.append(heights - size * (log_decay + math.log(_DRAWN)))
        shown.append(statistics(table.traits[trees], table.uses[trees], weights, scales, degrees))
    log_weights = np.concatenate(log_weights)
    weights, shown = softmax(log_weights), np.vstack(shown)
    means = weights @ shown
    return means, weights**2 @ (shown - means) ** 2


def observed(state):
    own = [traits(tree.columns, [option_of(leaf) for leaf in tree.leaves]) for tree in state.trees]
    uses = [[column in tree.columns for column in range(3)] for tree in state.trees]
    arrays = np.reshape(own, (1, -1, 7)), np.reshape(uses, (1, -1, 3)), state.weights[None]
    return statistics(*arrays, [state.latent["scale"]], [state.latent.get("degrees", 0)])[0]


def departures(name="binary, numeric", n_steps=4000, **values):
    """The statistics whose means lie further from the posterior's than chance allows."""
    table, y = problem(name)
    settings = settings_with(max_leaves=table.max_leaves, **values)
    chain, seen, accepted = Chain(dataset_of(table.X, y), settings, seed=0), [], set()
    wanted = {move for move, odds in settings.odds_by_move.items() if odds}
    wanted -= {move for move in wanted if move.startswith("local") and not settings.local_ratio}
    wanted -= {"local_shift"} if name.startswith("binary") else set()
    for _ in range(n_steps):
        chain.reports_local_jumps = not wanted <= accepted
        accepted.update(type_of(jump.move).name for jump in chain.step().jumps if jump.accepted)
        seen.append(observed(chain.state))
    assert accepted == wanted, wanted - accepted
    batches = np.reshape(seen, (N_BATCHES, -1, len(STATISTICS))).mean(axis=1)
    expected, variances = posterior_means(name, settings.heavy_tails)
    allowed = 4 * np.sqrt(batches.var(axis=0, ddof=1) / N_BATCHES + variances)
    gaps = np.abs(batches.mean(axis=0) - expected) / (allowed + 1e-12)
    print(dict(zip(STATISTICS, gaps.round(2).tolist(), strict=True)))
    return [name for name, gap in zip(STATISTICS, gaps, strict=True) if gap > 1]
