"""The data sets that can be loaded by name."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from jumpforest.engine.errors import DataError
from jumpforest.engine.tables.dataset import Dataset
from jumpforest.engine.tables.datasets import classics
from jumpforest.engine.tables.datasets.bundled import load_breast_cancer, load_digits, load_wine
from jumpforest.engine.tables.datasets.faces import load_faces
from jumpforest.engine.tables.datasets.generated import (
    make_friedman,
    make_parity,
    make_rules,
    make_synthetic,
    make_toy,
    make_xor,
    with_shuffled_labels,
)
from jumpforest.engine.tables.datasets.leukemia import load_leukemia


@dataclass(frozen=True)
class CatalogueEntry:
    title: str
    summary: str
    """One line, with the credit."""
    loader: Callable[[], Dataset]
    is_editable: bool = False
    """Whether its points can be moved in the app."""


CATALOGUE: dict[str, CatalogueEntry] = {
    "synthetic": CatalogueEntry(
        "Synthetic",
        "Three classes, marked by six pairs among 100 ternary signals (Gadat 2008, section 8.1).",
        make_synthetic,
    ),
    "xor": CatalogueEntry(
        "XOR in noise",
        "Two of 40 features give the label together, and nothing apart (generated).",
        make_xor,
    ),
    "parity": CatalogueEntry(
        "Parity",
        "Four classes, given by a product of three signs and one of four (generated).",
        make_parity,
    ),
    "toy": CatalogueEntry(
        "Toy",
        "Three signs: a strong pair and a weaker single feature (generated).",
        make_toy,
    ),
    "coal": CatalogueEntry(
        "Coal",
        "British coal-mining disasters in each year from 1851 to 1962 (Jarrett 1979).",
        classics.load_coal,
        is_editable=True,
    ),
    "curve": CatalogueEntry(
        "Curve",
        "150 points about a wave, a corner and a jump (generated).",
        classics.make_curve,
        is_editable=True,
    ),
    "circle": CatalogueEntry(
        "Circle", "One class inside another (generated).", classics.make_circle, is_editable=True
    ),
    "moons": CatalogueEntry(
        "Moons", "Two classes in hooked arcs (generated).", classics.make_moons, is_editable=True
    ),
    "spiral": CatalogueEntry(
        "Spiral", "Two classes in winding arms (generated).", classics.make_spiral, is_editable=True
    ),
    "rules": CatalogueEntry(
        "Rules",
        "2,000 customers, who leave when three conditions hold together (generated).",
        make_rules,
    ),
    "friedman": CatalogueEntry(
        "Friedman",
        "A numeric target from 5 of 20 columns, two of which interact (Friedman 1991).",
        make_friedman,
    ),
    "digits": CatalogueEntry(
        "Digits",
        "288 edges of 1,797 handwritten digits (Alpaydin and Kaynak, UCI).",
        load_digits,
    ),
    "breast_cancer": CatalogueEntry(
        "Breast cancer",
        "30 measurements of cell nuclei in 569 biopsies (Wolberg, Street and Mangasarian, UCI).",
        load_breast_cancer,
    ),
    "wine": CatalogueEntry(
        "Wine",
        "13 chemical measurements of 178 wines from three cultivars (Forina et al., UCI).",
        load_wine,
    ),
    "leukemia": CatalogueEntry(
        "Leukemia",
        "3,859 genes in 72 patients with ALL or AML (Golub et al. 1999).",
        load_leukemia,
    ),
    "faces": CatalogueEntry(
        "Faces",
        "2,048 edges of 6,977 faces and non-faces (CBCL Face Database #1, MIT).",
        load_faces,
    ),
}

# Two tabs that ask for one set wait for a single load, and a download holds up no other set.
_LOCKS = {name: threading.Lock() for name in CATALOGUE}


@cache
def _load_read_only(name: str) -> Dataset:
    dataset = CATALOGUE[name].loader()
    arrays = [dataset.X, dataset.y]
    if dataset.edges:
        arrays += [array for array in vars(dataset.edges).values() if array is not None]
    for array in arrays:
        array.setflags(write=False)
    return dataset


def load_dataset(name: str, *, shuffle: bool = False) -> Dataset:
    """A bundled data set, by name.

    Parameters
    ----------
    name : str
        "synthetic", "xor", "parity", "toy", "coal", "curve", "circle", "moons", "spiral", "rules",
        "friedman", "digits", "breast_cancer", "wine", "leukemia" or "faces". The last two are
        downloaded, unless they are in the folder that JUMPFOREST_DATA names.
    shuffle : bool
        Deal the labels out at random, always in the same way, so that there is nothing to find.

    Returns
    -------
    Dataset
        It is loaded once and shared, so its arrays are read-only.

    Raises
    ------
    DataError
        If the name is unknown, or a download fails.

    Examples
    --------
    >>> from jumpforest.engine import load_dataset
    >>> wine = load_dataset("wine")
    >>> wine.X.shape, wine.n_classes
    ((178, 13), 3)
    """
    if name not in CATALOGUE:
        raise DataError(f"There is no data set {name!r}. Choose from: {', '.join(CATALOGUE)}.")
    with _LOCKS[name]:
        dataset = _load_read_only(name)
    return with_shuffled_labels(dataset) if shuffle else dataset
