"""A sampler, with the seed and the values of its knobs."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from jumpforest.engine.samplers.harness import Harness, Values


@dataclass(frozen=True)
class SamplerRecipe:
    """All that fixes a run of a sampler."""

    name: str
    seed: int = 0
    changes: tuple[tuple[int, Values], ...] = ()
    """The values of the knobs after each of some steps, the first of which is 0."""
    harness: Harness | None = None
    """None if its code is not loaded."""

    def values_after(self, step: int) -> Values:
        return next((values for at, values in reversed(self.changes) if at <= step), {})

    @cached_property
    def differences(self) -> dict[int, Values]:
        """By step, the values that changed there."""
        return {
            step: {name: value for name, value in after.items() if before.get(name) != value}
            for (_, before), (step, after) in pairwise(self.changes)
        }

    def with_change(self, step: int, values: Values) -> "SamplerRecipe":
        earlier = tuple(change for change in self.changes if change[0] < step)
        return replace(self, changes=(*earlier, (step, {**self.values_after(step), **values})))
