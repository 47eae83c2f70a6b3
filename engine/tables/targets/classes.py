"""A target that is a class: the logit link, each class against the rest, and the error rate."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import bdtr, expit, exprel, logit

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.phrases import listed, quoted
from jumpforest.engine.tables.targets import measures
from jumpforest.engine.tables.targets.base import Target, figure
from jumpforest.engine.tables.targets.held_out import Errors, HeldOut, Scores, fewest_as_good


class Classes(Target):
    kind = "classes"
    task = "classification"
    dtype = "<i8"
    objectives = ("subsets", "evidence")

    @property
    def n_classes(self) -> int:
        return len(self.class_names)

    # Its values

    def problem(self) -> str:
        if not self.class_names:
            return "Classes need class names."
        if len(np.unique(self.y)) < 2:
            return "The labels hold one class only, and at least two are needed."
        if self.y.dtype.kind not in "iu" or self.y.min() < 0 or self.y.max() >= self.n_classes:
            return f"y must hold integers from 0 to {self.n_classes - 1}."
        return ""

    def folds_problem(self, groups: Ints, unit: str) -> str:
        if (pd.Series(groups).groupby(self.y).nunique() >= 2).sum() < 2:
            return f"Cross-validation needs two classes with at least two {unit} each."
        return ""

    @property
    def bounds(self) -> tuple[float, float]:
        return 0, self.n_classes - 1

    def as_sampled(self) -> Self:
        """Sampling by class shifts only the log odds' intercept (Prentice and Pyke 1979)."""
        if self.weights is None or self.has_frequencies:
            return self
        means = np.bincount(self.y, self.weights) / np.bincount(self.y).clip(1)
        weights = self.weights / means[self.y]
        return replace(self, weights=None if np.allclose(weights, 1) else weights)

    def strata(self) -> Ints:
        return self.y

    def robust_columns(self) -> Floats:
        return np.asarray(np.eye(self.n_classes)[self.y])

    def cells(self) -> Any:
        return [self.class_names[label] for label in self.y]

    # Its likelihood and link

    likelihood = "logistic"
    typical_scale = 0.5
    penalty = 0.1
    """Just enough to keep the coefficients finite when classes separate."""

    def loss_terms(self, responses: Floats, scores: Floats) -> tuple[Floats, Floats, Floats]:
        shares = expit(scores)
        losses = np.log1p(np.exp(-np.abs(scores))) + scores.clip(0) - responses * scores
        return losses, responses - shares, shares * (1 - shares)

    def responses(self) -> Floats:
        classes = np.arange(self.n_classes)[-len(self.response_names) :]
        return np.asarray(self.y == classes[:, np.newaxis], dtype=np.float64)

    def stand_in(self, scores: Floats, rows: Ints) -> tuple[Target, Floats, Floats, float]:
        return self, expit(scores), np.ones(len(rows)), 1.0

    def fitted_responses(self) -> Floats:
        """A chain leaves out a class that has no rows, and of two it fits the second."""
        matrix = np.eye(self.n_classes)[:, np.unique(self.y)]
        matrix = np.diff(matrix) if matrix.shape[1] == 2 else matrix
        return matrix[-len(self.response_names) :]

    def population_factor(self, group_variance: float) -> float:
        """The approximation of Zeger, Liang and Albert (1988)."""
        return float((1 + 0.346 * group_variance) ** -0.5)

    def intercepts(self, scores: Floats) -> Floats:
        return np.array(list(map(self._intercept, scores.T, self.responses())))

    def calibration(self, scores: Floats) -> Floats:
        """What weights do to the classes' shares is known exactly, so it is not estimated."""
        sampled, zeros = self.as_sampled(), np.zeros_like(scores)
        if sampled is self:
            return self.intercepts(scores)
        return sampled.intercepts(scores) + self.intercepts(zeros) - sampled.intercepts(zeros)

    def _intercept(self, scores: Floats, is_own: Floats) -> float:
        share, reach = np.clip(self.mean(is_own), 1e-9, 1 - 1e-9), np.abs(scores).max() + 30
        return float(brentq(lambda shift: self.mean(expit(scores + shift)) - share, -reach, reach))

    def forecasts(self, scores: Floats) -> Floats:
        shares = expit(np.hstack([-scores, scores]) if self.n_classes == 2 else scores) + 1e-300
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))

    def scores(self, forecasts: Floats) -> Floats:
        return np.asarray(logit(forecasts.clip(1e-4, 1 - 1e-4))[:, -len(self.response_names) :])

    def responses_at(self, scores: Floats) -> Floats:
        shares = expit(scores)
        return np.asarray(shares if len(scores) == 1 else shares / (shares.sum(axis=0) + 1e-300))

    def prediction_parts(self, baseline: Floats, parts: Floats) -> tuple[Floats, Floats]:
        """Of three or more classes, one's log odds are log(σ(its score) / Σ σ(the others' scores)).

        The parts pass through each function by its secant from the baseline, so they still add up:
        the rescale rule of Shrikumar, Greenside and Kundaje (2017).
        """
        if len(baseline) == 1:
            return baseline, parts
        start = baseline[:, np.newaxis]
        end = (start + parts.sum(axis=0)).clip(-300, 300)
        of_shares = parts * expit(end) * expit(-start) * exprel(start - end)

        def log_of_sum(terms: Floats) -> tuple[Floats, Floats]:
            before, after = terms @ expit(start), terms @ expit(end)
            secants = 1 / (before * exprel(np.log(after / before)))
            return np.log(before[:, 0]), secants * (terms @ of_shares)

        own, rest = log_of_sum(np.eye(len(start))), log_of_sum(1 - np.eye(len(start)))
        return own[0] - rest[0], own[1] - rest[1]

    def predictions(self, forecasts: Floats) -> NDArray[Any]:
        return np.asarray(forecasts.argmax(axis=-1))

    def output_columns(self, forecasts: Floats) -> list[tuple[str, Any]]:
        names = [self.class_names[label] for label in self.predictions(forecasts)]
        return [("predicted", names), ("probability", forecasts.max(axis=1))]

    # Its baselines

    linear_model = "logistic regression"

    def baseline(self, y: NDArray[Any], is_linear: bool) -> Any:
        # These are slow to import.
        from sklearn.dummy import DummyClassifier
        from sklearn.linear_model import LogisticRegression
        from sklearn.neighbors import KNeighborsClassifier

        n_present = len(np.unique(y))
        if n_present == 1:
            return DummyClassifier()
        if is_linear:
            return LogisticRegression(max_iter=1000, tol=1e-3)
        count = min(round(len(y) ** 0.5 / 2), len(y) // (2 * n_present))
        return KNeighborsClassifier(max(1, count))

    def baseline_forecasts(self, baseline: Any, X: Floats) -> Floats:
        shares = np.zeros((len(X), self.n_classes))
        shares[:, baseline.classes_] = baseline.predict_proba(X)
        return shares

    # Its measures of error

    measure = "error"
    tick_format = "0.[0]%"

    def row_errors(self, predictions: NDArray[Any], truth: NDArray[Any]) -> Floats:
        return np.asarray(predictions != truth, dtype=np.float64)

    def residuals(self, forecasts: Floats, truth: NDArray[Any]) -> Floats:
        return np.asarray(np.eye(self.n_classes)[truth] - forecasts)

    def errors(self, held_out: HeldOut) -> Errors:
        truth = held_out.truth
        totals = np.bincount(truth, held_out.weights)
        guessing = 1 - totals.max() / totals.sum()
        return held_out.curve(self.row_errors(held_out.predictions, truth), guessing)

    def chances(self, held_out: HeldOut) -> list[float]:
        """P-values of the error, and also of the AUC if a class is rare or rows are grouped."""
        sizes, truth, predictions, probabilities, groups, weights, _ = held_out
        losses = self.row_errors(predictions[: len(sizes)], truth)
        if groups is None and weights is None:
            guessed = 1 - np.bincount(truth).max() / len(truth)
            chances = [bdtr(losses.sum(axis=1).min(), len(truth), guessed)]
        else:
            guessing = truth != np.bincount(truth, weights).argmax()
            chances = [measures.gain_p(held_out.weighted(guessing - own), groups) for own in losses]
        is_rare = measures.has_rare_class(truth, weights)
        if probabilities is not None and (is_rare or groups is not None):
            chances += [measures.auc_p(own, truth, groups) for own in probabilities[: len(sizes)]]
        return chances

    def enough(self, held_out: HeldOut) -> int:
        sizes, truth, _, probabilities, groups = held_out[:5]
        if probabilities is None:  # Format 1 kept only the predicted classes.
            errors = self.errors(held_out)
            limit = (errors.selected + errors.standard_errors)[errors.selected.argmin()]
            return int(sizes[np.argmax(errors.selected <= limit)])
        losses = measures.brier_scores(probabilities[: len(sizes)], truth)
        return fewest_as_good(sizes, held_out.weighted(losses), groups)

    def balanced_errors(self, held_out: HeldOut) -> Errors | None:
        truth, probabilities = held_out.truth, held_out.probabilities
        if probabilities is None or not measures.has_rare_class(truth, held_out.weights):
            return None
        losses = measures.balanced_errors(probabilities, truth, held_out.weights)
        return held_out.curve(losses, 1 - 1 / len(np.unique(truth)))

    def auc(self, held_out: HeldOut) -> Scores | None:
        if held_out.probabilities is None:
            return None
        parts = held_out.probabilities[[len(held_out.sizes) - 1, -2, -1]]
        return Scores(*(measures.auc(part, held_out.truth, held_out.weights) for part in parts))

    def confusion(self, truth: NDArray[Any], predictions: NDArray[Any]) -> Ints:
        counts = np.zeros((self.n_classes, self.n_classes), dtype=np.int64)
        np.add.at(counts, (truth, predictions), 1)
        return counts

    # Its words

    noun = "class"
    aim = "tell its classes apart"
    guess = "commonest class"
    dependence = "labels depend"
    variation = "deviance"
    strata_noun = "classes"

    @property
    def brief(self) -> str:
        return f"{self.n_classes} classes"

    @property
    def description(self) -> str:
        return f"{self.brief} of {self.name}: {listed(map(quoted, self.class_names))}"

    @property
    def preview(self) -> str:
        sizes = zip(self.class_names, np.bincount(self.y), strict=False)
        return f"in {self.brief}: " + listed(f"{quoted(name)} ({size:,})" for name, size in sizes)

    def stratum_names(self, show: Callable[[float], str] = figure) -> tuple[str, ...]:
        return self.class_names

    @property
    def response_names(self) -> tuple[str, ...]:
        return self.class_names[1:] if self.n_classes == 2 else self.class_names

    @property
    def effect_meaning(self) -> str:
        if self.n_classes == 2:
            return f"adds to the log odds of {quoted(self.class_names[1])}"
        return "adds to the log odds of the class that it tells most about"

    def error_text(self, error: float, decimals: int = 1) -> str:
        return f"{error:.{decimals}%}"

    def comparison(self, held_out: HeldOut, rows: str) -> str:
        errors = self.errors(held_out)
        text = (
            f"the {self.measure} on {rows} is {errors.selected[-1]:.1%} ± "
            f"{errors.standard_errors[-1]:.1%}, against {errors.f_test[-1]:.1%} for the F-test's "
            f"{errors.sizes[-1]}, {errors.all_columns:.1%} for all columns and "
            f"{errors.guessing:.1%} for guessing the {self.guess}."
        )
        if (balanced := self.balanced_errors(held_out)) and (auc := self.auc(held_out)):
            text += (
                f" A class is rare, so note that the AUC is {auc.selected:.3f} (F-test "
                f"{auc.f_test:.3f}, chance 0.5) and the balanced error {balanced.selected[-1]:.1%} "
                f"(F-test {balanced.f_test[-1]:.1%}, chance {balanced.guessing:.0%})."
            )
        return text
