"""Opens the explorer from Python: in a script, a shell or a notebook."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from jumpforest.explorer.serving.options import LOOPBACK, ServerOptions
from jumpforest.explorer.serving.running import RunningExplorer

# The engine and Panel take seconds to import, which `jumpforest --help` should not wait for.
if TYPE_CHECKING:
    from jumpforest.engine.forest.plugins.bundle import Plugins
    from jumpforest.explorer.session.workspace import Given


def start_explorer(given: "Given", plugins: "Plugins", options: ServerOptions) -> RunningExplorer:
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
    curve: Any = None,
    x: Any = None,
    y: Any = None,
) -> RunningExplorer:
    """Serve the explorer from a background thread. In a notebook, the result shows the app.

    Parameters
    ----------
    source : CustomSampler, RunRecord, Dataset, Chain, fitted estimator or path, optional
        What every visitor sees first: a sampler, any record, a table, a `Chain` with its plug-ins
        at its present step, a chain of a fitted estimator, or a file that holds a run. By default,
        the paper's synthetic example.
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
        Moves, energies and a loss for every run that is started in the app, and samplers for its
        menu: classes, instances, or the paths of files that define them.
    curve : callable, optional
        For another program's record: what a draw's components predict, as ``curve(components, x)``.
    x, y : array, optional
        The places of the data, or just the two ends of the axis; and the data, to draw beneath.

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
    from jumpforest.engine.runs.frames import RunRecord
    from jumpforest.engine.runs.predictions import with_fit
    from jumpforest.engine.samplers.harness import Harness

    options, own = ServerOptions(address, port, origins, prefix, processes), gather_plugins(plugins)
    given = None if source is None else _opening(source, chain, own)
    if isinstance(given, Harness):
        own = replace(own, samplers=(given, *own.samplers))
    if not (curve is None and x is None and y is None):
        if not isinstance(given, RunRecord):
            raise TypeError("`curve`, `x` and `y` are for the record of another program's run.")
        given = with_fit(given, curve, x, y)
    return start_explorer(given, own, options)


def _opening(source: Any, chain: int, plugins: "Plugins") -> "Given":
    from jumpforest.engine import Chain, CustomSampler, Dataset, RunRecord, read_record
    from jumpforest.engine.forest.chain.driver import run_of
    from jumpforest.engine.samplers.harness import Harness
    from jumpforest.engine.storage.opening import open_path
    from jumpforest.engine.storage.saved import SavedRun
    from jumpforest.engine.user_code import of_kind
    from jumpforest.explorer.session.project import Opening

    if of_kind([source], CustomSampler):
        return Harness(source)
    if isinstance(source, RunRecord) and source.is_of_any_sampler:
        return source
    if isinstance(source, Dataset):
        return Opening.of(source, plugins=plugins)
    if isinstance(source, Chain | RunRecord):
        dataset, run = run_of(source)
        if isinstance(source, Chain):  # It keeps no record, so its past is found by a replay.
            return Opening(dataset, run.recipe, run.n_steps, expected=run)
        return Opening(dataset, run.recipe, run.n_steps, past=run.past)
    if isinstance(source, str | os.PathLike):
        found = open_path(source, plugins)
        if isinstance(found, SavedRun):
            return Opening.of_saved(found)
        return found if isinstance(found, RunRecord) else read_record(source)
    if not hasattr(source, "recipes_"):
        raise TypeError(
            "explore takes a sampler, a record, a Dataset, a Chain, a fitted estimator of "
            f"jumpforest's, or the path of a run. This {type(source).__name__} is none of them."
        )
    if not 0 <= chain < len(source.recipes_):
        raise ValueError(f"chain must be from 0 to {len(source.recipes_) - 1}, not {chain}.")
    return Opening(source.dataset_, source.recipes_[chain], source.n_steps_[chain])
