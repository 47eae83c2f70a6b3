"""The chain against a law known by integration: 3 columns, 6 trees, 63 forests, k = 2.

The law is worked out here from the definitions, with none of the engine's formulas.
"""

import math
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy.stats import qmc

from jumpforest.engine import Chain, Move, Settings
from jumpforest.engine.forest.moves.rebirth_suppression import _RebirthOrSuppression
from jumpforest.engine.tables.datasets.generated import make_toy

FEATURES = [(0,), (1,), (2,), (0, 1), (0, 2), (1, 2)]
BITS = {columns: 1 << number for number, columns in enumerate(FEATURES)}
ALONE = np.array([0.45, 0.40, 0.30, 0.15, 0.42, 0.33])
TABLE = 0.7 * np.minimum.outer(ALONE, ALONE) + 0.3 * np.maximum.outer(ALONE, ALONE)
TABLE[0, 1] = TABLE[1, 0] = 0.2
TOY = make_toy()

BASE = Settings(
    sigma=math.sqrt(2 * 0.05),
    subset_size=2,
    subsets_per_step=8,
    step_size=0.1,
    jump_rate=40.0,
    first_jump_step=0,
    max_leaves=2,
    expected_trees=4.0,
    branching=0.4,
    information_weight=20.0,
    exact_limit=64,
    p_bud=0.45,
    p_cut=0.25,
    p_suppress=0.12,
    p_rebirth=0.18,
)
EUCLIDEAN = replace(BASE, diffusion="euclidean", step_size=0.001, jump_rate=4000.0)
BUDS_AND_CUTS = {"p_suppress": 0.0, "p_rebirth": 0.0}
N_STEPS, N_BATCHES = 40_000, 20


class TableLoss:
    def __init__(self, noise=0.0):
        self.noise = noise

    def __call__(self, leaves, subsets, rng):
        numbers = np.where(leaves[:, 1] < 0, leaves[:, 0], 2 + leaves[:, 0] + leaves[:, 1])[subsets]
        losses = TABLE[numbers[..., 0], numbers[..., 1]]
        return losses + rng.uniform(-self.noise, self.noise, losses.shape) if self.noise else losses


def information(columns):
    if len(columns) == 1:
        return 0.0
    joint = np.histogram2d(*TOY.X[:, columns].T, bins=2)[0] / len(TOY.X)
    return (joint * np.log(joint / np.outer(joint.sum(1), joint.sum(0)))).sum()


def tree_weight(columns, settings):
    if settings.energy == "paper":
        return math.exp((information(columns) - len(columns)) / settings.temperature)
    leaf = (1 - settings.branching) / 3
    prior = leaf if len(columns) == 1 else 2 * settings.branching * leaf**2
    reward = math.exp(settings.information_weight * information(columns))
    return settings.expected_trees * prior * reward


def exact_law(settings):
    """The probability of each forest, indexed by its bits, and the mean of E_err."""
    masses, errors = np.zeros(64), np.zeros(64)
    exponentials = -np.log(qmc.Sobol(6, seed=0).random(2**14))
    for size in range(1, 7):
        points = exponentials[:, :size] / exponentials[:, :size].sum(axis=1, keepdims=True)
        volume = 1 / math.factorial(size - 1) if settings.reference == "lebesgue" else 1
        for members in combinations(range(6), size):
            energy = np.einsum("pi,ij,pj->p", points, TABLE[np.ix_(members, members)], points)
            gibbs = np.exp(-energy / settings.temperature)
            prior = math.prod(tree_weight(FEATURES[member], settings) for member in members)
            forest = sum(1 << member for member in members)
            # Buds and cuts alone never lose a column, and the chain starts with all three.
            covers = len({column for member in members for column in FEATURES[member]}) == 3
            masses[forest] = volume * prior * gibbs.mean() * (covers or settings.p_suppress > 0)
            errors[forest] = np.average(energy, weights=gibbs)
    law = masses / masses.sum()
    return law, law @ errors


