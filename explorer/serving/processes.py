"""Spreads a class over several server processes, behind one port.

Each browser stays with one process, which has its workspaces. A cookie says which. This module
is also the program that those processes run.
"""

import asyncio
import logging
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import cloudpickle
import joblib
from tornado.netutil import bind_sockets

from jumpforest.explorer.serving.options import LOOPBACK, ServerOptions
from jumpforest.explorer.serving.running import SWITCH_SECONDS, RunningExplorer

if TYPE_CHECKING:
    from jumpforest.engine.forest.plugins.bundle import Plugins
    from jumpforest.explorer.session.project import Opening

_COOKIE = re.compile(rb"^(?i:cookie):.*\bjumpforest-process=(\d{1,4})\b", re.MULTILINE)
_CONNECTION = re.compile(rb"^connection:.*\n", re.IGNORECASE | re.MULTILINE)
_UPGRADE = re.compile(rb"^upgrade:", re.IGNORECASE | re.MULTILINE)
_CHUNK = 2**16

_log = logging.getLogger(__name__)


class Balancer:
    """Relays each connection to one of the servers at `ports`, which take new browsers in turn."""

    def __init__(self) -> None:
        self.ports: Sequence[int] = ()
        self._n_browsers = 0

    async def relay(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError, asyncio.LimitOverrunError):
            head = await reader.readuntil(b"\r\n\r\n")
            asked = int(found[1]) if (found := _COOKIE.search(head)) else None
            number, answers, requests = await self._connect(asked)
            # A proxy in front could send another browser's request down a connection left open.
            if not _UPGRADE.search(head):
                head = _CONNECTION.sub(b"", head)[:-2] + b"Connection: close\r\n\r\n"
            requests.write(head)
            sending = asyncio.create_task(_copy(reader, requests))
            with closing(requests):
                writer.write(await answers.readuntil(b"\r\n"))
                if number != asked:
                    cookie = f"jumpforest-process={number}; HttpOnly; SameSite=Lax"
                    writer.write(f"Set-Cookie: {cookie}\r\n".encode())
                await _copy(answers, writer)
                sending.cancel()

    async def _connect(
        self, asked: int | None
    ) -> tuple[int, asyncio.StreamReader, asyncio.StreamWriter]:
        """If a process has died, its browsers go to the next."""
        if asked is None:
            asked, self._n_browsers = self._n_browsers, self._n_browsers + 1
        for offset in range(len(self.ports)):
            number = (asked + offset) % len(self.ports)
            with suppress(ConnectionError):
                return number, *await asyncio.open_connection(LOOPBACK, self.ports[number])
        raise ConnectionError


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(OSError):
        while chunk := await reader.read(_CHUNK):
            writer.write(chunk)
            await writer.drain()


def start_processes(
    given: "Opening | None", plugins: "Plugins", options: ServerOptions
) -> tuple[int, Callable[[], None]]:
    """As `start_server`. The processes end when their input closes, however this one ends."""
    loop, balancer = asyncio.get_event_loop(), Balancer()
    # Bound first, so that a port in use is reported at once. Requests wait until the loop runs.
    sockets = bind_sockets(options.port, options.address)
    port = sockets[0].getsockname()[1]
    origins = replace(options, port=port).allowed_hosts
    order = cloudpickle.dumps(
        (given, plugins, ServerOptions(origins=origins, prefix=options.prefix))
    )
    command = [sys.executable, "-P", "-m", __name__]
    children = [
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        for _ in range(options.processes or joblib.cpu_count())
    ]

    is_stopping = threading.Event()

    def mind(child: "subprocess.Popen[bytes]") -> None:
        code = child.wait()
        if not is_stopping.is_set():
            _log.error(
                "Server process %d ended with code %d. Its browsers go to the others.",
                child.pid,
                code,
            )

    def stop() -> None:
        is_stopping.set()
        for listener in listeners:
            listener.close()
        for child in children:
            child.kill()
            child.communicate()

    listeners = [
        loop.run_until_complete(
            asyncio.start_server(balancer.relay, sock=sock, start_serving=False)
        )
        for sock in sockets
    ]
    try:
        balancer.ports = [_start(child, order) for child in children]
    except BaseException:
        stop()
        raise
    for child in children:
        threading.Thread(target=mind, args=[child], daemon=True).start()
    for listener in listeners:
        loop.run_until_complete(listener.start_serving())
    return port, stop


def _start(child: "subprocess.Popen[bytes]", order: bytes) -> int:
    assert child.stdin
    assert child.stdout
    with suppress(BrokenPipeError):
        child.stdin.write(order)
        child.stdin.flush()
    if not (port := child.stdout.readline().strip()).isdigit():
        raise RuntimeError("A server process failed to start. Its error is printed above.")
    return int(port)


def _serve_one() -> None:
    from jumpforest.explorer.serving.server import start_server  # The balancer needs no Panel.

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches all, and the first one stops us.
    sys.setswitchinterval(SWITCH_SECONDS)
    given, plugins, options = pickle.load(sys.stdin.buffer)
    running = RunningExplorer(partial(start_server, given, plugins), options)
    print(running.port, flush=True)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    sys.stdin.buffer.read()


if __name__ == "__main__":
    _serve_one()
