"""The class that a user extends to wrap a sampler."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np

from jumpforest.engine.user_code import UserCode

Kernel = Callable[[Any, Any, np.random.Generator], Any]


class CustomSampler(UserCode, ABC):
    """A trans-dimensional sampler of your own, for `check_sampler`, `run_sampler` and the app.

    A state is any object. A kernel is anything that should leave the posterior unchanged, such as
    a birth with its death, a Gibbs scan, or another program's whole step. It may change the state
    that it is given, and may use a generator of its own.

    Attributes
    ----------
    parameters : sequence of str
        The names of one component's parameters. The first lies along the data's axis.
    kernels : dict
        By name, functions from (state, data, rng) to the next state. With ``data=None`` the data
        is off, and the kernel must keep the prior.
    data : object, optional
        What was observed.
    x : array, optional
        The places of the data, or just the two ends of the axis on which `curve` is drawn.
    knobs : dict, optional
        The attributes that the app may set. A tuple (low, high) gives a slider, and a list a menu.
    size_prior, published : dict, optional
        From k to its exact prior probability, and to a posterior probability to compare with.
    name : str, optional
        By default, that of the class.

    Examples
    --------
    >>> class Points(CustomSampler):
    ...     parameters = ("place",)
    ...     def __init__(self):
    ...         self.kernels = {"redraw": lambda state, data, rng: self.draw_prior(rng)}
    ...     def draw_prior(self, rng):
    ...         return rng.random(rng.poisson(2))
    ...     def components(self, state):
    ...         return state
    >>> from jumpforest.engine import check_sampler
    >>> check_sampler(Points(), n_trials=500).passed
    True
    """

    parameters: Sequence[str]
    kernels: Mapping[str, Kernel]
    data: Any = None
    x: Any = None
    labels: tuple[str, str] = "", "curve"
    """Of the axes on which the curve is drawn. By default the first is the first parameter."""
    knobs: Mapping[str, Sequence[Any]] = MappingProxyType({})
    size_prior: Mapping[int, float] = MappingProxyType({})
    published: Mapping[int, float] = MappingProxyType({})

    @abstractmethod
    def draw_prior(self, rng: np.random.Generator) -> Any:
        """A new state, drawn exactly from the prior.

        Parameters
        ----------
        rng : Generator
            The source of random numbers.
        """

    @abstractmethod
    def components(self, state: Any) -> Any:
        """An array of shape (k, len(parameters)), in any order.

        Parameters
        ----------
        state : object
            As `draw_prior` and the kernels give it.
        """

    def log_likelihood(self, state: Any, data: Any) -> float:
        """Optional. The check and the diagnosis then follow it.

        Parameters
        ----------
        state, data : object
            As a kernel gets them. The data is never None.
        """
        raise NotImplementedError

    def simulate(self, state: Any, rng: np.random.Generator) -> Any:
        """Optional. Data drawn from the likelihood, so that kernels are checked with data too.

        Parameters
        ----------
        state : object
            As `draw_prior` and the kernels give it.
        rng : Generator
            The source of random numbers.
        """
        raise NotImplementedError

    def curve(self, state: Any, x: Any) -> Any:
        """Optional. What a state predicts at each of some places.

        Parameters
        ----------
        state : object
            As `draw_prior` and the kernels give it.
        x : array
            The places.
        """
        raise NotImplementedError

    def track(self, state: Any) -> Mapping[str, float]:
        """Optional. Numbers by name that belong to no component, such as a level of noise.

        Parameters
        ----------
        state : object
            As `draw_prior` and the kernels give it.
        """
        raise NotImplementedError

    def points(self, data: Any) -> tuple[Any, Any]:
        """The places and the values to draw beneath the curve.

        By default they are `x` and the data, if those are as long, or the two halves of a pair.

        Parameters
        ----------
        data : object
            What was observed.
        """
        if isinstance(data, Mapping) and {"x", "y"} <= data.keys():
            return data["x"], data["y"]
        if isinstance(data, tuple) and [np.ndim(part) for part in data] == [1, 1]:
            return data if len(data[0]) == len(data[1]) else ((), ())
        is_vector = isinstance(data, np.ndarray) and data.ndim == 1
        return (self.x, data) if is_vector and np.shape(self.x) == data.shape else ((), ())
