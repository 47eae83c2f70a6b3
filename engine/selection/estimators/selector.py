"""The jump diffusion as a scikit-learn transformer."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from jumpforest.engine.arrays import Floats
from jumpforest.engine.forest.features.leaves import feature_matrix
from jumpforest.engine.forest.features.rules import formula
from jumpforest.engine.selection.estimators.base import ChainEstimator
from jumpforest.engine.selection.fitting.fit import Callback, FitProgress, fit
from jumpforest.engine.tables.readers.columns import unique_names


class JumpDiffusionSelector(TransformerMixin, ChainEstimator):  # type: ignore[misc]
    """Selects columns, and products of columns, by Gadat's jump diffusion.

    Under the evidence, the chains find the features and their probabilities, and a last pass picks
    those of the visited features that best reproduce the chains' predictions.

    Under the paper's objective, "subsets", a fit has three stages. A screen scores columns, pairs
    and triples. The chains weigh features. A greedy pass then picks among the candidates of both,
    and `sources_` says which of the two supplied each feature.

    Parameters
    ----------
    n_features_to_select : int, optional
        By default the evidence selects what is more likely than not, which may be nothing if the
        objective is named. Under "subsets" the number is chosen by threefold cross-validation.
    objective : {"auto", "subsets", "evidence"}
        For classes, "auto" tries both on held-out rows. It is "subsets" with over 50 classes or
        features, without products, or if `estimator`, `information_weight`, `anneal`, `loss` or a
        `ranking` by weight or occupation is set.
    task : {"auto", "classification", "regression"}
        "auto" takes a `y` with fractions as a number. So are over ten different whole numbers, and
        counts from 0 to 4 or more whose largest is in under 1 row in 25. Any other is classes.
    likelihood : str or CustomLikelihood
        For a number: "normal"; "poisson" or "negative_binomial" for counts; "lognormal" or "gamma"
        for positive amounts; "tweedie" for amounts with zeros. "auto" chooses on held-out rows.
    estimator : str or classifier
        The classifier whose error drives the chain: "ridge", "hamming" or "euclidean" (compiled),
        "svm", "cart" or any scikit-learn classifier. "auto" lets a pilot pick a compiled one.
    compose : bool
        Whether to build products.
    ranking : {"auto", "greedy", "weight", "occupation"}
        "greedy" picks features that add to each other, with the chains' weights as a prior.
        "weight" ranks by mean weight, and "occupation" by the time spent in the forest, as the
        paper does (8.1.2). "auto" is "greedy" unless `information_weight` is set.
    information_weight : float
        The paper's reward for mutual information between the two halves of a product.
    anneal : bool
        Whether to cool the chains over the last quarter of the run.
    n_chains : int, optional
        Independent chains, which are pooled. By default up to 24 under the evidence, or two.
    n_steps : int, optional
        The length of each chain. By default the evidence runs until its probabilities are steady,
        or a budget of work is spent. Under "subsets" it follows from the data.
    settings : dict, optional
        Fields of `Settings` that replace those chosen from the data. Under "auto", one that only
        one objective has chooses that objective. One that both have, such as `max_leaves`, holds
        under either. Name the objective along with `sigma`, whose scale differs between them.
    moves, energies, loss : optional
        Plug-ins for the chains, as for `Chain`. Under "subsets" they make the ranking "weight" by
        default, since the screen and the greedy pass know nothing of them.
    max_time : float, optional
        Seconds, after which the fit uses what it has found.
    verbose : bool, optional
        Whether to show a progress bar. By default long fits do, in a terminal or a notebook.
    n_jobs : int, optional
        Workers for the chains and folds. The result does not depend on it.
    random_state : int or RandomState, optional
        Fixes the result.

    Attributes
    ----------
    features_ : list of tuple of int
        The input columns of each feature, best first. Two forms of one product share a tuple.
    fitted_features_ : tuple of Feature
        Each feature's name and leaves, as functions of the columns of `dataset_`.
    rules_ : list of str
        Each feature in words, such as "plan = yes and calls > 3".
    sources_ : list of str
        For each feature, "chain" if some chain visited it, or else "screen".
    objective_ : {"subsets", "evidence"}
    likelihood_, likelihood_reason_ : str
        The likelihood's name and, if it was chosen from the data, why.
    interactions_ : dict
        Under the evidence, from a tuple of one or more input columns to the probability that they
        form a feature together, likeliest first. Down to `intervals_`, only the evidence has them.
    column_probabilities_ : ndarray of shape (n_features_in_,)
        That each input column is in some feature.
    column_prior_ : float
        The same before any data is seen. A column is supported only if it stands above this.
    interaction_errors_, column_errors_ : dict and ndarray
        The Monte Carlo standard error of each of those probabilities.
    copies_ : dict
        From a tuple of near copies to the probability that one of them is in some feature.
    probabilities_ : ndarray of shape (n_features,)
        Those of the selected features' tuples, with any near copy in a column's place.
    coefficients_, intervals_ : ndarray of shape (n_features,) and (n_features, 2)
        What one unit of each feature adds to the target or to the log odds, and its 95% interval.
        For a count or an amount it adds to the log of the mean, and `summary` shows the factor.
        Each posterior draw is regressed on the selected features. Three or more classes add an
        axis after the first.
    feature_importances_, importance_intervals_ : ndarray of shape (n_features_in_,) and (…, 2)
        Each input column's share of the total effects on the fit, and its 90% interval.
    weights_, occupations_, agreement_ : ndarray of shape (n_features,)
        Over the second half of the run: the mean weight, the share of the time in the forest,
        and the share of the chains that held the feature for at least half of that time.
    found_signal_ : bool
        False when the features are no better than a search finds on shuffled labels.
    p_value_ : float
        The chance of features as good, if the labels had nothing to do with X.
    cv_results_ : dict of ndarray, or None
        "n_features", "error", "standard_error" and "brier", for classes when no number was asked
        for. The evidence does not need it, and runs those folds when it is first read.
        Until then `dir` leaves it out.
    stopped_by_ : {"time", "callback", "interrupt"} or None
        What cut the chains short, if anything did.
    dataset_, recipes_, n_steps_, ledgers_
        The table that the chains ran on and, for each chain, its recipe, length and occupation.

    Examples
    --------
    >>> from jumpforest.engine import load_dataset
    >>> xor = load_dataset("xor")
    >>> selector = JumpDiffusionSelector(1, random_state=0).fit(xor.X, xor.y)
    >>> selector.features_, selector.get_feature_names_out().tolist()
    ([(0, 1)], ['z(x0)·z(x1)'])
    """

    def __init__(
        self,
        n_features_to_select: int | None = None,
        *,
        objective: Literal["auto", "subsets", "evidence"] = "auto",
        task: Literal["auto", "classification", "regression"] = "auto",
        estimator: Any = "auto",
        likelihood: Any = "auto",
        compose: bool = True,
        ranking: Literal["auto", "greedy", "weight", "occupation"] = "auto",
        information_weight: float = 0.0,
        anneal: bool = False,
        n_chains: int | None = None,
        n_steps: int | None = None,
        settings: Mapping[str, Any] | None = None,
        moves: Any = None,
        energies: Any = None,
        loss: Any = None,
        max_time: float | None = None,
        verbose: bool | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.objective = objective
        self.task = task
        self.estimator = estimator
        self.likelihood = likelihood
        self.compose = compose
        self.ranking = ranking
        self.information_weight = information_weight
        self.anneal = anneal
        self.n_chains = n_chains
        self.n_steps = n_steps
        self.settings = settings
        self.moves = moves
        self.energies = energies
        self.loss = loss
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
        """Screen the columns, run the chains, and rank what they found.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_rows, n_columns)
            A column of text or of type `category` becomes indicators. A missing number becomes
            its column's median, and being missing is a feature too.
        y : array of shape (n_rows,)
            The classes, or a numeric target.
        groups : array of shape (n_rows,), optional
            Rows with the same value, such as one patient's, are not independent. The folds, the
            p-value and the probabilities then allow for that.
        sample_weight : array of shape (n_rows,), optional
            They are relative, unless they are the counts of a table of frequencies. A row of
            weight 0 is left out.
        exposure : array of shape (n_rows,), optional
            The time or the size over which each row's count or amount was gathered.
        callback : callable, optional
            Is given the fit's progress a few times a second, and stops it by returning True.
        resume : FitProgress, optional
            Such a progress, from which the fit goes on as if it had never stopped.
        """
        request, count = self._request(), self.n_features_to_select
        dataset = self._training_set(X, y, groups, count or 1, sample_weight, exposure)
        n_columns = dataset.X.shape[1]
        if count and count > n_columns and not self.compose:
            raise ValueError(f"Cannot select {count} features from {n_columns} feature(s).")
        ranking = self._search(dataset, request, callback, resume)
        if count and len(ranking.features) < count:
            raise ValueError(
                f"Cannot select {count} features: {n_columns} feature(s) and the products "
                f"that were found make only {len(ranking.features)}."
            )

        self._keep_features(ranking.features)
        self.occupations_ = np.array([feature.occupation for feature in self.fitted_features_])
        self.agreement_ = np.array([feature.agreement for feature in self.fitted_features_])
        self.sources_ = [feature.source for feature in self.fitted_features_]
        self._curve, self._pending_curve = ranking.cv_results, None
        if ranking.posterior and not (count or dataset.is_numeric):
            seed = self.recipes_[0].seed
            self._pending_curve = replace(
                request, objective=self.objective_, with_curve=True, chains=1, seed=seed
            )
        return self

    @property
    def cv_results_(self) -> dict[str, Any] | None:
        check_is_fitted(self)
        if self._pending_curve:
            self._curve = fit(self.dataset_, self._pending_curve).cv_results
            self._pending_curve = None
        return self._curve

    def transform(self, X: Any) -> Floats:
        """The features, best first, as a dense array. A single column is passed on unchanged.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_rows, n_columns)
            Rows with the columns that `fit` was given.
        """
        features, columns = self._new_rows(X)
        return feature_matrix(features, columns).astype(columns.dtype, copy=False)

    def get_support(self, indices: bool = False) -> NDArray[Any]:
        """Which input columns the selected features are made of.

        Parameters
        ----------
        indices : bool
            Whether to give their positions, in place of a mask of shape (n_features_in_,).
        """
        check_is_fitted(self)
        used = [column for columns in self.features_ for column in columns]
        mask = np.isin(np.arange(self.n_features_in_), used)
        return np.flatnonzero(mask) if indices else mask

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> NDArray[Any]:
        """The formula of each feature: z(x) is x standardised, and [..] is 1 if true, else 0.

        Parameters
        ----------
        input_features : sequence of str, optional
            The names of the input columns. By default those seen in `fit`, or x0, x1 and so on.
        """
        check_is_fitted(self)
        names = self._input_names()
        if input_features is not None:
            if hasattr(self, "feature_names_in_") and list(input_features) != names:
                raise ValueError("input_features is not equal to feature_names_in_.")
            if len(input_features) != len(names):
                raise ValueError(f"input_features should have length equal to {len(names)}.")
            names = list(input_features)
        inputs = [source.input(names) for source in self._sources]
        formulas = (formula(f.factors, self.dataset_, inputs) for f in self.fitted_features_)
        return np.array(unique_names(formulas), dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
