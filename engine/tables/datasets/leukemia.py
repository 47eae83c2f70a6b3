"""The leukemia microarrays of Golub et al. (1999), filtered to the paper's 3,859 genes."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from jumpforest.engine.arrays import Ints
from jumpforest.engine.errors import DataError
from jumpforest.engine.tables.dataset import Dataset
from jumpforest.engine.tables.datasets.downloads import (
    RemoteFile,
    find_local,
    read_arrays,
    read_remote,
)
from jumpforest.engine.tables.datasets.gene_names import gene_names

_ADDRESS = (
    "https://raw.githubusercontent.com/jhcui18/Leukemia_classifier/"
    "c1adb976376075b2c5e38407e0f58529e7be8924/"
)
_CHECKSUMS = {
    "data_set_ALL_AML_train.csv": (
        "d82f928c573de78e56b0a6c42393a14d08148927060fac4178b40023ff0b0752"
    ),
    "data_set_ALL_AML_independent.csv": (
        "7b3a9868d371ea1b5182f7c0242c920a52ddea5cb232fd387cfc2563f3dadce0"
    ),
    "actual.csv": "af291eced4116e257af0b73043e83b55d9b42f0d815440a4c5bc72424d2f44e1",
}
FILES = tuple(RemoteFile(name, _ADDRESS + name, sha256) for name, sha256 in _CHECKSUMS.items())

_FLOOR, _CEILING = 20, 16_000
_MIN_RATIO, _MIN_RANGE = 5, 500


class _Microarrays(NamedTuple):
    expression: Ints
    y: Ints
    class_names: list[str]
    probes: list[str]
    descriptions: list[str]


def _read_archive(path: Path) -> _Microarrays:
    keys = ("X", "y", "class_names", "feature_names", "descriptions")
    X, y, class_names, probes, descriptions = read_arrays(path, *keys)
    if X.shape != (y.size, probes.size) or probes.shape != descriptions.shape:
        raise DataError(f"The arrays in {path} do not fit each other. Replace or remove it.")
    return _Microarrays(X, y, class_names.tolist(), probes.tolist(), descriptions.tolist())


def _read_originals(files: tuple[RemoteFile, ...]) -> _Microarrays:
    try:
        train, independent, diagnoses = (read_remote(file, pd.read_csv) for file in files)
    except DataError as error:
        names = ", ".join(file.name for file in files)
        raise DataError(f"{error} Leukemia needs these files from there: {names}.") from error
    # The patients are out of order and alternate with other columns, so go by their numbers.
    patients = diagnoses["patient"].astype(str)
    expression = pd.concat([train, independent], axis=1)[patients].to_numpy().T
    y, class_names = pd.factorize(diagnoses["cancer"], sort=True)
    probes, descriptions = train["Gene Accession Number"], train["Gene Description"]
    return _Microarrays(expression, y, list(class_names), list(probes), list(descriptions))


def load_leukemia(files: tuple[RemoteFile, ...] = FILES) -> Dataset:
    """The log10 expression of the genes that vary. The filter does not look at the labels.

    `files` are the training table, the independent table and the diagnoses.
    """
    archive = find_local("leukemia.npz")
    study = _read_archive(archive) if archive else _read_originals(files)
    clipped = study.expression.clip(_FLOOR, _CEILING)
    low, high = clipped.min(axis=0), clipped.max(axis=0)
    kept = np.flatnonzero((high > _MIN_RATIO * low) & (high - low > _MIN_RANGE))
    names = gene_names([study.descriptions[i] for i in kept], [study.probes[i] for i in kept])
    notes = (
        f"Expression was clipped to [{_FLOOR}, {_CEILING:,}], and is given as its log10.",
        f"Of {len(study.probes):,} genes, the {len(kept):,} with max/min > {_MIN_RATIO} "
        f"and max − min > {_MIN_RANGE} were kept.",
    )
    X = np.ascontiguousarray(np.log10(clipped[:, kept]))
    return Dataset("Leukemia", X, study.y, names, tuple(study.class_names), notes)
