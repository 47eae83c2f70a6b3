"""Saving and opening runs: a chain as it stood, a finished selection, or one in progress."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any

from jumpforest.engine.errors import DataError
from jumpforest.engine.forest.chain.chain import Chain
from jumpforest.engine.forest.chain.driver import Branch, Past
from jumpforest.engine.forest.chain.recipe import Recipe
from jumpforest.engine.forest.plugins.bundle import NO_PLUGINS, Plugins
from jumpforest.engine.forest.plugins.files import gather_plugins
from jumpforest.engine.runs.thinning import LARGEST_RECORD
from jumpforest.engine.selection.results.result import Result
from jumpforest.engine.selection.results.state import SelectionState
from jumpforest.engine.storage import draws, records, runs
from jumpforest.engine.storage.archive import pack, refusing_damage, unpack
from jumpforest.engine.storage.old_results import migrated
from jumpforest.engine.storage.selections import read_selection, write_selection
from jumpforest.engine.tables.dataset import Dataset, with_columns
from jumpforest.engine.tables.files import FilePath, read_file

_LARGEST_RECORDS = 256 * 2**20
"""Of all the runs in one file, in bytes."""


@dataclass(frozen=True, eq=False)
class SavedRun:
    dataset: Dataset
    run: Branch
    """The live chain, or else the first chain of the result."""
    step: int
    """That which was on screen. The run may go further."""
    result: Result | None = None
    branches: Sequence[Branch] = ()

    def to_bytes(self) -> bytes:
        """The result's columns may be in another order than the table's."""
        dataset, result = self.dataset, self.result
        document = _document(records.fingerprint(dataset), result.work if result else None)
        if result and result.dataset is not dataset:
            places = {name: place for place, name in enumerate(dataset.feature_names)}
            document["columns"] = [places[name] for name in result.dataset.feature_names]
        most_bytes = min(LARGEST_RECORD, _LARGEST_RECORDS / (1 + len(self.branches)))
        live, *others = (runs.write_run(r, dataset, most_bytes) for r in (self.run, *self.branches))
        parts = {"data": records.write_dataset(dataset), "branches": others}
        return pack(document | parts | {"live": live | {"step": self.step}})


def result_file(result: Result) -> bytes:
    run = first_chain(result)
    return SavedRun(result.dataset, run, run.n_steps, result).to_bytes()


def first_chain(result: Result) -> Branch:
    """A result keeps the last state of each chain, and not its path."""
    chain = result.ranking.chains[0]
    assert chain.state
    past = Past.of_state(result.dataset, chain.recipe, chain.state, "result")
    return Branch("", chain.recipe, chain.n_steps, past)


def checkpoint_file(fingerprint: str, state: SelectionState) -> bytes:
    """It leaves the data out, so it is quick to write and keeps no copy of the user's table."""
    return pack(_document(fingerprint, state))


def _document(fingerprint: str, state: SelectionState | None) -> dict[str, Any]:
    chains = state.ranking.chains if state and state.ranking else ()
    return dict.fromkeys(("data", "live", "columns")) | {
        "written_by": f"jumpforest {version('jumpforest')}",
        "fingerprint": fingerprint,
        # The ranking has taken all that is needed from the draws.
        "chains": [records.write_chain(replace(chain, draws=())) for chain in chains],
        "selection": state and write_selection(state),
    }


def _selection(
    document: dict[str, Any], dataset: Dataset, plugins: Plugins = NO_PLUGINS
) -> SelectionState:
    n_columns = dataset.X.shape[1]
    chains = tuple(records.read_chain(chain, n_columns, plugins) for chain in document["chains"])
    return read_selection(document["selection"], chains, dataset, plugins)


def _check_fingerprint(document: dict[str, Any], dataset: Dataset) -> None:
    if document["fingerprint"] != records.fingerprint(dataset):
        raise DataError("The data is not what the run was made on: its fingerprint differs.")


def read_run(content: bytes, plugins: Plugins = NO_PLUGINS) -> SavedRun:
    with refusing_damage():
        return run_in(unpack(content), plugins)


