"""Checking what scikit-learn users pass as X and as groups."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_numeric_dtype
from sklearn.utils import check_array, column_or_1d

from jumpforest.engine.arrays import Floats, Ints

_TEXTS = "string", "date", "datetime", "datetime64", "time", "timedelta", "timedelta64", "period"


def as_frame(X: Any) -> Any:
    """A table of Arrow or Polars as a pandas data frame. Anything else is left as it is."""
    if hasattr(X, "column_names") and hasattr(X, "to_pandas"):
        return X.to_pandas()
    if hasattr(X, "columns") and hasattr(X, "to_pandas"):  # Its own method would need pyarrow.
        return pd.DataFrame({name: X[name].to_numpy() for name in X.columns})
    return X


def as_table(X: Any, estimator: Any) -> Any:
    """A checked numeric array or sparse matrix, or a data frame if some column is not numeric."""
    if isinstance(X, list | tuple) and any(isinstance(c, str) for c in np.ravel(_cells(X))):
        X = _cells(X)
    if isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in "OUS":
        frame = pd.DataFrame(X.astype(str) if X.dtype.kind == "S" else X)
        if any(infer_dtype(column) in _TEXTS for _, column in frame.items()):
            X = frame
    if isinstance(X, pd.DataFrame) and len(X) and not all(map(is_numeric_dtype, X.dtypes)):
        return X
    options = {"accept_sparse": "csc", "ensure_all_finite": False}
    return check_array(X, estimator=estimator, input_name="X", **options)


def warn_if_reordered(X: Any, **others: Any) -> None:
    """Rows are paired by position, which is a mistake if their labels are in another order."""
    for name, other in others.items():
        if isinstance(X, pd.DataFrame) and isinstance(other, pd.Series | pd.DataFrame):
            ours, theirs = X.index, other.index
            if not ours.equals(theirs) and len(ours) == len(theirs) and set(ours) == set(theirs):
                warnings.warn(
                    f"The index of {name} is that of X in another order, but rows are paired by "
                    f"position. To pair them by index, pass {name}.loc[X.index].",
                    stacklevel=4,
                )


def group_numbers(groups: Any) -> Ints:
    numbers: Ints = pd.factorize(column_or_1d(groups))[0]
    if numbers.min() < 0:
        raise ValueError(f"groups is missing for the row at position {numbers.argmin()}.")
    if numbers.max() == 0:
        raise ValueError("groups has one value only, and at least two are needed.")
    return numbers


def _cells(rows: Any) -> Any:
    return np.array(rows, dtype=object)


def row_weights_of(sample_weight: Any, n_rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    weights = np.array(sample_weight, dtype=np.float64)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_rows} rows.")
    if not (np.isfinite(weights) & (weights >= 0)).all() or not weights.any():
        raise ValueError("sample_weight must be finite and not negative, and not all zero.")
    return weights
