"""Serves the explorer, with a workspace of its own for each browser tab."""

import asyncio
import gc
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import panel as pn
from tornado.websocket import WebSocketClosedError

from jumpforest.engine.forest.plugins.bundle import Plugins
from jumpforest.explorer.app.page import start_session
from jumpforest.explorer.serving.options import ServerOptions
from jumpforest.explorer.session.compiling import compile_ahead
from jumpforest.explorer.session.project import Opening
from jumpforest.explorer.session.store import WorkspaceStore


def start_server(
    given: Opening | None, plugins: Plugins, options: ServerOptions
) -> tuple[int, Callable[[], None]]:
    """Listen on this thread's event loop. Gives the port, and what to call when the loop ends."""
    store = WorkspaceStore(given, plugins)
    compile_ahead()
    server = pn.io.server.get_server(
        {"/": lambda: start_session(store)},
        address=options.address,
        port=options.port,
        prefix=options.prefix,
        # When a class opens the page at once, the first tab waits long for its socket.
        unused_session_lifetime_milliseconds=40_000,
        check_unused_sessions_milliseconds=5000,
        title="jumpforest",
        location=False,
        start=False,
        verbose=False,
    )
    # Bokeh's own option for these cannot read an IPv6 address.
    server._tornado.websocket_origins.update(replace(options, port=server.port).allowed_hosts)
    server.io_loop.asyncio_loop.set_exception_handler(_report)
    # What is loaded by now lives for good, and need not be searched each time a tab closes.
    gc.freeze()
    server.start()

    def stop() -> None:
        server.stop()
        for session in server.get_sessions():
            if not session.destroyed:
                session.destroy()
        store.close()

    return server.port, stop


def _report(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """A frame on its way to a tab that has just closed is no error."""
    if not isinstance(context.get("exception"), WebSocketClosedError):
        loop.default_exception_handler(context)
