"""The exact Gibbs law of a problem that is small enough to integrate."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import gammaln, logsumexp, softmax
from scipy.stats import qmc

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.forest.analysis.ternary import VERTICES
from jumpforest.engine.forest.chain.recording import FOREST_TIMES
from jumpforest.engine.forest.features.table import FeatureTable
from jumpforest.engine.forest.features.toy import N_COLUMNS, N_FORESTS, TREES
from jumpforest.engine.forest.features.trees import Tree, leaf_table
from jumpforest.engine.forest.objectives.kinds import objective_of
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.forest.subsets.losses.named import loss_types, named_loss
from jumpforest.engine.forest.subsets.losses.neighbours import QUERIES
from jumpforest.engine.forest.subsets.objective import all_subsets
from jumpforest.engine.forest.subsets.prior import GrammarPrior
from jumpforest.engine.runs.record import ChainRecord

_MEMBERS = (np.arange(N_FORESTS)[:, np.newaxis] >> np.arange(len(TREES))) & 1
_PIXELS = 48
_LARGEST_K = 3
_FIRST_DISTANCE, _N_DISTANCES = 10, 50


def obstacle(table: FeatureTable, settings: Settings) -> str:
    """Why the law cannot be integrated; empty if it can."""
    if not objective_of(settings).uses_loss:
        return "The exact law is known for the paper's objective only."
    if not settings.use_data:
        return "With the data off, the law is the prior, which Cardinality draws."
    if table.n_columns != N_COLUMNS or table.n_rows >= 2 * QUERIES:
        return "The exact law is known for the toy problem only."
    if not loss_types()[settings.loss].is_compiled or settings.batch_rows < table.n_rows:
        return "The exact law needs a fixed g: a compiled classifier, on all the rows."
    if settings.max_leaves != 2 or settings.subset_size > _LARGEST_K:
        return f"The exact law needs trees of two leaves at most, and k of {_LARGEST_K} or less."
    return "At σ = 0 there is no Gibbs law." if settings.temperature == 0 else ""


class GibbsLaw:
    """μ(F, P) of (10), integrated over each simplex by quasi-Monte Carlo."""

    def __init__(self, table: FeatureTable, settings: Settings) -> None:
        self.settings = settings
        subset_size = settings.subset_size
        subsets = all_subsets(len(TREES), subset_size)[np.newaxis]
        losses = named_loss(table, settings)(leaf_table(TREES), subsets, np.random.default_rng(0))
        self._losses = losses.reshape((len(TREES),) * subset_size)
        prior = GrammarPrior(settings, table)
        sizes = _MEMBERS[1:].sum(axis=1).tolist()
        volumes = [prior.log_reference(size) - math.lgamma(size) for size in sizes]
        trees = _MEMBERS[1:] @ [sum(prior.tree_terms(tree)) for tree in TREES]
        self._log_priors = np.append(-np.inf, trees + volumes)
        # Independent exponentials, scaled to sum to 1, are uniform on a simplex.
        self._masses = -np.log1p(-qmc.Sobol(len(TREES), seed=0).random(2**12))
        self._densities: dict[tuple[tuple[Tree, ...], bytes], Floats] = {}

    @cached_property
    def _log_masses(self) -> Floats:
        means = [logsumexp(self._log_gibbs(self._masses * held)) for held in _MEMBERS[1:]]
        masses: Floats = self._log_priors + np.append(0, means)
        return masses

    def forests(self, present: int) -> Floats:
        """The probability of each forest, for a chain that is now in forest `present`."""
        law: Floats = softmax(self._log_masses + self._log_reachable(present))
        return law

    def sample(self, n_states: int, present: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """States drawn from the law: the numbers of their forests, and weights over TREES."""
        numbers = np.sort(rng.choice(N_FORESTS, n_states, p=self.forests(present)))
        drawn = [
            rng.choice(masses, count, p=softmax(self._log_gibbs(masses)))
            for number, count in zip(*np.unique(numbers, return_counts=True), strict=True)
            for masses in [self._masses * _MEMBERS[number]]
        ]
        weights = np.concatenate(drawn)
        return numbers, weights / weights.sum(axis=1, keepdims=True)

    def log_density(self, numbers: Ints, weights: Floats) -> Floats:
        """log μ of such states on Lebesgue measure, up to a constant."""
        log_volumes = -gammaln(_MEMBERS[numbers].sum(axis=1))
        density: Floats = self._log_priors[numbers] - log_volumes + self._log_gibbs(weights)
        return density

    def density(self, corners: tuple[Tree, ...], present: int) -> Floats:
        """The density of three trees' shares while all three live, scaled to a peak of 1.

        It is an image of the triangle's bounding box, with NaN outside the triangle.
        """
        log_weights = self._log_priors + self._log_reachable(present)
        key = corners, log_weights.tobytes()
        if key not in self._densities:
            self._densities[key] = self._density(corners, log_weights)
        return self._densities[key]

    def _density(self, corners: tuple[Tree, ...], log_weights: Floats) -> Floats:
        middles = (np.arange(_PIXELS) + 0.5) / _PIXELS
        x, y = np.meshgrid(middles, middles * VERTICES[0, 1])
        to_shares = np.linalg.inv(np.column_stack([VERTICES, np.ones(3)]))
        shares = np.stack([x, y, np.ones_like(x)], axis=-1) @ to_shares
        inside = (shares > -0.5 / _PIXELS).all(axis=-1)
        places, image = [TREES.index(tree) for tree in corners], np.full(x.shape, np.nan)
        numbers = np.flatnonzero(_MEMBERS[:, places].all(axis=1) & np.isfinite(log_weights))
        if len(corners) < 3 or not len(numbers):
            return image
        # The three keep their total mass, and share it out as each pixel says.
        masses = np.tile(self._masses[:32], (inside.sum(), 1, 1))
        totals = masses[..., places].sum(axis=-1, keepdims=True)
        masses[..., places] = totals * shares[inside].clip(0)[:, np.newaxis]
        parts = [log_weights[n] + self._log_gibbs(masses * _MEMBERS[n]) for n in numbers]
        log_density = logsumexp(parts, axis=(0, 2))
        image[inside] = np.exp(log_density - log_density.max())
        return image

    def _log_gibbs(self, masses: Floats) -> Floats:
        weights = (masses / masses.sum(axis=-1, keepdims=True)).reshape(-1, len(TREES))
        energy = weights @ self._losses.reshape(len(TREES), -1)
        while energy.shape[1] > 1:
            energy = np.einsum("pi,pij->pj", weights, energy.reshape(len(weights), len(TREES), -1))
        exponent: Floats = -energy.reshape(masses.shape[:-1]) / self.settings.temperature
        return exponent

    def _log_reachable(self, present: int) -> Floats:
        """0 for the forests that the moves which are on can reach, and −∞ for the rest."""
        settings = self.settings
        buds = settings.has_jumps and settings.p_bud > 0 < settings.p_cut
        births = settings.has_jumps and settings.p_rebirth > 0 < settings.p_suppress
        if births and (buds or settings.rebirth != "paper"):
            return np.zeros(N_FORESTS)
        # Each restricted set of moves leaves something of a forest as it is.
        if births:
            kept = _MEMBERS[:, N_COLUMNS:]
        elif buds:
            kept = _MEMBERS @ [[c in tree.columns for c in range(3)] for tree in TREES] > 0
        else:
            kept = _MEMBERS
        return np.where((kept == kept[present]).all(axis=1), 0.0, -np.inf)


@dataclass(frozen=True, eq=False)
class LawComparison:
    """The exact law beside what the chain has visited since its settings last changed."""

    density: Floats
    law: Floats
    visits: Floats
    steps: Floats
    distances: Floats
    """The total variation between the two, after each number of `steps`."""
    earlier: tuple[Floats, Floats] = np.zeros(0), np.zeros(0)
    """The steps and the distances under the settings before the last change."""


def distances_from(law: Floats, record: ChainRecord, after: int) -> tuple[Floats, Floats, Floats]:
    """The shares of time in each forest since a step, and the steps and distances of their path."""
    first, times = record.row_by(after), record.steps["numbers"][FOREST_TIMES]
    lengths = np.geomspace(_FIRST_DISTANCE, max(record.last - after, 1), _N_DISTANCES)
    rows = np.searchsorted(record.kept, after + lengths.round()).clip(max=len(times) - 1)
    rows = np.unique(rows[rows > first])
    if not len(rows):
        return np.zeros(N_FORESTS), np.zeros(0), np.zeros(0)
    shares = times[rows] - times[first]
    shares /= shares.sum(axis=1, keepdims=True)
    steps = record.kept[rows] - record.kept[first]
    return shares[-1], steps.astype(float), np.abs(shares - law).sum(axis=1) / 2
