"""Writes draws as the netCDF file that ArviZ opens."""

import io
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.phrases import install_command


def obstacle() -> str:
    """Why nothing can be exported, if that is so."""
    return "" if find_spec("h5py") else f"Exporting needs a library. Run: {install_command('h5py')}"


def to_netcdf(
    variables: Mapping[str, Floats],
    n_warm: int,
    attributes: Mapping[str, Any],
    features: Sequence[str] | None = None,
) -> bytes:
    """Groups `posterior` and `warmup_posterior`. A variable is by chain, draw and any feature."""
    import h5netcdf
    import h5py

    n_chains, n_draws = next(iter(variables.values())).shape
    buffer = io.BytesIO()
    with h5netcdf.File(buffer, "w") as file:
        for name, draws in (
            ("warmup_posterior", np.arange(n_warm)),
            ("posterior", np.arange(n_warm, n_draws)),
        ):
            if not len(draws):
                continue
            labels = {"chain": np.arange(n_chains), "draw": np.arange(len(draws))}
            if features is not None:
                labels["feature"] = np.array(features, dtype=object)
            group = file.create_group(name)
            group.attrs.update({"inference_library": "jumpforest", **attributes})
            group.dimensions = {axis: len(values) for axis, values in labels.items()}
            for axis, values in labels.items():
                kind = h5py.string_dtype() if values.dtype == object else values.dtype
                group.create_variable(axis, (axis,), kind)[:] = values
            for variable, paths in variables.items():
                key = variable.replace("/", " per ")  # A slash would begin a group.
                group.create_variable(key, tuple(labels)[: paths.ndim], data=paths[:, draws])
    return buffer.getvalue()


def to_arviz(content: bytes) -> Any:
    if not find_spec("xarray"):
        raise ImportError(f"This needs ArviZ. Run: {install_command('arviz')}")
    import xarray

    with xarray.open_datatree(io.BytesIO(content), engine="h5netcdf") as tree:
        return tree.load()
