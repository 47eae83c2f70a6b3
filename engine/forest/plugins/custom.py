"""The classes that a user extends."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property, reduce
from typing import Any, NoReturn, Self

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.errors import Rejection, call
from jumpforest.engine.forest.chain.events import AnyMove, NamedMove
from jumpforest.engine.forest.features.trees import Tree
from jumpforest.engine.forest.objectives.base import Objective, Prior
from jumpforest.engine.forest.plugins.draws import Draws
from jumpforest.engine.forest.plugins.leaves import LeafIndex, LeafParts
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.tables.dataset import Dataset
from jumpforest.engine.user_code import UserCode

State = dict[Tree, float]
"""Each tree of the forest with its weight, in the order of the trees."""


class Plugin(UserCode):
    name: str
    dataset: Dataset
    settings: Settings

    def prepare(self) -> None:
        """Work out what depends on `dataset` and `settings`. Called when either is set."""

    def _bound(self, dataset: Dataset, objective: Objective) -> Self:
        """A copy for one chain, so that chains can share the user's object."""
        return self._prepared(dataset=dataset, settings=objective.settings, _prior=objective.prior)

    def _prepared(self, **attributes: Any) -> Self:
        bound = copy.copy(self)
        vars(bound).update(attributes)
        vars(bound).pop("_leaf_index", None)
        call(self.name, bound.prepare)
        return bound


class CustomMove(Plugin, ABC):
    """A jump of your own: random draws, and a map that the reverse move undoes.

    A `state` is a dict from each tree of the forest to its weight. Write `draw` and `apply`, and
    the library works out the acceptance ratio. If you derive `log_odds` or `log_jacobian`
    yourself, the chain uses yours and `check_chain` compares them with its own.

    Attributes
    ----------
    name : str
        In lower case. It labels the move's lane, and its odds are `Settings(odds={name: ...})`.
    reverse : str
        The name of the move that undoes this one. By default it undoes itself.
    odds : float
        Of proposing it, from 0 to 1, unless the settings say otherwise.
    objectives : tuple of str
        Those under which it can run. By default, both.
    formula, colour : str
        How it is shown.
    dataset, settings : Dataset, Settings
        Those of the chain, which sets them.

    Examples
    --------
    >>> from jumpforest.engine import check_chain
    >>> class Trade(CustomMove):
    ...     name = "trade"
    ...     def draw(self, state, random):
    ...         first = random.choice("first", state)
    ...         random.choice("second", [tree for tree in state if tree != first])
    ...     def apply(self, state, draws):
    ...         first, second = draws["first"], draws["second"]
    ...         state[first], state[second] = state[second], state[first]
    ...         return state, draws
    >>> check_chain(moves=[Trade], n_trials=300).passed
    True
    """

    reverse: str = ""
    odds: float = 0.25
    objectives: tuple[str, ...] = ("subsets", "evidence")
    formula: str = ""
    colour: str = ""
    marker: str = "hex"
    symbol: str = "⬢"
    noun: str = ""
    _prior: Prior

    @abstractmethod
    def draw(self, state: State, random: Draws) -> None:
        """Make every random choice of one proposal, each under a name.

        Parameters
        ----------
        state : dict
            The present state.
        random : object
            The only source of chance. Each method returns what it drew: `choice(name, options,
            weights=None)`, `uniform(name, low, high)`, `beta(name, a, b)`, `normal(name, mean,
            deviation)`, and `custom(name, sample, log_density)` for a law of your own.
        """

    @abstractmethod
    def apply(self, state: State, draws: dict[str, Any]) -> tuple[State, Mapping[str, Any]]:
        """Return the proposed state, and the draws with which the reverse move would undo it.

        Parameters
        ----------
        state : dict
            A copy of the present state, which may be changed and returned.
        draws : dict
            What `draw` drew, by name.
        """

    def log_odds(self, state: State, draws: dict[str, Any]) -> float:
        """Optional: the log density of the reverse move's draws, less that of these.

        Parameters
        ----------
        state, draws : dict
            As for `apply`.
        """
        raise NotImplementedError

    def log_jacobian(self, state: State, draws: dict[str, Any]) -> float:
        """Optional: log |det| of `apply`, as a map of the real draws and all weights but one.

        Parameters
        ----------
        state, draws : dict
            As for `apply`.
        """
        raise NotImplementedError

    def reject(self, reason: str = "the move rejected it") -> NoReturn:
        """Give up this proposal, from `draw` or `apply`. The chain stays where it is.

        Parameters
        ----------
        reason : str
            Shown in the inspector.
        """
        raise Rejection(reason)

    @property
    def leaves(self) -> tuple[Tree, ...]:
        """Every tree of one leaf: a column, or under the evidence a condition on a column."""
        return self._prior.all_leaves

    def leaves_of(self, tree: Tree) -> list[Tree]:
        """The distinct leaves of a tree, each as a tree.

        Parameters
        ----------
        tree : Tree
            Any tree.
        """
        return sorted({leaf for child in tree.children for leaf in self.leaves_of(child)} or {tree})

    def read_leaf(self, leaf: Tree) -> LeafParts:
        """A leaf's `column`, its `kind`, and its `threshold` or None, as a named tuple.

        Steps are "above" and "at most", hinges "excess" and "shortfall", and ramps "rise",
        "fall", "wide rise" and "wide fall". Under the paper's objective the kind is "column".

        Parameters
        ----------
        leaf : Tree
            A tree of one leaf.
        """
        return self._leaf_index.read(leaf)

    def make_leaf(self, column: int, kind: str, threshold: float | None = None) -> Tree:
        """The leaf that reads so. The proposal is rejected if there is none.

        Parameters
        ----------
        column, kind, threshold
            As `read_leaf` gives them. A step, a hinge or a ramp may take any of `thresholds`.
        """
        leaf = self._leaf_index.make(LeafParts(column, kind, threshold))
        return leaf or self.reject(f"column {column} has no leaf “{kind}” at {threshold}")

    def thresholds(self, leaf: Tree) -> list[float]:
        """In order, all at which a step, a hinge or a ramp could stand. Empty for another leaf.

        Parameters
        ----------
        leaf : Tree
            A tree of one leaf.
        """
        return self._prior.thresholds(leaf)

    @cached_property
    def _leaf_index(self) -> LeafIndex:
        return LeafIndex(self._prior)

    def join(self, *trees: Tree) -> Tree:
        """The product of trees. The proposal is rejected if the settings do not allow it.

        Parameters
        ----------
        *trees : Tree
            One or more, which are joined from the left.
        """
        prior = self._prior

        def join_two(first: Tree | None, second: Tree | None) -> Tree | None:
            return first and second and prior.join(first, second)

        product = reduce(join_two, map(prior.adopt, trees))
        return product or self.reject("the tree would be too large, or repeat a leaf")

    @property
    def variants(self) -> Mapping[AnyMove, str]:
        return {NamedMove(self.name.upper(), self): self.name}

    def _declares(self, method: str) -> bool:
        return getattr(type(self), method) is not getattr(CustomMove, method)


