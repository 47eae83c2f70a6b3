"""Green's (1995) sampler: events arrive at a rate that changes at k unknown times."""

import math
from bisect import bisect
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from jumpforest.engine.errors import DataError
from jumpforest.engine.samplers.classics import shared
from jumpforest.engine.samplers.classics.data import coal_dates
from jumpforest.engine.samplers.decisions import decide
from jumpforest.engine.samplers.sampler import CustomSampler

_COAL = {"span": (1851, 1851 + 40_907 / 365.25), "mean_rate": 365.25 / 200}
_PUBLISHED = dict(enumerate([0.058, 0.251, 0.294, 0.236, 0.117, 0.044], start=1))
"""Green (2003), as quoted in Hastie's thesis on AutoMix."""


class Rate(NamedTuple):
    edges: list[float]
    """The start, the k changes, and the end."""
    heights: list[float]


class ChangePointSampler(CustomSampler):
    """The rate of some events as a step function, with an unknown number of changes.

    A priori k is Poisson, within 1 to `most`. The changes are every second one of 2k + 1 uniform
    times, which keeps them apart, and the rates are exponential.

    Parameters
    ----------
    times : array, optional
        Those of the events. By default, the years of 191 disasters in British coal mines.
    span : (start, end), optional
        The time that was watched. By default, from the first event to the last.
    mean_rate : float, optional
        The prior mean of a rate. By default, the events over the span.
    expected, most : float and int
        The mean of the Poisson law of k, and the largest k.
    mistake : {"none", "no Jacobian", "no factor at the ends of k", "redraw"}
        A classic mistake to plant.

    Examples
    --------
    >>> from jumpforest.engine import run_sampler
    >>> run_sampler(ChangePointSampler(), 10).components.columns.tolist()
    ['step', 'time', 'rate before', 'rate after', 'chain']
    """

    name = "Green's change points"
    parameters = "time", "rate before", "rate after"

    def __init__(
        self,
        times: Any = None,
        span: tuple[float, float] | None = None,
        mean_rate: float | None = None,
        expected: float = 3.0,
        most: int = 6,
        mistake: str = "none",
    ) -> None:
        self._is_as_published = times is None and (span, mean_rate, most) == (None, None, 6)
        usual: dict[str, Any] = _COAL if times is None else {}
        self.data = shared.sample_of(coal_dates() if times is None else times, most).tolist()
        start, end = self.x = span or usual.get("span", (self.data[0], self.data[-1]))
        self.mean_rate = mean_rate or usual.get("mean_rate", len(self.data) / (end - start))
        if not (start <= self.data[0] and self.data[-1] <= end and self.mean_rate > 0):
            raise DataError("The span must hold every event, and the mean rate be above 0.")
        self.labels = ("year", "disasters a year") if times is None else ("time", "rate")
        self.expected, self.most, self.mistake = expected, most, mistake
        self.knobs = {"mistake": shared.MISTAKES, "expected": (expected / 10, expected * 10)}
        self.kernels = {"height": self._height, "shift": self._shift, "jump": self._jump}

    @property
    def size_prior(self) -> dict[int, float]:  # type: ignore[override]
        odds = np.cumprod(self.expected / np.arange(1, self.most + 1))
        return dict(enumerate((odds / odds.sum()).tolist(), start=1))

    @property
    def published(self) -> dict[int, float]:  # type: ignore[override]
        return _PUBLISHED if self._is_as_published and self.expected == 3 else {}

    def draw_prior(self, rng: Generator) -> Rate:
        k = 1 + int(rng.multinomial(1, [*self.size_prior.values()]).argmax())
        start, end = self.x
        changes = np.sort(rng.uniform(start, end, 2 * k + 1))[1::2].tolist()
        return Rate([start, *changes, end], rng.exponential(self.mean_rate, k + 1).tolist())

    def simulate(self, state: Rate, rng: Generator) -> list[float]:
        starts, widths = np.array(state.edges[:-1]), np.diff(state.edges)
        counts = rng.poisson(widths * state.heights)
        times = starts.repeat(counts) + widths.repeat(counts) * rng.random(counts.sum())
        return sorted(times.tolist())

    def log_likelihood(self, state: Rate, data: list[float] | None) -> float:
        if data is None:
            return 0.0
        n_before = [0, *(bisect(data, change) for change in state.edges[1:-1]), len(data)]
        pieces = zip(pairwise(state.edges), pairwise(n_before), state.heights, strict=True)
        return sum((n - m) * math.log(h) - h * (b - a) for (a, b), (m, n), h in pieces)

    def components(self, state: Rate) -> Any:
        return list(zip(state.edges[1:-1], state.heights, state.heights[1:], strict=False))

    def curve(self, state: Rate, x: Any) -> Any:
        return np.take(state.heights, np.searchsorted(state.edges[1:-1], x))

    def points(self, data: list[float]) -> tuple[Any, Any]:
        # The rate in each of 56 equal stretches, which for the coal mines are two years.
        counts, edges = np.histogram(data, 56, self.x)
        return (edges[1:] + edges[:-1]) / 2, counts / np.diff(edges)

    def _decide(
        self, move: str, old: Rate, new: Rate, data: Any, rng: Generator, **terms: Any
    ) -> Rate:
        gain = self.log_likelihood(new, data) - self.log_likelihood(old, data)
        return decide(move, old, new, rng, likelihood=gain, **terms)

    def _height(self, state: Rate, data: Any, rng: Generator) -> Rate:
        """Multiply one rate by e^u."""
        j, u = rng.integers(len(state.heights)), rng.uniform(-0.5, 0.5)
        heights = state.heights.copy()
        heights[j] *= math.exp(u)
        prior = (state.heights[j] - heights[j]) / self.mean_rate
        new = Rate(state.edges, heights)
        return self._decide("height", state, new, data, rng, prior=prior, Jacobian=u)

    def _shift(self, state: Rate, data: Any, rng: Generator) -> Rate:
        """Move one change by a normal step. It must stay between its neighbours."""
        j, stride = rng.integers(1, len(state.heights)), 0.2 * (self.x[1] - self.x[0])
        a, old, b = state.edges[j - 1 : j + 2]
        time = old + stride * rng.normal()
        while self.mistake == "redraw" and not a < time < b:
            time = old + stride * rng.normal()
        if not a < time < b:
            return decide("shift", state, None, rng)
        new = Rate([*state.edges[:j], time, *state.edges[j + 1 :]], state.heights)
        prior = math.log((time - a) * (b - time) / ((old - a) * (b - old)))
        return self._decide("shift", state, new, data, rng, prior=prior)

    def _jump(self, state: Rate, data: Any, rng: Generator) -> Rate:
        """Split one rate in two, or merge two. Both keep the weighted geometric mean."""
        (edges, heights), k = state, len(state.heights) - 1
        if rng.random() < shared.chance_of_going_up(k, self.most):
            time, u = rng.uniform(*self.x), rng.random()
            j = bisect(edges, time) - 1
            a, b, whole = edges[j], edges[j + 1], heights[j]
            left = whole * (u / (1 - u)) ** ((b - time) / (b - a))
            right = left * (1 - u) / u
            new = Rate(sorted([*edges, time]), [*heights[:j], left, right, *heights[j + 1 :]])
            terms, details = self._birth(k, (a, time, b), whole, left, right)
            return self._decide("birth", state, new, data, rng, details=details, **terms)
        j = int(rng.integers(k))
        (a, time, b), (left, right) = edges[j : j + 3], heights[j : j + 2]
        whole = left ** ((time - a) / (b - a)) * right ** ((b - time) / (b - a))
        new = Rate([*edges[: j + 1], *edges[j + 2 :]], [*heights[:j], whole, *heights[j + 2 :]])
        terms, details = self._birth(k - 1, (a, time, b), whole, left, right)
        terms = shared.reversed_terms(terms)
        details = {"It undoes this birth": "so each term has the other sign", **details}
        return self._decide("death", state, new, data, rng, details=details, **terms)

    def _birth(
        self, k: int, times: tuple[float, float, float], whole: float, left: float, right: float
    ) -> tuple[dict[str, float], dict[str, Any]]:
        """The terms of a birth from k changes, and what the inspector says of it."""
        (a, time, b), length = times, self.x[1] - self.x[0]
        of_times = (2 * k + 2) * (2 * k + 3) / length**2 * (time - a) * (b - time) / (b - a)
        of_rates = (whole - left - right) / self.mean_rate - math.log(self.mean_rate)
        odds = shared.log_odds_of_return(k, self.most, self.mistake)
        determinant = (left + right) ** 2 / whole
        terms = {
            "prior": math.log(self.expected / (k + 1) * of_times) + of_rates,
            "proposal": odds + math.log(length / (k + 1)),
            "Jacobian": 0.0 if self.mistake == "no Jacobian" else math.log(determinant),
        }
        return terms, {
            "Random numbers: a time, and u": (time, left / (left + right)),
            "The map": "(h, u) → (h₁, h₂), with h₂ / h₁ = (1 − u) / u, and h their geometric mean",
            "From the rate h": whole,
            "To the rates h₁, h₂": (left, right),
            "Its determinant, (h₁ + h₂)² / h": determinant,
        }
