"""Keeping a long selection on disk as it goes, so that the same request takes it up again."""

import hashlib
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from jumpforest.engine.errors import DataError
from jumpforest.engine.forest.plugins.bundle import NO_PLUGINS, Plugins
from jumpforest.engine.selection.results.state import SelectionState
from jumpforest.engine.storage.archive import SUFFIX, write_atomically
from jumpforest.engine.storage.records import fingerprint
from jumpforest.engine.storage.saved import checkpoint_file, read_checkpoint
from jumpforest.engine.tables.dataset import Dataset
from jumpforest.engine.tables.datasets.downloads import cache_folder
from jumpforest.engine.tables.files import read_file

_SECONDS_APART = 2.0


class Checkpoint:
    """`state` is where an earlier run of this request stopped, or else the `fresh` state."""

    def __init__(
        self,
        dataset: Dataset,
        fresh: SelectionState,
        tell: Callable[[str], None],
        plugin_files: Sequence[Path] = (),
        plugins: Plugins = NO_PLUGINS,
    ) -> None:
        self._fingerprint, self._tell = fingerprint(dataset), tell
        key = f"{version('jumpforest')} {self._fingerprint} {fresh.request}"
        code = b"".join(map(read_file, plugin_files))  # An edited plug-in starts afresh.
        name = hashlib.sha256(key.encode() + code).hexdigest()[:24]
        self.path = cache_folder() / "checkpoints" / f"{name}{SUFFIX}"
        self.state, self.is_kept = fresh, True
        self._written = time.monotonic()
        with suppress(OSError):
            if self.path.is_file():
                self._take_up(dataset, plugins)

    def _take_up(self, dataset: Dataset, plugins: Plugins) -> None:
        try:
            self.state = read_checkpoint(read_file(self.path), dataset, plugins)
        except DataError as error:
            self._tell(f"Starting afresh, as the checkpoint is of no use. {error}")
        else:
            self._tell(f"Resuming from a checkpoint, with {self.state.share_done:.0%} done.")

    def follow(self, state: SelectionState) -> None:
        self.state = state
        if time.monotonic() - self._written >= _SECONDS_APART:
            self.write()

    def write(self) -> None:
        """A checkpoint that cannot be written is no reason to stop the run."""
        if not self.is_kept:
            return
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self.path, checkpoint_file(self._fingerprint, self.state))
        except OSError as error:
            self.is_kept = False
            self._tell(
                f"No checkpoints: cannot write in {self.path.parent} ({error.strerror}). "
                "JUMPFOREST_CACHE names another folder."
            )
        self._written = time.monotonic()

    def discard(self) -> None:
        with suppress(OSError):
            self.path.unlink()