class CustomEnergy(Plugin, ABC):
    """A term U of your own in the chain's law, which is multiplied by exp(−U).

    Attributes
    ----------
    name : str
        It labels the term's bar in the inspector, and its column in `RunRecord.jumps`.
    tempered : bool
        Whether U is divided by the temperature, as the loss is. By default it is not: like a
        prior, it then means the same under both objectives.
    dataset, settings : Dataset, Settings
        Those of the chain, which sets them.

    Examples
    --------
    >>> from jumpforest.engine import Chain, load_dataset
    >>> class Crowding(CustomEnergy):
    ...     name = "crowding"
    ...     def value(self, state):
    ...         return 0.5 * len(state)
    >>> chain = Chain(load_dataset("toy"), Settings(first_jump_step=0), energies=[Crowding], seed=0)
    >>> float(chain.run(50).jumps.query("move == 'suppress'")["crowding"].max())
    0.5
    """

    tempered: bool = False

    @abstractmethod
    def value(self, state: State) -> float:
        """U of a state. Infinity forbids it.

        Parameters
        ----------
        state : dict
            From each tree of the forest to its weight.
        """


class CustomLoss(Plugin, ABC):
    """A loss g of your own for the paper's objective, which scores a subset of the trees.

    Attributes
    ----------
    name : str
        What saved runs and messages call it.
    dataset, settings : Dataset, Settings
        Those of the chain, which sets them.

    Examples
    --------
    >>> from jumpforest.engine import Chain, load_dataset
    >>> class Uncorrelated(CustomLoss):
    ...     name = "uncorrelated"
    ...     def score(self, values, labels, rng):
    ...         gap = values[labels == 0].mean(axis=0) - values[labels == 1].mean(axis=0)
    ...         return 1 / (1 + gap @ gap)
    >>> 0 < Chain(load_dataset("toy"), loss=Uncorrelated, seed=0).step().loss < 1
    True
    """

    @abstractmethod
    def score(self, values: Floats, labels: Ints, rng: np.random.Generator) -> float:
        """How badly these features tell the classes apart, from 0 to 1.

        Parameters
        ----------
        values : ndarray of shape (n_rows, n_features)
            The subset's distinct features, on a minibatch.
        labels : ndarray of shape (n_rows,)
            The classes of those rows, from 0.
        rng : numpy.random.Generator
            The only source of chance, so that a seed fixes the run.
        """
