"""A batch of trials of one kernel: each starts from a new exact draw."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.errors import PluginError
from jumpforest.engine.phrases import quoted
from jumpforest.engine.runs.ragged import component_bytes
from jumpforest.engine.samplers.harness import Harness, Values, no_state
from jumpforest.engine.samplers.invariance import ChangeSums
from jumpforest.engine.samplers.statistics import Statistics

N_PILOT = 500


class ExactLaw(NamedTuple):
    """The prior or, with data simulated from each state, the posterior that the data gives."""

    harness: Harness
    values: Values
    uses_data: bool

    @property
    def title(self) -> str:
        return f"the data {'on' if self.uses_data else 'off'}"

    def statistics(self, key: list[int]) -> Statistics:
        harness, sampler, rng = self.harness, self.harness.sampler, np.random.default_rng(key)
        draws, numbers = [], []
        with harness.applied(self.values, key):
            for _ in range(N_PILOT):
                state = sampler.draw_prior(rng)
                data = sampler.simulate(state, rng) if self.uses_data else None
                draws.append(component_bytes(sampler.components(state), len(harness.parameters)))
                numbers.append(harness.numbers(state, data))
            columns = {name: np.array([own[name] for own in numbers], float) for name in numbers[0]}
        return Statistics(harness.parameters, harness.ragged(draws), columns)


class Batch(NamedTuple):
    sums: ChangeSums
    sizes: Counter[tuple[int, int]]
    """The trials that went from each k to each k."""


def run_batch(
    law: ExactLaw, statistics: Statistics, name: str, n_trials: int, n_steps: int, key: list[int]
) -> Batch:
    harness, sampler, rng = law.harness, law.harness.sampler, np.random.default_rng(key)
    components, measure, width = sampler.components, harness.numbers, len(harness.parameters)
    draws: list[bytes] = []
    numbers: list[Any] = []
    still: list[int] = []
    with harness.applied(law.values, key):
        kernel, steps = sampler.kernels[name], range(n_steps)
        for _ in range(n_trials):
            state = sampler.draw_prior(rng)
            data = sampler.simulate(state, rng) if law.uses_data else None
            # These are copies, since the kernel may change its argument.
            before, first = component_bytes(components(state), width), measure(state, data)
            for _ in steps:
                if (state := kernel(state, data, rng)) is None:
                    raise no_state(name)
            after, second = component_bytes(components(state), width), measure(state, data)
            if before == after and first == second:
                still.append(len(before))
            else:
                draws += before, after
                numbers += *first.values(), *second.values()
        table: Floats = np.array(numbers, float).reshape(len(draws), len(first))
    if np.isnan(table).any():
        which = list(first)[np.argwhere(np.isnan(table))[0, 1]]
        raise PluginError(harness.name, f"{quoted(which)} was NaN.")
    moved = harness.ragged(draws)
    values = statistics.of(moved, table)
    sizes = Counter(zip(moved.sizes[::2].tolist(), moved.sizes[1::2].tolist(), strict=True))
    for n_bytes, count in Counter(still).items():
        sizes[(n_bytes // (8 * width),) * 2] += count
    return Batch(ChangeSums.of(n_trials, values[1::2] - values[::2]), sizes)
