"""Ways to take the run home: a page that plays it, its tables, and the Python that repeats it."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import panel as pn

from jumpforest.engine.runs.frames import RunRecord
from jumpforest.engine.storage.exports import tables_zip
from jumpforest.explorer.session.background import Background
from jumpforest.explorer.session.captions import describe_run, file_stem
from jumpforest.explorer.session.history.run import Run
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.session.playback import Playback
from jumpforest.explorer.session.player import Player
from jumpforest.explorer.session.scripts import run_script
from jumpforest.explorer.tabs.chain.inspector.base import TextPage
from jumpforest.explorer.widgets.buttons import Download

PageMaker = Callable[[Background[bytes]], bytes]
"""Records the run on screen as a page of HTML, on the worker that it is given."""


class ExportPage(TextPage):
    def __init__(self, player: Playback[Any, Any], make_page: PageMaker) -> None:
        super().__init__()
        self._player, self._worker = player, Background[bytes]("export")
        self._page = Download("A page that plays", "run.html", lambda: self._wait_for(make_page))
        self._tables = Download("Tables", "run.zip", lambda: self._wait_for(self._make_tables))
        buttons = pn.Row(
            self._page,
            self._tables,
            sizing_mode="stretch_width",
            styles={"gap": "8px"},
            margin=(12, 0, 4, 0),
        )
        self.parts = buttons, self.text

    def state(self) -> object:
        return self._worker.status

    @abstractmethod
    def _stem(self, snapshot: Any) -> str: ...

    @abstractmethod
    def _closing(self, snapshot: Any) -> list[list[str]]: ...

    @abstractmethod
    def _make_tables(self, worker: Background[bytes]) -> bytes: ...

    def lines(self, snapshot: Any) -> list[list[str]]:
        worker, stem = self._worker, self._stem(snapshot)
        self._page.filename, self._tables.filename = f"{stem}.html", f"{stem}-tables.zip"
        self._page.disabled = self._tables.disabled = worker.is_busy
        status = [["error", worker.error]] if worker.error else []
        if worker.is_busy:
            status = [["busy", worker.progress or "Reading the run…", "Cancel", "cancel"]]
        return [
            *status,
            ["plain", "The page is one HTML file, which needs neither Python nor a network."],
            ["plain", "The tables are CSV files of the steps, the jumps and the components."],
            ["plain", "The arrow on a view saves it as SVG, as a large PNG or as a video."],
            *self._closing(snapshot),
        ]

    def follow(self, link: str) -> None:
        self._worker.cancel()

    def close(self) -> None:
        self._worker.close()

    def _wait_for(self, make: PageMaker) -> bytes:
        return self._worker.wait_for(lambda: make(self._worker)) or b""


class SharePage(ExportPage):
    _player: Player

    def _stem(self, snapshot: Snapshot) -> str:
        return file_stem(snapshot.dataset.name)

    def _closing(self, snapshot: Snapshot) -> list[list[str]]:
        frame = self._player.frame
        name = frame.project.key if frame and not frame.project.edits else ""
        is_shuffled = bool(frame and frame.project.is_shuffled)
        script = run_script(
            snapshot.dataset, name, is_shuffled, snapshot.recipe, snapshot.now.number
        )
        return [["term", "Python that repeats this run"], ["code", script]]

    def _make_tables(self, worker: Background[bytes]) -> bytes:
        assert self._player.frame
        snapshot = self._player.frame.snapshot
        run = Run(snapshot.dataset, snapshot.recipe, past=snapshot.run.past)
        run.driver.interrupt = worker.interrupt
        record = RunRecord([whole := run.driver.whole_record()])
        tables = {name: getattr(record, name) for name in ("steps", "jumps", "weights")}
        origin = describe_run(snapshot.dataset, snapshot.recipe, snapshot.furthest)
        if not whole.is_whole(0, whole.last):
            origin += (
                "\nThe tables have the steps that were stored. The rest could not be repeated."
            )
        return tables_zip(tables, origin)
