"""BayesBay's whole step as one kernel: jumpforest check examples/bayesbay_step.py

It needs `pip install bayesbay`. The model is a step function on cells about some sites.
"""

import bayesbay as bb
import numpy as np

from jumpforest.engine import CustomSampler

LEAST, MOST, PLACES = 2, 6, np.linspace(0, 1, 10)


class BayesBayStep(CustomSampler):
    parameters = "site", "value"
    x = PLACES

    def __init__(self):
        self.data = self.simulate(np.array([[0.2, -1.0], [0.7, 1.0]]), np.random.default_rng(0))
        self.kernels = {"step": self.step}
        self._fitted = None
        value = bb.prior.UniformPrior("value", vmin=-2, vmax=2, perturb_std=0.8)
        cells = bb.discretization.Voronoi1D(
            "cells",
            vmin=0,
            vmax=1,
            perturb_std=0.2,
            n_dimensions_min=LEAST,
            n_dimensions_max=MOST,
            parameters=[value],
            birth_from="prior",
        )
        module = getattr(bb, "likelihood", bb)  # Release 0.3.0 has the class at its top.
        likelihood = module.LogLikelihood(log_like_func=self._of_their_state)
        space = bb.parameterization.Parameterization(cells)
        (self._chain,) = bb.BayesianInversion(space, likelihood, n_chains=1).chains

    def draw_prior(self, rng):
        k = rng.integers(LEAST, MOST + 1)
        return np.column_stack([np.sort(rng.random(k)), rng.uniform(-2, 2, k)])

    def components(self, state):
        return state

    def curve(self, state, x):
        return state[np.abs(x[:, None] - state[:, 0]).argmin(axis=1), 1]

    def simulate(self, state, rng):
        return rng.normal(self.curve(state, PLACES))

    def log_likelihood(self, state, data):
        return 0.0 if data is None else -0.5 * ((data - self.curve(state, PLACES)) ** 2).sum()

    def step(self, state, data, rng):
        self._fitted = data
        sites, values = state.T.copy()
        cells = bb.ParameterSpaceState(len(state), {"discretization": sites, "value": values})
        self._chain.current_state = bb.State({"cells": cells})
        callbacks = dict.fromkeys(("begin_iteration", "end_iteration"), lambda chain: None)
        self._chain.advance_chain(1, burnin_iterations=np.inf, verbose=False, **callbacks)
        return _ours(self._chain.current_state)

    def _of_their_state(self, state):
        return self.log_likelihood(_ours(state), self._fitted)


def _ours(state):
    return np.column_stack([state["cells"]["discretization"], state["cells"]["value"]])
