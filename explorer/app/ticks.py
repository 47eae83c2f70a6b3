"""Calls a served page back on the event loop, and only when it has something to do.

Bokeh's periodic callback takes the document's lock every time, which costs about a millisecond.
Twenty tabs would use a whole core for that, even while paused.
"""

import asyncio
import logging
import time
from collections.abc import Callable

import panel as pn
from bokeh.document import Document
from panel.io.state import set_curdoc

_POLL_SECONDS = 0.01
_LONGEST_REST = 0.1
_HEAD_START = 0.3
"""After the socket opens, the browser fetches the document and its scripts, which must not wait."""

_log = logging.getLogger(__name__)


class Ticker:
    """Calls `prepare` while the browser builds the page, and `tick` from when it has done so.

    `patience` gives the seconds for which a tick can wait. It runs without the document's lock,
    and so must change no model.
    """

    def __init__(
        self,
        document: Document,
        *,
        prepare: Callable[[], None],
        patience: Callable[[], float],
        tick: Callable[[], None],
        close: Callable[[], None],
    ) -> None:
        self._document = document
        self._prepare, self._patience, self._tick, self._close = prepare, patience, tick, close
        self._is_loaded = self._is_stopped = False
        pn.state.onload(lambda: setattr(self, "_is_loaded", True))
        document.add_next_tick_callback(self._start)

    def stop(self) -> None:
        self._is_stopped = True

    async def _start(self) -> None:
        """A coroutine, since Bokeh 3.10 hands any other callback to a pool of threads."""
        self._session = self._document.session_context.session
        self._task = asyncio.create_task(self._run())

    async def _run(self) -> None:
        await self._until(lambda: self._session.connection_count > 0 or self._is_loaded)
        await asyncio.sleep(_HEAD_START)
        await self._call(self._prepare)
        # A frame sent before the page is ready would never be echoed.
        await self._until(lambda: self._is_loaded)
        # Bokeh destroys a document only most of a minute after its tab has closed.
        while self._session.connection_count > 0 and not self._is_stopped:
            await self._call(self._tick)
            end = time.monotonic() + _LONGEST_REST
            await asyncio.sleep(_POLL_SECONDS)
            while (seconds := min(self._patience(), end - time.monotonic())) > 0:
                await asyncio.sleep(seconds)
        await self._call(self._close)

    async def _until(self, condition: Callable[[], bool]) -> None:
        while not (self._is_stopped or condition()):
            await asyncio.sleep(_POLL_SECONDS)

    async def _call(self, action: Callable[[], None]) -> None:
        async def locked() -> None:
            if not self._is_stopped:
                with set_curdoc(self._document):
                    action()

        try:
            await self._session.with_document_locked(locked)
        except Exception:
            _log.exception("The page could not be drawn")
