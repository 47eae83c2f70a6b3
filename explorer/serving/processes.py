"""Spreads a class over several server processes, each on a port of its own.

The first port only redirects each new visitor to one of them, where the tab then stays. This
module is also the program that those processes run.
"""

import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from itertools import count, islice
from typing import TYPE_CHECKING

import cloudpickle
import joblib
from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.web import Application, HTTPError

from jumpforest.explorer.serving.options import ServerOptions
from jumpforest.explorer.serving.redirect import Redirect
from jumpforest.explorer.serving.running import SWITCH_SECONDS, RunningExplorer

if TYPE_CHECKING:
    from jumpforest.engine.forest.plugins.bundle import Plugins
    from jumpforest.explorer.session.workspace import Given

# Browsers refuse these ports: the Fetch standard's list, above 1024.
_BAD_PORTS = {1719, 1720, 1723, 2049, 3659, 4045, 4190, 5060, 5061, 6000, 6566, 6679, 6697, 10080}
_BAD_PORTS |= {*range(6665, 6670)}

_log = logging.getLogger(__name__)


class ServerProcess:
    """A server process. If it dies, it is started again on the port where its tabs look for it."""

    def __init__(self, arguments: bytes, port: int) -> None:
        self._arguments, self.port = arguments, port
        self.is_ready = self._is_stopped = False
        self._lock = threading.Lock()
        self._launch()

    def start(self) -> None:
        """Wait until it listens."""
        assert self._process.stdin
        assert self._process.stdout
        with suppress(BrokenPipeError):
            self._process.stdin.write(self._arguments)
            self._process.stdin.flush()
        if not (port := self._process.stdout.readline().strip()).isdigit():
            raise RuntimeError("A server process failed to start. Its error is printed above.")
        self.port, self.is_ready = int(port), True
        threading.Thread(target=self._restart_on_exit, daemon=True).start()

    def stop(self) -> None:
        with self._lock:
            self._is_stopped = True
        self._process.kill()
        self._process.wait()

    def _launch(self) -> None:
        command = [sys.executable, "-P", "-m", __name__, str(self.port)]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def _restart_on_exit(self) -> None:
        with self._process:
            code, self.is_ready = self._process.wait(), False
        with self._lock:
            if self._is_stopped:
                return
            _log.error("The server on port %d ended with code %d. Restarting it.", self.port, code)
            self._launch()
        with suppress(RuntimeError):  # It has printed its error, and the others serve on.
            self.start()


def start_processes(
    given: "Given", plugins: "Plugins", options: ServerOptions
) -> tuple[int, Callable[[], None]]:
    """As `start_server`. The processes end when their input closes, even if this one is killed."""
    workers: list[ServerProcess] = []
    turns = count()

    def next_port() -> int:
        if ready := [worker.port for worker in workers if worker.is_ready]:
            return ready[next(turns) % len(ready)]
        raise HTTPError(503)

    front = HTTPServer(Application([(rf"{options.prefix}/?", Redirect, {"port": next_port})]))
    with ExitStack() as cleanup:
        # Bound first, so that a port in use is reported at once. Requests wait until the loop runs.
        sockets = bind_sockets(options.port, options.address)
        front.add_sockets(sockets)
        cleanup.callback(front.stop)
        port = sockets[0].getsockname()[1]
        arguments = cloudpickle.dumps((given, plugins, options, port))
        for own_port in _worker_ports(options):
            workers.append(ServerProcess(arguments, own_port))
            cleanup.callback(workers[-1].stop)
        for worker in workers:
            worker.start()
        return port, cleanup.pop_all().close


def _worker_ports(options: ServerOptions) -> list[int]:
    """The ports after the first, so that a firewall can be opened for them, or else any."""
    n_workers = options.processes or joblib.cpu_count()
    if not options.port:
        return [0] * n_workers
    following = (port for port in range(options.port + 1, 2**16) if port not in _BAD_PORTS)
    if len(ports := list(islice(following, n_workers))) < n_workers:
        raise OSError(0, f"{n_workers} processes need as many ports after it, up to 65535")
    for port in ports:
        try:
            for probe in bind_sockets(port, options.address):
                probe.close()
        except OSError as error:
            reason = f"the processes need ports {ports[0]} to {ports[-1]}, and {port} is not free"
            raise OSError(error.errno, reason) from error
    return ports


def _serve_one(port: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent, which stops this.
    from jumpforest.explorer.serving.server import start_server  # The parent needs no Panel.

    sys.setswitchinterval(SWITCH_SECONDS)
    given, plugins, options, front_port = pickle.load(sys.stdin.buffer)
    start = partial(start_server, given, plugins, front_port=front_port)
    print(RunningExplorer(start, options.of_worker(port)).port, flush=True)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    sys.stdin.buffer.read()


if __name__ == "__main__":
    _serve_one(int(sys.argv[1]))
