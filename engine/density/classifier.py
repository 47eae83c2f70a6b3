"""A Bayes classifier over any density estimator."""

from typing import Any

import numpy as np
from sklearn.base import clone

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.density.base import Seed, SpheredDensity, make_generator
from jumpforest.engine.density.bayes import BayesClassifier
from jumpforest.engine.density.columns import symmetric_roots, varying_columns
from jumpforest.engine.density.kernels.kernel_mixture import KernelMixture, normal_reference
from jumpforest.engine.density.kernels.parzen import ParzenDensity
from jumpforest.engine.density.sphering import sphere_table
from jumpforest.engine.density.steps import FitStep, Steps

# A class is flat if its least variance in the pooled, sphered space is below this.
_FLAT = 1e-8


class _PooledKernels:
    """Parzen's estimate with a given kernel shape, for a class that cannot supply its own."""

    def __init__(self, rows: Floats, covariance: Floats) -> None:
        self.sphere = symmetric_roots(covariance)[0]
        widths = np.full(len(rows), normal_reference(*rows.shape))
        self.law = KernelMixture(rows @ self.sphere, widths, np.full(len(rows), 1 / len(rows)))

    def score_samples(self, rows: Floats) -> Floats:
        return self.law.log_density(rows @ self.sphere) + float(np.linalg.slogdet(self.sphere)[1])


def _covariance(rows: Floats) -> Floats:
    return np.atleast_2d(np.cov(rows.T, bias=True))


class DensityClassifier(BayesClassifier):
    """A classifier that fits one density to each class, and applies Bayes' rule.

    The table is decorrelated as a whole, so that all classes are measured in the same space. A
    class that is too small or too flat to span that space gets Parzen kernels shaped like the
    pooled within-class covariance.

    Parameters
    ----------
    density : estimator or None, default=None
        Anything with `fit` and `score_samples`. None is `ParzenDensity()`.
    random_state : int, RandomState, Generator or None, default=None
        It also seeds each class's density, unless that has a seed of its own.

    Attributes
    ----------
    priors_ : ndarray of shape (n_classes,)
        The share of each of `classes_` in the training rows.
    small_classes_ : ndarray
        The classes that got the pooled kernels.

    Examples
    --------
    >>> import numpy as np
    >>> from jumpforest.engine import DensityClassifier
    >>> X = np.random.default_rng(0).standard_normal((1000, 2))
    >>> y = X[:, 0] * X[:, 1] > 0  # Both classes have mean 0.
    >>> DensityClassifier(random_state=0).fit(X[:700], y[:700]).score(X[700:], y[700:]) > 0.9
    True
    """

    def __init__(self, density: Any = None, *, random_state: Seed = None) -> None:
        self.density = density
        self.random_state = random_state

    def _fit_classes(self, X: Floats, labels: Ints) -> Steps[None]:
        self.densities_: list[Any] = []
        self.small_classes_ = self.classes_[:0]
        if not varying_columns(X).any():
            # A selector may offer such a subset. It says nothing, and the priors decide.
            return
        rng = make_generator(self.random_state)
        table = sphere_table(X, rng, jitter_repeats_alike=True)
        self.sphering_ = table.sphering
        n_dims = table.rows.shape[1]
        within = 1e-3 * np.eye(n_dims)
        for label in np.unique(labels[table.inliers]):
            members = table.rows[table.inliers & (labels == label)]
            within += _covariance(members) * len(members) / table.inliers.sum()

        small = np.zeros(len(self.classes_), bool)
        for label in range(len(self.classes_)):
            members = table.rows[labels == label]
            too_few = len(np.unique(table.groups[labels == label])) < 1.25 * n_dims + 3
            small[label] = too_few or np.linalg.eigvalsh(_covariance(members))[0] < _FLAT
            density = None if small[label] else (yield from self._fit_one(members, rng))
            small[label] = density is None
            self.densities_.append(_PooledKernels(members, within) if small[label] else density)
            yield FitStep("Fitting the class densities")
        self.small_classes_ = self.classes_[small]

    def _fit_one(self, rows: Floats, rng: np.random.Generator) -> Steps[Any]:
        """The density of one class, or None if it leaves out a dimension."""
        density = ParzenDensity() if self.density is None else clone(self.density)
        if density.get_params().get("bounds") is not None:
            raise ValueError("The classes are fitted in decorrelated columns, so give no bounds.")
        if density.get_params().get("random_state", 0) is None:
            density.set_params(random_state=int(rng.integers(2**31)))
        if not isinstance(density, SpheredDensity):
            return density.fit(rows)
        yield from density.iter_fit(rows)
        return None if len(density.dropped_columns_) else density

    def _log_likelihoods(self, X: Floats) -> Floats:
        if not self.densities_:
            return np.zeros((len(X), len(self.classes_)))
        rows = self.sphering_.forward(X)
        return np.column_stack([density.score_samples(rows) for density in self.densities_])
