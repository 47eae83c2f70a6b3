"""A run of any sampler as it stands in a saved file, and back. These keys are the format.

A state may be any object, and a file holds no code, so none is stored.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from jumpforest.engine.errors import DataError
from jumpforest.engine.runs.frames import RunRecord
from jumpforest.engine.runs.info import RunInfo
from jumpforest.engine.samplers.recipe import SamplerRecipe
from jumpforest.engine.storage.archive import pack, require
from jumpforest.engine.storage.chains import read_chain_record, write_chain_record

KEY = "sampler_run"

_ARRAYS = "size_prior", "published", "grid", "observed"


def record_file(record: RunRecord) -> bytes:
    if not record.is_of_any_sampler:
        raise DataError("This is a run of our own chain. Save it from the app, with its table.")
    recipe, written = record.source, None
    if isinstance(recipe, SamplerRecipe):
        written = {"name": recipe.name, "seed": recipe.seed, "changes": recipe.changes}
    chains = [write_chain_record(own) | {"curves": own.curves} for own in record.chains]
    info = vars(record.info) | {"rates": dict(record.info.rates)}
    return pack({KEY: {"chains": chains, "info": info, "recipe": written}})


def read_draws(document: dict[str, Any]) -> RunRecord:
    written, recipe, chains = document[KEY], None, []
    own = written["info"]
    info = RunInfo(
        str(own["name"]),
        tuple(map(str, own["notes"])),
        bool(own["is_ensemble"]),
        {name: float(rate) for name, rate in own["rates"].items()},
        labels=(str(own["labels"][0]), str(own["labels"][1])),
        **{name: np.asarray(own[name], np.float64) for name in _ARRAYS},
    )
    for chain in written["chains"]:
        record = replace(read_chain_record(chain, n_points=len(info.grid)), curves=chain["curves"])
        require(record.curves.dtype == record.layout.curve_row)
        require(bool(np.isfinite(record.components["parameters"]).all()))
        chains.append(record)
    require(len({(chain.layout.numbers, chain.layout.parameters) for chain in chains}) == 1)
    if own := written["recipe"]:
        changes = tuple((int(step), dict(values)) for step, values in own["changes"])
        recipe = SamplerRecipe(str(own["name"]), int(own["seed"]), changes)
    return RunRecord(chains, source=recipe, info=info)
