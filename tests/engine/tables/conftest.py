import socket

import pytest


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch, tmp_path):
    """Keep every test away from the real addresses, and from the user's own cache."""
    resolve = socket.getaddrinfo

    def resolve_loopback(host, *args, **kwargs):
        if host != "127.0.0.1":
            pytest.fail(f"A test tried to reach {host}.")
        return resolve(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_loopback)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("JUMPFOREST_CACHE", str(tmp_path / "cache"))
