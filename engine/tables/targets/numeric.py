"""A target that is a number: normal noise, the identity link, and squared error."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.stats import rankdata

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.tables.targets.base import Target, figure
from jumpforest.engine.tables.targets.held_out import Errors, HeldOut, Scores, fewest_as_good
from jumpforest.engine.tables.targets.measures import rank_correlation_p
from jumpforest.engine.tables.targets.outliers import LEAST_ROWS, winsorised

_RIDGE_PENALTIES = np.logspace(-3, 5, 9)
_ROUND_LIMITS = 0.0, 1.0, 100.0
"""Those of debits, of shares and of percentages."""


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

    @staticmethod
    def allows(y: NDArray[Any]) -> Any:
        return np.isfinite(y)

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
        cuts = np.quantile(self.rates, [0.25, 0.5, 0.75])
        # A value that most rows share is a stratum apart, whether it is the least or the largest.
        side: Any = "right" if cuts[0] == self.rates.max() else "left"
        return np.unique(np.searchsorted(cuts, self.rates, side), return_inverse=True)[1]

    def robust_columns(self) -> Floats:
        return np.asarray(rankdata(self.rates)[:, np.newaxis])

    def cells(self) -> Any:
        return self.y

    def natural_limits(self) -> tuple[float, float]:
        """A value at which the rows pile up, or else a round limit that none of them passes."""
        low, high = float(self.y.min()), float(self.y.max())
        if self.exposure is not None:
            return 0.0, np.inf
        if np.sum(self.y == high) < LEAST_ROWS:
            tops = _ROUND_LIMITS if low >= 0 else _ROUND_LIMITS[:1]
            high = next((top for top in tops if high <= top), np.inf)
        if np.sum(self.y == low) < LEAST_ROWS:
            low = 0.0 if low >= 0 else -np.inf
        return low, high

    # Its likelihood and link

    likelihood = "normal"
    is_quadratic = has_noise = True
    penalty, typical_scale = 1e-6, 0.1

    def loss_terms(self, responses: Floats, scores: Floats) -> tuple[Floats, Floats, Floats]:
        residuals = responses - scores
        return np.square(residuals) / 2, residuals, np.ones_like(scores)

    def responses(self) -> Floats:
        return self.y[np.newaxis]

    def stand_in(self, scores: Floats, rows: Ints) -> tuple[Target, Floats, Floats, float]:
        """Least squares on the scale of the link."""
        precisions = self.precisions(scores[0], rows)
        unit = float(precisions.mean()) ** -0.5
        return Numbers(self.y), (scores - scores.mean()) / unit, precisions * unit**2, unit

    def precisions(self, scores: Floats, rows: Ints) -> Floats:
        """How much each row's target says about its score."""
        noise = self.of_rows(rows).mean(np.square(winsorised(self.linked[rows] - scores)))
        return np.full(len(rows), 1 / max(noise, 1e-6 * self.score_scaling()[1] ** 2))

    def with_likeliest_dispersion(self, scores: Floats) -> Self:
        def loss(log_dispersion: float) -> float:
            own = replace(self, dispersion=math.exp(log_dispersion))
            return own.mean(own.loss_terms(own.y, scores)[0] - own.log_normalisers())

        if not self.has_dispersion:
            return self
        best = minimize_scalar(loss, bounds=(-14, 10), options={"xatol": 0.02})
        return replace(self, dispersion=math.exp(best.x))

    def draw(self, scores: Floats, rng: np.random.Generator, exposure: Any = None) -> Floats:
        """A random value for each score. A target that `has_noise` has its noise added instead.

        The scores include the log of any `exposure`, which is given along their last axis.
        """
        raise NotImplementedError

    def score_scaling(self) -> tuple[float, float]:
        used = self.linked if self.weights is None else self.linked[self.weights > 0]
        return float(np.median(used)), float(used.std()) or 1.0

    def intercepts(self, scores: Floats) -> Floats:
        return np.array([self.mean(self.y - scores[:, 0])])

    def winsorised(self, scores: Floats) -> Self:
        residuals = self.y - scores[:, 0]
        return replace(self, y=self.y - (residuals - winsorised(residuals)))

    def forecasts(self, scores: Floats) -> Floats:
        return np.asarray(scores[:, 0].clip(*self.limits))

    def prediction_parts(self, baseline: Floats, parts: Floats) -> tuple[Floats, Floats]:
        """The parts of a row that would pass a limit shrink together, to stop at it."""
        low, high = self.scores(np.array(self.limits))[:, 0]
        start, totals = baseline.clip(low, high), parts.sum(axis=0)
        moves = (baseline + totals).clip(low, high) - start
        is_cut = (totals != 0) & ((baseline + totals < low) | (baseline + totals > high))
        return start, parts * np.divide(moves, totals, out=np.ones_like(totals), where=is_cut)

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
        return np.asarray(baseline.predict(X).clip(*self.limits))

    # Its measures of error

    measure = "RMSE"

    def row_errors(self, predictions: NDArray[Any], truth: NDArray[Any]) -> Floats:
        return np.asarray(np.square(predictions - truth))

    def residuals(self, forecasts: Floats, truth: NDArray[Any]) -> Floats:
        return np.asarray((truth - forecasts)[:, np.newaxis])

    def errors(self, held_out: HeldOut) -> Errors:
        truth = held_out.truth
        squares = np.square(truth - held_out.guesses)
        guessing = held_out.weighted(squares).mean()
        squared = held_out.curve(self.row_errors(held_out.predictions, truth), guessing)
        selected = np.sqrt(squared.selected)
        spreads = squared.standard_errors / np.maximum(2 * selected, 1e-300)
        others = np.sqrt(squared.f_test), squared.all_columns**0.5, squared.guessing**0.5
        return Errors(squared.sizes, selected, spreads, *others)

    def chances(self, held_out: HeldOut) -> list[float]:
        """P-values of the rank correlation, which is robust to extreme values."""
        selected = held_out.predictions[: len(held_out.sizes)] / held_out.units
        residuals = (held_out.truth - held_out.guesses) / np.sqrt(held_out.units)
        return [rank_correlation_p(each, residuals, held_out.groups) for each in selected]

    def enough(self, held_out: HeldOut) -> int:
        losses = self.row_errors(held_out.predictions[: len(held_out.sizes)], held_out.truth)
        shares = held_out.weighted(losses) / self.errors(held_out).guessing ** 2
        return fewest_as_good(held_out.sizes, shares, held_out.groups)

    def beats_guessing(self, held_out: HeldOut) -> bool:
        errors = self.errors(held_out)
        return bool(errors.selected[-1] < errors.guessing)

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
    values_noun = "a number"

    @property
    def brief(self) -> str:
        return "a numeric target"

    @property
    def description(self) -> str:
        return (
            f"{self.name}, {self.values_noun} from {figure(self.y.min())} to {figure(self.y.max())}"
        )

    @property
    def preview(self) -> str:
        low, high = (figure(end).removesuffix(".00") for end in (self.y.min(), self.y.max()))
        return f"to predict {self.values_noun} from {low} to {high}"

    def stratum_names(self, show: Callable[[float], str] = figure) -> tuple[str, ...]:
        strata = self.strata()
        tops = [show(self.rates[strata == stratum].max()) for stratum in range(strata.max())]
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
        guess = self.guess if held_out.exposure is None else "mean rate, times each exposure"
        return (
            f"the {self.measure} on {rows} is {figure(errors.selected[-1])} ± "
            f"{figure(errors.standard_errors[-1])} (R² {r2.selected:.3f}), against "
            f"{figure(errors.f_test[-1])} (R² {r2.f_test:.3f}) for the F-test's "
            f"{errors.sizes[-1]}, {figure(errors.all_columns)} (R² {r2.all_columns:.3f}) for all "
            f"columns and {figure(errors.guessing)} for guessing the {guess}."
        )
