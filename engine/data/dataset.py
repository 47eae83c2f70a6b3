"""A labelled table, as the chain and the explorer take it."""

from dataclasses import dataclass

import numpy as np

from jumpforest.engine.arrays import Floats, Ints


class DataError(ValueError):
    """A table cannot be found, read or used. The message is written for the user."""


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


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows `X` of shape (n_rows, n_features), with labels `y` that index `class_names`."""

    name: str
    X: Floats
    y: Ints
    feature_names: tuple[str, ...]
    class_names: tuple[str, ...]
    notes: tuple[str, ...] = ()
    """What was done to the table on the way in, a sentence each."""
    planted: tuple[tuple[int, ...], ...] = ()
    """For generated data, the column sets whose products carry the signal."""
    edges: EdgeMap | None = None
    warnings: tuple[str, ...] = ()
    """What may make a result misleading, a sentence each."""
    unfilled: Floats | None = None
    """X with its missing and infinite values, if it had any. Folds fill these for themselves."""
    origin: Origin | None = None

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
        if len(np.unique(self.y)) < 2:
            raise DataError("The labels hold one class only, and at least two are needed.")
        if self.y.dtype.kind not in "iu" or not 0 <= self.y.min() <= self.y.max() < self.n_classes:
            raise DataError(f"y must hold integers from 0 to {self.n_classes - 1}.")

    @property
    def n_classes(self) -> int:
        return len(self.class_names)
