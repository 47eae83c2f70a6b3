"""A running chain's mean prediction over the rows, as one or two columns vary."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.forest.chain.events import ChainState, Jump
from jumpforest.engine.forest.chain.jumps import outcome
from jumpforest.engine.forest.chain.prediction import N_VOTERS, vote
from jumpforest.engine.forest.chain.recording import draw_of
from jumpforest.engine.forest.evidence.objective import EvidenceObjective
from jumpforest.engine.forest.evidence.rules.variables import FORMS
from jumpforest.engine.forest.evidence.rules.vocabulary import row_order
from jumpforest.engine.forest.features.axes import ColumnAxis, crossed, input_columns
from jumpforest.engine.forest.features.leaves import product_values
from jumpforest.engine.forest.features.trees import Forest, Tree
from jumpforest.engine.forest.objectives.kinds import objective_of
from jumpforest.engine.forest.screening.recoding import screen_for_subsets
from jumpforest.engine.forest.screening.screen import Screen
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.forest.subsets.losses.named import named_loss
from jumpforest.engine.runs.curves import Curves, Points
from jumpforest.engine.runs.events import Draw
from jumpforest.engine.tables.dataset import Dataset
from jumpforest.engine.tables.datasets.classics import point_at
from jumpforest.engine.tables.targets.outliers import beyond_a_gap

_POINTS = {1: 240, 2: 56}
_VOTED_POINTS = {1: 80, 2: 28}
_VOTED_DRAWS = 10
_AVERAGED_ROWS = {1: 96, 2: 24}
_MOST_ROWS, _MOST_SHOWN, _TREES_KEPT = 4000, 600, 1200


class _Term(NamedTuple):
    """A tree's standardised values, as the product of its leaves on the grid and the others."""

    varied: Floats | None
    others: Floats
    low: float
    high: float
    mean: Floats
    """Over the rows, at each point of the grid."""

    def on(self, rows: Ints) -> Floats:
        """Shape (n_points, n_rows), and not centred."""
        assert self.varied is not None
        return np.outer(self.varied, self.others[rows]).clip(self.low, self.high)


def leading_columns(dataset: Dataset, draws: Sequence[Draw]) -> tuple[str, ...]:
    """The weightiest column, with a partner if it has one."""
    totals = Counter[tuple[int, ...]]()
    for draw in draws:
        sizes = np.square(draw.parameters).sum(axis=1) if draw.parameters.size else draw.weights
        for tree, size in zip(draw.components, sizes.tolist(), strict=True):
            totals[tree.columns] += size
    best = max(totals, key=totals.__getitem__, default=(0,))
    own = dict.fromkeys(dataset.inputs[column].column for column in best)
    # Numbers make the better picture.
    numeric = {name for name, level in dataset.inputs if level is None}
    return tuple(sorted(own, key=lambda name: name not in numeric))[:2]


