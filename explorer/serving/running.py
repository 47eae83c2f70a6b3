"""Runs a server's event loop in a background thread."""

import asyncio
import html
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace

from jumpforest.explorer.serving.options import ServerOptions

Start = Callable[[ServerOptions], tuple[int, Callable[[], None]]]
"""Listens on this thread's event loop. Gives the port, and what to call when the loop ends."""

SWITCH_SECONDS = 0.001
"""For `sys.setswitchinterval`, in a process that only serves. Each write to a socket releases
the GIL, and by default a chain would then keep it for 5 ms."""


class RunningExplorer:
    """An explorer served from a background thread."""

    def __init__(self, start: Start, options: ServerOptions) -> None:
        self._loop = asyncio.new_event_loop()
        started: Future[int] = Future()
        self._thread = threading.Thread(
            target=self._serve, args=(start, options, started), daemon=True
        )
        self._thread.start()
        self.port = started.result()
        self.url = replace(options, port=self.port).url

    def stop(self) -> None:
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()

    def wait(self) -> None:
        """Keep a script alive until Ctrl-C."""
        try:
            self._thread.join()
        except KeyboardInterrupt:
            self.stop()

    def __repr__(self) -> str:
        return f"<jumpforest explorer at {self.url}>"

    def _repr_html_(self) -> str:
        url = html.escape(self.url)
        frame = f'<iframe src="{url}" title="jumpforest" style="width:100%;height:760px;border:0">'
        return f'<a href="{url}" target="_blank">Open in a tab of its own</a>{frame}</iframe>'

    def _serve(self, start: Start, options: ServerOptions, started: Future[int]) -> None:
        asyncio.set_event_loop(self._loop)
        try:
            port, stop = start(options)
        except Exception as error:
            started.set_exception(error)
            return
        started.set_result(port)
        self._loop.run_forever()
        stop()
