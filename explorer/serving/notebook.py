"""Opens the explorer from Python: in a script, a shell or a notebook."""

import os
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from jumpforest.explorer.serving.options import LOOPBACK, ServerOptions
from jumpforest.explorer.serving.running import RunningExplorer

# The engine and Panel take seconds to import, which `jumpforest --help` should not wait for.
if TYPE_CHECKING:
    from jumpforest.engine.forest.plugins.bundle import Plugins
    from jumpforest.explorer.session.project import Opening


def start_explorer(
    given: "Opening | None", plugins: "Plugins", options: ServerOptions
) -> RunningExplorer:
    if options.processes == 1:
        from jumpforest.explorer.serving.server import start_server

        return RunningExplorer(partial(start_server, given, plugins), options)
    from jumpforest.explorer.serving.processes import start_processes

    return RunningExplorer(partial(start_processes, given, plugins), options)


def explore(
    source: Any = None,
    *,
    chain: int = 0,
    port: int = 0,
    address: str = LOOPBACK,
    origins: Sequence[str] = (),
    prefix: str = "",
    processes: int = 1,
    plugins: Sequence[Any] = (),
) -> RunningExplorer:
    """Serve the explorer from a background thread. In a notebook, the result shows the app.

    Parameters
    ----------
    source : Dataset, Chain, RunRecord, fitted estimator or path, optional
        What every visitor sees first: a table, a `Chain` with its plug-ins at its present step,
        what `Chain.run` returned, a chain of a fitted estimator, or a saved run. By default, the
        paper's synthetic example.
    chain : int, default=0
        Which of an estimator's chains is replayed.
    port : int, default=0
        The port to listen on. 0 takes any free one.
    address : str, default="127.0.0.1"
        The interface to listen on. "0.0.0.0" lets other machines in, and there is no login.
    origins : str or sequence of str, default=()
        What other machines type to reach this one, such as "lab.example.org:5006" or, behind a
        proxy, "https://example.org".
    prefix : str, default=""
        The path under which the app is served, such as "/jumpforest".
    processes : int, default=1
        Server processes, between which the visitors are shared. 0 starts one for each core. If
        there are several, they listen on the ports after `port`, which redirects to them.
    plugins : list
        Moves, energies and a loss for every run that is started in the app: classes, instances,
        or the paths of files that define them.

    Returns
    -------
    RunningExplorer
        Its `url` is the app's address, `wait()` keeps a script alive until Ctrl-C, and `stop()`
        ends the server.

    Examples
    --------
    >>> from jumpforest.engine import load_dataset
    >>> app = explore(load_dataset("wine"))
    >>> app.url.startswith("http://localhost:")
    True
    >>> app.stop()
    """
    from jumpforest.engine.forest.plugins.files import gather_plugins

    options, own = ServerOptions(address, port, origins, prefix, processes), gather_plugins(plugins)
    return start_explorer(None if source is None else _opening(source, chain, own), own, options)


def _opening(source: Any, chain: int, plugins: "Plugins") -> "Opening":
    from jumpforest.engine import Chain, Dataset
    from jumpforest.engine.forest.chain.driver import run_of
    from jumpforest.engine.runs.frames import RunRecord
    from jumpforest.engine.storage.saved import read_run
    from jumpforest.engine.tables.files import read_file
    from jumpforest.explorer.session.project import Opening

    if isinstance(source, Dataset):
        return Opening.of(source, plugins=plugins)
    if isinstance(source, Chain | RunRecord):
        dataset, run = run_of(source)
        if isinstance(source, Chain):  # It keeps no record, so its past is found by a replay.
            return Opening(dataset, run.recipe, run.n_steps, expected=run)
        return Opening(dataset, run.recipe, run.n_steps, past=run.past)
    if isinstance(source, str | os.PathLike):
        return Opening.of_saved(read_run(read_file(source), plugins))
    if not hasattr(source, "recipes_"):
        raise TypeError(
            "explore takes a Dataset, a Chain or its record, a fitted estimator of jumpforest's, "
            f"or the path of a saved run. This {type(source).__name__} is none of them."
        )
    if not 0 <= chain < len(source.recipes_):
        raise ValueError(f"chain must be from 0 to {len(source.recipes_) - 1}, not {chain}.")
    return Opening(source.dataset_, source.recipes_[chain], source.n_steps_[chain])
