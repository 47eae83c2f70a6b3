"""How the estimators take a table and a target: arrays, sparse matrices and data frames."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import _safe_indexing, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, check_is_fitted, validate_data

from jumpforest.engine.arrays import Floats
from jumpforest.engine.forest.features.leaves import Feature, narrowed, used_columns
from jumpforest.engine.forest.features.scores import f_test_order
from jumpforest.engine.selection.estimators.validation import (
    as_frame,
    as_table,
    group_numbers,
    row_weights_of,
    warn_if_reordered,
)
from jumpforest.engine.selection.fitting.ranking import Ranking
from jumpforest.engine.tables.assembly import encoded, modelled
from jumpforest.engine.tables.cleaning.encoder import Encoder
from jumpforest.engine.tables.cleaning.gaps import fill_gaps, fill_new_rows, has_telling_gaps
from jumpforest.engine.tables.cleaning.labels import are_amounts
from jumpforest.engine.tables.cleaning.new_rows import encode_new_frame, unfamiliar_numbers
from jumpforest.engine.tables.cleaning.treatments import summarise, treat, with_a_target
from jumpforest.engine.tables.dataset import GAP, Dataset, Input
from jumpforest.engine.tables.readers.columns import Places
from jumpforest.engine.tables.readers.frames import frame_columns, has_levels_or_codes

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
    likelihood: Any
    dataset_: Dataset
    _ranking: Ranking
    fitted_features_: tuple[Feature, ...]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags

    def _training_set(
        self,
        X: Any,
        y: Any,
        groups: Any,
        n_features: int,
        sample_weight: Any = None,
        exposure: Any = None,
    ) -> Dataset:
        table = as_table(X := as_frame(X), self)
        warn_if_reordered(X, y=y, groups=groups, sample_weight=sample_weight, exposure=exposure)
        validate_data(self, X, y, skip_check_array=True)
        y = column_or_1d(y, warn=True)
        assert_all_finite(y, input_name="y")
        check_consistent_length(table, y, groups, exposure)
        groups = None if groups is None else group_numbers(groups)
        exposure = None if exposure is None else column_or_1d(exposure, dtype=np.float64)
        weights = row_weights_of(sample_weight, len(y))
        counted = [part != 0 for part in (weights, exposure) if part is not None]
        if not np.all(counted):
            rows, parts = (
                np.flatnonzero(np.all(counted, axis=0)),
                (table, y, groups, exposure, weights),
            )
            table, y, groups, exposure, weights = (
                None if part is None else _safe_indexing(part, rows) for part in parts
            )
        notes: list[str] = []
        encoder, values = self._encode_columns(table, y, n_features, notes)
        values, unfilled = fill_gaps(values.astype(_precision(table), copy=False))
        target, class_names = self._encode_target(y, exposure is not None, notes)
        dataset = Dataset(
            "Training data",
            values,
            target,
            encoder.feature_names,
            class_names,
            notes=tuple(notes),
            unfilled=unfilled,
            groups=groups,
            encoding=encoder.inputs,
            weights=None if weights is None or not np.ptp(weights) else weights,
            **encoder.fields,
        )
        return modelled(dataset, self.likelihood, exposure)

    def _encode_columns(
        self, table: Any, y: NDArray[Any], n_features: int, notes: list[str]
    ) -> tuple[Encoder, Floats]:
        names = self._input_names()
        if isinstance(table, pd.DataFrame) or hasattr(self, "feature_names_in_"):
            encoder, values = _encode_frame(_named(table, names), n_features, notes)
        else:
            kept = _best_columns(table, y, n_features)
            values = _dense_columns(table, kept)
            gappy = np.flatnonzero(np.isnan(values).any(axis=0))
            marked = [place for place in gappy if has_telling_gaps(values[:, place])]
            values = np.hstack([values, np.isnan(values[:, marked])]) if marked else values
            marks = (Input(names[kept[place]], GAP) for place in marked)
            encoder = Encoder((*(Input(names[place]) for place in kept), *marks), {})
        places = {name: place for place, name in enumerate(names)}
        self._sources = [ColumnSource(places[name], level) for name, level in encoder.inputs]
        return encoder, values

    def _encode_target(
        self, y: NDArray[Any], has_exposure: bool, notes: list[str]
    ) -> tuple[NDArray[Any], tuple[str, ...]]:
        """Classes as numbers with their names, or a numeric target with no names."""
        self.__dict__.pop("classes_", None)
        is_number = self.task == "regression"
        if self.task == "auto":
            is_fractional = y.dtype.kind == "f" and bool((y % 1).any())
            is_number = is_fractional or has_exposure or self.likelihood != "auto"
            is_open = not is_number and y.dtype.kind in "iuf" and not self._needs_classes()
            if is_open and (is_number := are_amounts(y.astype(np.float64))):
                notes.append(
                    "The whole numbers in y are taken as amounts. "
                    'Pass task="classification" if they are classes.'
                )
        if is_number:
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

    def _needs_classes(self) -> bool:
        raise NotImplementedError

    def _new_rows(self, X: Any) -> tuple[tuple[Feature, ...], Floats]:
        """The features as functions of only the columns that they use, and those columns of X."""
        check_is_fitted(self)
        features = self.fitted_features_
        return narrowed(features), self._new_columns(X, used_columns(features))

    def _new_columns(self, X: Any, used: list[int], predicts: bool = False) -> Floats:
        """Some of the columns of `dataset_`, made from new rows, with one warning of any oddity."""
        table, dataset, is_needed = self._checked_rows(X), self.dataset_, bool(used)
        used, oddities = used or [0], list[str]()
        sources = [self._sources[column] for column in used]
        has_levels = dataset.ordered_levels or any(each.level is not None for each in sources)
        if (
            isinstance(table, pd.DataFrame)
            or has_levels
            or dataset.time_scales
            or dataset.level_effects
        ):
            values, oddities = encode_new_frame(_named(table, self._input_names()), dataset, used)
        else:
            values = _dense_columns(table, [source.column for source in sources])
        if predicts:  # Only the ranked features' columns are checked for range.
            matters = np.isin(used, self._ranking.columns)
            oddities += unfamiliar_numbers(
                values[:, matters], dataset, np.array(used)[matters].tolist()
            )
        if oddities and is_needed:
            warnings.warn(" ".join(oddities), stacklevel=4)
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
    treatments = [with_a_target(treat(column, rows, places)) for column in read]
    # A column may be constant in one fold only, and a search over the count must not fail there.
    if sum(len(each.levels) for each in treatments) < at_least:
        for each in treatments:
            if each.kind == "constant" and not each.column.texts:
                each.levels, each.steps = [None], []
    Encoder.learn(treatments)  # A fault is raised before any warning.
    notes += summarise(treatments)
    for note in summarise(t for t in treatments if t.kind in ("identifier", "free text")):
        warnings.warn(
            f"{note} To use such a column, turn it into numbers or a few categories, under a "
            "name that is no identifier's. If it names subjects, pass it as groups.",
            stacklevel=5,
        )
    for note in summarise(each for each in treatments if each.kind == "with a unit"):
        warnings.warn(note, stacklevel=5)
    return encoded(treatments, places)


def _best_columns(matrix: Any, y: NDArray[Any], at_least: int) -> list[int]:
    """All the columns, but of a large sparse matrix only the best."""
    n_kept = max(MOST_DENSE_CELLS // matrix.shape[0], at_least)
    if not sparse.issparse(matrix) or matrix.shape[1] <= n_kept:
        return list(range(matrix.shape[1]))
    finite, is_fractional = matrix.copy(), y.dtype.kind == "f" and (y % 1).any()
    labels = y if is_fractional or len(np.unique(y)) > len(y) / 2 else pd.factorize(y)[0]
    np.nan_to_num(finite.data, copy=False, posinf=0, neginf=0)
    return sorted(f_test_order(finite, labels)[:n_kept].tolist())


def _dense_columns(matrix: Any, columns: list[int]) -> Floats:
    if sparse.issparse(matrix):
        return np.asarray(matrix[:, columns].astype(_precision(matrix)).toarray(order="C"))
    return np.asarray(matrix.take(columns, axis=1), dtype=_precision(matrix))


def _precision(table: Any) -> Any:
    is_small = not isinstance(table, pd.DataFrame) and np.can_cast(table.dtype, np.float32)
    return np.float32 if is_small else np.float64
