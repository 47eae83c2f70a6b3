"""What the density estimators share: bounds, sphering, distant rows, and stepwise fits."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, DensityMixin, clone
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from jumpforest.engine.arrays import Bools, Floats, Ints
from jumpforest.engine.density.bounds import Bounds, Unbounding
from jumpforest.engine.density.distant import least_rows, main_cluster
from jumpforest.engine.density.elliptical import EllipticalMixture, log_sum_exp
from jumpforest.engine.density.sphering import SpheredTable, sphere_table
from jumpforest.engine.density.steps import FitStep, Steps

Seed = int | np.random.RandomState | np.random.Generator | None

# In the main cluster's standard deviations: the noise that gives a flat cluster some thickness.
_THICKNESS = 0.3
# Two rows of one normal cluster are within √(2d) + 3 standard deviations of each other.
_NEIGHBOUR_MARGIN = 3.0


def make_generator(seed: Seed) -> np.random.Generator:
    """A random stream from anything that scikit-learn accepts as `random_state`."""
    if isinstance(seed, np.random.Generator):
        return seed
    return np.random.default_rng(check_random_state(seed).randint(2**31))


def check_choice(name: str, value: object, *choices: str, or_positive: bool = False) -> None:
    """Refuse a parameter that is not among `choices` or, if allowed, a positive number."""
    if isinstance(value, str) and value in choices:
        return
    if or_positive and isinstance(value, Real) and 0 < float(value) < np.inf:
        return
    allowed = ", ".join(map(repr, choices)) + (" or a positive number" if or_positive else "")
    raise ValueError(f"{name} must be one of {allowed}, not {value!r}.")


class Law(Protocol):
    """A normalised density of sphered rows."""

    def log_density(self, rows: Floats) -> Floats: ...

    def draw(self, n_rows: int, rng: np.random.Generator) -> Floats: ...


@dataclass(frozen=True)
class _FittedLaw:
    """An estimator that was fitted to sphered rows, as a law of them."""

    model: "SpheredDensity"

    def log_density(self, rows: Floats) -> Floats:
        return self.model.score_samples(rows)

    def draw(self, n_rows: int, rng: np.random.Generator) -> Floats:
        return self.model.sample(n_rows, rng)


class SpheredDensity(DensityMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """A density that is fitted to sphered rows and answers in the data's own units.

    Constant and collinear columns are listed in `dropped_columns_`: the density is that of the
    others, and `sample` fills them in. The fit, `law_`, is that of the main cluster. Rows far from
    it get laws of their own, and `distant_laws_` holds each with its share of the mass.
    """

    bounds: Bounds
    random_state: Seed

    @abstractmethod
    def _check_parameters(self, n_rows: int) -> None: ...

    @abstractmethod
    def _fit_sphered(self, rows: Floats, groups: Ints, rng: np.random.Generator) -> Steps[Law]: ...

    def _main_rows(self, X: Floats) -> Bools:
        return main_cluster(X)

    def _reshaped(self, table: SpheredTable, rng: np.random.Generator) -> SpheredTable:
        """The coordinates to fit in, for an estimator that may prefer others."""
        return table

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Fit the density.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            The training rows, without missing values.
        y : None
            Ignored. It is there for scikit-learn's pipelines.

        Returns
        -------
        self
            The fitted estimator.
        """
        for _ in self.iter_fit(X):
            pass
        if len(self.dropped_columns_):
            warnings.warn(
                f"Columns {self.dropped_columns_.tolist()} are constant or collinear with earlier "
                "ones. The density is that of the other columns.",
                stacklevel=2,
            )
        return self

    def iter_fit(self, X: ArrayLike) -> Iterator[FitStep]:
        """Fit in short steps. The estimator is fitted only once the last one is taken.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            The training rows, without missing values.

        Yields
        ------
        FitStep
            Its `stage` names the work just done. Stop iterating to cancel the fit.
        """
        self.__dict__.pop("law_", None)
        values = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        self._check_parameters(len(values))
        rng = make_generator(self.random_state)
        self.unbounding_ = Unbounding.of(
            self.bounds, values, getattr(self, "feature_names_in_", ())
        )
        values = self.unbounding_.for_fitting(values, rng)
        main = self.inliers_ = self._main_rows(values)
        table = self._reshaped(sphere_table(values, rng, main, shrink=True), rng)
        self.sphering_ = table.sphering
        self.dropped_columns_ = table.sphering.dropped
        law = yield from self._fit_sphered(table.rows[main], table.groups[main], rng)
        clusters, n_outliers = yield from self._fit_distant(
            table.rows[~main], table.groups[~main], rng
        )
        cauchy = EllipticalMixture.standard(table.rows.shape[1], dof=1.0)
        self.outlier_share_ = n_outliers / len(values)
        self.distant_share_ = (int(np.sum(~main)) - n_outliers) / len(values)
        parts = (self.distant_share_, clusters), (self.outlier_share_, cauchy)
        self.distant_laws_ = [(float(share), part) for share, part in parts if share and part]
        self.law_ = law

    def _fit_distant(
        self, rows: Floats, groups: Ints, rng: np.random.Generator
    ) -> Steps[tuple[Law | None, int]]:
        """A law for the distant rows that form clusters, and how many are outliers instead."""
        _, first, repeats = np.unique(groups, return_index=True, return_inverse=True)
        rows, n_dims = rows[first], rows.shape[1]
        if len(rows) < least_rows(n_dims):
            # Too few for a shape of their own, so those with a neighbour take the main cluster's.
            is_near = cdist(rows, rows) < np.sqrt(2 * n_dims) + _NEIGHBOUR_MARGIN
            has_neighbour = is_near.sum(axis=1) > 1
            counts = np.bincount(repeats, minlength=len(rows))[has_neighbour]
            shapes = np.tile(np.eye(n_dims), (len(counts), 1, 1))
            law = EllipticalMixture(
                counts / max(counts.sum(), 1), rows[has_neighbour], shapes, np.inf
            )
            return law, max(len(groups) - int(counts.sum()), min(len(groups), 1))
        for thickness in (0.0, _THICKNESS):
            model = clone(self).set_params(bounds=None, random_state=int(rng.integers(2**31)))
            # The fit fails if they are flat, as when a column holds a missing-value code.
            with suppress(ValueError):
                for _ in model.iter_fit(rng.normal(rows, thickness)[repeats]):
                    yield FitStep("Fitting the distant rows")
                if not len(model.dropped_columns_):
                    # One row's share stays with the outliers, so that far new rows get some mass.
                    return _FittedLaw(model), 1
        return None, len(groups)

    def score_samples(self, X: ArrayLike) -> Floats:
        """The log density of each row.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Rows with the columns that were fitted.

        Returns
        -------
        ndarray of shape (n_rows,)
            Natural logarithms of a density that integrates to 1 in the data's own units.
            Outside the `bounds` they are −∞.
        """
        check_is_fitted(self)
        values = validate_data(self, X, dtype=np.float64, reset=False)
        images, log_jacobians = self.unbounding_.forward(values)
        rows = self.sphering_.forward(images)
        terms = [np.log(share) + law.log_density(rows) for share, law in self._parts()]
        return np.asarray(
            log_sum_exp(np.array(terms)) + self.sphering_.log_jacobian + log_jacobians
        )

    def score(self, X: ArrayLike, y: Any = None) -> float:
        """The mean log density of the rows.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Rows with the columns that were fitted.
        y : None
            Ignored. It is there for scikit-learn's pipelines.

        Returns
        -------
        float
            Higher is better. Compare models on rows that they were not fitted to.
        """
        return float(self.score_samples(X).mean())

    def sample(self, n_samples: int = 1, random_state: Seed = None) -> Floats:
        """Draw rows from the fitted density.

        Parameters
        ----------
        n_samples : int, default=1
            How many rows to draw.
        random_state : int, RandomState, Generator or None, default=None
            The seed. None uses the estimator's own.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            Rows in the data's own units.
        """
        check_is_fitted(self)
        check_scalar(n_samples, "n_samples", Integral, min_val=1)
        rng = make_generator(self.random_state if random_state is None else random_state)
        shares, laws = zip(*self._parts(), strict=True)
        counts = rng.multinomial(n_samples, shares)
        rows = np.vstack([law.draw(int(n), rng) for law, n in zip(laws, counts, strict=True) if n])
        return self._in_data_units(rng.permutation(rows) if len(laws) > 1 else rows)

    def _parts(self) -> list[tuple[float, Law]]:
        return [(float(self.inliers_.mean()), self.law_), *self.distant_laws_]

    def _in_data_units(self, rows: Floats) -> Floats:
        return self.unbounding_.backward(self.sphering_.backward(rows))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "law_")
