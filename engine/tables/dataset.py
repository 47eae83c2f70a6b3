"""A labelled table, as the chain and the explorer take it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.errors import DataError
from jumpforest.engine.tables.targets.base import KINDS, Target
from jumpforest.engine.tables.targets.error_model import ErrorModel
from jumpforest.engine.tables.time_scales import TimeScale
from jumpforest.engine.tables.weights import are_frequencies, relative_weights

GAP = ""
"""The category of a missing value."""
_ONE_FOR_EACH_ROW = "groups", "weights", "exposure", "times"


@dataclass(frozen=True, eq=False)
class EdgeMap:
    """Where each edge feature sits on an image, so that trees can be drawn on it.

    Coordinates are in pixels: x runs right and y down, and pixel (row, column) is the unit
    square whose top left corner is (x, y) = (column, row).
    """

    background: Floats
    """A typical image, shape (height, width), from 0 (black) to 1 (white)."""
    centres: Floats
    """The (x, y) of each feature, shape (n_features, 2)."""
    normals: Floats
    """The unit (x, y) direction from each edge's dark side to its bright side."""
    images: Ints | None = None
    """Each row's image, from 0 to 255."""


class Input(NamedTuple):
    """What a column of X was made from: an input column, and the category that it marks, if any."""

    column: str
    level: str | None = None

    @property
    def name(self) -> str:
        if self.level is None:
            return self.column
        return f"{self.column} is missing" if self.level == GAP else f"{self.column}={self.level}"


