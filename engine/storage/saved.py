"""Saving and opening runs: a chain as it stood, a finished selection, or one in progress."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any

from jumpforest.engine.forest.chain.chain import Chain, ChainState
from jumpforest.engine.forest.chain.progress import ChainProgress
from jumpforest.engine.forest.chain.recipe import Branch, Recipe
from jumpforest.engine.forest.plugins.bundle import NO_PLUGINS, Plugins
from jumpforest.engine.forest.plugins.files import gather_plugins
from jumpforest.engine.selection.results.result import Result
from jumpforest.engine.selection.results.state import SelectionState
from jumpforest.engine.storage import records
from jumpforest.engine.storage.archive import pack, unpack
from jumpforest.engine.storage.selections import read_selection, write_selection
from jumpforest.engine.tables.dataset import DataError, Dataset, with_columns
from jumpforest.engine.tables.reading import FilePath, read_file

SUFFIX = ".jumpforest"


@dataclass(frozen=True, eq=False)
class SavedRun:
    dataset: Dataset
    chain: ChainProgress
    """The live chain, or else the first chain of the result."""
    result: Result | None
    missing_classifier: str | None = None
    """The classifier that drove the chain, as it prints. Its code is not in the file."""
    missing_plugins: tuple[str, ...] = ()
    branches: tuple[Branch, ...] = ()

    @property
    def opening(self) -> tuple[Dataset, Recipe, int]:
        if self.missing_plugins:
            raise DataError(
                f"The run needs plug-ins that are not loaded: {', '.join(self.missing_plugins)}. "
                "A saved run holds no code. Start the app with --plugin FILE.py or, in Python, "
                "pass plugins=."
            )
        if self.missing_classifier:
            raise DataError(
                f"The run's chain was driven by the classifier {self.missing_classifier}, whose "
                "code a saved run cannot hold. In Python, give it to open_run or resume_chain as "
                "classifier=."
            )
        return self.dataset, self.chain.recipe, self.chain.n_steps

    def with_classifier(self, classifier: Any) -> "SavedRun":
        if classifier is None:
            return self
        if (given := records.classifier_name(classifier)) != self.missing_classifier:
            used = self.missing_classifier or "a built-in loss"
            raise DataError(f"The run's chain was driven by {used}, and not by {given}.")
        recipe = replace(self.chain.recipe, classifier=classifier)
        return replace(self, chain=replace(self.chain, recipe=recipe), missing_classifier=None)


def run_file(
    dataset: Dataset,
    recipe: Recipe,
    state: ChainState,
    history: Mapping[str, Any] | None = None,
    result: Result | None = None,
    branches: Sequence[Branch] = (),
) -> bytes:
    """A live chain, and perhaps a result on the same table, whose columns may be reordered."""
    live = records.write_chain(ChainProgress(recipe, state.n_steps, 0, state))
    others = [[name, records.write_recipe(kept), n_steps] for name, kept, n_steps in branches]
    return _pack(dataset, result, live=live, history=history, branches=others)


def result_file(result: Result) -> bytes:
    return _pack(result.dataset, result)


def checkpoint_file(fingerprint: str, state: SelectionState) -> bytes:
    """It leaves the data out, so it is quick to write and keeps no copy of the user's table."""
    return pack(_document(fingerprint, state))


def _pack(dataset: Dataset, result: Result | None, **parts: Any) -> bytes:
    document = _document(records.fingerprint(dataset), result.work if result else None)
    if result and result.dataset is not dataset:
        places = {name: place for place, name in enumerate(dataset.feature_names)}
        document["columns"] = [places[name] for name in result.dataset.feature_names]
    return pack(document | {"data": records.write_dataset(dataset)} | parts)


def _document(fingerprint: str, state: SelectionState | None) -> dict[str, Any]:
    chains = state.ranking.chains if state and state.ranking else ()
    return dict.fromkeys(("data", "live", "history", "columns")) | {
        "written_by": f"jumpforest {version('jumpforest')}",
        "fingerprint": fingerprint,
        # The ranking has taken all that is needed from the draws.
        "chains": [records.write_chain(replace(chain, draws=())) for chain in chains],
        "selection": state and write_selection(state),
    }


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except DataError:
        raise
    except Exception as error:  # A damaged archive can fail in any of its parts, in any way.
        raise DataError("The saved run is damaged or cut short, and cannot be opened.") from error


