"""Goes on with a run of our own chain, whether it is new or was saved."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from jumpforest.engine.forest.chain.chain import Chain
from jumpforest.engine.forest.chain.events import ChainState, Step
from jumpforest.engine.forest.chain.recipe import Recipe, RecipeChain
from jumpforest.engine.forest.chain.recording import first_record, layout_of, record_step
from jumpforest.engine.forest.screening.screen import Screen
from jumpforest.engine.runs.driver import Driver
from jumpforest.engine.runs.frames import RunRecord
from jumpforest.engine.runs.record import ChainRecord
from jumpforest.engine.runs.recorder import Recorder, relaid
from jumpforest.engine.tables.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Past:
    """A run's record, and how far its recipe can be trusted to give it again."""

    record: ChainRecord
    origin: str = ""
    """Empty if this process made it from its seed. Otherwise it tells stored runs apart."""
    repeats_from: float = 0
    caution: str = ""
    """What to tell the user before the run goes on."""
    plugin_values: Mapping[str, list[float]] | None = None
    """As its file had them, until it goes on."""

    @staticmethod
    def of_state(dataset: Dataset, recipe: Recipe, state: ChainState, origin: str = "") -> "Past":
        """Of a run of which only the end is known."""
        table, plugins = recipe.table(dataset), recipe.plugins.under(recipe.settings.objective)
        return Past(first_record(table, recipe.settings, plugins, state), origin)

    @property
    def state(self) -> ChainState:
        """The last."""
        state: ChainState = self.record.states[self.record.last]
        return state


class Branch(NamedTuple):
    """A run, under a name. Without a past, its recipe gives its steps when they are wanted."""

    name: str
    recipe: Recipe
    n_steps: int
    past: Past | None = None

    def has_path_of(self, other: "Branch") -> bool:
        """Whether one is the beginning of the other."""
        origins = {run.past.origin if run.past else "" for run in (self, other)}
        return self.recipe == other.recipe and len(origins) == 1


def run_of(source: Chain | RunRecord) -> tuple[Dataset, Branch]:
    """The table and the run of a chain, or of what its `run` returned."""
    if isinstance(source, Chain):
        recipe = Recipe.of(source)
        past = Past.of_state(source.dataset, recipe, source.state, "Chain")
        return source.dataset, Branch("", recipe, source.n_steps, past)
    if not isinstance(chain := source.source, Chain):
        raise ValueError("This record has no chain: it was pickled, or read from a file.")
    recipe, record = Recipe.of(chain), source.chains[0]
    changes = tuple(change for change in recipe.changes if change[0] < record.last)
    past = Past(record, origin="Chain.run")
    return chain.dataset, Branch("", replace(recipe, changes=changes), record.last, past)


class ChainDriver(Driver[Step]):
    """`dataset` has its columns in the recipe's order. No chain is made until one must step."""

    def __init__(self, dataset: Dataset, recipe: Recipe, screen: Screen, past: Past | None) -> None:
        self.dataset, self.recipe, self.screen = dataset, recipe, screen
        self.interrupt: Callable[[], object] = lambda: None
        """Called within each step. If it raises, the run stays as it was before the step."""
        self._chain: RecipeChain | None = None
        self._past = past = past or Past.of_state(dataset, recipe, self.chain.state)
        plugins = recipe.plugins.under(recipe.settings.objective)
        record = past.record
        if not (missing := recipe.missing(dataset)):
            record = relaid(record, layout_of(dataset, recipe.settings, plugins))
        super().__init__(record, math.inf if missing else past.repeats_from)

    @property
    def has_chain(self) -> bool:
        return self._chain is not None

    @property
    def chain(self) -> RecipeChain:
        if self._chain is None:
            self._chain = self.recipe.start(self.dataset, self.screen)
            self._chain.interrupt = lambda: self.interrupt()
        self._chain.recipe = self.recipe
        return self._chain

    @property
    def past(self) -> Past:
        past = self._past
        if (past.record, past.repeats_from) != (self.record, self.repeats_from):
            values = past.plugin_values if self.record.last == past.record.last else None
            past = replace(past, repeats_from=self.repeats_from, plugin_values=values)
            self._past = replace(past, record=self.record)
        return self._past

    def chain_at(self, step: int) -> Chain | None:
        """A chain of its own as the run stood after `step`, if that state can be had."""
        copy = self.copy_by(step)
        is_there = copy.record.last == step or (self.can_repeat(step) and self.repeat(copy, step))
        if self.recipe.missing(self.dataset) or not is_there:
            return None
        chain = self.recipe.start(self.dataset, self.screen)
        chain.settings, chain.state = self.recipe.settings_after(step), copy.record.states[step]
        return chain

    def restore(self, state: ChainState) -> None:
        self.chain.state = state

    def step(self, recorder: Recorder) -> Step:
        chain = self.chain
        step = chain.step()
        has_new_code = bool(self._past.caution) and step.number - 1 == self.repeats_from
        if has_new_code or step.number - 1 in self.recipe.differences:
            recorder.mark_change()
        record_step(recorder, step, chain.state)
        return step
