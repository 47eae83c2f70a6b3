"""Sends a browser to the same page on another port of this machine."""

from collections.abc import Callable
from urllib.parse import urlencode

from tornado.web import RequestHandler


class Redirect(RequestHandler):
    """It leaves out `work`, which names a workspace in one process only."""

    def initialize(self, port: Callable[[], int]) -> None:
        self._port = port

    def get(self) -> None:
        request = self.request
        kept = {name: values for name, values in request.query_arguments.items() if name != "work"}
        query = urlencode(kept, doseq=True)
        self.redirect(f"//{request.host_name}:{self._port()}{request.path}?{query}")

    head = get
