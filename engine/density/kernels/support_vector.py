"""The support-vector method for density estimation (Vapnik and Mukherjee)."""

import math
from dataclasses import KW_ONLY, dataclass

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.utils.validation import check_is_fitted

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.density.base import Law, Seed, check_choice
from jumpforest.engine.density.bounds import Bounds
from jumpforest.engine.density.kernels.constraints import joint_constraints, projected_constraints
from jumpforest.engine.density.kernels.kernel_mixture import (
    KernelDensity,
    KernelMixture,
    leave_one_out,
    neighbour_factors,
    normal_reference,
)
from jumpforest.engine.density.kernels.programme import Solution, least_residual, smoothest_within
from jumpforest.engine.density.steps import Steps

MAX_ROWS = 2000

# In units of 1/√l. The Kolmogorov–Smirnov median, 0.82, smooths too much.
_SIGMA = 0.6
# At the least feasible σ only one set of weights fits, and there is nothing left to smooth.
_SIGMA_MARGIN = 1.1
# A tube much thinner than the sampling error only makes the weights follow noise.
_LEAST_SIGMA = 0.3
# There are fewer kernels than in Parzen's estimate, so each must be wider.
_WIDENING = 1.4
_SCANNED_BANDWIDTHS = np.geomspace(1.5, 0.03, 9)
_BISECTIONS = 4


@dataclass(frozen=True)
class Tube:
    """The model's distribution function between the bounds F ± σ, at the constrained points."""

    axis_label: str
    positions: Floats
    empirical: Floats
    model: Floats
    lower: Floats
    upper: Floats


def kernel_gram(rows: Floats, widths: Floats) -> Floats:
    """M of (3.18), up to a factor: a Gaussian kernel of variance (γ_i² + γ_j²)/2.

    It is positive definite, being an inner product of Gaussians, and is K when widths are equal.
    """
    variances = (widths[:, None] ** 2 + widths**2) / 2
    log_peaks = -rows.shape[1] / 2 * np.log(variances / np.median(widths) ** 2)
    return np.asarray(np.exp(log_peaks - cdist(rows, rows, "sqeuclidean") / (2 * variances)))


