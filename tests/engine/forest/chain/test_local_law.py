"""The evidence's local moves and its prior against its posterior."""

import math
from itertools import combinations, product

import numpy as np
import pytest
from rule_posterior import binary_table, dataset_of, departures, problem, settings_with

from jumpforest.engine import Chain, Dataset, Settings
from jumpforest.engine.forest.analysis.size_prior import size_prior
from jumpforest.engine.forest.chain.jumps import outcome
from jumpforest.engine.forest.evidence.local import layout
from jumpforest.engine.forest.evidence.local.sweep import Sweep
from jumpforest.engine.forest.evidence.rules.leaf_table import OFFSET_BITS
from jumpforest.engine.forest.evidence.rules.prior import RulePrior
from jumpforest.engine.forest.evidence.rules.vocabulary import vocabulary_of

INFORMED = "birth", "death", "regrow", "merge", "split", "bud", "cut"
LOCAL = "shift", "change", "add", "drop", "birth", "death", "reweigh", "merge", "split"


def mostly(*moves):
    """Local moves alone, with few births and deaths, and a diffusion too slow to hide a fault."""
    odds = dict.fromkeys(INFORMED, 0.0) | {f"local_{name}": 0.0 for name in LOCAL}
    odds |= {"local_birth": 0.1, "local_death": 0.1} | {f"local_{name}": 1.0 for name in moves}
    return {f"p_{name}": value for name, value in odds.items()} | {"jump_rate": 10.0}


def plant(monkeypatch, move, fault):
    """Let `fault` edit each proposal of a move before it is judged."""
    run = Sweep.run

    def faulty(sweep, jumps, rng):
        for place in range(len(jumps)):
            run(sweep, jump := jumps[place : place + 1], rng, judges=False)
            if jump["move"][0] == move and not jump["obstacle"][0]:
                fault(jump[0], sweep)
            run(sweep, jump, rng, proposes=False)

    monkeypatch.setattr(Sweep, "run", faulty)


def without(term):
    return lambda jump, _: jump.__setitem__(term, 0.0)


def reversing(term):
    return lambda jump, _: jump.__setitem__(term, -jump[term])


def never_raising(jump, sweep):
    old = sweep._trees.leaves[jump["place"], : jump["n_leaves"]]
    jump["odds"] -= 50 * (jump["leaves"][: jump["n_leaves"]].sum() > old.sum())


@pytest.mark.parametrize(
    ("moves", "move", "fault"),
    [
        (["shift"], layout.SHIFT, never_raising),
        (["change"], layout.CHANGE, without("odds")),
        (["add", "drop"], layout.ADD, without("odds")),
        (["add", "drop"], layout.DROP, without("prior")),
        (["birth", "death"], layout.BIRTH, without("jacobian")),
        (["birth", "death"], layout.DEATH, without("odds")),
        (["reweigh"], layout.REWEIGH, reversing("jacobian")),
        (["merge", "split"], layout.MERGE, without("odds")),
        (["merge", "split"], layout.SPLIT, without("odds")),
    ],
    ids=LOCAL,
)
def test_a_local_move_keeps_the_law_and_not_with_a_fault(moves, move, fault, monkeypatch):
    assert departures("real, numeric", 1000, local_ratio=100.0, **mostly(*moves)) == []
    plant(monkeypatch, move, fault)
    assert departures("real, numeric", 1000, local_ratio=40.0, **mostly(*moves))


@pytest.mark.parametrize("name", ["real, two classes", "binary, three classes"])
def test_local_moves_alone_sample_the_posterior_of_classes(name):
    assert departures(name, 1000, local_ratio=60.0, **mostly(*LOCAL)) == []


@pytest.mark.parametrize(
    ("setting", "name", "shown_by"),
    [
        ("sparse_columns", "real, numeric", "columns"),
        ("hinges", "real, numeric", "hinges"),
        ("ramps", "real, numeric", "ramps"),
    ],
)
def test_a_chain_with_another_prior_has_another_law(setting, name, shown_by):
    run = mostly(*LOCAL) | {setting: False, "local_ratio": 100.0}
    assert shown_by in departures(name, 600, **run)


def every_tree(vocabulary, max_leaves):
    leaves = [
        [
            (cell << OFFSET_BITS) + own
            for cell in cells
            for own in range(vocabulary.cell_sizes[cell])
        ]
        for cells in vocabulary.by_variable
    ]
    sets = (own for size in range(max_leaves) for own in combinations(leaves, size + 1))
    return [codes for own in sets for codes in product(*own) if vocabulary.can_multiply(codes)]


@pytest.mark.parametrize(
    ("X", "max_leaves"),
    [
        (problem("real, numeric")[0].X, 1),
        (problem("real, numeric")[0].X, 2),
        (np.random.default_rng(0).integers(2, size=(60, 8)), 8),
        (np.random.default_rng(0).integers([2, 3, 3, 6], size=(60, 4)), 4),
    ],
)
def test_the_prior_on_rules_sums_to_one(X, max_leaves):
    names = tuple(map(str, range(X.shape[1])))
    data = Dataset("", X.astype(float), np.arange(len(X), dtype=float), names, ())
    settings = settings_with(max_leaves=max_leaves)
    vocabulary = vocabulary_of(data, settings)
    logs = map(RulePrior(settings, vocabulary).log_probability, every_tree(vocabulary, max_leaves))
    assert sum(map(math.exp, logs)) == pytest.approx(1)


