"""What every kind of target answers, so that no other code asks which kind it has.

A *response* is what one regression predicts: a number is one, and so are two classes, while three
or more are one each. A *score* is a regression's linear predictor, before the link. A *forecast* is
what a model says of a row: a number, or a probability for each class. A *prediction* is the single
value that a forecast favours.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.data.phrases import quoted
from jumpforest.engine.targets.held_out import Errors, HeldOut, Scores

KINDS: dict[str, type["Target"]] = {}
"""Each kind adds itself when its module is imported."""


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

    @abstractmethod
    def problem(self) -> str:
        """Why `y` cannot be such a target, or "" if it can."""

    @abstractmethod
    def folds_problem(self, groups: Ints, unit: str) -> str:
        """Why the training rows of some fold would all be alike, or "". `unit` names the groups."""

    @property
    @abstractmethod
    def bounds(self) -> tuple[float, float]:
        """The least and the largest that a prediction can be."""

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
    """Names the model that the evidence integrates."""
    is_quadratic: ClassVar[bool] = False
    """Whether the loss is quadratic in the scores, so that one Newton step is exact."""
    has_noise: ClassVar[bool] = False
    """Whether noise is added to the score, so that it can have heavy tails."""
    penalty: ClassVar[float]
    """The ridge on the standardised coefficients of a plain regression."""

    @abstractmethod
    def loss_terms(self, responses: Floats, scores: Floats) -> tuple[Floats, Floats, Floats]:
        """Each cell's minus log likelihood, with minus its slope and its curvature in the score."""

    @abstractmethod
    def responses(self) -> tuple[Floats, float]:
        """Shape (n_responses, n_rows), and the unit of the scores that are fitted to them."""

    @abstractmethod
    def expected_responses(self, scores: Floats, rows: Ints) -> Floats:
        """What `scores`, of shape (n_responses, len(rows)), expect. Any noise is scaled to 1."""

    def dispersion(self, loss: float, degrees_of_freedom: float) -> float:
        """The factor on the variances of the coefficients of a regression with this loss."""
        return 1.0

    def score_scaling(self) -> tuple[float, float]:
        """The centre and the unit of the scores that a chain's coefficients give."""
        return 0.0, 1.0

    @abstractmethod
    def intercepts(self, scores: Floats) -> Floats:
        """The likeliest, if all else is fixed. `scores` has shape (n_rows, n_responses)."""

    @abstractmethod
    def forecasts(self, scores: Floats) -> Floats:
        """The inverse link, of scores of shape (n_rows, n_responses)."""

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
    def errors(self, held_out: HeldOut) -> Errors: ...

    @abstractmethod
    def chances(self, held_out: HeldOut) -> list[float]:
        """P-values of the ranking's predictions, were they unrelated to the target."""

    @abstractmethod
    def enough(self, held_out: HeldOut) -> int:
        """The fewest features that predict within a standard error of the best number."""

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
        return f"{'+' * int(effect > 0)}{figure(effect)}", f"{figure(low)} to {figure(high)}"

    @abstractmethod
    def error_text(self, error: float, decimals: int = 1) -> str:
        """`decimals` is for an error that reads as a percentage."""

    @abstractmethod
    def comparison(self, held_out: HeldOut, rows: str) -> str:
        """With 10 features, …: the errors on these `rows`, against those of the baselines."""
