"""Formats that hold typed columns or matrices: data frames, npz, MATLAB and libsvm."""

import io
import math
import re
import struct
import zlib
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from jumpforest.engine.errors import DataError
from jumpforest.engine.phrases import listed, quoted
from jumpforest.engine.tables.limits import check_shape, check_size
from jumpforest.engine.tables.readers.columns import (
    Column,
    Grid,
    Places,
    cell_text,
    holds_codes,
    plain_cell,
)
from jumpforest.engine.tables.readers.frames import frame_columns, has_few_fractions

_MATRIX_NAMES = ("x", "data", "fea", "features")
_LABEL_NAMES = ("y", "label", "labels", "target", "gnd", "class")
_CLASS_NAMES = ("classnames", "targetnames")
_MATLAB_HEADER = 128
_MATLAB_COMPRESSED = 15


def typed_column(name: object, values: Any) -> Column:
    is_code = holds_codes(str(name), values)
    if values.dtype.kind in "iuf" and not is_code:
        return Column(cell_text(name), pd.Series(values).to_numpy(np.float64, na_value=np.nan))
    picks, distinct = pd.factorize(values)
    cells = list(map(cell_text, distinct))
    return Column.of(cell_text(name), cells if is_code else list(map(plain_cell, cells)), picks)


def from_frame(frame: pd.DataFrame, categories: Container[str]) -> Grid:
    """`categories` names the columns that the file declares to be so."""
    notes: list[str] = []
    columns = frame_columns(frame, _rows(len(frame)), categories, has_few_fractions, notes)
    named = [replace(column, name=cell_text(column.name)) for column in columns]
    return _grid(named, len(frame), notes)


def _rows(n_rows: int) -> Places:
    return Places(np.arange(1, n_rows + 1), "row")


def _grid(columns: list[Column], n_rows: int, notes: Sequence[str] = ()) -> Grid:
    if not n_rows or not columns:
        raise DataError("The table is empty. It needs one row for each sample.")
    return Grid(columns, _rows(n_rows), tuple(notes))


def read_npz(content: bytes) -> Grid:
    with np.load(io.BytesIO(content), allow_pickle=False) as archive:
        try:
            arrays = dict(archive)
        except ValueError as error:
            if "allow_pickle" not in str(error):
                raise
            raise DataError(
                "The file holds Python objects, which are not safe to load. "
                "Save names and labels as text, with .astype(str)."
            ) from error
    return _from_arrays(arrays, first_index=0)


def read_matlab(content: bytes) -> Grid:
    from scipy.io import loadmat

    _check_matlab_size(content)
    variables = loadmat(io.BytesIO(content), simplify_cells=True)
    arrays = {name: array for name, array in variables.items() if not name.startswith("__")}
    return _from_arrays(arrays, first_index=1)


def _check_matlab_size(content: bytes) -> None:
    """Measure the compressed variables in a dry run, as SciPy would unpack them whole."""
    tag = struct.Struct("<II" if content[126:_MATLAB_HEADER] == b"IM" else ">II")
    position, total = _MATLAB_HEADER, 0
    while position + tag.size <= len(content):
        kind, length = tag.unpack_from(content, position)
        start, position = position + tag.size, position + tag.size + length
        if kind == _MATLAB_COMPRESSED:
            stream, end = zlib.decompressobj(), min(position, len(content))
            for block in range(start, end, 2**12):
                total += len(stream.decompress(content[block : min(block + 2**12, end)]))
                check_size(total)


def _dense(array: Any) -> Any:
    if sparse.issparse(array):
        check_shape(*array.shape)
        return array.toarray()
    return array


def _from_indicators(name: str, indicators: Any, first_index: int) -> Any:
    """The labels of a matrix with one indicator for each class, in its columns or its rows."""
    for matrix in (indicators, indicators.T):
        if np.isin(matrix, (-1, 0, 1)).all() and ((matrix == 1).sum(axis=1) == 1).all():
            return matrix.argmax(axis=1) + first_index
    raise DataError(
        f"{quoted(name)} has shape {indicators.shape}, and is not one 1 for each sample. "
        "Only one target can be predicted: save it as a vector."
    )


