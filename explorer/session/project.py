"""A table, with the run and the result that belong to it."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

from jumpforest.engine import Dataset, load_dataset, suggest_settings
from jumpforest.engine.forest.chain.driver import Branch, Past
from jumpforest.engine.forest.chain.recipe import Recipe
from jumpforest.engine.forest.plugins.bundle import NO_PLUGINS, Plugins
from jumpforest.engine.phrases import listed
from jumpforest.engine.runs.record import WINDOW
from jumpforest.engine.selection.fitting.request import Request
from jumpforest.engine.selection.results.result import Result
from jumpforest.engine.selection.results.state import SelectionState
from jumpforest.engine.storage.saved import SavedRun
from jumpforest.engine.tables.datasets.catalogue import CATALOGUE
from jumpforest.engine.tables.datasets.classics import Edit, is_editable
from jumpforest.explorer.session.history.run import Run
from jumpforest.explorer.session.limits import FURTHEST_STEP, affordable_run, lowering

OWN = "own"
"""The key of a table that is not in the catalogue."""

ANOTHER_DRAW = "This is another draw: run again from its seed, it did not end in the stored state."
_OLD_BRANCHES = (
    "This file has only the seeds and settings of its branches. Each is run again when it is "
    "shown, and may be another draw."
)


class Opening(NamedTuple):
    """What a project starts from. It never changes, so many visitors can open the same one."""

    dataset: Dataset
    recipe: Recipe
    step: int = 0
    result: Result | None = None
    warning: str = ""
    draft: Any = None
    """The upload that the table was made from, where its label and columns can be chosen again."""
    branches: tuple[Branch, ...] = ()
    edits: tuple[Edit, ...] = ()
    """What made the table from a bundled one."""
    past: Past | None = None
    """Without one, the run is replayed to its `step`."""
    expected: Branch | None = None
    """The run that such a replay should end as."""

    @staticmethod
    def of(dataset: Dataset, seed: int = 0, plugins: Plugins = NO_PLUGINS) -> "Opening":
        """With the chain that Results would run."""
        objective = "subsets" if plugins.loss and "subsets" in dataset.target.objectives else "auto"
        return Opening(dataset, Recipe(seed, suggest_settings(dataset, objective), plugins=plugins))

    @staticmethod
    def of_saved(saved: SavedRun) -> "Opening":
        run, branches = saved.run, tuple(saved.branches)
        step = saved.step
        if run.past and not run.past.record.is_whole(max(step - WINDOW, 0), step):
            step = run.n_steps  # Showing a part that was thinned would take steps.
        opening = Opening(saved.dataset, run.recipe, step, saved.result, past=run.past)
        opening = opening._replace(branches=branches).within_limits()
        warnings = [opening.warning, run.past.caution if run.past else ""]
        if missing := run.recipe.missing(saved.dataset):
            warnings.append(f"To play on, load this with --plugin: {listed(missing)}.")
        if not all(branch.past for branch in branches):
            warnings.append(_OLD_BRANCHES)
        return opening._replace(warning=" ".join(filter(None, warnings)))

    @property
    def run(self) -> Branch:
        return Branch("", self.recipe, self.past.record.last if self.past else self.step, self.past)

    def within_limits(self) -> "Opening":
        """With a warning, if that lowers anything."""
        runs = [self.run, *self.branches]
        asked = (s for run in runs for _, s in ((0, run.recipe.settings), *run.recipe.changes))
        warning = lowering(*asked)
        if any(run.n_steps > FURTHEST_STEP and not run.past for run in runs):
            warning = f"{warning} The app replays at most {FURTHEST_STEP:,} steps.".strip()
        run, *branches = map(affordable_run, runs)
        step = min(max(self.step, 0), run.n_steps)
        lowered = self._replace(recipe=run.recipe, past=run.past, step=step)
        return lowered._replace(branches=tuple(branches), warning=warning)


@dataclass(eq=False)
class SelectionTask:
    request: Request
    state: SelectionState | None = None
    """How far it has come, which is kept when it is cancelled."""
    is_wanted: bool = True


class Project:
    def __init__(self, key: str, opening: Opening, *, is_given: bool = False) -> None:
        self.key, self.result, self.draft = key, opening.result, opening.draft
        self.edits, self.is_given = opening.edits, is_given
        """Whether the server was started with this table, and so will always have it."""
        self.seed: int = self.result.work.request.seed if self.result else opening.recipe.seed
        """That of the next selection. A result's chains have seeds that are drawn from it."""
        self.task: SelectionTask | None = None
        """A selection that is under way, or was cancelled."""
        self.current = opening.run
        """The run as it last stood, which any thread may read."""
        self.saved = self.result, opening.recipe, self.current.n_steps
        """The result, recipe and last step that the user has in a file."""
        self.branches = opening.branches
        """Runs that the user kept, and every run that another replaced."""
        self.deleted: tuple[Branch, ...] = ()
        """Branches that can be brought back, the latest last."""
        self.safe_branches = opening.branches
        """Those that the user has in a file or a link."""
        self.compared_name = self._news = ""
        self.dataset, self.warning = opening.dataset, opening.warning
        self.original = self.dataset
        """Of a user's own table: what `edits` apply to."""
        self.step = opening.step
        """Where the run is, or where a replay is taking it."""
        self._run: Run | None = None
        self._expected = opening.expected
        shape = self.dataset.name, self.dataset.feature_names, self.dataset.X.shape
        self.table_id = f"{zlib.crc32(ascii(shape).encode()):08x}"
        """Tells a user's tables apart in an address, without naming them."""

    @property
    def compared(self) -> Branch | None:
        """The branch that the run is set beside: the one chosen, or else the last."""
        named = [branch for branch in self.branches if branch.name == self.compared_name]
        return next(reversed(named or self.branches), None)

    def rename_branch(self, branch: Branch, name: str) -> None:
        if name and name != branch.name:
            self.compared_name = self.free_name(name)
            renamed = branch._replace(name=self.compared_name)
            self.branches = tuple(renamed if other is branch else other for other in self.branches)

    def keep_branch(self, run: Branch) -> None:
        """Without a name, a run that is a branch already is only lengthened."""
        if not run.n_steps:
            return
        same = next((b for b in self.branches if not run.name and b.has_path_of(run)), None)
        self.compared_name = same.name if same else self.free_name(run.name)
        longer = same if same and same.n_steps > run.n_steps else run
        kept = longer._replace(name=self.compared_name)
        others = tuple(kept if branch is same else branch for branch in self.branches)
        self.branches = others if same else (*others, kept)

    def put_away(self, run: Branch) -> None:
        """Keep a run that another replaces, and say so."""
        self.keep_branch(run)
        if run.n_steps:
            self._news = (
                f"The run that was here, of {run.n_steps:,} steps, is kept as "
                f"“{self.compared_name}”: see Compare, under Diagnostics."
            )

    def take_news(self) -> str:
        news, self._news = self._news, ""
        return news

    def delete_branch(self, branch: Branch) -> None:
        self.branches = tuple(other for other in self.branches if other is not branch)
        self.deleted += (branch,)

    def undo_deletion(self) -> None:
        if self.deleted:
            branch, self.deleted = self.deleted[-1], self.deleted[:-1]
            self.keep_branch(branch)

    def add_branches(self, branches: Iterable[Branch]) -> None:
        for branch in (b for b in branches if b not in self.branches):
            self.keep_branch(branch)
            self.safe_branches += self.branches[-1:]

    def free_name(self, wanted: str) -> str:
        names = (f"{wanted or 'Branch'} {n}" if n > 1 or not wanted else wanted for n in count(1))
        return next(name for name in names if all(name != b.name for b in self.branches))

    def restart(self, new: Branch) -> None:
        """Put another run in place of this one, which is kept as a branch. The result stays."""
        old = self._run.branch if self._run else self.current
        is_same_table = self._run and new.recipe.by_name == old.recipe.by_name
        run = Run(self.dataset, new.recipe, self.run.screen if is_same_table else None, new.past)
        if not new.has_path_of(old):
            # A replay that was under way has no record of its last steps.
            self.put_away(old if self.step <= old.n_steps else Branch("", old.recipe, self.step))
            # Little is lost with a bundled table's seed and settings, so leaving needs no question.
            kept = self.compared
            if self.key != OWN and not old.recipe.changes and kept and kept.recipe == old.recipe:
                self.safe_branches += (kept,)
        self._run, self.current, self.step = run, run.branch, new.n_steps
        self.warning = new.past.caution if new.past else ""

    def run_again(self, stored: Branch) -> None:
        """From its seed, to see all its steps. That need not end in the stored state."""
        opening = Opening(self.dataset, stored.recipe, stored.n_steps).within_limits()
        self.restart(opening.run)
        self.warning, self.run.expected = opening.warning, stored

    def follow_run(self) -> None:
        """Take note of what the player has done to the run."""
        run, self.current = self.run, self.run.branch
        if run.is_another_draw and run.expected:
            self.keep_branch(run.expected)
            run.expected = None

    @property
    def run(self) -> Run:
        """Only the player's thread uses it. Pages read the player's frames."""
        if self._run is None:
            self._run = Run(self.dataset, self.current.recipe, past=self.current.past)
            self._run.expected = self._expected
        return self._run

    @property
    def recipe(self) -> Recipe:
        return run.recipe if (run := self._run) else self.current.recipe

    @property
    def is_another_draw(self) -> bool:
        return bool(self._run and self._run.is_another_draw)

    @property
    def bundled_name(self) -> str:
        """The name by which `load_dataset` gives this very table, if there is one."""
        return self.key if self.key != OWN and load_dataset(self.key) is self.dataset else ""

    @property
    def is_shuffled(self) -> bool:
        return self.key != OWN and not (self.bundled_name or self.edits)

    @property
    def is_editable(self) -> bool:
        if self.key == OWN:
            return is_editable(self.dataset)
        return CATALOGUE[self.key].is_editable and not self.is_shuffled

    @property
    def is_uploaded(self) -> bool:
        return self.key == OWN and not self.is_given

    @property
    def has_unsaved_result(self) -> bool:
        return self.result is not self.saved[0]

    @property
    def has_unsaved_work(self) -> bool:
        """A result, a part of one, or a branch."""
        has_branched = any(branch not in self.safe_branches for branch in self.branches)
        return has_branched or self.has_unsaved_result or bool(self.task and self.task.state)

    @property
    def is_unsaved(self) -> bool:
        """Whether it holds work that neither a file nor its address would bring back."""
        has_moved = (self.recipe, max(self.step, self.current.n_steps)) != self.saved[1:]
        return self.has_unsaved_work or (self.is_uploaded and has_moved)

    def unfinished(self, request: Request) -> SelectionState | None:
        """The work that a selection with this request would take up."""
        return self.task.state if self.task and self.task.request == request else None

    def copy(self) -> "Project":
        """The same table, result and run, which go their own way from here."""
        opening = Opening(self.dataset, self.current.recipe, self.step, self.result, self.warning)
        opening = opening._replace(draft=self.draft, edits=self.edits, past=self.current.past)
        twin = Project(self.key, opening, is_given=self.is_given)
        twin.seed, twin.saved, twin.original = self.seed, self.saved, self.original
        twin.branches, twin.safe_branches = self.branches, self.safe_branches
        if self.task:
            twin.task = SelectionTask(self.task.request, self.task.state, is_wanted=False)
        return twin
