"""A target that is a number: normal noise, the identity link, and squared error."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import rankdata

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.targets.base import Target, figure
from jumpforest.engine.targets.held_out import Errors, HeldOut, Scores, fewest_as_good
from jumpforest.engine.targets.measures import rank_correlation_p

_RIDGE_PENALTIES = np.logspace(-3, 5, 9)


class Numbers(Target):
    kind = "numbers"
    task = "regression"
    dtype = "<f8"
    objectives = ("evidence",)

    # Its values

    def problem(self) -> str:
        if self.class_names:
            return "A numeric target has no class names."
        if self.y.dtype.kind != "f" or not np.isfinite(self.y).all():
            return "Without class names, y must hold finite floats."
        if len(np.unique(self.y)) < 2:
            return "The target has one value only, so there is nothing to predict."
        return ""

    def folds_problem(self, groups: Ints, unit: str) -> str:
        n_groups = pd.Series(groups).groupby(self.strata()).nunique()
        if n_groups.sum() - n_groups.max() < 2 or len(set(groups)) < 4:
            return f"Cross-validation needs at least four {unit} whose targets vary."
        return ""

    @property
    def bounds(self) -> tuple[float, float]:
        return -np.inf, np.inf

    def strata(self) -> Ints:
        """The quartiles, of which ties leave two to four."""
        cuts = np.quantile(self.y, [0.25, 0.5, 0.75])
        # A value that most rows share is a stratum apart, whether it is the least or the largest.
        side: Any = "right" if cuts[0] == self.y.max() else "left"
        return np.unique(np.searchsorted(cuts, self.y, side), return_inverse=True)[1]

    def robust_columns(self) -> Floats:
        return np.asarray(rankdata(self.y)[:, np.newaxis])

    def cells(self) -> Any:
        return self.y

    # Its likelihood and link

    likelihood = "normal"
    is_quadratic = True
    has_noise = True
    penalty = 1e-6

    def loss_terms(self, responses: Floats, scores: Floats) -> tuple[Floats, Floats, Floats]:
        residuals = responses - scores
        return np.square(residuals) / 2, residuals, np.ones_like(scores)

    def responses(self) -> tuple[Floats, float]:
        unit = float(self.y.std())
        return (self.y[np.newaxis] - self.y.mean()) / unit, unit

    def expected_responses(self, scores: Floats, rows: Ints) -> Floats:
        noise = max(np.mean(np.square(self.y[rows] - scores)), 1e-6 * self.y.var())
        return scores / math.sqrt(noise)

    def dispersion(self, loss: float, degrees_of_freedom: float) -> float:
        return 2 * loss / max(degrees_of_freedom, 1)

    def score_scaling(self) -> tuple[float, float]:
        return float(np.median(self.y)), float(self.y.std())

    def intercepts(self, scores: Floats) -> Floats:
        return np.array([np.mean(self.y - scores[:, 0])])

    def forecasts(self, scores: Floats) -> Floats:
        return scores[:, 0]

    def predictions(self, forecasts: Floats) -> NDArray[Any]:
        return forecasts

    def output_columns(self, forecasts: Floats) -> list[tuple[str, Any]]:
        return [("predicted", forecasts)]

    # Its baselines

    linear_model = "ridge regression"

    def baseline(self, y: NDArray[Any], is_linear: bool) -> Any:
        # These are slow to import.
        from sklearn.dummy import DummyRegressor
        from sklearn.linear_model import RidgeCV
        from sklearn.neighbors import KNeighborsRegressor

        if len(np.unique(y)) == 1:
            return DummyRegressor()
        if is_linear:
            return RidgeCV(_RIDGE_PENALTIES)
        return KNeighborsRegressor(max(1, round(len(y) ** 0.5 / 2)))

    def baseline_forecasts(self, baseline: Any, X: Floats) -> Floats:
        return np.asarray(baseline.predict(X))

    # Its measures of error

    measure = "RMSE"

    def row_errors(self, predictions: NDArray[Any], truth: NDArray[Any]) -> Floats:
        return np.asarray(np.square(predictions - truth))

    def errors(self, held_out: HeldOut) -> Errors:
        truth = held_out.truth
        squared = held_out.curve(self.row_errors(held_out.predictions, truth), truth.var())
        selected = np.sqrt(squared.selected)
        spreads = squared.standard_errors / np.maximum(2 * selected, 1e-300)
        others = np.sqrt(squared.f_test), squared.all_columns**0.5, squared.guessing**0.5
        return Errors(squared.sizes, selected, spreads, *others)

    def chances(self, held_out: HeldOut) -> list[float]:
        """Of the rank correlation, which no extreme value sways."""
        selected = held_out.predictions[: len(held_out.sizes)]
        return [rank_correlation_p(each, held_out.truth, held_out.groups) for each in selected]

    def enough(self, held_out: HeldOut) -> int:
        losses = self.row_errors(held_out.predictions[: len(held_out.sizes)], held_out.truth)
        shares = losses / self.errors(held_out).guessing ** 2
        return fewest_as_good(held_out.sizes, shares, held_out.groups)

    def r2(self, held_out: HeldOut) -> Scores:
        errors = self.errors(held_out)
        parts = errors.selected[-1], errors.f_test[-1], errors.all_columns
        return Scores(*(float(1 - (error / errors.guessing) ** 2) for error in parts))

    # Its words

    noun = "target"
    aim = "predict its target"
    guess = "mean"
    dependence = "target depends"
    variation = "variance"
    strata_noun = "quartiles"

    @property
    def brief(self) -> str:
        return "a numeric target"

    @property
    def description(self) -> str:
        return f"{self.name}, a number from {figure(self.y.min())} to {figure(self.y.max())}"

    @property
    def preview(self) -> str:
        return f"to predict a number from {self.y.min():.4g} to {self.y.max():.4g}"

    def stratum_names(self, show: Callable[[float], str] = figure) -> tuple[str, ...]:
        strata = self.strata()
        tops = [show(self.y[strata == stratum].max()) for stratum in range(strata.max())]
        return (*(f"≤ {top}" for top in tops), f"> {tops[-1]}")

    @property
    def response_names(self) -> tuple[str, ...]:
        return ("the target" if self.column is None else self.column,)

    @property
    def effect_meaning(self) -> str:
        return f"adds to {self.name}"

    def error_text(self, error: float, decimals: int = 1) -> str:
        return figure(error)

    def comparison(self, held_out: HeldOut, rows: str) -> str:
        errors, r2 = self.errors(held_out), self.r2(held_out)
        return (
            f"the {self.measure} on {rows} is {figure(errors.selected[-1])} ± "
            f"{figure(errors.standard_errors[-1])} (R² {r2.selected:.3f}), against "
            f"{figure(errors.f_test[-1])} (R² {r2.f_test:.3f}) for the F-test's "
            f"{errors.sizes[-1]}, {figure(errors.all_columns)} (R² {r2.all_columns:.3f}) for all "
            f"columns and {figure(errors.guessing)} for guessing the {self.guess}."
        )
