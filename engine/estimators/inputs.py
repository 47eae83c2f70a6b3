"""How the estimators take a table and a target: arrays, sparse matrices and data frames."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import assert_all_finite, check_is_fitted, validate_data

from jumpforest.engine.arrays import Floats
from jumpforest.engine.data.cleaning.gaps import Filler
from jumpforest.engine.data.dataset import Dataset
from jumpforest.engine.data.readers.columns import unique_names
from jumpforest.engine.features.encoding import (
    as_frame,
    as_table,
    encode,
    find_sources,
    group_numbers,
    warn_if_reordered,
)
from jumpforest.engine.features.leaves import Feature, narrowed, used_columns

_MANY_CLASSES = 20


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
        self._sources, references = find_sources(table, target, n_features)
        input_names = self._input_names()
        inputs = tuple(source.input(input_names) for source in self._sources)
        values = encode(table, self._sources)
        has_gaps = not np.isfinite(values).all()
        return Dataset(
            "Training data",
            _filled(values, values) if has_gaps else values,
            target,
            unique_names(source.name for source in inputs),
            class_names,
            unfilled=values if has_gaps else None,
            groups=None if groups is None else group_numbers(groups),
            encoding=inputs,
            reference_levels={input_names[place]: level for place, level in references.items()},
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

    def _new_rows(
        self, X: Any, features: tuple[Feature, ...] | None = None
    ) -> tuple[tuple[Feature, ...], Floats]:
        """The columns of X that the features use, and the features as functions of those."""
        table = self._checked_rows(X)
        features = self.fitted_features_ if features is None else features
        used, dataset = used_columns(features) or [0], self.dataset_
        values = encode(table, [self._sources[column] for column in used])
        if not np.isfinite(values).all():
            known = dataset.X if dataset.unfilled is None else dataset.unfilled
            values = _filled(values, known[:, used])
        return narrowed(features), values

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


def _filled(values: Floats, known: Floats) -> Floats:
    """A gap becomes the median of the `known` rows, and an infinity their least or largest."""
    return Filler.learn(known).fill(values).astype(values.dtype, copy=False)
