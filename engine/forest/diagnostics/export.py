"""Writes the draws as the netCDF file that ArviZ opens."""

import io
import json
from importlib.util import find_spec

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.forest.diagnostics.ensemble import Ensemble
from jumpforest.engine.tables.phrases import install_command


def obstacle() -> str:
    """Why nothing can be exported, if that is so."""
    return "" if find_spec("h5py") else f"Exporting needs a library. Run: {install_command('h5py')}"


def to_netcdf(ensemble: Ensemble, paths: list[Floats], feature_names: list[str]) -> bytes:
    """Groups `posterior` and `warmup_posterior`, with `loss`, `n_trees` and `weight`.

    Their attributes name the data, and give the settings and the seeds as JSON.
    """
    import h5netcdf
    import h5py

    loss, size, *weights = paths
    by_feature = np.reshape(weights, (len(weights), *loss.shape)).transpose(1, 2, 0)
    variables = {"loss": loss, "n_trees": size, "weight": by_feature}
    n_draws = loss.shape[1] // 2
    labels = {
        "chain": np.arange(len(loss)),
        "draw": np.arange(n_draws),
        "feature": np.array(feature_names, dtype=object),
    }
    classifier = ensemble.recipe.classifier
    attributes = {
        "inference_library": "jumpforest",
        "data": ensemble.dataset.name,
        "settings": json.dumps(ensemble.recipe.settings.as_dict()),
        "seeds": json.dumps(ensemble.seeds),
        "plugins": json.dumps(ensemble.recipe.plugins.names),
        "steps_per_draw": ensemble.thinning,
    } | ({} if classifier is None else {"classifier": repr(classifier)})
    buffer = io.BytesIO()
    with h5netcdf.File(buffer, "w") as file:
        for name, draws in (
            ("warmup_posterior", slice(n_draws)),
            ("posterior", slice(n_draws, None)),
        ):
            group = file.create_group(name)
            group.attrs.update(attributes)
            group.dimensions = {axis: len(values) for axis, values in labels.items()}
            for axis, values in labels.items():
                kind = h5py.string_dtype() if values.dtype == object else values.dtype
                group.create_variable(axis, (axis,), kind)[:] = values
            for variable, values in variables.items():
                group.create_variable(variable, tuple(labels)[: values.ndim], data=values[:, draws])
    return buffer.getvalue()
