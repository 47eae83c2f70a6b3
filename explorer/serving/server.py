"""Serves the explorer, with a workspace of its own for each browser tab."""

import asyncio
import gc
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import panel as pn
from tornado.httputil import HTTPServerRequest
from tornado.routing import PathMatches, Rule
from tornado.websocket import WebSocketClosedError

from jumpforest.engine.forest.plugins.bundle import Plugins
from jumpforest.explorer.app.browser import visitor_cookie
from jumpforest.explorer.app.page import start_session
from jumpforest.explorer.serving.options import ServerOptions
from jumpforest.explorer.serving.redirect import Redirect
from jumpforest.explorer.session.compiling import compile_ahead
from jumpforest.explorer.session.project import Opening
from jumpforest.explorer.session.store import WorkspaceStore
from jumpforest.explorer.session.workspace import Given


class _OthersLink(PathMatches):
    """Matches the app's address if it names a workspace that its visitor does not have here."""

    def __init__(self, prefix: str, store: WorkspaceStore) -> None:
        super().__init__(f"{prefix}/")
        self._store = store

    def match(self, request: HTTPServerRequest) -> dict[str, Any] | None:
        if "work" not in request.query_arguments:
            return None
        name = request.query_arguments["work"][-1].decode(errors="replace")
        cookie = request.cookies.get(visitor_cookie(request.path))
        return None if cookie and self._store.holds(cookie.value, name) else super().match(request)


def start_server(
    given: Given, plugins: Plugins, options: ServerOptions, front_port: int | None = None
) -> tuple[int, Callable[[], None]]:
    """Listen on this thread's event loop. Gives the port, and what to call when the loop ends.

    One of several processes sends a copied link back to their `front_port`. Otherwise a teacher's
    link would bring the whole class to one process.
    """
    store = WorkspaceStore(given, plugins)
    if isinstance(given, Opening) or not (given or plugins.samplers):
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
    if front_port:
        rule = Rule(_OthersLink(options.prefix, store), Redirect, {"port": lambda: front_port})
        server._tornado.add_handlers(".*", [rule])
    server.io_loop.asyncio_loop.set_exception_handler(_report)
    # The garbage collector runs whenever a tab closes, and need not scan what is loaded by now.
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
