"""A running chain's fit along one or two columns, with the other columns averaged."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from contourpy import contour_generator

from jumpforest.engine.arrays import Floats
from jumpforest.engine.forest.analysis.history.draws import MOST_DRAWS, Draw, Sample
from jumpforest.engine.forest.chain.events import Jump
from jumpforest.engine.forest.chain.jumps import outcome
from jumpforest.engine.forest.chain.prediction import vote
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
from jumpforest.engine.runs.bands import BAND_ENDS
from jumpforest.engine.tables.dataset import Dataset
from jumpforest.engine.tables.targets.slips import strays

_POINTS = {1: 240, 2: 56}
_VOTED_POINTS = {1: 80, 2: 28}
_VOTED_DRAWS, _N_BINS = 10, 80
_MOST_ROWS, _MOST_SHOWN, _TREES_KEPT = 4000, 600, 1200


class FitSummary(NamedTuple):
    mean: Floats
    band: Floats
    """The 5% and 95% points. Empty for a surface."""
    places: Floats
    counts: Floats
    """Thresholds per draw near each of `places`, on the first axis."""


def leading_columns(dataset: Dataset, draws: Sequence[Draw]) -> tuple[str, ...]:
    """Both columns of a table of two. Otherwise the weightiest, with a partner if it has one."""
    if len(names := input_columns(dataset)) <= 2:
        return tuple(names)
    totals = Counter[tuple[int, ...]]()
    for draw in draws:
        sizes = (
            np.square(draw.latent["coefficients"][:, 1:]).sum(axis=0)
            if "coefficients" in draw.latent
            else draw.weights
        )
        for tree, size in zip(draw.trees, sizes.tolist(), strict=True):
            totals[tree.columns] += size
    best = max(totals, key=totals.__getitem__, default=(0,))
    own = dict.fromkeys(dataset.inputs[column].column for column in best)
    # Numbers make the better picture.
    numeric = {name for name, level in dataset.inputs if level is None}
    return tuple(sorted(own, key=lambda name: name not in numeric))[:2]


class LiveFit:
    """Its curves have shape (n_responses, n_points): predictions, or probabilities of classes."""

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
        self._grid, self._target = crossed(self.axes), dataset.fitted_target(settings.ignore_slips)
        self._n_points = math.prod(len(axis.positions) for axis in self.axes)
        self._X = dataset.X[row_order(len(dataset.y))[:_MOST_ROWS]]
        self._centre, self._unit = self._target.score_scaling()
        self._spread = self._target.fitted_responses()
        self._term: Callable[[Tree], Floats] = lru_cache(_TREES_KEPT)(self._standardised)
        self.summary = lru_cache(1)(self._summary)
        self._known: dict[int, tuple[Draw, Floats, list[tuple[int, float]]]] = {}

    @cached_property
    def points(self) -> tuple[np.ndarray, Floats, Floats]:
        """Some rows: their numbers, their places along each axis, and their targets."""
        rows, rng = np.sort(row_order(len(self.dataset.y))[:_MOST_SHOWN]), np.random.default_rng(0)
        places = np.array([axis.of_rows(self.dataset.X[rows]) for axis in self.axes])
        for axis, own in zip(self.axes, places, strict=True):
            if axis.is_discrete and len(axis.positions) > 1:
                own += rng.uniform(-0.3, 0.3, len(own)) * np.diff(axis.positions).min()
        return rows, places, self.dataset.target.rates[rows]

    @cached_property
    def target_span(self) -> tuple[float, float]:
        """The range that a picture should hold. A slip would flatten everything else."""
        if not self.dataset.is_numeric:
            return 0.0, 1.0
        rates = self.dataset.target.rates
        usual = rates[~strays(rates, 1.0)]
        usual = rates if usual.min() == usual.max() else usual
        return float(usual.min()), float(usual.max())

    def curve(self, draw: Draw) -> Floats:
        if self.is_vote:
            return self._voted(draw.trees, draw.weights)
        return self._target.responses_at(self._scores(draw, lambda _: True))

    def shades(self, curves: Floats) -> Floats:
        """A surface as an image. For classes: the likeliest, plus its lead on a scale of 0 to 1."""
        if not self.dataset.is_numeric:
            shares = np.vstack([1 - curves, curves]) if len(curves) == 1 else curves
            second, first = np.sort(shares, axis=0)[-2:]
            curves = shares.argmax(axis=0) + (first - second).clip(0, 0.999)
        return np.reshape(curves, [len(axis.positions) for axis in reversed(self.axes)])

    def contours(self, curves: Floats) -> list[tuple[Floats, Floats]]:
        """Lines on a surface: where a class is as likely as not, or at three levels of a number."""
        across, up = (axis.positions for axis in self.axes)
        if min(len(across), len(up)) < 2:
            return []
        levels = np.linspace(*self.target_span, 5)[1:-1] if self.dataset.is_numeric else [0.5]
        maps = (contour_generator(across, up, c.reshape(len(up), len(across))) for c in curves)
        lines = [np.asarray(line) for own in maps for level in levels for line in own.lines(level)]
        return [(line[:, 0], line[:, 1]) for line in lines]

    def part(self, draw: Draw, tree: Tree) -> Floats:
        """What one tree alone would make of the intercept."""
        if self.is_vote:
            return self._voted((tree,), np.ones(1))
        return self._target.responses_at(self._scores(draw, tree.__eq__))

    def _summary(self, sample: Sample) -> FitSummary | None:
        # A vote is costly, so fewer are taken.
        spacing = sample.stride * (MOST_DRAWS // _VOTED_DRAWS if self.is_vote else 1)
        if not (draws := [draw for draw in sample.draws if draw.number % spacing == 0]):
            return None
        self._known = {
            id(d): self._known.get(id(d)) or (d, self.curve(d), self.thresholds(d.trees))
            for d in draws
        }
        _, curves, cuts = zip(*self._known.values(), strict=True)
        found = [place for own in cuts for axis, place in own if axis == 0]
        counts, edges = np.histogram(found, _N_BINS, tuple(self.axes[0].positions[[0, -1]]))
        band = np.quantile(curves, BAND_ENDS, axis=0) if len(self.axes) == 1 else np.zeros(0)
        places = (edges[1:] + edges[:-1]) / 2
        return FitSummary(np.mean(curves, axis=0), band, places, counts / len(draws))

    def thresholds(self, trees: Sequence[Tree]) -> list[tuple[int, float]]:
        """Each step, knot and end of a band, with the number of its axis."""
        found = []
        for leaf in (leaf for tree in trees for leaf in tree.leaves):
            for number, axis in enumerate(self.axes):
                if leaf.column in axis.features and leaf.shape.rule in FORMS:
                    found.append((number, leaf.centre))
                elif leaf.column in axis.features and leaf.shape.rule in ("within", "outside"):
                    found += [(number, leaf.centre + way * leaf.scale) for way in (-1, 1)]
        return found

    def sides(self, jump: Jump, scale: float) -> list[Draw]:
        """The state before a jump and the one that it proposed, each with its best coefficients."""
        states = (jump.forest, jump.before), outcome(jump)
        if self.is_vote:
            return [Draw(0, forest.trees, weights, {}) for forest, weights in states]
        return [Draw(0, f.trees, w, self._refitted(f, w, scale)) for f, w in states]

    def _refitted(self, forest: Forest, weights: Floats, scale: float) -> dict[str, Any]:
        objective = self._objective
        trees = objective.restore(forest.trees, {"scale": scale})
        objective.design.keep_only(trees)
        objective.begin_step(Forest(trees), weights, 0, np.random.default_rng(0))
        return {"coefficients": objective.fit.coefficients}

    @cached_property
    def _objective(self) -> EvidenceObjective:
        return EvidenceObjective(replace(self._settings, use_data=True), self._screen, self.dataset)

    def _scores(self, draw: Draw, is_included: Callable[[Tree], object]) -> Floats:
        latent, n_trees = draw.latent, len(draw.trees)
        drawn = latent.get("coefficients", np.zeros((self._spread.shape[1], 1 + n_trees)))
        drawn, noise = drawn + latent.get("shifts", 0), latent.get("noise", 1.0)
        if not self._settings.use_data and "scale" in latent:  # A draw from the prior.
            spreads = np.sqrt(np.append(0, latent["scale"] * n_trees * draw.weights))
            drawn = spreads * np.random.default_rng(draw.number).standard_normal(drawn.shape)
        terms: list[Floats] = [np.ones(self._n_points)]
        terms += [self._term(tree) * bool(is_included(tree)) for tree in draw.trees]
        unit = self._unit * self._target.population_factor(latent.get("group_variance", 0))
        # Noise on the logarithm raises the mean.
        is_raised = self._target.has_noise and self._target.takes_exposure and "noise" in latent
        centre = self._centre + is_raised * noise * unit**2 / 2
        return np.asarray(centre + unit * self._spread @ drawn @ np.array(terms))

    def _standardised(self, tree: Tree) -> Floats:
        varied, others = np.ones(self._n_points), np.ones(len(self._X))
        for leaf in tree.leaves:
            if leaf.column in self._grid:
                varied *= leaf.shape.apply((self._grid[leaf.column] - leaf.centre) / leaf.scale)
            else:
                others *= leaf.values(self._X)
        values = product_values(tree.leaves, self._X)
        bounded = (varied * others.mean()).clip(values.min(), values.max())
        return np.asarray((bounded - values.mean()) / (values.std() or np.inf), dtype=np.float32)

    def _voted(self, trees: Sequence[Tree], weights: Floats) -> Floats:
        screen = screen_for_subsets(self.dataset, self._settings.robust_coding, self._screen)
        loss = named_loss(screen.table, self._settings, self._classifier)
        shares = vote(loss, trees, weights, self._X, self._grid).T
        return shares[-len(self._target.response_names) :]
