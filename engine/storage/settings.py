"""A chain's settings as they stand in a saved file, and back."""

from typing import Any

from jumpforest.engine.errors import DataError
from jumpforest.engine.forest.settings import SETTING_TYPES, Settings, field_values

_RETIRED = frozenset({"corrected_law", "fine_thresholds", "ignore_slips"})
"""Settings that saved files hold, and `Settings` no longer has. Add any that is deleted."""


def write_settings(settings: Settings) -> dict[str, Any]:
    return field_values(settings)


def read_settings(stored: dict[str, Any]) -> Settings:
    """A retired setting is dropped, and one that the file lacks takes its default."""
    values = {name: value for name, value in stored.items() if name not in _RETIRED}
    if unknown := sorted(values.keys() - SETTING_TYPES.keys()):
        raise DataError(
            f"The run was saved by a newer jumpforest, with the setting {unknown[0]!r}. "
            "Update jumpforest to open it."
        )
    if values.get("objective") == "evidence":
        values.setdefault("least_rows", 1)  # Before format 4, a stored tree may hold on one row.
    return Settings(**values)
