"""A probability as it is reported."""

from typing import NamedTuple


class Estimate(NamedTuple):
    probability: float
    error: float | None = None
    """Its Monte Carlo standard error, which a file of format 2 does not hold."""

    def __str__(self) -> str:
        return f"{self.probability:.2f}" + ("" if self.error is None else f" ± {self.error:.2f}")
