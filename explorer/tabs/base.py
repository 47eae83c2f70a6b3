"""What a tab of the app is, and what the app lends it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from jumpforest.explorer.session.captions import describe_run
from jumpforest.explorer.session.workspace import Workspace
from jumpforest.explorer.widgets.style import Theme

TITLES = {
    "chain": "Chain",
    "diagnostics": "Diagnostics",
    "density": "Density lab",
    "results": "Results",
}
SAMPLER_TITLES = {"chain": "Chain", "check": "Check", "diagnostics": "Diagnostics"}
"""For a user's sampler, or another program's run."""

DIAGNOSTICS = {"diagnostics": "Converged?", "sweep": "Sweep", "compare": "Compare"}
"""These share one place in the header."""

# A tab's module is imported when it is first opened: some of them need slow imports.
_CLASSES = {
    "diagnostics": ("jumpforest.explorer.tabs.diagnostics.tab", "DiagnosticsTab"),
    "sweep": ("jumpforest.explorer.tabs.diagnostics.sweep", "SweepTab"),
    "compare": ("jumpforest.explorer.tabs.diagnostics.compare", "CompareTab"),
    "density": ("jumpforest.explorer.tabs.lab.tab", "LabTab"),
    "results": ("jumpforest.explorer.tabs.results.tab", "ResultsTab"),
}
_SAMPLER_CLASSES = {
    "check": ("jumpforest.explorer.tabs.sampler.check", "CheckTab"),
    "diagnostics": ("jumpforest.explorer.tabs.sampler.diagnostics", "RecordDiagnosticsTab"),
}


@dataclass(frozen=True)
class AppContext:
    workspace: Workspace
    show_tab: Callable[[str], None]
    """Switch to the tab with this key in TITLES."""


class Tab(ABC):
    """Every method is called under the document's lock. Slow work belongs on a `Worker`."""

    layout: Any
    """Fills the main area."""
    controls: Any
    """Sits in the sidebar, under the choice of data."""

    @abstractmethod
    def is_stale(self, snapshot: Any) -> bool:
        """Whether there is something new to draw. Asked many times a second while shown."""

    @abstractmethod
    def draw(self, snapshot: Any) -> None:
        """Called under back-pressure, with all changes sent as one message."""

    @abstractmethod
    def restyle(self, theme: Theme) -> None: ...

    @abstractmethod
    def notices(self) -> list[list[str]]:
        """(kind, text) lines for the foot of the page: error, warning, busy or note."""

    @abstractmethod
    def press(self, key: str) -> None:
        """Space, s (step), j (next jump) or r (reset)."""

    @abstractmethod
    def pause(self) -> None:
        """The tab was left, or the browser has gone."""

    def caption(self, snapshot: Any) -> str:
        """For the foot of its saved pictures."""
        return describe_run(snapshot.dataset, snapshot.recipe, snapshot.now.number)

    def close(self) -> None:  # noqa: B027 (most tabs hold nothing)
        """The page has gone. What belongs to the workspace lives on."""


def build_tab(key: str, host: AppContext) -> Tab:
    module, name = (_SAMPLER_CLASSES if host.workspace.shows_sampler else _CLASSES)[key]
    tab: Tab = getattr(import_module(module), name)(host)
    return tab
