"""How the estimators take a table and a target: arrays, sparse matrices and data frames."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import assert_all_finite, check_is_fitted, validate_data

from jumpforest.engine.arrays import Floats
from jumpforest.engine.data.cleaning.encoder import Encoder
from jumpforest.engine.data.cleaning.gaps import fill_gaps, fill_new_rows
from jumpforest.engine.data.cleaning.treatments import summarise, treat
from jumpforest.engine.data.dataset import Dataset, Input
from jumpforest.engine.data.readers.columns import Places
from jumpforest.engine.data.readers.frames import frame_columns, has_levels_or_codes
from jumpforest.engine.estimators.validation import (
    as_frame,
    as_table,
    group_numbers,
    warn_if_reordered,
)
from jumpforest.engine.features.leaves import Feature, narrowed, used_columns
from jumpforest.engine.features.scores import f_test_order

MOST_DENSE_CELLS = 2**26
"""A larger sparse matrix keeps only its best columns, since a chain's table is dense."""

_MANY_CLASSES = 20


class ColumnSource(NamedTuple):
    """Where a numeric column comes from: the place of an input column, and a category of it."""

    column: int
    level: str | None = None

    def input(self, input_names: Sequence[str]) -> Input:
        return Input(str(input_names[self.column]), self.level)


class TableEstimator(BaseEstimator):  # type: ignore[misc]
    task: str
    dataset_: Dataset
    fitted_features_: tuple[Feature, ...]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags

    def _training_set(self, X: Any, y: Any, groups: Any, n_features: int) -> Dataset:
        table = as_table(X := as_frame(X), self)
        warn_if_reordered(X, y=y, groups=groups)
        validate_data(self, X, y, skip_check_array=True)
        y = column_or_1d(y, warn=True)
        assert_all_finite(y, input_name="y")
        check_consistent_length(table, y, groups)
        target, class_names = self._encode_target(y)
        names = self._input_names()
        notes: list[str] = []
        if isinstance(table, pd.DataFrame) or hasattr(self, "feature_names_in_"):
            encoder, values = _encode_frame(_named(table, names), n_features, notes)
        else:
            kept = _best_columns(table, target, n_features)
            encoder = Encoder(tuple(Input(names[place]) for place in kept), {})
            values = _dense_columns(table, kept)
        places = {name: place for place, name in enumerate(names)}
        self._sources = [ColumnSource(places[name], level) for name, level in encoder.inputs]
        values, unfilled = fill_gaps(values.astype(_precision(table), copy=False))
        return Dataset(
            "Training data",
            values,
            target,
            encoder.feature_names,
            class_names,
            notes=tuple(notes),
            unfilled=unfilled,
            groups=None if groups is None else group_numbers(groups),
            encoding=encoder.inputs,
            reference_levels=encoder.reference_levels,
        )

    def _encode_target(self, y: NDArray[Any]) -> tuple[NDArray[Any], tuple[str, ...]]:
        """Classes as numbers with their names, or a numeric target with no names."""
        self.__dict__.pop("classes_", None)
        is_fractional = y.dtype.kind == "f" and type_of_target(y) == "continuous"
        if self.task == "regression" or (self.task == "auto" and is_fractional):
            target = column_or_1d(y, dtype=np.float64)
            if np.ptp(target) == 0:
                raise ValueError(f"y has one value only, in {len(y)} sample(s).")
            return target, ()
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y holds one class only, and at least two are needed.")
        if self.task == "auto" and y.dtype.kind in "iuf" and len(self.classes_) > _MANY_CLASSES:
            warnings.warn(
                f"The {len(self.classes_)} whole numbers in y are taken as classes. "
                'Pass task="regression" if they are amounts.',
                stacklevel=4,
            )
        return labels, tuple(map(str, self.classes_))

    def _new_rows(self, X: Any) -> tuple[tuple[Feature, ...], Floats]:
        """The features as functions of only the columns that they use, and those columns of X."""
        check_is_fitted(self)
        features = self.fitted_features_
        return narrowed(features), self._new_columns(X, used_columns(features))

    def _new_columns(self, X: Any, used: list[int]) -> Floats:
        """Some of the columns of `dataset_`, made from new rows."""
        table, used, dataset = self._checked_rows(X), used or [0], self.dataset_
        sources = [self._sources[column] for column in used]
        if isinstance(table, pd.DataFrame) or any(each.level is not None for each in sources):
            values = _encode_new_frame(_named(table, self._input_names()), dataset, used)
        else:
            values = _dense_columns(table, [source.column for source in sources])
        return fill_new_rows(values, dataset, used)

    def _checked_rows(self, X: Any) -> Any:
        check_is_fitted(self)
        X = as_frame(X)
        if hasattr(X, "columns"):  # Wrong names are a better clue than the values they hold.
            validate_data(self, X, skip_check_array=True, reset=False)
            return as_table(X, self)
        table = as_table(X, self)
        validate_data(self, X, skip_check_array=True, reset=False)
        return table

    def _input_names(self) -> list[str]:
        if hasattr(self, "feature_names_in_"):
            return list(self.feature_names_in_)
        return [f"x{column}" for column in range(self.n_features_in_)]


