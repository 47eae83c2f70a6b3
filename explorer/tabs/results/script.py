"""Python that repeats a result. Users' text enters it only through `ascii`, as a literal."""

import re
from pathlib import PurePath

from jumpforest.engine.selection.fitting.request import SAVED
from jumpforest.engine.selection.results.result import Result
from jumpforest.engine.storage.archive import SUFFIX
from jumpforest.explorer.session.scripts import data_source, settings_source


def file_name(result: Result, ending: str) -> str:
    """A name for a download that tells the data and the request, such as wine-…-ranking.csv."""
    request, data = result.work.request, re.sub(r"\W+", "_", PurePath(result.dataset.name).stem)
    parts = [data[:60], result.ranking.objective]
    counts = vars(request) | {"chains": len(result.ranking.chains)}
    parts += [f"{name}{counts[name]}" for name in ("top", "chains", "folds", "seed")]
    if not request.products:
        parts.append("singles")
    if request.settings:
        parts.append("custom")
    if request.max_time:
        parts.append("timed")
    return "-".join(parts) + ending


def python_script(result: Result, key: str = "") -> str:
    """`key` is the data set's name in the catalogue, if it is known to be unchanged."""
    request = result.work.request
    reader, source, where = data_source(result.dataset, key, file_name(result, SUFFIX))
    values = {name: getattr(request, name) for name in SAVED if name != "plugins"}
    arguments = {name: ascii(value) for name, value in values.items() if value is not None}
    for kind, argument in (("move", "moves"), ("energy", "energies"), ("loss", "loss")):
        if any(name.startswith(kind) for name in request.plugins):
            arguments[argument] = "..."
    own = f"# In place of each ..., give your own: {request.plugins!a}\n" if request.plugins else ""
    if request.settings:
        arguments["settings"] = settings_source(request.settings)
        reader = f"Settings, {reader}"
    return (
        f"# Run this in {where}.\n{own}"
        f"from jumpforest.engine import {reader}, select_features\n\n"
        f"data = {source}\n"
        f"result = select_features(data, {', '.join(map('='.join, arguments.items()))})\n"
        "print(result.table().to_string(index=False))\n"
        'print(*result.verdict(), sep="\\n")\n'
    )
