"""Eryn's whole step as one kernel, on a small problem: jumpforest check examples/eryn_step.py

It needs `pip install eryn`. The state is one walker's leaves.
"""

import numpy as np
from eryn.ensemble import EnsembleSampler
from eryn.moves import GaussianMove
from eryn.prior import ProbDistContainer, uniform_dist
from eryn.state import State

from jumpforest.engine import CustomSampler

if not hasattr(np, "in1d"):  # Eryn 1.2.6 still calls it, and NumPy 2.4 has dropped it.
    np.in1d = np.isin  # noqa: NPY201

MOST, TIMES = 4, np.linspace(0, 1, 12)


class ErynStep(CustomSampler):
    parameters = "centre", "height"
    x = TIMES

    def __init__(self):
        self.data = self.simulate(np.array([[0.3, 0.9], [0.7, 0.6]]), np.random.default_rng(0))
        self.kernels = {"step": self.step}
        self._fitted = None
        self._eryn = EnsembleSampler(
            1,
            {"pulse": 2},
            lambda leaves: self.log_likelihood(leaves, self._fitted),
            {"pulse": ProbDistContainer({0: uniform_dist(0, 1), 1: uniform_dist(0, 1)})},
            branch_names=["pulse"],
            nleaves_max={"pulse": MOST},
            nleaves_min={"pulse": 0},
            moves=GaussianMove({"pulse": 0.02 * np.eye(2)}),
            rj_moves=True,
            fill_zero_leaves_val=0.0,
        )

    def draw_prior(self, rng):
        return rng.random((rng.integers(MOST + 1), 2))

    def components(self, state):
        return state

    def curve(self, state, x):
        return np.exp(-50 * (x[:, None] - state[:, 0]) ** 2) @ state[:, 1]

    def simulate(self, state, rng):
        return rng.normal(self.curve(state, TIMES))

    def log_likelihood(self, state, data):
        """Against that of no pulse, since Eryn takes one fixed value for a state with no leaves."""
        if data is None:
            return 0.0
        fit = self.curve(state, TIMES)
        return data @ fit - fit @ fit / 2

    def step(self, state, data, rng):
        self._fitted = data
        slots, is_held = np.zeros((1, 1, MOST, 2)), np.zeros((1, 1, MOST), bool)
        slots[0, 0, : len(state)], is_held[0, 0, : len(state)] = state, True
        start = State({"pulse": slots}, inds={"pulse": is_held})
        (end,) = self._eryn.sample(start, iterations=1, store=False)
        return end.branches["pulse"].coords[end.branches["pulse"].inds]