def run_in(document: dict[str, Any], plugins: Plugins = NO_PLUGINS) -> SavedRun:
    with refusing_damage():
        if draws.KEY in document:
            raise DataError(
                "The file holds the run of another sampler, and no table or forest. Open it with "
                "read_record, jumpforest diagnose or jumpforest serve."
            )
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
            work = _selection(document, ordered, plugins)
            result = Result(ordered, work if document["format"] >= 4 else migrated(work, ordered))
            result.verdict()  # It reads every part, so damage shows here and not on the page.
        if document["format"] >= 4:
            live = document["live"]
            run, *others = (
                runs.read_run(r, dataset, plugins) for r in (live, *document["branches"])
            )
            return SavedRun(dataset, run, min(int(live["step"]), run.n_steps), result, others)
        # Format 1 kept a live chain in the place of a result's.
        chain = document.get("live") or document["chains"][0]
        run = runs.read_old_run(chain, document.get("history"), dataset, plugins)
        others = [
            Branch(str(name), records.read_recipe(recipe, plugins), int(n_steps))
            for name, recipe, n_steps in document.get("branches", ())
        ]
        return SavedRun(dataset, run, run.n_steps, result, others)


def read_checkpoint(
    content: bytes, dataset: Dataset, plugins: Plugins = NO_PLUGINS
) -> SelectionState:
    with refusing_damage():
        document = unpack(content)
        _check_fingerprint(document, dataset)
        if document["selection"] is None:
            raise DataError("The file holds a chain, and no selection.")
        return _selection(document, dataset, plugins)


def open_run(
    path: FilePath, *, classifier: Any = None, plugins: Iterable[Any] = ()
) -> tuple[Dataset, Recipe, int]:
    """The data of a saved run, its seed and settings, and the last step that it had made.

    Parameters
    ----------
    path : str or path
        A file that the app or ``jumpforest select --save`` wrote.
    classifier : scikit-learn classifier, optional
        The one that drove the chain, if any did. A file holds no code, so it only names it.
    plugins : list
        The same for its moves, energies and loss: classes, instances, or the paths of their files.
        Without them the recipe cannot start a chain.

    Examples
    --------
    >>> from pathlib import Path
    >>> from jumpforest.engine import load_dataset
    >>> from jumpforest.engine.forest.chain.driver import run_of
    >>> toy, run = run_of(Chain(load_dataset("toy"), seed=7).run(3))
    >>> _ = Path("toy.jumpforest").write_bytes(SavedRun(toy, run, 3).to_bytes())
    >>> data, recipe, step = open_run("toy.jumpforest")
    >>> data.X.shape[1], recipe.seed, step
    (3, 7, 3)
    """
    dataset, run = _opened(path, classifier, plugins)
    return dataset, run.recipe, run.n_steps


def resume_chain(path: FilePath, *, classifier: Any = None, plugins: Iterable[Any] = ()) -> Chain:
    """The chain of a saved run at its last step. Its next steps are those of an unbroken run.

    Parameters
    ----------
    path, classifier, plugins
        As for `open_run`.

    Examples
    --------
    >>> from pathlib import Path
    >>> from jumpforest.engine import load_dataset
    >>> from jumpforest.engine.forest.chain.driver import run_of
    >>> toy, run = run_of(Chain(load_dataset("toy"), seed=7).run(3))
    >>> _ = Path("toy.jumpforest").write_bytes(SavedRun(toy, run, 3).to_bytes())
    >>> resume_chain("toy.jumpforest").step().number
    4
    """
    dataset, run = _opened(path, classifier, plugins)
    chain = run.recipe.start(dataset)
    chain.settings = run.recipe.settings_after(run.n_steps)
    if run.past:
        chain.state = run.past.state
    return chain


def _opened(path: FilePath, classifier: Any, plugins: Iterable[Any]) -> tuple[Dataset, Branch]:
    saved = read_run(read_file(path), gather_plugins(plugins))
    run = saved.run
    if run.past and run.past.caution:
        warnings.warn(run.past.caution, stacklevel=3)
    if classifier is not None:
        given, used = records.classifier_name(classifier), run.recipe.classifier
        if given != repr(used):
            used = used or "a built-in loss"
            raise DataError(f"The run's chain was driven by {used}, and not by {given}.")
        run = run._replace(recipe=replace(run.recipe, classifier=classifier))
    return saved.dataset, run
