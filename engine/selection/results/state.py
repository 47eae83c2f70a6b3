"""What is asked of a selection, and how much of it is done."""

from dataclasses import asdict, dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.forest.objectives.kinds import OBJECTIVES
from jumpforest.engine.forest.plugins.bundle import NO_PLUGINS, Plugins
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.selection.fitting.fit import FitProgress
from jumpforest.engine.selection.fitting.options import FitOptions
from jumpforest.engine.selection.fitting.ranking import Ranking

RANGES = {"top": (1, 1000), "seed": (0, 2**32 - 1), "folds": (2, 20), "chains": (1, 64)}
_LEAST_STEPS = 400


@dataclass(frozen=True, kw_only=True)
class Request:
    """All that decides a selection's result. A saved file holds it, under these names."""

    top: int = 10
    seed: int = 0
    folds: int = 5
    chains: int | None = None
    """None leaves the number to the fit, as it does the steps."""
    steps: int | None = None
    products: bool = True
    objective: str = "auto"
    settings: Settings | None = None
    """Those of every chain, in place of the ones chosen from the data."""
    max_time: float | None = None
    """Seconds for all the fits together."""
    plugins: tuple[str, ...] = ()
    """The names of the user's moves, energies and loss."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "plugins", tuple(self.plugins))
        for name, (low, high) in (RANGES | {"steps": (1, 10**9)}).items():
            value: object = getattr(self, name)
            if value is None and name in ("chains", "steps"):
                continue
            if not (isinstance(value, Integral) and low <= int(value) <= high):
                raise ValueError(f"{name} must be a whole number from {low} to {high}: {value!r}.")
        if not isinstance(self.settings, Settings | None):
            raise ValueError(f"settings must be a Settings or None, not {self.settings!r}.")
        if self.settings and self.objective not in ("auto", self.settings.objective):
            raise ValueError(f"objective is {self.objective!r}, but the settings have another.")
        self.fit_options()  # It checks the rest.

    def fit_options(self, offered: Plugins = NO_PLUGINS) -> FitOptions:
        """Those of each fit: the same request, under the estimators' names."""
        fixed = asdict(self.settings) if self.settings else {}
        if fixed and not self.products:
            fixed["max_leaves"] = 1
        # A short run could end before the first jump that such settings allow.
        wait = fixed.get("first_jump_step", 0)
        steps = max(_LEAST_STEPS, 4 * wait) if wait > _LEAST_STEPS // 8 else None
        objective, own = fixed.get("objective", self.objective), offered.only(self.plugins)
        own = own.under(objective) if objective in OBJECTIVES else own
        return FitOptions(
            moves=own.moves,
            energies=own.energies,
            loss=own.loss,
            n_features_to_select=self.top,
            objective=objective,
            compose=bool(self.products),
            ranking="weight" if fixed.get("information_weight") else "auto",
            n_chains=self.chains,
            n_steps=self.steps or steps,
            settings=fixed,
            max_time=self.max_time,
            random_state=self.seed,
        )


@dataclass(frozen=True, eq=False)
class FoldPredictions:
    """The classes or the numbers predicted for the rows that one fold held out."""

    rows: Ints
    selected: NDArray[Any]
    """From the first few features of the fold's own ranking, shape (n_sizes, n_rows)."""
    f_test: NDArray[Any]
    all_columns: NDArray[Any]
    probabilities: Floats | None = None
    """Behind each predicted class, shape (2·n_sizes + 1, n_rows, n_classes). Not in format 1."""
    was_cut_short: bool = False
    """Whether time ran out before the fold's chains had finished."""

    @staticmethod
    def of(rows: Ints, predictions: Floats, was_cut_short: bool = False) -> "FoldPredictions":
        """`predictions` are those at each size, then the F-test's, then that of all columns."""
        best, probabilities, n_sizes = predictions, None, len(predictions) // 2
        if predictions.ndim == 3:  # A probability for each class.
            best, probabilities = predictions.argmax(axis=2), predictions.astype(np.float32)
        parts = best[:n_sizes], best[n_sizes:-1], best[-1]
        return FoldPredictions(rows, *parts, probabilities, was_cut_short)


@dataclass(frozen=True, eq=False)
class SelectionState:
    """The fit on all rows comes first, then one for each fold."""

    request: Request
    ranking: Ranking | None = None
    folds: tuple[FoldPredictions, ...] = ()
    progress: FitProgress | None = None
    """Of the fit that is under way."""

    @property
    def n_fits_done(self) -> int:
        return (self.ranking is not None) + len(self.folds)

    @property
    def n_fits_cut_short(self) -> int:
        is_first_cut = self.ranking is not None and self.ranking.stopped_by == "time"
        return is_first_cut + sum(fold.was_cut_short for fold in self.folds)

    @property
    def is_finished(self) -> bool:
        return self.n_fits_done > self.request.folds

    @property
    def share_done(self) -> float:
        part = self.progress.n_steps / self.progress.total_steps if self.progress else 0.0
        return (self.n_fits_done + part) / (self.request.folds + 1)

    @property
    def stage(self) -> str:
        if self.ranking is None:
            return "Ranking on all rows"
        n_folds = self.request.folds
        return f"Cross-validating, fold {min(len(self.folds) + 1, n_folds)} of {n_folds}"
