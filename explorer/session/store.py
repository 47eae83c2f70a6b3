"""Keeps a workspace while its visitor reloads, reconnects or is away."""

import secrets
import threading
from dataclasses import dataclass, field

from jumpforest.engine.forest.plugins.bundle import NO_PLUGINS, Plugins
from jumpforest.engine.runs.thinning import size_in_bytes
from jumpforest.explorer.session.workspace import Given, Workspace

KEPT_MINUTES = 30
MOST_KEPT = 60
MOST_KEPT_CELLS = 110_000_000
"""Of uploaded tables, over all the workspaces that have no page: one table of the largest size."""


@dataclass(eq=False)
class Lease:
    """A workspace, whose it is, and which page shows it."""

    workspace: Workspace
    visitor: str
    """A secret in the browser's cookie. It is empty until the browser has told it."""
    page: object
    name: str = field(default_factory=lambda: secrets.token_hex(4))
    """It stands in the page's address, and opens nothing without the visitor's secret."""
    expiry: threading.Timer | None = None

    @property
    def n_cells(self) -> int:
        tables = sum(p.dataset.X.size for p in self.workspace.projects.values() if p.is_uploaded)
        runs = (own.record for own in self.workspace.samplers.projects.values())
        return tables + sum(size_in_bytes(chain) for run in runs for chain in run.chains) // 8


class WorkspaceStore:
    """The workspaces of one server. `given`, if any, is a table that each of them starts with."""

    def __init__(self, given: Given = None, plugins: Plugins = NO_PLUGINS) -> None:
        self._given, self._plugins = given, plugins
        self._leases: dict[str, Lease] = {}
        """Those without a page are in the order in which they lost it."""
        self._lock = threading.RLock()

    def holds(self, visitor: str, name: str) -> bool:
        kept = self._leases.get(name)
        return bool(kept and visitor and kept.visitor == visitor)

    def claim(self, page: object, visitor: str, name: str, *, is_reload: bool) -> Lease:
        """The visitor's workspace of this name, or else a new one.

        A browser asks for a reload before it closes the old page, so a reload takes the workspace
        from that page. Any other second page gets a copy.
        """
        with self._lock:
            kept = self._leases.get(name)
            if kept is None or not self.holds(visitor, name):
                lease = Lease(Workspace(self._given, self._plugins), visitor, page)
            elif kept.page and not is_reload:
                lease = Lease(kept.workspace.copy(), visitor, page)
            else:
                lease, kept.page = kept, page
                _cancel_expiry(lease)
                lease.workspace.playback.set_watched(True)
            self._leases[lease.name] = lease
            return lease

    def release(self, lease: Lease, page: object) -> None:
        """The page has gone. Its chain stops, and its work is kept for a while."""
        with self._lock:
            if lease.page is not page or lease.name not in self._leases:
                return
            lease.page = None
            if not lease.visitor:  # Nobody could claim it.
                self._discard(lease)
                return
            lease.workspace.playback.set_watched(False)
            self._leases[lease.name] = self._leases.pop(lease.name)
            lease.expiry = threading.Timer(60 * KEPT_MINUTES, self._discard, [lease])
            lease.expiry.daemon = True
            lease.expiry.start()
            self._trim()

    def close(self) -> None:
        with self._lock:
            for lease in list(self._leases.values()):
                lease.page = None
                self._discard(lease)

    def _trim(self) -> None:
        """Let go of what an address or a file can bring back, and only then of the oldest."""
        kept = [lease for lease in self._leases.values() if lease.page is None]
        kept.sort(key=lambda lease: lease.workspace.is_unsaved)
        while len(kept) > MOST_KEPT:
            self._discard(kept.pop(0))
        kept = [lease for lease in kept if lease.n_cells]
        while sum(lease.n_cells for lease in kept) > MOST_KEPT_CELLS:
            self._discard(kept.pop(0))

    def _discard(self, lease: Lease) -> None:
        with self._lock:
            if lease.page is None and lease.name in self._leases:
                del self._leases[lease.name]
                _cancel_expiry(lease)
                lease.workspace.close()


def _cancel_expiry(lease: Lease) -> None:
    if lease.expiry:
        lease.expiry.cancel()
        lease.expiry = None