@dataclass(frozen=True)
class Origin:
    """How a data set was made from a user's file, so that it can be made again."""

    label: str
    labels_file: str | None
    transposed: bool
    dropped: tuple[str, ...]
    inputs: tuple[tuple[str, str | None], ...]
    """For each feature its column, and the category that it marks. A gap is the category ""."""
    row_heading: str
    row_names: tuple[str, ...]
    """Each row's identifier or, if the table has none, its place in the file."""
    group: str | None = None
    """The column that gave the groups."""
    weight: str | None = None
    exposure: str | None = None
    time: str | None = None
    kept: tuple[str, ...] = ()
    """Columns that would have been set aside."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table of numbers, with a class or a numeric target for each row.

    Parameters
    ----------
    name : str
        What the table is called on screen and in reports.
    X : ndarray of shape (n_rows, n_features)
        Finite numbers. A category is one 0/1 column for each of its levels.
    y : ndarray of shape (n_rows,)
        Integers that index `class_names`, or the floats of a numeric target.
    feature_names : tuple of str
        One for each column of X.
    class_names : tuple of str
        Empty for a numeric target.
    notes : tuple of str
        What was done to the table on the way in, a sentence each.
    planted : tuple of tuple of int
        For generated data, the column sets whose products carry the signal.
    edges : EdgeMap, optional
        For images, where each feature sits.
    warnings : tuple of str
        What may make a result misleading, a sentence each.
    unfilled : ndarray, optional
        X with its missing and infinite values, if it had any. Folds fill these for themselves.
    origin : Origin, optional
        How it was made from a file.
    encoding : tuple of Input, optional
        The `inputs` of a data set that was made from a data frame.
    reference_levels : mapping of str to str
        For each input column of two categories, the one that has no indicator.
    groups : ndarray of shape (n_rows,), optional
        An integer for each row. Rows that share one, such as a patient's, are not independent.
    target_kind : str, optional
        How y is modelled. By default "classes" if there are class names, and else "numbers".
        The others are "poisson", "negative_binomial", "lognormal", "gamma" and "tweedie".
    likelihood : CustomLikelihood, optional
        A likelihood of your own for a numeric target, in place of those.
    likelihood_reason : str
        Why the target is modelled so, if that was chosen from its values.
    weights : ndarray of shape (n_rows,), optional
        Positive. They are relative, unless they are the counts of a table of frequencies.
    exposure : ndarray of shape (n_rows,), optional
        Positive: the time or the size over which each row's count or amount was gathered.
    times : ndarray of shape (n_rows,), optional
        Numbers that put the rows in order of time. Folds then predict later rows from earlier ones.
    ordered_levels : mapping of str to tuple of str
        For each ordered category, its levels. Its column of X holds their places, from 0.
    time_scales : mapping of str to TimeScale
        For each input column of dates or durations, what its numbers in X count.
    level_effects : mapping of str to mapping of str to float
        For each category of many levels, the number that stands for each level in new rows. Its
        column of X holds the same, but found without each row's own target.
    level_codes : ndarray of shape (n_rows, len(level_effects)), optional
        The place of each row's level among those.

    Examples
    --------
    >>> X = np.array([[1.0], [2.0], [4.0]])
    >>> data = Dataset("doses", X, np.array([0, 0, 1]), ("dose",), ("ill", "cured"))
    >>> data.n_classes, data.is_numeric, data.inputs
    (2, False, (Input(column='dose', level=None),))
    """

    name: str
    X: Floats
    y: NDArray[Any]
    feature_names: tuple[str, ...]
    class_names: tuple[str, ...]
    notes: tuple[str, ...] = ()
    planted: tuple[tuple[int, ...], ...] = ()
    edges: EdgeMap | None = None
    warnings: tuple[str, ...] = ()
    unfilled: Floats | None = None
    origin: Origin | None = None
    encoding: tuple[Input, ...] | None = None
    reference_levels: Mapping[str, str] = field(default_factory=dict)
    groups: Ints | None = None
    target_kind: str | None = None
    likelihood: Any = None
    likelihood_reason: str = ""
    weights: Floats | None = None
    exposure: Floats | None = None
    times: Floats | None = None
    ordered_levels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    time_scales: Mapping[str, TimeScale] = field(default_factory=dict)
    level_effects: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    level_codes: Ints | None = None

    def __post_init__(self) -> None:
        if self.X.ndim != 2 or self.X.shape != (len(self.y), len(self.feature_names)):
            raise DataError(
                f"X has shape {self.X.shape}, but there are {len(self.y)} labels "
                f"and {len(self.feature_names)} feature names."
            )
        if not self.feature_names:
            raise DataError("The table has no feature column.")
        if not np.isfinite(self.X).all():
            raise DataError("X holds a missing or infinite value.")
        for name in _ONE_FOR_EACH_ROW:
            if (values := getattr(self, name)) is not None and values.shape != self.y.shape:
                raise DataError(f"There are {values.size} {name} for {len(self.y)} rows.")
        for name, values in (("weights", self.weights), ("exposure", self.exposure)):
            if values is not None and not (np.isfinite(values) & (values > 0)).all():
                raise DataError(f"The {name} must be finite and above 0.")
        if self.target_kind not in (None, *KINDS):
            raise DataError(f"target_kind must be one of {[*KINDS]}, not {self.target_kind!r}.")
        if problem := self.target.problem():
            raise DataError(problem)
        if self.exposure is not None and not self.target.takes_exposure:
            own = self.target.likelihood
            raise DataError(f"An exposure needs counts or amounts, not the likelihood “{own}”.")

    @cached_property
    def target(self) -> Target:
        """y with all that depends on its kind: its likelihood, measures of error and words."""
        usual = "classes" if self.class_names else "numbers"
        kind = KINDS["custom" if self.likelihood else self.target_kind or usual]
        weights, label = self.weights, self.origin.label if self.origin else None
        is_counted = weights is not None and are_frequencies(self.X, self.y, weights)
        if weights is not None and not is_counted:
            weights = relative_weights(weights)
        target = kind(self.y, self.class_names, label, weights, self.exposure)
        target = replace(target, plugin=self.likelihood, has_frequencies=is_counted)
        return target if target.problem() else replace(target, limits=target.natural_limits())

    @cached_property
    def error_model(self) -> ErrorModel:
        """How the rows count in a chain's likelihood."""
        times = self.times
        if times is None and (dates := self.date_column) is not None:
            times = self.X[:, self.inputs.index(Input(dates))].astype(np.float64)
        return ErrorModel(self.X, self.target, times)

    @property
    def date_column(self) -> str | None:
        """The first column of dates by name, which gives the order of time if none is named."""
        return min(
            (n for n, scale in self.time_scales.items() if scale.kind == "date"), default=None
        )

    @property
    def n_classes(self) -> int:
        return len(self.class_names)

    @property
    def is_numeric(self) -> bool:
        """Whether the target is a number and not a class."""
        return not self.class_names

    @cached_property
    def strata(self) -> Ints:
        """The classes, or the quartile of a numeric target. Ties leave two to four, from 0 up."""
        return self.target.strata()

    @cached_property
    def inputs(self) -> tuple[Input, ...]:
        """For each column of X, its input column and the category that it marks, if any."""
        if self.origin:
            return tuple(Input(*pair) for pair in self.origin.inputs)
        return self.encoding or tuple(map(Input, self.feature_names))

    def row_name(self, row: int) -> str:
        """A row as its file names it, such as "line 12".

        Parameters
        ----------
        row : int
            The row's place, from 0. That is also its name in a table without a file.
        """
        origin = self.origin
        return f"{origin.row_heading} {origin.row_names[row]}" if origin else f"row {row}"

    def levels(self, column: int) -> tuple[float, ...]:
        """The values of a column, in order, if it has at most three. Otherwise nothing.

        Parameters
        ----------
        column : int
            Its place in X.
        """
        if column not in self._levels:
            values = np.unique(self.X[:, column])
            self._levels[column] = tuple(values.tolist()) if len(values) <= 3 else ()
        return self._levels[column]

    @cached_property
    def _levels(self) -> dict[int, tuple[float, ...]]:
        return {}


