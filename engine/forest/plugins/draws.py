"""The `random` of a user's move: it draws by name, and keeps the density of what it drew."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np
from scipy.special import betaln

from jumpforest.engine.errors import PluginError, Rejection, call, call_for_number

_Option = TypeVar("_Option")
Sampler = Callable[[np.random.Generator], Any]
LogDensity = Callable[[Any], float]


class Draws:
    """Draws from `rng`. With `given`, it hands those values back and finds their density."""

    def __init__(
        self, plugin: str, rng: np.random.Generator | None, given: Mapping[str, Any] | None = None
    ) -> None:
        self._plugin, self._rng, self._given = plugin, rng, given
        self.values: dict[str, Any] = {}
        self.log_density = 0.0
        self.reals: list[str] = []
        """The names of the draws that have a density, and so enter the Jacobian."""
        self.declared: dict[str, tuple[Sampler, LogDensity]] = {}
        """The laws of the `custom` draws."""

    def choice(
        self, name: str, options: Iterable[_Option], weights: Iterable[float] | None = None
    ) -> _Option:
        """One of `options`, uniformly or in proportion to `weights`. With none, it rejects."""
        listed = options if isinstance(options, Sequence) else list(options)
        odds = None if weights is None else np.array(list(weights), dtype=float)
        if odds is not None and not (odds.shape == (len(listed),) and (odds >= 0).all()):
            raise ValueError(f"“{name}” needs one weight of 0 or more for each option.")
        total = len(listed) if odds is None else float(odds.sum())
        if total == 0:
            raise Rejection(f"there is no “{name}” to choose")

        def sample(rng: np.random.Generator) -> _Option:
            level = total * rng.random()
            place = level if odds is None else odds.cumsum().searchsorted(level, side="right")
            return listed[min(int(place), len(listed) - 1)]

        def log_density(value: _Option) -> float:
            mass = listed.count(value) if odds is None else odds @ [x == value for x in listed]
            return math.log(mass / total) if mass else -math.inf

        chosen: _Option = self._draw(name, sample, log_density, is_real=False)
        return chosen

    def uniform(self, name: str, low: float = 0.0, high: float = 1.0) -> float:
        """A real number between `low` and `high`."""
        if not low < high:
            raise Rejection(f"there is no room to draw “{name}”")

        def log_density(x: float) -> float:
            return -math.log(high - low) if low <= x <= high else -math.inf

        return float(self._draw(name, lambda rng: rng.uniform(low, high), log_density))

    def beta(self, name: str, a: float, b: float) -> float:
        """A real number from Beta(a, b)."""

        def log_density(x: float) -> float:
            if not 0 < x < 1:
                return -math.inf
            return (a - 1) * math.log(x) + (b - 1) * math.log1p(-x) - float(betaln(a, b))

        return float(self._draw(name, lambda rng: rng.beta(a, b), log_density))

    def normal(self, name: str, mean: float = 0.0, deviation: float = 1.0) -> float:
        """A real number from a normal law."""

        def log_density(x: float) -> float:
            return -(((x - mean) / deviation) ** 2) / 2 - math.log(deviation * math.tau**0.5)

        return float(self._draw(name, lambda rng: rng.normal(mean, deviation), log_density))

    def custom(self, name: str, sample: Sampler, log_density: LogDensity) -> Any:
        """`sample(rng)`, whose law you declare. A float has a density, and the rest a mass."""
        law = self.declared[name] = (
            partial(call, self._plugin, sample),
            partial(call_for_number, self._plugin, log_density, infinity=-math.inf),
        )
        return self._draw(name, *law, is_real=None)

    def _draw(
        self, name: str, sample: Sampler, log_density: LogDensity, is_real: bool | None = True
    ) -> Any:
        if name in self.values:
            problem = (
                f"It draws “{name}” twice. A redraw changes the odds of the proposal: call "
                "`self.reject` in its place, or choose among the allowed values only."
            )
            raise PluginError(self._plugin, problem, "draws")
        if self._given is None:
            assert self._rng
            value = sample(self._rng)
        elif name in self._given:
            value = self._given[name]
        else:
            problem = f"It draws “{name}”, but the `apply` that it undoes gave no such value."
            raise PluginError(self._plugin, problem, "reverse")
        self.values[name] = value
        if isinstance(value, float | np.floating) if is_real is None else is_real:
            self.reals.append(name)
        if (log_mass := log_density(value)) == -math.inf:
            if self._given is None and name in self.declared:
                problem = f"It drew {value} as “{name}”, where its declared density is zero."
                raise PluginError(self._plugin, problem, "draws")
            raise Rejection(f"its “{name}” could not be drawn")
        self.log_density += log_mass
        return value