def _named(table: Any, names: list[str]) -> pd.DataFrame:
    frame = pd.DataFrame(table.toarray() if sparse.issparse(table) else table, copy=False)
    return frame.set_axis(names, axis=1)


def _encode_frame(frame: pd.DataFrame, at_least: int, notes: list[str]) -> tuple[Encoder, Floats]:
    places, rows = Places(frame.index.to_numpy(), "row"), np.ones(len(frame), dtype=bool)
    categories = set(frame.select_dtypes("category"))
    read = frame_columns(frame, places, categories, has_levels_or_codes, notes)
    treatments = [treat(column, rows, places) for column in read]
    # A column may be constant in one fold only, and a search over the count must not fail there.
    if sum(len(each.levels) for each in treatments) < at_least:
        for each in treatments:
            if each.kind == "constant" and not each.column.texts:
                each.levels, each.steps = [None], []
    encoder = Encoder.learn(treatments)
    notes += summarise(treatments)
    for note in summarise(t for t in treatments if t.kind in ("identifier", "free text")):
        warnings.warn(
            f"{note} To use such a column, turn it into numbers or a few categories, under a "
            "name that is no identifier's. If it names subjects, pass it as groups.",
            stacklevel=4,
        )
    columns = {each.column.name: each.column for each in treatments if each.levels}
    return encoder, encoder.encode(columns, places)[0]


def _encode_new_frame(frame: pd.DataFrame, dataset: Dataset, used: list[int]) -> Floats:
    inputs = [dataset.inputs[feature] for feature in used]
    needed = frame[list(dict.fromkeys(source.column for source in inputs))]
    categories = {source.column for source in inputs if source.level is not None}
    places = Places(frame.index.to_numpy(), "row")
    read = frame_columns(needed, places, categories, has_levels_or_codes, [])
    return Encoder.of(dataset).encode({column.name: column for column in read}, places, used)[0]


def _best_columns(matrix: Any, y: NDArray[Any], at_least: int) -> list[int]:
    """All the columns, but of a large sparse matrix only the best."""
    n_kept = max(MOST_DENSE_CELLS // matrix.shape[0], at_least)
    if not sparse.issparse(matrix) or matrix.shape[1] <= n_kept:
        return list(range(matrix.shape[1]))
    finite = matrix.copy()
    np.nan_to_num(finite.data, copy=False, posinf=0, neginf=0)
    return sorted(f_test_order(finite, y)[:n_kept].tolist())


def _dense_columns(matrix: Any, columns: list[int]) -> Floats:
    if sparse.issparse(matrix):
        return np.asarray(matrix[:, columns].astype(_precision(matrix)).toarray(order="C"))
    return np.asarray(matrix.take(columns, axis=1), dtype=_precision(matrix))


def _precision(table: Any) -> Any:
    is_small = not isinstance(table, pd.DataFrame) and np.can_cast(table.dtype, np.float32)
    return np.float32 if is_small else np.float64
