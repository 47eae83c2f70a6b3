"""A labelled table, as the chain and the explorer take it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.targets.base import KINDS, Target

GAP = ""
"""The category of a missing text."""


class DataError(ValueError):
    """A table cannot be found, read or used. The message is written for the user.

    Examples
    --------
    >>> from jumpforest.engine import DataError, read_dataset
    >>> try:
    ...     read_dataset("no such file.csv")
    ... except DataError as error:
    ...     print(error)
    Cannot read “no such file.csv”: No such file or directory.
    """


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
        if self.groups is not None and self.groups.shape != self.y.shape:
            raise DataError(f"There are {len(self.groups)} groups for {len(self.y)} rows.")
        if self.target_kind not in (None, *KINDS):
            raise DataError(f"target_kind must be one of {[*KINDS]}, not {self.target_kind!r}.")
        if problem := self.target.problem():
            raise DataError(problem)

    @cached_property
    def target(self) -> Target:
        """y with all that depends on its kind: its likelihood, measures of error and words."""
        kind = KINDS[self.target_kind or ("numbers" if self.is_numeric else "classes")]
        return kind(self.y, self.class_names, self.origin.label if self.origin else None)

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


def with_rows(dataset: Dataset, rows: Ints) -> Dataset:
    """Some rows of a data set, to fit on. Its `origin` still describes the whole file."""
    unfilled = None if dataset.unfilled is None else dataset.unfilled[rows]
    groups = None if dataset.groups is None else dataset.groups[rows]
    X, y = dataset.X[rows], dataset.y[rows]
    return replace(dataset, X=X, y=y, unfilled=unfilled, groups=groups)
