"""A chain's settings as they stand in a saved file, and back."""

from dataclasses import asdict, fields
from typing import Any

from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.tables.dataset import DataError

_BEFORE_THEY_EXISTED: dict[str, Any] = {
    "local_ratio": 0.0,
    "hinges": False,
    "ramps": False,
    "fine_thresholds": False,
    "sparse_columns": False,
    "most_trees": 150,
    "corrected_law": False,
    "random_intercepts": False,
    "ignore_slips": False,
}


def write_settings(settings: Settings) -> dict[str, Any]:
    return asdict(settings)


def read_settings(values: dict[str, Any]) -> Settings:
    """A setting that was added since the file was written takes the value that repeats its run."""
    if unknown := sorted(set(values) - {field.name for field in fields(Settings)}):
        raise DataError(
            f"The run was saved by a newer jumpforest, with the setting {unknown[0]!r}. "
            "Update jumpforest to open it."
        )
    return Settings(
        **(_BEFORE_THEY_EXISTED if values.get("objective") == "evidence" else {}) | values
    )
