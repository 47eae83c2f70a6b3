"""Opening a user's file as a table or a data set."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jumpforest.engine.tables.cleaning.labels import Task
from jumpforest.engine.tables.dataset import Dataset
from jumpforest.engine.tables.files import FilePath, read_file
from jumpforest.engine.tables.parsed_table import Table
from jumpforest.engine.tables.readers.formats import read_grid
from jumpforest.engine.tables.readers.label_files import LabelFile


def read_table(content: bytes, name: str) -> Table:
    """Read a file of any format. `name` is only shown: it is never opened."""
    return Table(name, read_grid(content))


def open_table(path: FilePath, labels: FilePath | None = None, *, transpose: bool = False) -> Table:
    label_file = None if labels is None else LabelFile(read_file(labels), Path(labels).name)
    return Table(Path(path).name, read_grid(read_file(path)), label_file, transpose=transpose)


def read_dataset(
    path: FilePath,
    target: str | None = None,
    *,
    labels: FilePath | None = None,
    transpose: bool = False,
    drop: Sequence[str] = (),
    task: Task = "auto",
    group: str | None = None,
    keep: Sequence[str] = (),
    likelihood: Any = "auto",
    weight: str | None = None,
    exposure: str | None = None,
    time: str | None = None,
) -> Dataset:
    r"""Read a table from a file, and make it ready for selection.

    Parameters
    ----------
    path : str or path
        A CSV, TSV, xlsx, Parquet, ARFF, npz, MATLAB, libsvm or GCT file. The format is told from
        the content.
    target : str or None, default=None
        The column to predict. None takes the likeliest one, with a warning if it is a guess.
    labels : str, path or None, default=None
        A second file that holds the target: CLS, a plain list, or a table of samples.
    transpose : bool, default=False
        Whether the file has a row for each feature, and a column for each sample.
    drop : sequence of str, default=()
        Columns to leave out.
    task : {"auto", "classification", "regression"}, default="auto"
        Whether the target is a class or a number. "auto" takes text as classes, and also up to ten
        different numbers, unless they are counts: 0, 1, 2, 3, 4 and so on, of which the largest is
        in under 1 row in 25.
    group : str or None, default=None
        A column whose equal values mark rows that belong together, such as one patient's.
        Cross-validation never splits them. None takes an identifier that repeats, if it has at
        least ten values; drop that column to have no groups.
    keep : sequence of str, default=()
        Columns to use as features, though they look like identifiers or free text.
    likelihood : str or CustomLikelihood, default="auto"
        For a number: "normal", "poisson", "negative_binomial", "lognormal", "gamma" or "tweedie".
        "auto" chooses, and the first of the `notes` says which and why.
    weight : str or None, default=None
        A column of the rows' weights. They are relative, unless they are the counts of a table of
        frequencies.
    exposure : str or None, default=None
        A column with the time or the size over which each row's count or amount was gathered.
        A row with an exposure of 0, like one with a weight of 0, is left out.
    time : str or None, default=None
        A column of numbers or dates. Each fold then predicts later rows from earlier ones.

    Returns
    -------
    Dataset
        Its `notes` list what was done to the table, and its `warnings` what may mislead.

    Raises
    ------
    DataError
        If the file cannot be used. The message gives the cause and the remedy.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from jumpforest.engine import read_dataset
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "trial.csv")
    ...     _ = path.write_text("age,dose,outcome\n61,2,ill\n47,1,well\n55,3,ill\n39,1,well\n")
    ...     data = read_dataset(path, "outcome")
    >>> data.feature_names, data.class_names
    (('age', 'dose'), ('ill', 'well'))
    """
    table = open_table(path, labels, transpose=transpose)
    dropped, kept = ((names,) if isinstance(names, str) else tuple(names) for names in (drop, keep))
    roles = {"group": group, "weight": weight, "exposure": exposure, "time": time}
    return table.to_dataset(
        target, drop=dropped, keep=kept, task=task, likelihood=likelihood, **roles
    )