def with_columns(dataset: Dataset, order: Sequence[int]) -> Dataset:
    """A file's data set with its columns in another order. In the same order, it is itself."""
    if list(order) == list(range(len(dataset.feature_names))):
        return dataset
    assert dataset.origin
    return replace(
        dataset,
        X=dataset.X.take(order, axis=1),
        unfilled=None if dataset.unfilled is None else dataset.unfilled.take(order, axis=1),
        feature_names=tuple(dataset.feature_names[place] for place in order),
        origin=replace(dataset.origin, inputs=tuple(dataset.origin.inputs[p] for p in order)),
    )


_IN_NAME_ORDER: WeakKeyDictionary[Dataset, Dataset] = WeakKeyDictionary()


def in_name_order(dataset: Dataset) -> Dataset:
    """A file's data set with its columns sorted, so that their order does not change a result."""
    if dataset.origin and dataset not in _IN_NAME_ORDER:
        order = np.argsort([name.casefold() for name in dataset.feature_names], kind="stable")
        if (ordered := with_columns(dataset, order.tolist())) is not dataset:
            _IN_NAME_ORDER[dataset] = ordered
    return _IN_NAME_ORDER.get(dataset, dataset)


def with_rows(dataset: Dataset, rows: Ints) -> Dataset:
    """Some rows of a data set, to fit on. Its `origin` still describes the whole file."""
    names = "X", "y", "unfilled", "level_codes", *_ONE_FOR_EACH_ROW
    parts = {name: getattr(dataset, name) for name in names}
    return replace(dataset, **{name: a[rows] for name, a in parts.items() if a is not None})


def checked_rows(X: Any, dataset: Dataset) -> Floats:
    """Rows with the columns of `dataset.X`, as an array."""
    rows = np.asarray(X, dtype=np.float64)
    if rows.ndim != 2 or rows.shape[1] != dataset.X.shape[1]:
        raise DataError(f"X must have shape (n_rows, {dataset.X.shape[1]}), not {rows.shape}.")
    return rows
