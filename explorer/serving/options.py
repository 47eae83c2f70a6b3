"""Where the server listens, and by which addresses browsers may reach it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

LOOPBACK = "127.0.0.1"


@dataclass
class ServerOptions:
    """Takes the forms that people type, and raises ValueError for what cannot be served."""

    address: str = LOOPBACK
    port: int = 0
    origins: Sequence[str] = ()
    prefix: str = ""
    processes: int = 1

    def __post_init__(self) -> None:
        self.address = self.address.strip().strip("[]").lower()
        origins = [self.origins] if isinstance(self.origins, str) else self.origins
        for origin in origins:
            if self.processes != 1 and _is_forwarded(origin, self.port):
                raise ValueError(
                    "Several processes each use a port of their own, which browsers must reach "
                    f"directly, but “{origin}” is not http on port {self.port}. Behind a proxy, "
                    "start servers of one process, and let the proxy share visitors between them."
                )
        self.origins = list(dict.fromkeys(host for text in origins for host in _hosts(text)))
        self.prefix = "".join(f"/{part}" for part in self.prefix.split("/") if part)
        if not re.fullmatch(r"(/[\w~@-][\w.~@-]*)*", self.prefix, re.ASCII):
            raise ValueError(f"A prefix is a path of letters, digits and .-_~@, not {self.prefix}.")
        if self.processes < 0:
            raise ValueError(f"processes must be 0 or more, not {self.processes}.")

    def of_worker(self, port: int) -> "ServerOptions":
        """The options of one of the processes, which listens on `port`."""
        origins = [re.sub(r":\d+$", f":{port}", origin) for origin in self.origins]
        return ServerOptions(self.address, port, origins, self.prefix)

    @property
    def url(self) -> str:
        is_local = self.address in (LOOPBACK, "0.0.0.0", "")
        host = (
            "localhost" if is_local else _bracketed("::1" if self.address == "::" else self.address)
        )
        return f"http://{host}:{self.port}{self.prefix}/"

    @property
    def allowed_hosts(self) -> list[str]:
        own = filter(None, ("localhost", LOOPBACK, "::1", self.address))
        return [
            *(host for name in own for host in _hosts(f"{_bracketed(name)}:{self.port}")),
            *self.origins,
        ]


def _is_forwarded(origin: str, port: int) -> bool:
    """Whether visitors who type this origin reach `port` through a proxy or a tunnel."""
    is_direct = any(host.endswith(("*", f":{port}")) for host in _hosts(origin))
    return not is_direct or origin.strip().lower().startswith("https:")


def _hosts(origin: str) -> list[str]:
    """The forms in which Bokeh may meet this origin."""
    text = origin.strip()
    if text == "*" or text.endswith(":*"):
        return [text.lower()]
    try:
        parts = urlsplit(text if "//" in text else f"//{text}")
        host, port = _bracketed((parts.hostname or "").encode("idna").decode()), parts.port
        if not host or " " in host:
            raise ValueError
    except ValueError:
        raise ValueError(
            f"“{origin}” is not an origin. Write it as lab.example.org:5006 or https://example.org."
        ) from None
    # A browser leaves out its scheme's usual port, and Bokeh then takes the port to be 80.
    if port not in (None, 80, 443):
        return [f"{host}:{port}"]
    usual = [f"{host}:80", f"{host}:443"]
    return [*usual, host] if host.startswith("[") else usual


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host
