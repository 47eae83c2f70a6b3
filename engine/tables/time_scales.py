"""Dates and durations as numbers, and those numbers as text again."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np

from jumpforest.engine.arrays import Floats

DAY = 86_400
"""In seconds."""


class TimeScale(NamedTuple):
    """What a column's numbers count: days since 1970 began, or the days or seconds of durations."""

    kind: Literal["date", "duration"]
    has_whole_days: bool
    is_day_first: bool | None = None
    """How 01/02/2024 is read, if the training rows showed it."""

    @property
    def unit(self) -> str:
        return "days" if self.kind == "date" or self.has_whole_days else "seconds"

    @property
    def seconds(self) -> int:
        """In one unit."""
        return DAY if self.unit == "days" else 1

    def numbers(self, seconds: Floats) -> Floats:
        return np.floor(seconds / DAY) if self.has_whole_days else seconds / self.seconds

    def values(self, numbers: Any) -> Any:
        """As NumPy's dates or durations."""
        milliseconds = np.rint(numbers * 1000 * self.seconds)
        return milliseconds.astype(np.int64).astype("M8[ms]" if self.kind == "date" else "m8[ms]")

    def text(self, number: float) -> str:
        """Such as 2024-01-31, 2024-01-31 08:30, 12 days or 1:30:00."""
        if self.kind == "duration":
            return self.length(number)
        text = str(self.values(number)).removesuffix(".000").removesuffix(":00")
        return text.removesuffix("T00:00").replace("T", " ")

    def length(self, number: float) -> str:
        """A difference between two values."""
        if self.unit == "days":
            return f"{number:.12g} {'day' if number == 1 else 'days'}"
        minutes, seconds = divmod(abs(number), 60)
        text = (
            f"{'-' if number < 0 else ''}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
        )
        return text.removesuffix(".000")

    def bound(self, sign: str, number: float) -> tuple[str, str]:
        """The same comparison, with a whole day if the column has no others."""
        if not self.has_whole_days:
            return sign, self.text(number)
        if sign == ">":
            return "≥", self.text(math.floor(number) + 1)
        return sign, self.text(math.floor(number) if sign == "≤" else math.ceil(number))
