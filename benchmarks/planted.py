"""Samplers with one planted fault each, and right ones, for the tests and the benchmarks."""

import math
import random

import numpy as np

from jumpforest.engine import ChangePointSampler, CustomSampler

FAULTS = {
    "no Jacobian": "jump",
    "half a Jacobian": "jump",
    "no factor at the ends of k": "jump",
    "k + 2 for k + 1": "jump",
    "a factor of 1.2": "jump",
    "the last never dies": "jump",
    "no Jacobian of the logarithm": "height",
    "no prior on the times": "shift",
    "redraw": "shift",
    "the likelihood twice": "height",
}
"""Each with the kernel that it is in."""


class FaultyChangePoints(ChangePointSampler):
    def __init__(self, fault, factor=1.2):
        is_built_in = fault in ChangePointSampler().knobs["mistake"]
        super().__init__(mistake=fault if is_built_in else "none")
        self.fault, self.factor = fault, factor

    def _birth(self, k, times, whole, left, right):
        terms, details = super()._birth(k, times, whole, left, right)
        if self.fault == "half a Jacobian":
            terms["Jacobian"] = math.log(whole)
        if self.fault == "k + 2 for k + 1":
            terms["proposal"] += math.log((k + 1) / (k + 2))
        if self.fault == "a factor of 1.2":
            terms["proposal"] += math.log(self.factor)
        return terms, details

    def _jump(self, state, data, rng):
        new = super()._jump(state, data, rng)
        has_lost_last = len(new.edges) < len(state.edges) and new.edges[-2] != state.edges[-2]
        return state if self.fault == "the last never dies" and has_lost_last else new

    def _decide(self, move, old, new, data, rng, **terms):
        if (self.fault, move) == ("no Jacobian of the logarithm", "height"):
            del terms["Jacobian"]
        if (self.fault, move) == ("no prior on the times", "shift"):
            del terms["prior"]
        if (self.fault, move) == ("the likelihood twice", "height"):
            terms["again"] = self.log_likelihood(new, data) - self.log_likelihood(old, data)
        return super()._decide(move, old, new, data, rng, **terms)


class GibbsScan(CustomSampler):
    """Normal effects whose sum is observed. Each is drawn in turn, so the scan is not reversible.

    A second kernel turns every angle by a small fixed step, which is as far from it as can be.
    """

    parameters = "effect", "angle"
    data = 1.5

    def __init__(self):
        self.kernels = {"scan": self.scan, "turn": self.turn}

    def draw_prior(self, rng):
        k = rng.integers(1, 5)
        return [[rng.normal(), rng.random()] for _ in range(k)]

    def components(self, state):
        return state

    def simulate(self, state, rng):
        return sum(effect for effect, _ in state) + 0.5 * rng.normal()

    def log_likelihood(self, state, data):
        return -2 * (data - sum(effect for effect, _ in state)) ** 2

    def scan(self, state, data, rng):
        for own in state:
            if data is None:
                own[0] = rng.normal()
            else:
                rest = data - sum(effect for effect, _ in state) + own[0]
                own[0] = 0.8 * rest + rng.normal() / math.sqrt(5)
        return state

    def turn(self, state, data, rng):
        return [[effect, (angle + 0.0003) % 1] for effect, angle in state]


class Wanderer(CustomSampler):
    """It changes its state in place, with generators of its own, and can fail at a given length."""

    parameters = ("place",)

    def __init__(self, limit=np.inf):
        self.rng, self.limit, self.stride = np.random.default_rng(0), limit, 1.0
        self.kernels, self.knobs = {"walk": self.walk}, {"stride": (0.0, 2.0)}

    def draw_prior(self, rng):
        return {"places": np.zeros((1, 1)), "age": 0}

    def components(self, state):
        return state["places"]

    def walk(self, state, data, rng):
        state["age"] += 1
        state["places"] += self.stride * (self.rng.normal() + random.random())
        if state["age"] > self.limit:
            raise KeyError("too old")
        return state


class Ladder(CustomSampler):
    """Three temperatures of a normal model, and `swap`, a function that trades their states.

    The likelihood is exp(−x² / 2) and the prior wide, so each rung can be drawn exactly.
    """

    parameters = "cold", "warm", "hot"
    temperatures = np.array([1.0, 2.5, 6.0])

    def __init__(self, swap):
        self.kernels = {"swap": lambda state, data, rng: swap(state, self.temperatures)}

    def draw_prior(self, rng):
        return rng.normal(0, np.sqrt(self.temperatures))

    def components(self, state):
        return [state]


def bayesbay_swap():
    """The swap of BayesBay's parallel tempering, on its own chains."""
    import bayesbay as bb

    likelihood = bb.likelihood.LogLikelihood(log_like_func=lambda x: -(x**2) / 2)
    chains = [bb.BaseMarkovChain(n, 0.0, [], [], likelihood) for n in range(3)]
    tempering = bb.samplers.ParallelTempering()
    tempering.initialize(chains)

    def swap(state, temperatures):
        for chain, value, temperature in zip(chains, state, temperatures, strict=True):
            chain.current_state, chain.temperature = value, temperature
        tempering.on_end_advance_chain()
        return [chain.current_state for chain in sorted(chains, key=lambda c: c.temperature)]

    return swap


def right_swap(state, temperatures):
    state, (a, b) = list(state), np.random.choice(3, 2, replace=False)  # noqa: NPY002
    gain = (1 / temperatures[a] - 1 / temperatures[b]) * (state[a] ** 2 - state[b] ** 2) / 2
    if gain > math.log(np.random.random()):  # noqa: NPY002
        state[a], state[b] = state[b], state[a]
    return state
