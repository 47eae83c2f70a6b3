"""Reads one page's uploads on a thread of its own. Each choice gives a new preview."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from jumpforest.engine.errors import DataError
from jumpforest.engine.forest.plugins.bundle import NO_PLUGINS, Plugins
from jumpforest.engine.runs.frames import RunRecord
from jumpforest.engine.storage.opening import open_content
from jumpforest.engine.storage.saved import SavedRun
from jumpforest.engine.tables.assembly import Choices, Preview
from jumpforest.engine.tables.cleaning.likelihoods import LIKELIHOODS
from jumpforest.engine.tables.limits import LARGEST_UPLOAD
from jumpforest.engine.tables.parsed_table import Table
from jumpforest.engine.tables.readers.columns import Grid
from jumpforest.engine.tables.readers.label_files import LabelFile
from jumpforest.explorer.session.worker import Worker

_MOST_OFFERED = 100
_LIMIT = (
    f"An upload may be {LARGEST_UPLOAD // 2**20} MB at most. Compress a larger file with gzip, "
    "or open it with jumpforest serve FILE."
)


@dataclass(frozen=True, eq=False)
class Draft:
    """A table, the user's choices, and the preview that they give."""

    table: Table
    choices: Choices
    doubt: str = ""
    """Why the target is only a guess, until the user chooses one."""
    preview: Preview = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "preview", self.table.preview(self.choices, bool(self.doubt)))
        for name in self.on_offer(""):  # Fills the table's cache, so the page need not wait.
            self.table.why_not_label(name, self.choices.task)

    def choosing(self, **changes: Any) -> "Draft":
        doubt = "" if "target" in changes else self.doubt
        return Draft(self.table, self.choices._replace(**changes), doubt)

    def on_offer(self, search: str) -> list[str]:
        """Every column or, of a wide table, the first and the last that the search finds."""
        names = list(self.table.columns)
        if len(names) > 2 * _MOST_OFFERED:
            names = [name for name in names if search.strip().casefold() in name.casefold()]
        chosen = [self.choices.target, *self.roles.values()]
        return list(dict.fromkeys([*names[:_MOST_OFFERED], *names[-_MOST_OFFERED:], *chosen]))

    @property
    def roles(self) -> dict[str, str]:
        """The user's choices, and perhaps an identifier that repeats as the group."""
        dataset = self.preview.dataset
        group = dataset.origin.group if dataset and dataset.origin else self.choices.group
        return self.choices._replace(group=group).roles


class Reader(Worker):
    """A choice that fails leaves the draft as it was, and says why in `error`."""

    def __init__(self, plugins: Plugins = NO_PLUGINS) -> None:
        self._plugins = plugins
        self.likelihoods: dict[str, Any] = {name: name for name in ("auto", *LIKELIHOODS)}
        self.likelihoods |= {law.name: law for law in plugins.likelihoods}
        self.draft: Draft | None = None
        self.run: SavedRun | RunRecord | None = None
        """A run that was uploaded, until the page takes it."""
        super().__init__("upload")

    @property
    def is_busy(self) -> bool:
        return self.n_done < self.n_submitted

    def open(self, content: bytes, name: str) -> None:
        def job() -> None:
            self.draft = None
            _check_upload(content)
            found = open_content(content, name, self._plugins)
            if isinstance(found, Grid):
                self.draft = _first_draft(Table(name, found))
            else:
                self.run = found

        self.submit(job)

    def refuse(self, reason: str) -> None:
        def job() -> None:
            raise DataError(f"The upload failed: {reason.rstrip('.')}. {_LIMIT}")

        self.submit(job)

    def add_labels(self, content: bytes, name: str) -> None:
        def change(draft: Draft) -> Draft:
            _check_upload(content)
            table, labels = draft.table, LabelFile(content, name)
            return _first_draft(
                Table(table.name, table.grid, labels, transpose=table.is_transposed)
            )

        self._change(change)

    def transpose(self, wanted: bool) -> None:
        """Labels from a second file fit one way round only, so they are dropped."""
        self._change(lambda d: _first_draft(Table(d.table.name, d.table.grid, transpose=wanted)))

    def choose(self, field: str, value: Any) -> None:
        """Set one of the `Choices`, and undo those that it contradicts."""

        def change(draft: Draft) -> Draft:
            choices, changes = draft.choices, dict[str, Any]()
            if field == "target":
                changes = {role: None for role, name in choices.roles.items() if name == value}
                changes["likelihood"] = "auto"
            if (field, value) == ("task", "classification"):
                changes = {"likelihood": "auto", "exposure": None}
            if field in ("target", "group"):
                changes["drop"] = _without(choices.drop, value)
            draft = draft.choosing(**changes, **{field: value})
            # For no groups, the identifiers that would become groups by default are dropped.
            while (field, value) == ("group", None) and "group" in draft.roles:
                draft = draft.choosing(drop=(*draft.choices.drop, draft.roles["group"]))
            return draft

        self._change(change)

    def use_column(self, name: str, is_used: bool) -> None:
        """Ticking a column that was set aside keeps it."""

        def change(draft: Draft) -> Draft:
            kept, dropped = _without(draft.choices.keep, name), _without(draft.choices.drop, name)
            if is_used and name not in draft.choices.drop:
                kept += (name,)
            elif not is_used and name not in draft.choices.keep:
                dropped += (name,)
            return draft.choosing(drop=dropped, keep=kept)

        self._change(change)

    def _change(self, change: Callable[[Draft], Draft]) -> None:
        def job() -> None:
            self.draft = self.draft and change(self.draft)

        self.submit(job)


def _first_draft(table: Table) -> Draft:
    label, doubt = table.guess_label()
    return Draft(table, Choices(label), doubt)


def _without(names: tuple[str, ...], unwanted: str | None) -> tuple[str, ...]:
    return tuple(name for name in names if name != unwanted)


def _check_upload(content: bytes) -> None:
    if len(content) > LARGEST_UPLOAD:
        raise DataError(_LIMIT)
