"""The record of one or more chains, as users read it."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from jumpforest.engine.runs.draws import LOG_LIKELIHOOD, chains_of, parameter_names, ragged_chains
from jumpforest.engine.runs.info import RunInfo
from jumpforest.engine.runs.layout import ACCEPTED, PROPOSED, Layout
from jumpforest.engine.runs.ragged import ragged_places
from jumpforest.engine.runs.record import ChainRecord

if TYPE_CHECKING:  # It takes a second to import, and running or reading a chain does not need it.
    import pandas as pd

BEFORE_TERMS = "step", "number", "move", "variant", "accepted", "basis", "removed", "added"
AFTER_TERMS = "log_ratio", "log_uniform", "error_spread", "n_losses", "obstacle", "chain"


class RunRecord:
    """What is known of a run. Each of its data frames is built when it is read.

    `Chain.run`, `run_sampler` and `read_record` return one. Every frame has a column `chain`,
    counted from 0.

    Parameters
    ----------
    chains : sequence of ChainRecord
        The arrays behind the frames.
    after : int
        The frames leave out the steps up to this one.
    source : object, optional
        What can go on with the run. It is not pickled.
    info : RunInfo, optional
        What else its file or its sampler told, such as its name and the `notes` on reading it.

    Examples
    --------
    >>> record = RunRecord.from_draws([[[[0.5]], [[0.4], [0.9]]]], parameters=["place"])
    >>> record.steps["k"].tolist(), record.components["place"].tolist()
    ([1, 2], [0.5, 0.4, 0.9])
    """

    def __init__(
        self,
        chains: Sequence[ChainRecord],
        after: int = 0,
        source: Any = None,
        info: RunInfo | None = None,
    ) -> None:
        self.chains, self.after, self.source = tuple(chains), after, source
        self.info = info or RunInfo()

    @staticmethod
    def from_draws(
        chains: Sequence[Sequence[Any]],
        parameters: Sequence[str],
        log_likelihood: Sequence[Any] | None = None,
        track: Mapping[str, Sequence[Any]] | None = None,
    ) -> "RunRecord":
        """The record of draws that another program made.

        Parameters
        ----------
        chains : list of list of array
            Each draw of each chain, with shape (k, n_parameters). Lengths may differ, and k be 0.
        parameters : sequence of str
            The names of a component's parameters.
        log_likelihood : list of array, optional
            For each chain, its value at each draw.
        track : dict, optional
            Other quantities by name, in the same form.
        """
        names = parameter_names(parameters)
        numbers = {} if log_likelihood is None else {LOG_LIKELIHOOD: log_likelihood}
        return RunRecord(
            chains_of(names, ragged_chains(chains, len(names)), numbers | dict(track or {}))
        )

    @property
    def is_of_any_sampler(self) -> bool:
        """Whether its components are plain parameters. Our own chain's are trees."""
        return self.chains[0].layout.noun == Layout.noun

    @property
    def steps(self) -> "pd.DataFrame":
        """A row for each kept step: its number of components `k`, and what was measured."""
        return self._joined(self._steps)

    @property
    def components(self) -> "pd.DataFrame":
        """A row for each component of a kept step: its name, weight and parameters."""
        return self._joined(self._components)

    @property
    def weights(self) -> "pd.DataFrame":
        """The `step`, the name and the `weight` of each row of `components`."""
        return self.components.drop(columns=list(self.chains[0].layout.parameters))

    @property
    def jumps(self) -> "pd.DataFrame":
        """A row for each proposal, with every term of its log ratio. An impossible one has NaN."""
        return self._joined(self._jumps)

    @property
    def moves(self) -> "pd.DataFrame":
        """A row for each move, with its reverse, and its counts over all steps, kept or not."""
        return self._joined(self._moves)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"source": None}

    def __repr__(self) -> str:
        n_steps = max(chain.last for chain in self.chains) - self.after
        return f"<RunRecord of {n_steps:,} steps: .steps, .components, .jumps and .moves>"

    def _joined(self, table: Callable[[ChainRecord], dict[str, Any]]) -> "pd.DataFrame":
        import pandas as pd

        parts = [pd.DataFrame(table(own)).assign(chain=n) for n, own in enumerate(self.chains)]
        return pd.concat(parts, ignore_index=True)

    def _steps(self, record: ChainRecord) -> dict[str, Any]:
        rows = record.steps[record.kept > self.after]
        names = [name for name in record.layout.numbers.names or () if not name.startswith("_")]
        return {"step": rows["step"], **{n: rows["numbers"][n] for n in names}, "k": rows["k"]}

    def _components(self, record: ChainRecord) -> dict[str, Any]:
        rows, layout = np.flatnonzero(record.kept > self.after), record.layout
        places, owners = ragged_places(record.steps["end"], rows)
        own = record.components[places]
        columns: dict[str, Any] = {"step": record.kept[rows][owners]}
        if not self.is_of_any_sampler:
            name = cache(lambda number: layout.label(record.identities.objects[number]))
            columns |= {
                layout.noun: [*map(name, own["identity"].tolist())],
                "weight": own["weight"],
            }
        return columns | dict(zip(layout.parameters, own["parameters"].T, strict=True))

    def _jumps(self, record: ChainRecord) -> dict[str, Any]:
        names, rows = cache(lambda trees: "; ".join(map(record.layout.label, trees))), []
        for jump in record.proposals(self.after):
            numbers = [*jump.terms, sum(jump.terms), jump.log_uniform, jump.error_spread]
            if jump.basis == "impossible":
                numbers = [np.nan] * len(numbers)
            place = jump.step, jump.number, jump.move.name, jump.move.label
            outcome = jump.accepted, jump.basis, names(jump.removed), names(jump.added)
            rows.append((*place, *outcome, *numbers, jump.n_losses, jump.obstacle))
        columns = [*BEFORE_TERMS, *record.layout.terms, *AFTER_TERMS[:-1]]
        return {name: [row[place] for row in rows] for place, name in enumerate(columns)}

    def _moves(self, record: ChainRecord) -> dict[str, Any]:
        moves, counts = record.layout.moves, record.counts(self.after)
        return {
            "move": [move.name for move in moves],
            "variant": [move.label for move in moves],
            "reverse": [move.reverse for move in moves],
            "proposed": counts[PROPOSED],
            "accepted": counts[ACCEPTED],
        }
