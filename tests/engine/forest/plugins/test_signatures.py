"""The values by which a saved run tells whether its plug-in was edited."""

import json
import math
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from jumpforest.engine import Chain, CustomEnergy, Settings, load_dataset, open_run, resume_chain
from jumpforest.engine.forest.chain.events import ChainState
from jumpforest.engine.forest.plugins.bundle import Plugins
from jumpforest.engine.forest.plugins.files import gather_plugins
from jumpforest.engine.forest.plugins.signatures import (
    likelihood_values,
    plugin_values,
    same_values,
)

ROOT = Path(__file__).parents[4]
RELEASED = ROOT / "tests/released/e19361f"
RULES, COAL = load_dataset("rules"), load_dataset("coal")
EMPTY = ChainState((), np.zeros(0), 0, 0.0, {})
SETTINGS = {"subsets": Settings(), "evidence": Settings(objective="evidence")}
LAST = RULES.feature_names[-1]


def same(first, second):
    return first.keys() == second.keys() and all(same_values(first[n], second[n]) for n in first)


def values_of(given, objective="evidence", state=EMPTY):
    plugins = gather_plugins(given)
    values = plugin_values(plugins, RULES, SETTINGS[objective], state)
    assert tuple(values) == plugins.names
    values |= {own.name: likelihood_values(own, COAL) for own in plugins.likelihoods}
    return json.loads(json.dumps(values, allow_nan=False))


@pytest.fixture
def edited(tmp_path):
    def write(example, *replacements):
        text = (ROOT / f"examples/{example}.py").read_text(encoding="utf-8")
        for old, new in replacements:
            assert old in text
            text = text.replace(old, new)
        (path := tmp_path / f"{example}.py").write_text(text, encoding="utf-8")
        return [path]

    return write


