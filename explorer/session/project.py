"""A table, with the run and the result that belong to it."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

from jumpforest.engine import Dataset, load_dataset, suggest_settings
from jumpforest.engine.forest.chain.recipe import Branch, Recipe
from jumpforest.engine.forest.plugins.bundle import NO_PLUGINS, Plugins
from jumpforest.engine.selection.fitting.request import Request
from jumpforest.engine.selection.results.result import Result
from jumpforest.engine.selection.results.state import SelectionState
from jumpforest.engine.storage.saved import SavedRun
from jumpforest.engine.tables.datasets.catalogue import CATALOGUE
from jumpforest.engine.tables.datasets.classics import Edit
from jumpforest.explorer.session.history.run import Run
from jumpforest.explorer.session.limits import FURTHEST_STEP, affordable_recipe, lowering

OWN = "own"
"""The key of a table that is not in the catalogue."""

_ANOTHER_RUN = "So this is another run. In Python, resume_chain continues the saved one as it was."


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

    @staticmethod
    def of(dataset: Dataset, seed: int = 0, plugins: Plugins = NO_PLUGINS) -> "Opening":
        """With the chain that Results would run."""
        objective = "subsets" if plugins.loss and "subsets" in dataset.target.objectives else "auto"
        return Opening(dataset, Recipe(seed, suggest_settings(dataset, objective), plugins=plugins))

    @staticmethod
    def of_saved(saved: SavedRun) -> "Opening":
        opening = Opening(*saved.opening, saved.result, branches=saved.branches).within_limits()
        return opening._replace(warning=opening.warning and f"{opening.warning} {_ANOTHER_RUN}")

    def within_limits(self) -> "Opening":
        """With a warning, if that lowers anything."""
        runs = [Branch("", self.recipe, self.step), *self.branches]
        asked = (s for _, own, _ in runs for _, s in ((0, own.settings), *own.changes))
        warning = lowering(*asked)
        if max(run.n_steps for run in runs) > FURTHEST_STEP:
            warning = f"{warning} The app replays at most {FURTHEST_STEP:,} steps.".strip()
        (_, recipe, step), *branches = (
            Branch(name, affordable_recipe(own), min(max(n_steps, 0), FURTHEST_STEP))
            for name, own, n_steps in runs
        )
        return self._replace(recipe=recipe, step=step, branches=tuple(branches), warning=warning)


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
        self.saved = self.result, opening.recipe, opening.step
        """The result, recipe and step that the user has in a file."""
        self.branches = opening.branches
        """Runs that the user kept, and every run that another replaced."""
        self.deleted: tuple[Branch, ...] = ()
        """Branches that can be brought back, the latest last."""
        self.safe_branches = opening.branches
        """Those that the user has in a file or a link."""
        self.compared_name = ""
        self.dataset, self.warning = opening.dataset, opening.warning
        self.step = opening.step
        """Where the run is, or where a replay is taking it."""
        self._recipe = opening.recipe
        self._run: Run | None = None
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

    def keep_branch(self, recipe: Recipe, n_steps: int, name: str = "") -> None:
        """Without a name, a run that is a branch already is only lengthened."""
        if not n_steps:
            return
        same = next((b for b in self.branches if not name and b.recipe == recipe), None)
        self.compared_name = same.name if same else self.free_name(name)
        kept = Branch(self.compared_name, recipe, max(n_steps, same.n_steps if same else 0))
        others = tuple(kept if branch is same else branch for branch in self.branches)
        self.branches = others if same else (*others, kept)

    def delete_branch(self, branch: Branch) -> None:
        self.branches = tuple(other for other in self.branches if other is not branch)
        self.deleted += (branch,)

    def undo_deletion(self) -> None:
        if self.deleted:
            branch, self.deleted = self.deleted[-1], self.deleted[:-1]
            self.keep_branch(branch.recipe, branch.n_steps, branch.name)

    def add_branches(self, branches: Iterable[Branch]) -> None:
        for name, recipe, n_steps in (b for b in branches if b not in self.branches):
            self.keep_branch(recipe, n_steps, name)
            self.safe_branches += self.branches[-1:]

    def free_name(self, wanted: str) -> str:
        names = (f"{wanted or 'Branch'} {n}" if n > 1 or not wanted else wanted for n in count(1))
        return next(name for name in names if all(name != b.name for b in self.branches))

    def restart(self, recipe: Recipe, step: int = 0) -> None:
        """Put another run in place of this one, which is kept as a branch. The result stays."""
        old, is_same_table = self._run, recipe.by_name == self.recipe.by_name
        run = Run(self.dataset, recipe, old.screen if old and is_same_table else None)
        if run.recipe != self.recipe:
            self.keep_branch(self.recipe, max(self.step, old.furthest if old else 0))
            # Little is lost with a bundled table's seed and settings, so leaving needs no question.
            if self.key != OWN and not self.recipe.changes and (kept := self.compared):
                self.safe_branches += (kept,) * (kept.recipe == self.recipe)
        self._run, self.step, self.warning = run, step, ""

    @property
    def run(self) -> Run:
        """Only the player's thread uses it. Pages read the player's frames."""
        self._run = self._run or Run(self.dataset, self._recipe)
        return self._run

    @property
    def recipe(self) -> Recipe:
        return run.recipe if (run := self._run) else self._recipe

    @property
    def bundled_name(self) -> str:
        """The name by which `load_dataset` gives this very table, if there is one."""
        return self.key if self.key != OWN and load_dataset(self.key) is self.dataset else ""

    @property
    def is_shuffled(self) -> bool:
        return self.key != OWN and not (self.bundled_name or self.edits)

    @property
    def is_editable(self) -> bool:
        return self.key != OWN and CATALOGUE[self.key].is_editable and not self.is_shuffled

    @property
    def is_uploaded(self) -> bool:
        return self.key == OWN and not self.is_given

    @property
    def has_unsaved_result(self) -> bool:
        return self.result is not self.saved[0]

    @property
    def is_unsaved(self) -> bool:
        """Whether it holds work that neither a file nor its address would bring back."""
        has_moved = self.is_uploaded and (self.recipe, self.step) != self.saved[1:]
        has_branched = any(branch not in self.safe_branches for branch in self.branches)
        return (
            has_moved
            or has_branched
            or self.has_unsaved_result
            or bool(self.task and self.task.state)
        )

    def unfinished(self, request: Request) -> SelectionState | None:
        """The work that a selection with this request would take up."""
        return self.task.state if self.task and self.task.request == request else None

    def copy(self) -> "Project":
        """The same table, result and run, which go their own way from here."""
        opening = Opening(self.dataset, self.recipe, self.step, self.result, self.warning)
        opening = opening._replace(draft=self.draft, edits=self.edits)
        twin = Project(self.key, opening, is_given=self.is_given)
        twin.seed, twin.saved = self.seed, self.saved
        twin.branches, twin.safe_branches = self.branches, self.safe_branches
        if self.task:
            twin.task = SelectionTask(self.task.request, self.task.state, is_wanted=False)
        return twin