def _named_classes(labels: Any, names: Any, first_index: int, notes: list[str]) -> Any:
    """Name numeric labels. They may count from 0 or 1, or else take the names in their order."""
    if labels.dtype.kind not in "biuf":
        return labels
    present = np.unique(labels[~np.isnan(labels)])
    numberings = [np.arange(len(names)) + first for first in (first_index, 1 - first_index)]
    for numbers in (*numberings, present):
        if len(numbers) == len(names) and np.isin(present, numbers).all():
            pairs = dict(zip(numbers.tolist(), names, strict=True))
            meanings = (
                f"{number:g} is {quoted(cell_text(name))}" for number, name in pairs.items()
            )
            notes.append(f"In the labels, {listed(meanings)}.")
            return np.array([pairs.get(label) for label in labels.tolist()], object)
    notes.append(f"The {len(names)} class names do not fit the labels, and were not used.")
    return labels


def _from_arrays(given: Mapping[str, Any], first_index: int) -> Grid:
    """A matrix, with any vectors that are as long as its rows, and optional names."""
    arrays = dict(given)
    for name in filter(lambda name: name.lower() in _LABEL_NAMES, given):
        arrays[name] = labels = np.asarray(_dense(given[name]))
        if labels.ndim == 2 and min(labels.shape) > 1:
            arrays[name] = _from_indicators(name, labels, first_index)
    shapes = {name: getattr(array, "shape", ()) for name, array in arrays.items()}
    matrices = [name for name, shape in shapes.items() if len(shape) == 2 and min(shape) > 1]
    named = [name for name in arrays if name.lower() in _MATRIX_NAMES and len(shapes[name]) == 2]
    if len(named or matrices) != 1:
        raise DataError(
            "The file needs a matrix named X, with a row for each sample, and labels named y. "
            f"It holds: {listed(f'{quoted(name)} {shape}' for name, shape in shapes.items())}."
        )
    chosen = (named or matrices)[0]
    X, notes = arrays[chosen], []
    vectors = {
        name: np.ravel(_dense(arrays[name]))
        for name, shape in shapes.items()
        if name != chosen and shape and math.prod(shape) == max(shape)
    }
    keys = {name.lower().replace("_", ""): name for name in vectors}
    about = keys.get("featurenames", ""), next((keys[k] for k in _CLASS_NAMES if k in keys), "")
    names, classes = (vectors.pop(key, None) for key in about)
    label = next((name for name in vectors if name.lower() in _LABEL_NAMES), None)
    if label and len(vectors[label]) != X.shape[0]:
        if len(vectors[label]) != X.shape[1]:
            raise DataError(
                f"{quoted(chosen)} has shape {X.shape}, but {quoted(label)} has "
                f"{len(vectors[label]):,} labels."
            )
        X = X.T
        notes.append(f"{quoted(chosen)} was transposed, to have a row for each label.")
    if names is not None and len(names) != X.shape[1]:
        raise DataError(f"There are {len(names):,} feature names for {X.shape[1]:,} columns.")
    if label and classes is not None:
        vectors[label] = _named_classes(vectors[label], classes, first_index, notes)
    extras = [
        name for name in vectors if len(vectors[name]) == X.shape[0] and label in (None, name)
    ]
    if unused := [n for n in arrays if n not in (chosen, *extras, *about)]:
        notes.append(f"Not read: {listed(map(quoted, unused))}.")
    columns = _matrix_columns(X, (f"x{i}" for i in range(X.shape[1])) if names is None else names)
    columns += [typed_column(name, vectors[name]) for name in extras]
    return _grid(columns, X.shape[0], notes)


def _matrix_columns(X: Any, names: Any) -> list[Column]:
    check_shape(*X.shape)
    if X.dtype.kind == "c":
        raise DataError("The matrix holds complex numbers. Give each part a column of its own.")
    X = _dense(X)
    X = X.astype(np.float64) if X.dtype.kind == "b" else X
    return [typed_column(name, values) for name, values in zip(names, X.T, strict=True)]


def read_libsvm(text: str) -> Grid:
    from sklearn.datasets import load_svmlight_file

    check_shape(text.count("\n"), 1)
    if re.search(r"^[^\s#,]+,", text, re.MULTILINE):
        raise DataError("The libsvm file gives a sample several labels. Keep one for each.")
    X, y = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)
    # Only the indices that occur become columns, each under the number that the file gives it.
    used, places = np.unique(X.indices, return_inverse=True)
    X = sparse.csr_array((X.data, places, X.indptr), shape=(len(y), len(used)))
    columns = [*_matrix_columns(X, [f"x{i}" for i in used]), typed_column("label", y)]
    return replace(_grid(columns, len(y)), omits_zeros=True)
