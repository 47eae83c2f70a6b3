"""A sampler of your own, from start to end: an unknown number of pulses in a noisy signal.

jumpforest check examples/pulses.py
jumpforest serve --plugin examples/pulses.py
"""

import numpy as np

from jumpforest.engine import CustomSampler, decide

TIMES, WIDTH, NOISE = np.linspace(0, 10, 80), 0.3, 0.6
LOW, HIGH = np.array([0, 0.5]), np.array([10, 3])  # The prior of a centre and a height is even.


class Pulses(CustomSampler):
    parameters = "centre", "height"
    labels = "time", "signal"
    x = TIMES

    def __init__(self):
        self.expected, self.stride = 2.0, 0.15
        self.knobs = {"expected": (0.2, 20), "stride": (0.01, 3)}
        self.kernels = {"jump": self.jump, "walk": self.walk}
        truth = np.array([[2.0, 2.5], [6.0, 1.8], [8.2, 0.8]])
        self.data = self.simulate(truth, np.random.default_rng(1))

    def draw_prior(self, rng):
        return rng.uniform(LOW, HIGH, (rng.poisson(self.expected), 2))

    def components(self, state):
        return state

    def curve(self, state, x):
        return np.exp(-0.5 * ((x[:, None] - state[:, 0]) / WIDTH) ** 2) @ state[:, 1]

    def simulate(self, state, rng):
        return rng.normal(self.curve(state, TIMES), NOISE)

    def log_likelihood(self, state, data):
        if data is None:
            return 0.0
        return -0.5 * (((data - self.curve(state, TIMES)) / NOISE) ** 2).sum()

    def jump(self, state, data, rng):
        """A birth draws its pulse from the prior, so only the prior of k is left in the ratio."""
        k = len(state)
        if rng.random() < 0.5:
            move, prior = "birth", np.log(self.expected / (k + 1))
            new = np.vstack([state, rng.uniform(LOW, HIGH)])
        elif k:
            move, prior = "death", np.log(k / self.expected)
            new = np.delete(state, rng.integers(k), axis=0)
        else:
            return decide("death", state, None, rng)
        gain = self.log_likelihood(new, data) - self.log_likelihood(state, data)
        return decide(move, state, new, rng, likelihood=gain, prior=prior)

    def walk(self, state, data, rng):
        if not len(state):
            return state
        new = state.copy()
        new[rng.integers(len(state))] += self.stride * rng.normal(size=2)
        if (new < LOW).any() or (new > HIGH).any():
            return decide("walk", state, None, rng)
        gain = self.log_likelihood(new, data) - self.log_likelihood(state, data)
        return decide("walk", state, new, rng, likelihood=gain)