@dataclass(eq=False, repr=False)
class SupportVectorDensity(KernelDensity):
    """A density of few kernels, by the support-vector method of Vapnik and Mukherjee.

    It is the smoothest kernel mixture whose distribution function stays within σ of the data's:
    (3.18) of Silva (2006). Most kernels get weight 0. It takes at most 2,000 rows.

    Parameters
    ----------
    constraints : {"auto", "joint", "projected"}, default="auto"
        Where the distribution functions are compared: the joint one at every row, as in Silva's
        report, or 400 values of projected ones, with kernels on at most 400 rows. "auto" is joint
        for one column, else projected.
    bandwidth : {"auto", "admissible"} or float, default="auto"
        The kernels' width γ, relative to `shape`. "admissible" is the largest for which the
        constraints can be met. "auto" is that for joint constraints, and 1.4 times Parzen's
        leave-one-out bandwidth for projected ones.
    widths : {"auto", "fixed", "neighbours"}, default="auto"
        As in `ParzenDensity`. "auto" is fixed for joint constraints, else by neighbours.
    sigma : "auto" or float, default="auto"
        The largest gap allowed between the distribution functions. For n rows, "auto" is 0.6/√n
        in a search for the bandwidth. Otherwise it is 1.1 times the least that can be met, or
        1.1·0.3/√n if that is more.
    continuous : bool, default=True
        Whether the steps of the empirical distribution function become ramps, as in (3.17).
    shape : {"auto", "covariance", "diagonal"}, default="auto"
        Kernels shaped like the data's covariance, or like its diagonal. "auto" takes the one with
        the better leave-one-out likelihood.
    n_neighbours : int, default=10
        The neighbour whose distance sets a row's width, if widths follow neighbours.
    bounds : pair, list of pairs, dict or None, default=None
        Limits that no row can pass, such as `(0, None)` for positive data: one (low, high) for
        every column, one for each, or a dict from a column's position or name to its pair.
        The density is 0 outside them.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the projections, and the jitter of discrete columns.

    Attributes
    ----------
    support_ : ndarray of int
        The rows of X that have a positive weight.
    support_vectors_, weights_ : ndarray
        Those rows, with any jitter, and their weights β.
    bandwidth_, sigma_ : float
        The values in use.
    width_search_ : list of (float, bool)
        Each bandwidth that the search tried, and whether it was admissible.
    dropped_columns_ : ndarray of int
        Constant or collinear columns. Scores ignore them, and `sample` fills them in.
    distant_share_ : float
        The share of rows in clusters far from the largest. These are fitted apart, and the other
        attributes describe the largest cluster.
    outlier_share_ : float
        The share of gross outliers among the rows. That much mass goes to a Cauchy law.

    Examples
    --------
    >>> import numpy as np
    >>> from jumpforest.engine import SupportVectorDensity
    >>> X = np.random.default_rng(0).standard_normal((200, 1))
    >>> model = SupportVectorDensity().fit(X)
    >>> len(model.support_) < 20, bool((model.tube().model <= model.tube().upper + 1e-6).all())
    (True, True)
    """

    constraints: str = "auto"
    _: KW_ONLY
    bandwidth: str | float = "auto"
    widths: str = "auto"
    sigma: str | float = "auto"
    continuous: bool = True
    shape: str = "auto"
    n_neighbours: int = 10
    bounds: Bounds = None
    random_state: Seed = None

    def _check_parameters(self, n_rows: int) -> None:
        check_choice("constraints", self.constraints, "auto", "joint", "projected")
        check_choice("bandwidth", self.bandwidth, "auto", "admissible", or_positive=True)
        check_choice("widths", self.widths, "auto", "fixed", "neighbours")
        check_choice("sigma", self.sigma, "auto", or_positive=True)
        super()._check_parameters(n_rows)
        if n_rows > MAX_ROWS:
            raise ValueError(
                f"SupportVectorDensity takes at most {MAX_ROWS:,} rows, not {n_rows:,}. Fit it to "
                "a random subset, or use ProjectionPursuitDensity or ParzenDensity."
            )

    def _fit_sphered(self, rows: Floats, groups: Ints, rng: np.random.Generator) -> Steps[Law]:
        joint = self.constraints == "joint" or (self.constraints == "auto" and rows.shape[1] == 1)
        if joint:
            self.constraints_ = joint_constraints(rows, self.continuous)
        else:
            self.constraints_ = projected_constraints(rows, self.continuous, rng)
        n_distinct, candidates = len(np.unique(groups)), np.flatnonzero(self.inliers_)
        if not joint and len(rows) > len(self.constraints_.target):
            # More kernels than constraints cannot be told apart, and slow the solver.
            chosen = np.sort(rng.permutation(len(rows))[: len(self.constraints_.target)])
            rows, groups, candidates = rows[chosen], groups[chosen], candidates[chosen]
        factors: Floats = np.ones(len(rows))
        if self.widths == "neighbours" or (self.widths == "auto" and not joint):
            factors = yield from neighbour_factors(rows, groups, self.n_neighbours)

        sigma = None if self.sigma == "auto" else float(self.sigma)
        self.width_search_: list[tuple[float, bool]] = []
        feasible = None
        if self.bandwidth == "admissible" or (self.bandwidth == "auto" and joint):
            wanted = sigma or _SIGMA / math.sqrt(n_distinct)
            bandwidth, feasible = yield from self._largest_admissible(rows, factors, wanted)
            sigma = wanted if feasible else sigma
        elif self.bandwidth == "auto":
            bandwidth = _WIDENING * (yield from leave_one_out(rows, groups, factors, rng))[0]
        else:
            bandwidth = float(self.bandwidth)

        widths, target = bandwidth * factors, self.constraints_.target
        design = self.constraints_.design(rows, widths)
        if feasible is None and sigma is None:
            thinnest = _LEAST_SIGMA / math.sqrt(n_distinct)
            feasible = yield from least_residual(design, target, thinnest, or_minimum=True)
            sigma = _SIGMA_MARGIN * max(feasible.residual, thinnest)
        feasible = feasible or (yield from least_residual(design, target, sigma))
        assert sigma is not None
        if feasible.residual > sigma:
            raise ValueError(
                f"No density of these kernels comes within sigma={sigma:g} of the data's "
                "distribution function. Give a larger sigma or a smaller bandwidth."
            )
        gram = kernel_gram(rows, widths)
        weights = (yield from smoothest_within(design, target, gram, sigma, feasible)).weights

        support = np.flatnonzero(weights)
        self.bandwidth_, self.sigma_ = bandwidth, sigma
        self.support_ = candidates[support]
        self.support_vectors_ = self._in_data_units(rows[support])
        self.weights_ = weights[support]
        return KernelMixture(rows[support], widths[support], self.weights_)

    def _largest_admissible(
        self, rows: Floats, factors: Floats, sigma: float
    ) -> Steps[tuple[float, Solution | None]]:
        """Scan down, then bisect. If nothing is admissible, Silverman's width and no solution."""

        def attempt(bandwidth: float) -> Steps[Solution | None]:
            design = self.constraints_.design(rows, bandwidth * factors)
            solution = yield from least_residual(design, self.constraints_.target, sigma)
            self.width_search_.append((bandwidth, solution.residual <= sigma))
            return solution if solution.residual <= sigma else None

        too_wide = None
        for bandwidth in _SCANNED_BANDWIDTHS.tolist():
            if best := (yield from attempt(bandwidth)):
                break
            too_wide = bandwidth
        else:
            return normal_reference(*rows.shape), None
        if too_wide is None:
            return bandwidth, best
        for _ in range(_BISECTIONS):
            middle = math.sqrt(bandwidth * too_wide)
            if solution := (yield from attempt(middle)):
                bandwidth, best = middle, solution
            else:
                too_wide = middle
        return bandwidth, best

    @property
    def n_tubes_(self) -> int:
        """How many tubes there are to draw: one, or one for each projection."""
        directions = self.constraints_.directions
        return 1 if directions is None else len(directions)

    def tube(self, number: int = 0) -> Tube:
        """The model's distribution function, and the band of ±σ that it must stay in.

        Parameters
        ----------
        number : int, default=0
            Which projection, below `n_tubes_`. Joint constraints have one tube.

        Returns
        -------
        Tube
            Rising `positions`, and the `empirical`, `model`, `lower` and `upper` values there.
        """
        check_is_fitted(self)
        assert isinstance(self.law_, KernelMixture)
        constraints = self.constraints_
        model = constraints.design(self.law_.centres, self.law_.widths) @ self.weights_
        model = model.reshape(self.n_tubes_, -1)[number]
        empirical = constraints.target.reshape(self.n_tubes_, -1)[number]
        if constraints.directions is not None:
            label, positions = "projection", constraints.points[number]
        elif constraints.points.shape[1] == 1:
            label = "value"
            positions = self._in_data_units(constraints.points)[:, self.sphering_.kept[0]]
        else:
            label, positions = "rows in order of F", empirical.argsort().argsort() + 1.0
        order = np.argsort(positions)
        lower, upper = np.clip(empirical[order] + [[-self.sigma_], [self.sigma_]], 0, 1)
        return Tube(label, positions[order], empirical[order], model[order], lower, upper)
