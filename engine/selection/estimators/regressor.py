"""The posterior mean of the evidence's chains, for a numeric target."""

import warnings
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import column_or_1d
from sklearn.utils.validation import check_is_fitted

from jumpforest.engine.arrays import Floats
from jumpforest.engine.runs.bands import BAND
from jumpforest.engine.selection.estimators.base import ChainEstimator
from jumpforest.engine.selection.explanation.explained import check_coverage
from jumpforest.engine.selection.fitting.fit import Callback, FitProgress

_ROUTING = (
    "To cross-validate, call sklearn.set_config(enable_metadata_routing=True), keep the default "
    'scoring, and pass params={"exposure": exposure}.'
)


class JumpDiffusionRegressor(RegressorMixin, ChainEstimator):  # type: ignore[misc]
    """Predicts a number by the posterior mean over forests of rules and products.

    Parameters
    ----------
    likelihood, compose, n_chains, n_steps, settings
        The chains, as for `JumpDiffusionSelector`. Their objective is the evidence.
    moves, energies, max_time, verbose, n_jobs, random_state
        How they are run, as for `JumpDiffusionSelector`.

    Attributes
    ----------
    features_, rules_, probabilities_, coefficients_, intervals_
        The features that are more likely than not, as for `JumpDiffusionSelector`. The mean also
        draws on the rarer trees.
    interactions_, column_probabilities_, objective_, found_signal_, p_value_, stopped_by_
        As for `JumpDiffusionSelector`.
    likelihood_, likelihood_reason_, copies_, feature_importances_, importance_intervals_
        As for `JumpDiffusionSelector`.
    dataset_, recipes_, n_steps_, ledgers_
        As for `JumpDiffusionSelector`.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).integers(2, size=(300, 6))
    >>> y = 5.0 * X[:, 0] * X[:, 1] + np.random.default_rng(1).normal(size=300)
    >>> JumpDiffusionRegressor(random_state=0).fit(X, y).features_
    [(0, 1)]
    """

    objective, task = "evidence", "regression"
    estimator, information_weight, anneal, loss = "auto", 0.0, False, None
    # With metadata routing, a search or a cross-validation passes these on unasked.
    __metadata_request__fit: ClassVar = {"exposure": True}
    __metadata_request__score: ClassVar = {"exposure": True}

    def __init__(
        self,
        *,
        likelihood: Any = "auto",
        compose: bool = True,
        n_chains: int | None = None,
        n_steps: int | None = None,
        settings: Mapping[str, Any] | None = None,
        moves: Any = None,
        energies: Any = None,
        max_time: float | None = None,
        verbose: bool | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.likelihood = likelihood
        self.compose = compose
        self.n_chains = n_chains
        self.n_steps = n_steps
        self.settings = settings
        self.moves = moves
        self.energies = energies
        self.max_time = max_time
        self.verbose = verbose
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        groups: Any = None,
        sample_weight: Any = None,
        exposure: Any = None,
        callback: Callback | None = None,
        resume: FitProgress | None = None,
    ) -> Self:
        """Run the chains, and average their forests.

        Parameters
        ----------
        X, y, groups, sample_weight, exposure, callback, resume
            As for `JumpDiffusionSelector.fit`.
        """
        request = self._request()
        dataset = self._training_set(X, y, groups, 1, sample_weight, exposure)
        self._keep_features(self._search(dataset, request, callback, resume).features)
        return self

    def predict(self, X: Any, return_std: bool = False, *, exposure: Any = None) -> Any:
        """The mean of the target, on its own scale.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_rows, n_columns)
            Rows with the columns that `fit` was given.
        return_std : bool
            Whether to return the standard deviation of a new observation too.
        exposure : array of shape (n_rows,) or float, optional
            If the fit had one. Without it each prediction is for one unit, with a warning.
        """
        rows, sizes = self._encoded(X), self._exposure(exposure)
        means = self._forecasts(rows) * sizes
        return (means, self._explaining.spread(rows, BAND, sizes)[:, 0]) if return_std else means

    def predict_interval(self, X: Any, coverage: float = BAND, *, exposure: Any = None) -> Floats:
        """The ends of the central interval of a new observation, shape (n_rows, 2).

        Parameters
        ----------
        X, exposure
            As for `predict`.
        coverage : float
            The share of new observations that should fall within it.
        """
        rows, sizes = self._encoded(X), self._exposure(exposure)
        return self._explaining.spread(rows, check_coverage(coverage), sizes)[:, 1:]

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, exposure: Any = None) -> float:
        """The R² of the predictions.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.
        exposure : array of shape (n_rows,), optional
            It is needed if the fit had one, or rates would be compared with counts.
        """
        check_is_fitted(self)
        if exposure is None and self.dataset_.exposure is not None:
            raise ValueError(f"The fit had an exposure, so score needs exposure= too. {_ROUTING}")
        return float(r2_score(y, self.predict(X, exposure=exposure), sample_weight=sample_weight))

    def _exposure(self, given: Any) -> Floats | float:
        if self.dataset_.exposure is None:
            if given is not None:
                raise ValueError("The fit had no exposure, so a prediction takes none.")
            return 1.0
        if given is None:
            warnings.warn(
                "These are rates for one unit of exposure, which cannot be compared with counts. "
                f"Pass exposure=, or exposure=1 for rates. {_ROUTING}",
                stacklevel=3,
            )
            return 1.0
        sizes = column_or_1d(np.atleast_1d(given), dtype=np.float64)
        if not (np.isfinite(sizes) & (sizes >= 0)).all():
            raise ValueError("exposure must be finite and not negative.")
        return np.asarray(sizes)
