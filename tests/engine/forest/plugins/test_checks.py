"""Planted bugs are caught and named, and right moves pass."""

import math
import random as other_random
from pathlib import Path

import pytest

from jumpforest.engine import CustomEnergy, CustomLoss, CustomMove, Settings, check_chain
from jumpforest.engine.forest.moves.rebirth_suppression import _RebirthOrSuppression
from jumpforest.engine.forest.plugins.files import gather_plugins

EXAMPLES = Path(__file__).parents[4] / "examples"


class Add(CustomMove):
    """A birth of a single leaf, with its ratio worked out by hand."""

    name, reverse = "add", "drop"

    def absent(self, state):
        return [leaf for leaf in self.leaves if leaf not in state]

    def draw(self, state, random):
        if not state:
            self.reject()
        random.choice("leaf", self.absent(state))
        random.uniform("share")

    def apply(self, state, draws):
        state = {tree: weight * (1 - draws["share"]) for tree, weight in state.items()}
        return state | {draws["leaf"]: draws["share"]}, {"leaf": draws["leaf"]}

    def log_odds(self, state, draws):
        return math.log(len(self.absent(state)) / (1 + sum(tree.size == 1 for tree in state)))

    def log_jacobian(self, state, draws):
        return (len(state) - 1) * math.log(1 - draws["share"])


class Drop(CustomMove):
    name, reverse = "drop", "add"

    def draw(self, state, random):
        random.choice("leaf", [tree for tree in state if tree.size == 1 and len(state) > 1])

    def apply(self, state, draws):
        share = state.pop(draws["leaf"])
        return {t: w / (1 - share) for t, w in state.items()}, draws | {"share": share}


class Rescale(CustomMove):
    """Multiplies one weight by a factor from a sampler of its own."""

    name = "rescale"

    def sample(self, rng):
        return rng.normal()

    def draw(self, state, random):
        random.choice("tree", state)
        random.custom("log", self.sample, lambda x: -x * x / 2 - math.log(math.tau) / 2)

    def apply(self, state, draws):
        state[draws["tree"]] *= math.exp(draws["log"])
        total = sum(state.values())
        return {t: w / total for t, w in state.items()}, draws | {"log": -draws["log"]}


def changed(base, **methods):
    return type(base.__name__, (base,), methods)


def redraw(self, state, random):
    while random.choice("leaf", self.leaves) in state:
        pass
    random.uniform("share")


def truncated(self, rng):
    while abs(value := rng.normal()) > 1.5:
        pass
    return value


def forgets_the_share(self, state, draws):
    return Drop.apply(self, state, draws)[0], draws | {"share": 0.5}


def only_the_first_leaf(self, state, random):
    random.choice("leaf", [tree for tree in state if tree == self.leaves[0] and len(state) > 1])


def add_with(**methods):
    return [changed(Add, **methods), Drop]


BUGS = {
    "no Jacobian": (add_with(log_jacobian=lambda *_: 0.0), "add", "jacobian"),
    "the Jacobian upside down": (
        add_with(log_jacobian=lambda *a: -Add.log_jacobian(*a)),
        "add",
        "jacobian",
    ),
    "one dimension too many": (
        add_with(log_jacobian=lambda _, s, d: len(s) * math.log(1 - d["share"])),
        "add",
        "jacobian",
    ),
    "a factor of two": (
        add_with(log_odds=lambda *a: Add.log_odds(*a) + math.log(2)),
        "add",
        "odds",
    ),
    "a count off by one": (
        add_with(log_odds=lambda m, s, d: Add.log_odds(m, s, d) + math.log1p(1 / len(m.absent(s)))),
        "add",
        "odds",
    ),
    "the wrong reverse odds": (
        add_with(log_odds=lambda m, s, d: math.log(len(m.absent(s)) / (len(s) + 1))),
        "add",
        "odds",
    ),
    "a redraw in place of a rejection": (add_with(draw=redraw), "add", "draws"),
    "a redraw inside a sampler": ([changed(Rescale, sample=truncated)], "rescale", "draws"),
    "a sampler of another width": (
        [changed(Rescale, sample=lambda _, rng: rng.normal(0, 1.3))],
        "rescale",
        "draws",
    ),
    "chance from elsewhere": (
        [changed(Rescale, sample=lambda *_: other_random.gauss())],
        "rescale",
        "draws",
    ),
    "a reverse that cannot return": (
        [Add, changed(Drop, draw=only_the_first_leaf)],
        "add",
        "reverse",
    ),
    "a reverse that loses a draw": (
        [Add, changed(Drop, apply=forgets_the_share)],
        "add",
        "reverse",
    ),
    "not its own inverse": (
        [changed(Rescale, apply=lambda m, s, d: (Rescale.apply(m, s, d)[0], d))],
        "rescale",
        "reverse",
    ),
    "weights off the simplex": (
        add_with(apply=lambda _, s, d: (s | {d["leaf"]: d["share"]}, {"leaf": d["leaf"]})),
        "add",
        "weights",
    ),
    "a NaN": (add_with(log_jacobian=lambda *_: math.nan), "add", "code"),
    "an exception": (add_with(apply=lambda _, s, d: d["missing"]), "add", "code"),
}