class LiveFit(Curves):
    axes: list[ColumnAxis]

    def __init__(
        self,
        dataset: Dataset,
        screen: Screen,
        settings: Settings,
        names: Sequence[str],
        classifier: Any = None,
    ) -> None:
        self.dataset, self._screen, self._settings = dataset, screen, settings
        self._classifier, self.is_vote = classifier, objective_of(settings).uses_loss
        n_points = (_VOTED_POINTS if self.is_vote else _POINTS)[len(names)]
        self.axes = [ColumnAxis.of(dataset, name, n_points) for name in names]
        self._grid, self._target = crossed(self.axes), dataset.error_model.target
        self._n_points = math.prod(len(axis.positions) for axis in self.axes)
        self._X = dataset.X[row_order(len(dataset.y))[:_MOST_ROWS]]
        self._sample = dataset.target.sample(_MOST_ROWS // 2)
        self._background = dataset.X[self._sample.rows]
        self._centre, self._unit = self._target.score_scaling()
        self._spread, self._shifts = self._target.fitted_responses(), np.zeros(1)
        if dataset.class_names:  # The chain leaves out what weights do to the classes' shares.
            zeros = np.zeros((len(dataset.y), len(self._spread)))
            self._shifts = dataset.target.calibration(zeros) - self._target.intercepts(zeros)
        self._term: Callable[[Tree], _Term] = lru_cache(_TREES_KEPT)(self._standardised)
        points = self._some_rows()
        super().__init__(self.axes, points, self._curve, _title(dataset), dataset.class_names)
        self.target_span = _span(dataset)
        self.is_whole_table = list(names) == input_columns(dataset)
        if self.is_vote:  # A vote is costly.
            self.most_draws = _VOTED_DRAWS

    def _some_rows(self) -> Points:
        rows, rng = np.sort(row_order(len(self.dataset.y))[:_MOST_SHOWN]), np.random.default_rng(0)
        places = np.array([axis.of_rows(self.dataset.X[rows]) for axis in self.axes])
        for axis, own in zip(self.axes, places, strict=True):
            if axis.is_discrete and len(axis.positions) > 1:
                own += rng.uniform(-0.3, 0.3, len(own)) * np.diff(axis.positions).min()
        return Points(rows, places, self.dataset.target.rates[rows])

    def _curve(self, draw: Draw) -> Floats:
        if self.is_vote:
            return self._voted(draw.components, draw.weights / draw.weights.sum())
        terms, (intercepts, slopes) = [*map(self._term, draw.components)], self._coefficients(draw)
        scores = intercepts + slopes @ np.reshape([t.mean for t in terms], (-1, self._n_points))
        if self.is_whole_table or self._target.kind == "numbers":  # The mean score is enough.
            return self._target.responses_at(scores)
        fixed = np.zeros((len(slopes), len(self._background)))
        for slope, term in zip(slopes.T, terms, strict=True):
            if term.varied is None:
                fixed += np.outer(slope, term.others)
        centring = scores.mean(axis=1) - fixed @ self._sample.shares
        usual = self._target.responses_at(fixed + centring[:, np.newaxis])
        rows, shares = self._sample.thinned(_AVERAGED_ROWS[len(self.axes)], usual)
        by_row = fixed[:, np.newaxis, rows]
        for slope, term in zip(slopes.T, terms, strict=True):
            if term.varied is not None and np.ptp(term.others):
                by_row = by_row + np.multiply.outer(slope, term.on(rows))
        # The few rows give only the spread about the mean score, which is known from all.
        by_row = by_row + (scores - by_row @ shares)[..., np.newaxis]
        return np.asarray(self._target.responses_at(by_row) @ shares)

    def thresholds(self, draw: Draw) -> list[tuple[int, float]]:
        """Each step, knot and end of a band, with the number of its axis."""
        found = []
        for leaf in (leaf for tree in draw.components for leaf in tree.leaves):
            for number, axis in enumerate(self.axes):
                if leaf.column in axis.features and leaf.shape.rule in FORMS:
                    found.append((number, leaf.centre))
                elif leaf.column in axis.features and leaf.shape.rule in ("within", "outside"):
                    found += [(number, leaf.centre + way * leaf.scale) for way in (-1, 1)]
        return found

    def sides(self, jump: Jump, now: Draw) -> tuple[Draw, Draw]:
        """The state before a jump and the one that it proposed, each with its best coefficients."""
        scale = now.numbers["_scale"] if not self.is_vote else 1.0
        return self._refitted(jump.forest, jump.before, scale), self._refitted(
            *outcome(jump), scale
        )

    def point_at(self, across: float, up: float, label: float) -> tuple[float, ...]:
        return point_at(self.dataset, across, up, label)

    def _refitted(self, forest: Forest, weights: Floats, scale: float) -> Draw:
        state = ChainState(forest.trees, weights, 0, 0.0, {})
        if self.is_vote:
            return draw_of(state, 0)
        objective = self._objective
        trees = objective.restore(forest.trees, {"scale": scale})
        objective.design.keep_only(trees)
        objective.begin_step(Forest(trees), weights, 0, np.random.default_rng(0))
        fitted = replace(state, latent={"coefficients": objective.fit.coefficients})
        return draw_of(fitted, self._spread.shape[1])

    @cached_property
    def _objective(self) -> EvidenceObjective:
        return EvidenceObjective(replace(self._settings, use_data=True), self._screen, self.dataset)

    def _coefficients(self, draw: Draw) -> tuple[Floats, Floats]:
        """Each response's intercept and slopes, on the scale of the link."""
        numbers = draw.numbers
        drawn = np.column_stack([numbers["_intercept"], draw.parameters.T])
        if not self._settings.use_data and numbers["_scale"]:  # A draw from the prior.
            spreads = np.sqrt(np.append(0, numbers["_scale"] * numbers["n_trees"] * draw.weights))
            drawn = spreads * np.random.default_rng(draw.number).standard_normal(drawn.shape)
        centre = self._centre
        unit = self._unit * self._target.population_factor(numbers["_group_variance"])
        if self._target.takes_exposure:  # Variance on the logarithm raises the mean.
            variance = numbers["_group_variance"]
            if self._target.has_noise:
                variance = (1 + variance) * numbers["_noise"] * unit**2
            centre += variance / 2
        coefficients = unit * self._spread @ drawn
        return centre + self._shifts[:, np.newaxis] + coefficients[:, :1], coefficients[:, 1:]

    def _standardised(self, tree: Tree) -> _Term:
        values = product_values(tree.leaves, self._X)
        spread = values.std() or np.inf
        varied, others = np.ones(self._n_points), np.ones(len(self._background)) / spread
        for leaf in tree.leaves:
            if leaf.column in self._grid:
                varied *= leaf.shape.apply((self._grid[leaf.column] - leaf.centre) / leaf.scale)
            else:
                others *= leaf.values(self._background)
        bounds = values.min() / spread, values.max() / spread
        mean = (varied * (others @ self._sample.shares)).clip(*bounds) - values.mean() / spread
        is_varied = not self._grid.keys().isdisjoint(leaf.column for leaf in tree.leaves)
        small = others.astype(np.float32), *bounds, mean.astype(np.float32)
        return _Term(varied.astype(np.float32) if is_varied else None, *small)

    def _voted(self, trees: Sequence[Tree], weights: Floats) -> Floats:
        screen = screen_for_subsets(self.dataset, self._settings.robust_coding, self._screen)
        loss = named_loss(screen.table, self._settings, self._classifier)
        shares = vote(
            loss, trees, weights, self.dataset.X[self._sample.drawn(N_VOTERS)], self._grid
        ).T
        return shares[-len(self._target.response_names) :]


def _span(dataset: Dataset) -> tuple[float, float]:
    """Without any outlier, which would flatten everything else."""
    if not dataset.is_numeric:
        return 0.0, 1.0
    rates = dataset.target.rates
    usual = rates[~beyond_a_gap(rates, 1.0)]
    usual = rates if usual.min() == usual.max() else usual
    return float(usual.min()), float(usual.max())


def _title(dataset: Dataset) -> str:
    if dataset.is_numeric:
        return dataset.target.column or ("count" if dataset.target_kind == "poisson" else "target")
    names = dataset.class_names
    return f"probability of {names[1]}" if len(names) == 2 else "probability of each class"
