"""The steps of a run, as data frames."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from jumpforest.engine.arrays import Floats
from jumpforest.engine.forest.chain.events import DecidedBy, Jump, Step, Terms
from jumpforest.engine.forest.features.rules import tree_name
from jumpforest.engine.forest.features.trees import Tree
from jumpforest.engine.forest.moves import type_of
from jumpforest.engine.tables.dataset import Dataset

BEFORE_TERMS = "step", "number", "move", "variant", "accepted", "basis", "removed", "added"
AFTER_TERMS = "log_ratio", "log_uniform", "error_spread", "n_losses", "obstacle"
_STEP_COLUMNS = "step", "time", "step_size", "n_trees", "loss", "n_proposed", "n_accepted"


class RunRecord:
    """What `Chain.run` returns. Each of its tables is built when it is read."""

    def __init__(self, dataset: Dataset, energies: Sequence[str] = ()) -> None:
        self._dataset, self._terms = dataset, (*Terms._fields, *energies)
        self._chain: Any = None
        self._n_steps_before = 0
        self._steps: list[tuple[Any, ...]] = []
        self._jumps: list[tuple[Any, ...]] = []
        self._states: list[tuple[tuple[Tree, ...], Floats]] = []

    def add(self, step: Step) -> None:
        counts = len(step.jumps), sum(jump.accepted for jump in step.jumps)
        row = step.number, step.time, step.step_size, len(step.forest), step.loss
        self._steps.append((*row, *counts))
        self._jumps += [(step.number, n, *self._row(jump)) for n, jump in enumerate(step.jumps)]
        self._states.append((step.forest.trees, step.weights))

    @property
    def steps(self) -> pd.DataFrame:
        """A row for each step: its length, its loss, the size of the forest, and its jumps."""
        return pd.DataFrame(self._steps, columns=_STEP_COLUMNS)

    @property
    def jumps(self) -> pd.DataFrame:
        """A row for each proposal, with every term of its log ratio. An impossible one has NaN."""
        table = pd.DataFrame(self._jumps, columns=[*BEFORE_TERMS, *self._terms, *AFTER_TERMS])
        names = cache(lambda trees: "; ".join(tree_name(tree, self._dataset) for tree in trees))
        return table.assign(removed=table["removed"].map(names), added=table["added"].map(names))

    @property
    def weights(self) -> pd.DataFrame:
        """A row for each step and each tree in its forest: `step`, `tree` and `weight`."""
        name = cache(lambda tree: tree_name(tree, self._dataset))
        steps = np.array([row[0] for row in self._steps], dtype=np.int64)
        return pd.DataFrame(
            {
                "step": steps.repeat([len(trees) for trees, _ in self._states]),
                "tree": [name(tree) for trees, _ in self._states for tree in trees],
                "weight": np.concatenate([[], *(weights for _, weights in self._states)]),
            }
        )

    def __getstate__(self) -> dict[str, Any]:
        """A pickled record is the tables alone."""
        return vars(self) | {"_chain": None}

    def __repr__(self) -> str:
        return f"<RunRecord of {len(self._steps):,} steps: .steps, .jumps and .weights>"

    def _row(self, jump: Jump) -> tuple[Any, ...]:
        kind, terms = type_of(jump.move), jump.named_terms
        numbers = [*(terms.get(name, 0.0) for name in self._terms), sum(jump.terms)]
        numbers += [jump.log_uniform, jump.error_spread]
        if jump.basis == DecidedBy.IMPOSSIBLE:
            numbers = [math.nan] * len(numbers)
        verdict = kind.name, kind.variants[jump.move], jump.accepted, jump.basis.name.lower()
        return *verdict, jump.removed, jump.added, *numbers, jump.n_losses, jump.obstacle