@pytest.mark.parametrize("bug", BUGS)
def test_a_planted_bug_is_caught_and_named(bug):
    moves, name, term = BUGS[bug]
    report = check_chain(moves=moves)
    assert not report
    assert (report.failures[0].name, report.failures[0].term) == (name, term), report
    assert report.failures[0].details


@pytest.mark.slow
def test_right_moves_pass_and_each_is_tested_on_every_law(request):
    report = check_chain(
        moves=[Add, Drop, Rescale], n_trials=800, seed=request.config.getoption("--seed")
    )
    assert report, report
    assert sum("kept" in note for note in report.notes) == 6


def test_a_right_move_does_not_hide_a_wrong_one():
    rare = changed(Add, odds=0.001, log_jacobian=lambda *_: 0.0)
    report = check_chain(settings=Settings(), moves=[rare, Drop, Rescale], n_trials=300)
    (failure,) = report.failures
    assert (failure.name, failure.example.jump.terms.jacobian) == ("add", 0)
    assert failure.example.jump.added[0].size == 1


@pytest.mark.slow
def test_the_built_in_moves_pass():
    assert check_chain(n_trials=1500)


@pytest.mark.parametrize("error", [math.log(2), -math.log(2)])
def test_the_test_of_invariance_alone_finds_a_factor_of_two(error, monkeypatch):
    right = _RebirthOrSuppression._rebirth_ratio
    monkeypatch.setattr(
        _RebirthOrSuppression, "_rebirth_ratio", lambda *a: (right(*a)[0] + error, right(*a)[1])
    )
    (failure,) = check_chain(settings=Settings()).failures
    assert (failure.name in ("rebirth", "suppress"), failure.term) == (True, "invariance")
    assert "prior of the paper's objective on Synthetic" in failure.problem


def test_a_move_that_is_never_accepted_does_not_pass():
    report = check_chain(moves=[changed(Rescale, draw=lambda self, *_: self.reject())], n_trials=20)
    assert "never accepted" in report.failures[0].problem


def test_an_energy_or_a_loss_must_be_a_repeatable_number():
    class Fickle(CustomEnergy):
        def value(self, state):
            return other_random.random()

    class TooLarge(CustomLoss):
        def score(self, values, labels, rng):
            return 2.0

    report = check_chain(energies=[Fickle], loss=TooLarge)
    assert [(f.name, f.term) for f in report.failures] == [
        ("fickle", "draws"),
        ("too_large", "code"),
    ]


def test_the_examples_pass_but_for_the_wrong_one():
    names = "swap_leaf", "costly_columns", "centroid_loss"
    right = gather_plugins([EXAMPLES / f"{name}.py" for name in names])
    assert check_chain(moves=right.moves, energies=right.energies, loss=right.loss, n_trials=500)
    (failure,) = check_chain(moves=gather_plugins(EXAMPLES / "swap_leaf_wrong.py").moves).failures
    assert (failure.name, failure.term) == ("swap", "odds")
