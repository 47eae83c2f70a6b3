"""Discriminant directions by the likelihood ratio (Zhu and Hastie, 2003)."""

from dataclasses import KW_ONLY, dataclass
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import null_space
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_scalar

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.density.base import Seed, check_choice, make_generator
from jumpforest.engine.density.bayes import BayesClassifier
from jumpforest.engine.density.discriminant.class_models import fit_class_models
from jumpforest.engine.density.discriminant.frames import ClassScene, DiscriminantFrame
from jumpforest.engine.density.discriminant.indices import (
    GaussianRatioIndex,
    LikelihoodRatioIndex,
    class_starts,
    fisher_directions,
    remove_feature,
)
from jumpforest.engine.density.discriminant.model_ratio import ModelRatioIndex
from jumpforest.engine.density.discriminant.refinement import refined_subspace
from jumpforest.engine.density.lattice import rule_of_thumb
from jumpforest.engine.density.optimise.optimisers import Objective, broyden_phi
from jumpforest.engine.density.optimise.search import multistart
from jumpforest.engine.density.sphering import sphere_table
from jumpforest.engine.density.steps import Steps

# Joint refinement overfits with fewer rows than this for each number that it tunes.
_ROWS_PER_LOADING = 10


@dataclass(eq=False, repr=False)
class ProjectionPursuitDiscriminant(
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    BayesClassifier,
):
    """The directions along which classes differ most, in any way and not only in their means.

    Each direction maximises the likelihood ratio of the class marginals to the pooled one, (2.5)
    of Silva (2006). It also classifies, by class densities along those directions (2.7).

    Parameters
    ----------
    n_components : int, default=2
        The number of directions.
    index : {"kernel", "gaussian"}, default="kernel"
        Kernel marginals, or normal ones of a common variance, which give the directions of linear
        discriminant analysis (LDA).
    deflation : {"orthogonal", "removal", "models"}, default="orthogonal"
        How later directions avoid earlier ones: by being uncorrelated with them, by a search of
        rows whose classes have been made alike along them (section 2.2.1), or by the ratio (2.7),
        in which each marginal is set against what the earlier terms already explain.
    refine : bool, default=True
        Whether to tune the directions' span jointly and then search again inside it. It applies
        to orthogonal kernel directions, given 10 rows for each loading and a gain beyond chance.
    bandwidth : "rule" or float, default="rule"
        Of the marginals, in standard deviations of the projection. "rule" is 1.06·n^(−1/5).
    optimiser : {"bfgs", "dfp", "newton", "steepest"} or float, default="bfgs"
        How a direction is optimised. A number from 0 (BFGS) to 1 (DFP) is the φ of the Broyden
        family of quasi-Newton updates.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the search, and the jitter of discrete columns.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        `transform(X)` is (X − mean_)·components_ᵀ.
    lda_components_ : ndarray
        LDA's directions in the same form, at most n_classes − 1 of them.
    likelihood_ratios_ : ndarray of shape (n_components,)
        The log-likelihood ratio of each direction, per row.

    Examples
    --------
    >>> import numpy as np
    >>> from jumpforest.engine import ProjectionPursuitDiscriminant
    >>> X = np.random.default_rng(0).standard_normal((1000, 5))
    >>> y = X[:, 0] * X[:, 1] > 0  # Both classes have mean 0.
    >>> model = ProjectionPursuitDiscriminant(random_state=0).fit(X[:700], y[:700])
    >>> model.transform(X).shape, model.score(X[700:], y[700:]) > 0.85
    ((1000, 2), True)
    """

    n_components: int = 2
    _: KW_ONLY
    index: str = "kernel"
    deflation: str = "orthogonal"
    refine: bool = True
    bandwidth: str | float = "rule"
    optimiser: str | float = "bfgs"
    random_state: Seed = None

    def transform(self, X: ArrayLike) -> Floats:
        """Project rows on the discriminant directions.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Rows with the columns that were fitted.

        Returns
        -------
        ndarray of shape (n_rows, n_components)
            (X − mean_)·components_ᵀ.
        """
        return np.asarray((self._checked(X) - self.mean_) @ self.components_.T)

    def _fit_classes(self, X: Floats, labels: Ints) -> Steps[None]:
        check_scalar(self.n_components, "n_components", Integral, min_val=1)
        check_choice("index", self.index, "kernel", "gaussian")
        check_choice("deflation", self.deflation, "orthogonal", "removal", "models")
        if (self.index, self.deflation) == ("gaussian", "models"):
            raise ValueError('deflation="models" needs index="kernel".')
        check_choice("bandwidth", self.bandwidth, "rule", or_positive=True)
        broyden_phi(self.optimiser)
        rng = make_generator(self.random_state)
        table = sphere_table(X, rng)
        sphering = self.sphering_ = table.sphering
        n_rows, n_dims = table.rows.shape
        if self.n_components > n_dims:
            raise ValueError(
                f"n_components={self.n_components}, but the table has only {n_dims} feature(s) "
                "that are neither constant nor collinear."
            )
        self._radius = float(np.linalg.norm(table.rows[table.inliers], axis=1).max())
        rows = self._clipped(table.rows)

        directions, values = yield from self._search(rows, labels, np.eye(n_dims), rng)
        can_refine = (self.index, self.deflation) == ("kernel", "orthogonal")
        has_rows = n_rows >= _ROWS_PER_LOADING * directions.size
        if self.refine and can_refine and has_rows and 1 < self.n_components < n_dims:
            span = yield from refined_subspace(rows, labels, directions, rng)
            if span is not None:
                directions, values = yield from self._search(rows, labels, span, rng)
        self.class_models_ = yield from fit_class_models(rows, labels, directions, rng)

        self.mean_ = sphering.backward(np.zeros((1, n_dims)))[0]
        self.components_ = np.array([sphering.coefficients(each) for each in directions])
        fisher = fisher_directions(rows, labels)
        self.lda_components_ = np.array([sphering.coefficients(each) for each in fisher])
        self.likelihood_ratios_ = np.array(values)
        self._n_features_out = self.n_components
        scene, found = self._scene(rows, labels), tuple(map(sphering.loadings, directions))
        yield DiscriminantFrame("fitted", scene.view(found[0]), (), found, scene)

    def _search(
        self, rows: Floats, labels: Ints, span: Floats, rng: np.random.Generator
    ) -> Steps[tuple[Floats, list[float]]]:
        """Find the directions one after another, among combinations of the columns of `span`."""
        directions, values = [], []
        found: tuple[Floats, ...] = ()
        models = None
        if self.deflation == "models":
            models = ModelRatioIndex(rows, labels, self._scene(rows, labels).index.bandwidth, rng)
        for _ in range(self.n_components):
            scene, inside = self._scene(rows, labels), rows @ span
            index: Objective = models or self._scene(inside, labels).index
            if self.index == "gaussian":
                index = GaussianRatioIndex(inside, labels)
            starts = self._starts(inside, labels, rng)
            ascent = (yield from multistart(index, starts, self.optimiser, n_iterations=15))[0]
            yield from ascent.advance()
            path: tuple[float, ...] = ()
            for iterate in ascent.path:
                path += (iterate.value,)
                view = scene.view(self.sphering_.loadings(span @ iterate.point))
                yield DiscriminantFrame("climbing", view, path, found, scene)
            directions.append(span @ ascent.end.point)
            values.append(ascent.end.value)
            found += (view.loadings,)
            removed = remove_feature(rows, labels, directions[-1])
            yield DiscriminantFrame("found", view, path, found, scene, self._scene(removed, labels))
            if models:
                models.add_term(directions[-1], rng)
            elif self.deflation == "removal":
                rows = removed
            else:
                span = span @ null_space(ascent.end.point[None])
        return np.array(directions), values

    def _starts(self, rows: Floats, labels: Ints, rng: np.random.Generator) -> Floats:
        return class_starts(rows, labels, rng)

    def _scene(self, rows: Floats, labels: Ints) -> ClassScene:
        bandwidth = rule_of_thumb(len(rows)) if self.bandwidth == "rule" else float(self.bandwidth)
        index = LikelihoodRatioIndex(rows, labels, len(self.classes_), bandwidth)
        return ClassScene(self.sphering_, index)

    def _clipped(self, rows: Floats) -> Floats:
        """Outliers clipped to the other rows' radius, and kept, as they may be a whole class."""
        radii = np.linalg.norm(rows, axis=1, keepdims=True)
        return np.asarray(rows * (self._radius / np.maximum(radii, self._radius)))

    def _log_likelihoods(self, X: Floats) -> Floats:
        rows = self._clipped(self.sphering_.forward(X))
        return np.column_stack([model.log_density(rows) for model in self.class_models_])