def compare(settings, loss=None, n_steps=N_STEPS):
    """The total variation to the exact law, and the ways in which the chain departs from it.

    Each allowance is Monte Carlo error, by batch means, and a little for the finite step. The
    multiples are wide because a chain now and then stays long in one forest.
    """
    chain = Chain(TOY, settings, seed=0, loss=loss or TableLoss())
    visits, errors, accepted = np.zeros((N_BATCHES, 64)), [], set()
    for number in range(n_steps):
        step = chain.step()
        forest = sum(BITS[tree.columns] for tree in step.forest.trees)
        visits[number * N_BATCHES // n_steps, forest] += N_BATCHES / n_steps
        errors.append(step.loss)
        accepted.update(jump.move for jump in step.jumps if jump.accepted)
    law, mean_error = exact_law(settings)
    distance = np.abs(visits.mean(axis=0) - law).sum() / 2
    by_chance = math.sqrt(2 / math.pi) * standard_error(visits).sum() / 2

    departures = ["distance"] if distance > 2.5 * by_chance + 0.005 else []
    moves = {move for move in Move if move < Move.SUPPRESSION or settings.p_suppress > 0}
    departures += [f"no {move.name}" for move in moves - accepted]
    members = (np.arange(64)[:, None] >> np.arange(6)) & 1
    means = {"error": (np.reshape(errors, (N_BATCHES, -1)).mean(axis=1), mean_error)}
    for name, count in (("singles", members[:, :3].sum(1)), ("pairs", members[:, 3:].sum(1))):
        means[name] = visits @ count, law @ count
    for name, (batches, expected) in means.items():
        if abs(batches.mean() - expected) > 5 * standard_error(batches) + 0.01 * expected:
            departures.append(name)
    print(f"distance {distance:.3f}, by chance {by_chance:.3f}, departures {departures}")
    return distance, departures


def standard_error(batches):
    return batches.std(axis=0, ddof=1) / math.sqrt(N_BATCHES)


@pytest.mark.parametrize(
    "settings",
    [
        pytest.param(BASE, id="fisher-uniform"),
        pytest.param(replace(BASE, reference="lebesgue"), id="fisher-lebesgue"),
        pytest.param(EUCLIDEAN, id="euclidean-uniform"),
        pytest.param(replace(EUCLIDEAN, reference="lebesgue"), id="euclidean-lebesgue"),
        pytest.param(replace(BASE, exact_limit=0, rebirth="grammar"), id="estimated"),
        pytest.param(
            replace(
                BASE,
                energy="paper",
                reference="lebesgue",
                rebirth="paper",
                nested_draws=True,
                sigma=2.0,
                step_size=0.005,
                jump_rate=800.0,
            ),
            id="the-papers-choices",
        ),
    ],
)
@pytest.mark.slow
def test_chain_keeps_the_gibbs_law(settings):
    distance, departures = compare(settings)
    assert departures == []
    assert distance < 0.07


@pytest.mark.slow
def test_cold_chain_with_a_noisy_loss_stays_near_the_law():
    cold = replace(BASE, sigma=math.sqrt(2 * 0.01), exact_limit=0)
    distance, _ = compare(cold, TableLoss(noise=0.1))
    assert distance < 0.08  # Estimated verdicts are approximate, so small departures are real.


@pytest.mark.parametrize("settings", [BASE, EUCLIDEAN], ids=["fisher", "euclidean"])
@pytest.mark.slow
def test_buds_and_cuts_keep_the_law_with_the_jacobian_and_not_without(settings):
    settings = replace(settings, **BUDS_AND_CUTS)
    assert compare(settings, n_steps=20_000)[1] == []
    assert "distance" in compare(replace(settings, jacobian=False), n_steps=20_000)[1]


def test_control_with_a_wrong_rebirth_ratio_fails(monkeypatch):
    right = _RebirthOrSuppression._rebirth_ratio
    monkeypatch.setattr(
        _RebirthOrSuppression, "_rebirth_ratio", lambda *given: (right(*given)[0], 0.0)
    )
    _, departures = compare(BASE, n_steps=15_000)
    assert "distance" in departures


@pytest.mark.parametrize("diffusion", ["fisher", "euclidean"])
def test_diffusion_alone_keeps_the_gibbs_density(diffusion):
    step_size = 0.1 if diffusion == "fisher" else 0.004
    settings = replace(BASE, diffusion=diffusion, step_size=step_size, jump_rate=0.0)
    chain = Chain(TOY, settings, seed=0, loss=TableLoss())
    path = np.array([chain.step().weights for _ in range(60_000)])

    points = np.random.default_rng(0).dirichlet(np.ones(3), 400_000)
    gibbs = np.exp(-np.einsum("pi,ij,pj->p", points, TABLE[:3, :3], points) / 0.05)
    for moment in (lambda p: p[:, 0], lambda p: p[:, 2], lambda p: p[:, 0] * p[:, 1]):
        batches = moment(path).reshape(N_BATCHES, -1).mean(axis=1)
        spread = standard_error(batches)
        expected = np.average(moment(points), weights=gibbs)
        assert batches.mean() == pytest.approx(expected, abs=4 * spread + 0.003)
