"""A likelihood of the user's own."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.errors import PluginError, call
from jumpforest.engine.forest.plugins.custom import Plugin
from jumpforest.engine.user_code import default_name


class CustomLikelihood(Plugin, ABC):
    """The law of a numeric target, given a row's score: the sum of its trees' effects.

    The log density must be concave in the score, since the evidence is found by Laplace's method.
    The prior expects effects of about 0.3 on the score, as suits a log or a logit link.

    Attributes
    ----------
    name : str
        What `--likelihood`, saved runs and messages call it.

    Examples
    --------
    >>> from jumpforest.engine import check_chain
    >>> class Waiting(CustomLikelihood):
    ...     def log_density(self, y, score):
    ...         return -score - y * np.exp(-score)
    ...     def mean(self, score):
    ...         return np.exp(score)
    ...     def draw(self, score, rng):
    ...         return rng.exponential(np.exp(score))
    >>> check_chain(likelihood=Waiting).passed
    True
    """

    @cached_property
    def name(self) -> str:  # type: ignore[override]
        return default_name(self)

    @abstractmethod
    def log_density(self, y: Floats, score: Floats) -> Floats:
        """The log density of each row's target. Terms without the score may be left out.

        Parameters
        ----------
        y, score : ndarray of shape (n_rows,)
            The targets and their scores.
        """

    @abstractmethod
    def mean(self, score: Floats) -> Floats:
        """The mean of the target, which is what is predicted.

        Parameters
        ----------
        score : ndarray of shape (n_rows,)
            The scores.
        """

    @abstractmethod
    def draw(self, score: Floats, rng: np.random.Generator) -> Floats:
        """A target for each score. Intervals are made of these, and checks test the rest by them.

        Parameters
        ----------
        score : ndarray of shape (n_rows,)
            The scores.
        rng : numpy.random.Generator
            The only source of chance.
        """

    def _values(self, method: str, first: Floats, *others: Any) -> Floats:
        with np.errstate(all="ignore"):
            values = call(self.name, getattr(self, method), first, *others)
        if np.shape(values) != first.shape:
            problem = f"`{method}` must give a number for each row, not shape {np.shape(values)}."
            raise PluginError(self.name, problem)
        return np.asarray(values, dtype=np.float64)