EDITS = {
    "the usual price": ("costly_columns", ("usual_price=1.0", "usual_price=1.01")),
    "one column's price": ("costly_columns", ("prices or {}", f"{{{LAST!r}: 1.01}}")),
    "a forbidden column": ("costly_columns", ("prices or {}", f"{{{LAST!r}: float('inf')}}")),
    "tempered": ("costly_columns", ('name = "cost"', 'name = "cost"; tempered = True')),
    "a mean to a rate": (
        "waiting_times",
        ("-score - y * np.exp(-score)", "score - y * np.exp(score)"),
        ("np.exp(score)\n\n    def draw", "np.exp(-score)\n\n    def draw"),
    ),
    "only the mean": ("waiting_times", ("return np.exp(score)", "return 60 * np.exp(score)")),
    "only the density": ("waiting_times", ("-score - y", "-2 * score - 2 * y")),
    "the odds of a draw": ("swap_leaf", ("0.02 +", "0.03 +")),
    "the way back": ("swap_leaf", ('"old": new, "new": old', '"old": old, "new": new')),
    "declared odds": (
        "swap_leaf",
        ("    def replaced", "    def log_odds(*_): return 0.0\n    def replaced"),
    ),
    "the map": ("shift_threshold", ("index(threshold) + by", "index(threshold) - by")),
    "a loss's distance": ("centroid_loss", ("np.square", "np.abs")),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_shows_though_the_stored_forest_is_empty(edit, edited):
    example, *replacements = EDITS[edit]
    objectives = {"shift_threshold": ["evidence"], "centroid_loss": ["subsets"]}
    for objective in objectives.get(example, SETTINGS):
        before = values_of(edited(example), objective)
        assert not same(before, values_of(edited(example, *replacements), objective))


@pytest.mark.parametrize(
    ("example", "old", "new"),
    [
        ("costly_columns", "sorted(names))", "\n  sorted(names, reverse=True))  # Any order."),
        ("waiting_times", "-score - y * np.exp(-score)", "np.sqrt(y) - y / np.exp(score) - score"),
        ("swap_leaf", "others", "candidates"),
        ("shift_threshold", "[-9, -3, -1, 1, 3, 9]", "(1, -1, 3, -3, 9, -9)"),
        ("centroid_loss", "np.square(", "(lambda gap: gap * gap)("),
    ],
)
def test_the_same_law_in_other_words_is_no_edit(example, old, new, edited):
    objective = "subsets" if example == "centroid_loss" else "evidence"
    before = values_of(edited(example), objective)
    assert same(before, values_of(edited(example, (old, new)), objective))


def test_prices_that_trade_places_show_on_a_wide_table():
    names = tuple(f"gene {number}" for number in range(2000))
    wide = replace(
        load_dataset("toy"),
        X=np.zeros((len(load_dataset("toy").y), 2000)),
        feature_names=names,
        planted=(),
    )
    costly = type(gather_plugins([ROOT / "examples/costly_columns.py"]).energies[0])
    first, second = (
        plugin_values(Plugins.of(energies=costly({name: 2.0})), wide, Settings(), EMPTY)
        for name in ("gene 1001", "gene 1009")
    )
    assert not same(first, second)
    assert len(first["energy cost"]) < 20


def test_a_move_may_count_on_a_leaf_for_each_column(edited):
    by_column = (
        "others, [self.appeal[leaf.columns[0]] for leaf in others]",
        "self.leaves, self.appeal",
    )
    before = values_of(edited("swap_leaf", by_column), "subsets")
    after = values_of(edited("swap_leaf", by_column, ("0.02 +", "0.03 +")), "subsets")
    assert not same(before, after)


def test_a_loss_that_is_a_function():
    def first(leaves, subsets, rng):
        return 1 / (2 + leaves[subsets, 0].sum(axis=2))

    def second(leaves, subsets, rng):
        return 1 / (2 + leaves[subsets, 0].max(axis=2))

    a, again, b = (
        plugin_values(Plugins.of(loss=own), RULES, Settings(), EMPTY)[f"loss {own.__name__}"]
        for own in (first, first, second)
    )
    assert same_values(a, again)
    assert not same_values(a, b)


def test_another_process_gives_the_same_even_if_a_move_draws_from_a_set(edited):
    files = edited("shift_threshold", ('choice("tree", state)', 'choice("tree", set(state))'))
    files += edited("costly_columns", ("sorted(names)", "names")) + edited("waiting_times")
    script = (
        "import json, sys; from test_signatures import values_of; "
        "print(json.dumps(values_of(sys.argv[1:])))"
    )
    other = subprocess.run(
        [sys.executable, "-B", "-c", script, *files],
        cwd=Path(__file__).parent,
        env=os.environ | {"PYTHONHASHSEED": "1"},
        capture_output=True,
        check=True,
    )
    assert same(json.loads(other.stdout), values_of(files))


def test_the_values_are_those_that_saved_runs_hold():
    """They are part of the format. If this fails, every saved run's plug-in will look edited."""
    stored = json.loads(Path(__file__).with_name("signatures.json").read_text(encoding="utf-8"))
    assert same(stored, values_of_released_files())


def values_of_released_files():
    path = RELEASED / "chain-plugin-energy.jumpforest"
    files = [*sorted(RELEASED.glob("*.py")), ROOT / "examples/centroid_loss.py"]
    plugins, data = gather_plugins(files), open_run(path, plugins=files)[0]
    state = resume_chain(path, plugins=files).state
    classes = replace(data, y=(data.y > 0).astype(int), class_names=("a", "b"), target_kind=None)
    found = {"likelihood": likelihood_values(plugins.likelihoods[0], COAL)}
    for objective, table, own in (("evidence", data, state), ("subsets", classes, EMPTY)):
        values = plugin_values(plugins.under(objective), table, SETTINGS[objective], own)
        found |= {f"{name}, {objective}": each for name, each in values.items()}
    return found


@pytest.mark.parametrize("outcome", ["1 / 0", "None", "'text'", "float('nan')", "-float('inf')"])
@pytest.mark.parametrize(
    ("example", "start"),
    [
        ("costly_columns", "def value(self, state):"),
        ("swap_leaf", "def prepare(self):"),
        ("swap_leaf", "def apply(self, state, draws):"),
        ("centroid_loss", "def score(self, values, labels, rng):"),
        ("waiting_times", "def log_density(self, y, score):"),
    ],
)
def test_broken_code_raises_nothing_and_counts_as_an_edit(example, start, outcome, edited):
    before = values_of(edited(example), "subsets")
    broken = edited(example, (start, f"{start}\n        return {outcome}"))
    assert same(values_of(broken, "subsets"), values_of(broken, "subsets"))
    assert not same(before, values_of(broken, "subsets"))


def test_the_chain_is_not_disturbed():
    class Clearing(CustomEnergy):
        def value(self, state):
            size = math.sqrt(len(state))
            state.clear()
            return size

    energy, toy = Clearing(), load_dataset("toy")
    settings = Settings(sigma=0.3, subset_size=2, first_jump_step=0)
    tried, untried = (Chain(toy, settings, seed=0, energies=[energy]) for _ in range(2))
    tried.run(5)
    assert plugin_values(Plugins.of(energies=energy), toy, settings, tried.state)
    tried.run(5)
    untried.run(10)
    assert tried.weights.tolist() == untried.weights.tolist()


def test_rounding_is_no_difference():
    values = np.array([0.0, 1 / 3, -1234.5678])
    assert same_values(values.tolist(), values.astype(np.float32).tolist())
    assert not same_values(values.tolist(), (1.0001 * values).tolist())
    assert not same_values([1.0], [1.0, 1.0])