@pytest.mark.parametrize(
    ("shape", "is_binary", "kappa"),
    [((300, 1), False, 5), ((300, 1), False, 100), ((300, 3), True, 5), ((100, 10), False, 5)],
)
def test_without_data_kappa_is_the_mean_size_and_a_column_has_its_stated_prior(
    shape, is_binary, kappa
):
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=shape) * 1.0 if is_binary else rng.normal(size=shape)
    data = Dataset("", X, rng.normal(size=len(X)), tuple(map(str, range(shape[1]))), ())
    chosen = {"use_data": False, "jump_rate": 2.5, "local_ratio": 1000.0, "warm_up_steps": 0}
    settings = Settings(objective="evidence", expected_trees=kappa, **chosen)
    chain = Chain(data, settings, seed=0)
    chain.reports_local_jumps = False
    forests = [chain.step().forest.trees for _ in range(1200)]
    assert np.mean(list(map(len, forests))) == pytest.approx(kappa, rel=0.25)
    used = (
        np.mean([len({c for tree in trees for c in tree.columns}) for trees in forests]) / shape[1]
    )
    stated = RulePrior(settings, vocabulary_of(data, settings)).sizes.column_probability
    assert used == pytest.approx(stated, abs=0.04)


@pytest.mark.parametrize("has_classes", [False, True])
def test_trees_that_a_lower_limit_forbids_leave_at_once(has_classes):
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(400, 3)) * 1.0
    y = 3 * X.prod(axis=1) + rng.normal(size=400)
    settings = settings_with(warm_up_steps=5, jump_rate=20.0, local_ratio=10.0)
    chain = Chain(dataset_of(X, (y > 1.5).astype(int) if has_classes else y), settings, seed=0)
    chain.run(30)
    assert max(tree.size for tree in chain.forest.trees) == 3
    chain.settings = settings.updated({"max_leaves": 2})
    for step in (chain.step() for _ in range(10)):
        assert max(tree.size for tree in step.forest.trees) <= 2
        assert not np.isnan([sum(jump.terms) for jump in step.jumps]).any()


def test_a_reported_merge_or_split_leads_to_the_chains_own_state():
    table, y = problem("binary, two classes")
    chain, seen = (
        Chain(
            dataset_of(table.X, y),
            settings_with(**mostly("merge", "split"), local_ratio=50.0),
            seed=0,
        ),
        set(),
    )
    for step in (chain.step() for _ in range(60)):
        accepted = [jump for jump in step.jumps if jump.accepted]
        seen |= {(len(jump.removed), len(jump.added)) for jump in accepted}
        judged = [jump for jump in step.jumps if not jump.obstacle]
        assert all(
            jump.accepted == (sum(jump.terms) > jump.log_uniform)
            for jump in judged
            if jump.basis.name == "EXACT"
        )
        if accepted:
            forest, weights = outcome(accepted[-1])
            assert forest.trees == step.forest.trees
            np.testing.assert_allclose(weights, step.weights)
    assert {(2, 1), (1, 2)} <= seen


def test_probabilities_are_calibrated_on_data_drawn_from_the_prior():
    rng, table, given, is_true = np.random.default_rng(2), binary_table(repeats=9), [], []
    sets, settings = sorted(set(table.columns)), settings_with(jump_rate=5.0, local_ratio=100.0)
    sizes = size_prior(dataset_of(table.X, table.X[:, 0]), settings)
    while len(given) < 200 * len(sets):
        size = rng.choice(len(sizes), p=sizes)
        drawn = table.prior_draws(size, 2000, 0.1, rng)
        place = rng.integers(len(drawn[0]) or 1)  # They come in the order of their subsets.
        drawn = (own[place : place + 1] for own in drawn)
        for trees, weights, scale in zip(*drawn, strict=True):
            y = rng.normal(0, np.sqrt(scale * size * weights)) @ table.values[trees]
            chain = Chain(dataset_of(table.X, y + rng.standard_normal(len(y))), settings, seed=0)
            chain.reports_local_jumps = False
            forests = [{tree.columns for tree in chain.step().forest.trees} for _ in range(90)][4:]
            given += [np.mean([columns in forest for forest in forests]) for columns in sets]
            is_true += [columns in {table.columns[tree] for tree in trees} for columns in sets]
    given, is_true = np.array(given), np.array(is_true)
    for low, high in ((-1, 0.15), (0.15, 0.5), (0.5, 1)):
        inside = (given > low) & (given <= high)
        mean = given[inside].mean()
        # The sets of one table err together.
        misses = ((is_true - given) * inside).reshape(-1, len(sets)).sum(axis=1)
        error = np.linalg.norm(misses) / inside.sum()
        assert inside.sum() > 40
        assert is_true[inside].mean() == pytest.approx(mean, abs=3.5 * error)