def _selection(
    document: dict[str, Any], dataset: Dataset, plugins: Plugins = NO_PLUGINS
) -> SelectionState:
    n_columns = dataset.X.shape[1]
    chains = tuple(records.read_chain(chain, n_columns, plugins) for chain in document["chains"])
    return read_selection(document["selection"], chains, dataset)


def _check_fingerprint(document: dict[str, Any], dataset: Dataset) -> None:
    if document["fingerprint"] != records.fingerprint(dataset):
        raise DataError("The data is not what the run was made on: its fingerprint differs.")


def read_run(content: bytes, plugins: Plugins = NO_PLUGINS) -> SavedRun:
    with _refusing_damage():
        document = unpack(content)
        if document["data"] is None:
            raise DataError(
                "The file is the checkpoint of an unfinished selection, and holds no data. "
                "Run the same jumpforest select again to finish it."
            )
        dataset, result = records.read_dataset(document["data"], plugins), None
        _check_fingerprint(document, dataset)
        if document["selection"]:
            order = document.get("columns")
            ordered = with_columns(dataset, order) if order else dataset
            result = Result(ordered, _selection(document, ordered, plugins))
            result.verdict()  # It reads every part, so damage shows here and not on the page.
        # Format 1 kept a live chain in the place of a result's.
        chain = document.get("live") or document["chains"][0]
        progress = records.read_chain(chain, dataset.X.shape[1], plugins)
        others = document.get("branches", ())
        branches = tuple(
            Branch(str(a), records.read_recipe(b, plugins), int(c)) for a, b, c in others
        )
        needed = {
            name for each in (chain, *(b for _, b, _ in others)) for name in each.get("plugins", ())
        }
        missing = tuple(sorted(needed - set(plugins.names)))
        return SavedRun(dataset, progress, result, chain.get("classifier"), missing, branches)


def read_checkpoint(content: bytes, dataset: Dataset) -> SelectionState:
    with _refusing_damage():
        document = unpack(content)
        _check_fingerprint(document, dataset)
        if document["selection"] is None:
            raise DataError("The file holds a chain, and no selection.")
        return _selection(document, dataset)


def open_run(
    path: FilePath, *, classifier: Any = None, plugins: Iterable[Any] = ()
) -> tuple[Dataset, Recipe, int]:
    """The data of a saved run, the recipe that repeats it, and the step that it had reached.

    Parameters
    ----------
    path : str or path
        A file that the app or ``jumpforest select --save`` wrote.
    classifier : scikit-learn classifier, optional
        The one that drove the chain, if any did. A file holds no code, so it only names it.
    plugins : list
        The same for its moves, energies and loss: classes, instances, or the paths of their files.

    Examples
    --------
    >>> from pathlib import Path
    >>> from jumpforest.engine import Settings, load_dataset
    >>> toy, recipe = load_dataset("toy"), Recipe(7, Settings())
    >>> _ = Path("toy.jumpforest").write_bytes(run_file(toy, recipe, recipe.start(toy).state))
    >>> data, recipe, step = open_run("toy.jumpforest")
    >>> data.X.shape[1], recipe.seed, step
    (3, 7, 0)
    """
    return read_run(read_file(path), gather_plugins(plugins)).with_classifier(classifier).opening


def resume_chain(path: FilePath, *, classifier: Any = None, plugins: Iterable[Any] = ()) -> Chain:
    """The chain of a saved run as it stood. Its next steps are those of an unbroken run.

    Parameters
    ----------
    path, classifier, plugins
        As for `open_run`.

    Examples
    --------
    >>> from pathlib import Path
    >>> from jumpforest.engine import Settings, load_dataset
    >>> toy, recipe = load_dataset("toy"), Recipe(7, Settings())
    >>> _ = Path("toy.jumpforest").write_bytes(run_file(toy, recipe, recipe.start(toy).state))
    >>> resume_chain("toy.jumpforest").step().number
    1
    """
    run = read_run(read_file(path), gather_plugins(plugins)).with_classifier(classifier)
    dataset, recipe, step = run.opening
    chain = recipe.start(dataset)
    chain.settings = recipe.settings_after(step)
    if run.chain.state:
        chain.state = run.chain.state
    return chain
