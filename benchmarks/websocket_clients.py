"""Tabs as the server sees them, for a class whose browsers are on other machines.

Each opens the page, presses Space and acknowledges every frame at once, but draws nothing.
"""

import asyncio
import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tornado.httpclient import AsyncHTTPClient, HTTPRequest
from tornado.websocket import websocket_connect

_READY = {
    "kind": "MessageSent",
    "msg_type": "bokeh_event",
    "msg_data": {"type": "event", "name": "document_ready", "values": {"type": "map"}},
}


def _first(pattern: str, text: str) -> str:
    found = re.search(pattern, text)
    return found[1] if found else ""


def _change(model: str, attribute: str, new: object) -> dict[str, Any]:
    return {"kind": "ModelChanged", "model": {"id": model}, "attr": attribute, "new": new}


class WebsocketClient:
    def __init__(self) -> None:
        self.step = -1

    async def connect(self, url: str, query: str) -> None:
        timeouts: dict[str, Any] = {"connect_timeout": 300, "request_timeout": 300}
        page = await AsyncHTTPClient().fetch(f"{url}?{query}", **timeouts)
        token = _first(r'"token":\s*"([^"]+)"', page.body.decode())
        url = page.effective_url.partition("?")[0]  # That of the process which took the tab.
        headers = {"Origin": url}
        request = HTTPRequest(f"ws{url.removeprefix('http')}ws", headers=headers, **timeouts)
        self._socket = await websocket_connect(request, subprotocols=["bokeh", token])
        try:
            await self._follow()
        finally:
            self._socket.close()

    async def _follow(self) -> None:
        await self._read()  # The server speaks first.
        self._send("PULL-DOC-REQ", {})
        while '"roots"' not in (document := await self._read()):
            pass
        sent, painted = (
            _first(rf'"id":"(\w+)","attributes":\{{"name":"frames {name}"', document)
            for name in ("sent", "painted")
        )
        keys = _first(r'"name":"BrowserLink\d*","id":"(\w+)"', document)
        self._send("PATCH-DOC", {"events": [_READY]})
        while True:
            text = await self._read()
            if frame := _first(rf'"id":"{sent}"\}},"attr":"tags","new":\[(\d+)', text):
                self._send("PATCH-DOC", {"events": [_change(painted, "tags", [int(frame)])]})
            if step := _first(r'"step ([\d,]+) ', text):
                if self.step < 0:
                    self._send("PATCH-DOC", {"events": [_change(keys, "pressed", [" ", 1])]})
                self.step = int(step.replace(",", ""))

    async def _read(self) -> str:
        message = await self._socket.read_message()
        if message is None:
            raise ConnectionError("The server closed the tab's socket.")
        return message if isinstance(message, str) else ""

    def _send(self, kind: str, content: dict[str, Any]) -> None:
        for part in ({"msgid": "0", "msgtype": kind}, {}, content):
            self._socket.write_message(json.dumps(part))


@contextmanager
def playing_clients(url: str, n_clients: int) -> Iterator[list[WebsocketClient]]:
    clients, loop = [WebsocketClient() for _ in range(n_clients)], asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    futures = [
        asyncio.run_coroutine_threadsafe(client.connect(url, f"seed={seed}"), loop)
        for seed, client in enumerate(clients, 1)
    ]
    try:
        yield clients
    finally:
        for future in futures:
            if not future.cancel():
                future.result()
