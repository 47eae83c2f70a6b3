"""The progress bar of a check or a run. A short one shows none."""

from typing import Any

from tqdm import tqdm


def progress_bar(total: int, unit: str, is_wanted: bool) -> Any:
    return tqdm(
        total=total,
        unit=f" {unit}",
        unit_scale=True,
        delay=1,
        mininterval=0.5,
        leave=False,
        disable=not is_wanted,
    )
