"""The interface of every kind of target, so that no other code depends on the kind.

A *response* is what one regression predicts: a number is one, and so are two classes, while three
or more are one each. A *score* is a regression's linear predictor, before the link. A *forecast* is
what a model says of a row: a number, or a probability for each class. A *prediction* is the single
value that a forecast favours.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.phrases import quoted
from jumpforest.engine.tables.targets.held_out import Errors, HeldOut, Scores
from jumpforest.engine.tables.weights import Sample, single_rows

KINDS: dict[str, type["Target"]] = {}
"""Each kind adds itself when its module is imported."""
NO_LIMITS = -np.inf, np.inf


def figure(value: float) -> str:
    """Three digits of a quantity in the target's units, with no exponent for a large one."""
    text = f"{value:,.0f}" if 1e3 <= round(abs(value)) < 1e9 else f"{value:#.3g}"
    return text.removesuffix(".")


@dataclass(frozen=True, eq=False)
class Target(ABC):
    """The target of one data set."""

    y: NDArray[Any]
    class_names: tuple[str, ...] = ()
    column: str | None = None
    """Its heading in the user's file."""
    weights: Floats | None = None
    """How much each row counts. `Dataset.error_model` says what that is worth as evidence."""
    exposure: Floats | None = None
    """The time or the size over which each row's count or amount was gathered."""
    dispersion: float = 1.0
    """How widely values spread about their mean, if the likelihood leaves that open."""
    plugin: Any = None
    has_frequencies: bool = False
    """Whether a row's weight is the number of single rows that it stands for."""
    limits: tuple[float, float] = NO_LIMITS
    """No prediction of a number, and no interval, goes beyond these."""

    kind: ClassVar[str]
    """Its key in `KINDS`. It is saved, so it never changes."""
    task: ClassVar[str]
    """The `task` that reads a column as this kind."""
    dtype: ClassVar[str]
    objectives: ClassVar[tuple[str, ...]]
    """Those that can fit it. A chain that is given no settings has the first."""

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            KINDS[cls.kind] = cls

    # Its values

    def of_rows(self, rows: Ints) -> Self:
        weights, exposure = (a if a is None else a[rows] for a in (self.weights, self.exposure))
        return replace(self, y=self.y[rows], weights=weights, exposure=exposure)

    def mean(self, values: Floats) -> float:
        """The weighted mean over the rows."""
        return float(np.average(values, weights=self.weights))

    def sample(self, most: int) -> Sample:
        """The rows over which curves, baselines and importances are averaged."""
        return Sample.of(self.y, self.weights, most)

    def as_sampled(self) -> Self:
        """Without any part of the weights that changes only the intercepts."""
        return self

    def independent_rows(self, most: int) -> Ints:
        """Up to `most` rows to count alike. A frequency repeats its row, but a weight does not."""
        if self.weights is not None and self.has_frequencies:
            return single_rows(self.weights, most)
        return np.sort(Sample.of(self.y, self.weights, most).rows)

    @property
    def rates(self) -> NDArray[Any]:
        """The target for one unit of exposure."""
        return self.y if self.exposure is None else self.y / self.exposure

    @property
    def offsets(self) -> Floats | float:
        return 0.0 if self.exposure is None else np.log(self.exposure)

    def natural_limits(self) -> tuple[float, float]:
        """The `limits` that its values suggest."""
        return NO_LIMITS

    @abstractmethod
    def problem(self) -> str:
        """Why `y` cannot be such a target, or "" if it can."""

    @abstractmethod
    def folds_problem(self, groups: Ints, unit: str) -> str:
        """Why the training rows of some fold would all be alike, or "". `unit` names the groups."""

    @property
    @abstractmethod
    def bounds(self) -> tuple[float, float]:
        """The least and the largest that a prediction of this kind can be."""

    @abstractmethod
    def strata(self) -> Ints:
        """A few sets of rows with like targets, numbered from 0, for folds, screens and colours."""

    @abstractmethod
    def robust_columns(self) -> Floats:
        """The target as columns that no extreme value sways, shape (n_rows, n_columns)."""

    @abstractmethod
    def cells(self) -> Any:
        """Each row's target, as a user would write it."""

    # Its likelihood and link

    likelihood: ClassVar[str]
    """Its name for `likelihood=`."""
    is_quadratic: ClassVar[bool] = False
    """Whether the loss is quadratic in the scores, so that one Newton step is exact."""
    has_noise: ClassVar[bool] = False
    """Whether noise is added to the score, so that it can have heavy tails."""
    has_dispersion: ClassVar[bool] = False
    takes_exposure: ClassVar[bool] = False
    penalty: ClassVar[float]
    """The ridge on the standardised coefficients of a plain regression."""
    typical_scale: ClassVar[float]
    """The prior mean of the variance of a standardised feature's coefficient."""

    @abstractmethod
    def loss_terms(self, responses: Floats, scores: Floats) -> tuple[Floats, Floats, Floats]:
        """Each cell's minus log likelihood, with minus its slope and its curvature in the score."""

    def terms_at(self, scores: Floats) -> tuple[Floats, Floats, Floats]:
        """Its own `loss_terms`, at scores for one unit of exposure: (n_responses, n_rows)."""
        if self.has_noise:
            return self.loss_terms(self.linked[np.newaxis], scores)
        return self.loss_terms(self.responses(), scores + self.offsets)

    def log_normalisers(self) -> Floats:
        """The part of each row's log likelihood that has no score, and is not in `loss_terms`."""
        return np.zeros(len(self.y))

    @property
    def linked(self) -> Floats:
        """If the target `has_noise`, it is the score plus that noise once it is on this scale."""
        return self.y

    @abstractmethod
    def responses(self) -> Floats:
        """Shape (n_responses, n_rows)."""

    @abstractmethod
    def stand_in(self, scores: Floats, rows: Ints) -> tuple["Target", Floats, Floats, float]:
        """The regression by which a few features imitate `scores`, of shape (n_responses, n_rows).

        Gives a target with its loss, its responses, the rows' weights, and the scores' unit.
        """

    def fitted_responses(self) -> Floats:
        """The matrix that takes the scores of a chain's responses to those of all the responses."""
        return np.ones((1, 1))

    def population_factor(self, group_variance: float) -> float:
        """The factor by which scores shrink when they are averaged over random intercepts."""
        return 1.0

    def score_scaling(self) -> tuple[float, float]:
        """The centre and the unit of the scores that a chain's coefficients give."""
        return 0.0, 1.0

    @abstractmethod
    def intercepts(self, scores: Floats) -> Floats:
        """The shifts of `scores`, shape (n_rows, n_responses), that make forecasts unbiased."""

    def winsorised(self, scores: Floats) -> Self:
        """With the few values that are wildly far from `scores` brought nearer, up to a shift."""
        return self

    def calibration(self, scores: Floats) -> Floats:
        """The `intercepts`, which one mistyped value cannot sway."""
        return self.winsorised(scores).intercepts(scores)

    @abstractmethod
    def forecasts(self, scores: Floats) -> Floats:
        """The inverse link, of scores of shape (n_rows, n_responses)."""

    def scores(self, forecasts: Floats) -> Floats:
        """The link: what `forecasts` undoes."""
        return forecasts[:, np.newaxis]

    def responses_at(self, scores: Floats) -> Floats:
        """The predictions of the responses, which are on the first axis of `scores`."""
        return self.forecasts(scores.reshape(-1, 1)).reshape(scores.shape)

    def prediction_parts(self, baseline: Floats, parts: Floats) -> tuple[Floats, Floats]:
        """From a baseline and parts that add up to the scores, those of the prediction's link.

        `baseline` has shape (n_responses,), and `parts` (n_parts, n_responses, n_rows).
        """
        return baseline, parts

    @abstractmethod
    def predictions(self, forecasts: Floats) -> NDArray[Any]: ...

    @abstractmethod
    def output_columns(self, forecasts: Floats) -> list[tuple[str, Any]]:
        """Forecasts as named columns of a user's table."""

    # Its baselines

    linear_model: ClassVar[str]
    """What the linear `baseline` is called."""

    @abstractmethod
    def baseline(self, y: NDArray[Any], is_linear: bool) -> Any:
        """An unfitted scikit-learn model for some of the rows: linear, or nearest neighbours."""

    @abstractmethod
    def baseline_forecasts(self, baseline: Any, X: Floats) -> Floats: ...

    # Its measures of error

    measure: ClassVar[str]
    """What `errors` are called."""
    tick_format: ClassVar[str | None] = None
    """Of errors on an axis, as numbro writes it."""

    @abstractmethod
    def row_errors(self, predictions: NDArray[Any], truth: NDArray[Any]) -> Floats: ...

    @abstractmethod
    def residuals(self, forecasts: Floats, truth: NDArray[Any]) -> Floats:
        """Shape (n_rows, n_responses)."""

    @abstractmethod
    def errors(self, held_out: HeldOut) -> Errors: ...

    @abstractmethod
    def chances(self, held_out: HeldOut) -> list[float]:
        """P-values of the ranking's predictions, were they unrelated to the target."""

    @abstractmethod
    def enough(self, held_out: HeldOut) -> int:
        """The fewest features that predict within a standard error of the best number."""

    def beats_guessing(self, held_out: HeldOut) -> bool:
        """Whether the error is below that of guessing, for a kind whose `chances` do not say."""
        return True

    def balanced_errors(self, held_out: HeldOut) -> Errors | None:
        return None

    def auc(self, held_out: HeldOut) -> Scores | None:
        return None

    def r2(self, held_out: HeldOut) -> Scores | None:
        return None

    def confusion(self, truth: NDArray[Any], predictions: NDArray[Any]) -> Ints:
        return np.zeros((0, 0), dtype=np.int64)

    # Its words, each with the sentence that it completes

    noun: ClassVar[str]
    """Features that predict the …"""
    aim: ClassVar[str]
    """Which features of this table …?"""
    guess: ClassVar[str]
    """They beat guessing the …"""
    dependence: ClassVar[str]
    """The … on the columns."""
    variation: ClassVar[str]
    """The share of the … that is unexplained."""
    strata_noun: ClassVar[str]
    """The rows are coloured by their …"""

    @property
    def name(self) -> str:
        return "the target" if self.column is None else quoted(self.column)

    @property
    @abstractmethod
    def brief(self) -> str:
        """The table has 10 features and …"""

    @property
    @abstractmethod
    def description(self) -> str:
        """The same, with its name and its values."""

    @property
    @abstractmethod
    def preview(self) -> str:
        """10 features of 200 rows, …"""

    @abstractmethod
    def stratum_names(self, show: Callable[[float], str] = figure) -> tuple[str, ...]: ...

    @property
    @abstractmethod
    def response_names(self) -> tuple[str, ...]: ...

    @property
    @abstractmethod
    def effect_meaning(self) -> str:
        """An effect is what one unit of a feature …"""

    def effect_text(self, effect: float, low: float, high: float) -> tuple[str, str]:
        """A change in the score, and its interval."""
        sign = "+" if effect > 0 else ""
        return sign + figure(effect), f"{figure(low)} to {figure(high)}"

    def reported(self, effects: Floats) -> Floats:
        """Changes in the score, as the numbers that `effect_text` shows."""
        return effects

    @abstractmethod
    def error_text(self, error: float, decimals: int = 1) -> str:
        """`decimals` is for an error that reads as a percentage."""

    @abstractmethod
    def comparison(self, held_out: HeldOut, rows: str) -> str:
        """With 10 features, …: the errors on these `rows`, against those of the baselines."""
