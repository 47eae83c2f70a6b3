"""The server's options, and the app behind a real proxy that goes away and comes back."""

import os
import re
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest
from bokeh.server.util import check_allowlist
from click.testing import CliRunner
from driver import serving
from pages import table_file
from waiting import until

from jumpforest.explorer import explore
from jumpforest.explorer.cli.main import main
from jumpforest.explorer.serving.options import ServerOptions

MANUAL = Path(__file__).parents[3] / "docs/limits.md"


@pytest.mark.parametrize(
    ("typed", "sent", "refused"),
    [
        ("Lab.Example.ORG:5006", "lab.example.org:5006", "lab.example.org"),
        ("https://example.org/jumpforest/", "example.org", "example.org:8443"),
        ("example.org:443", "example.org", "example.com"),
        ("HTTP://example.org:8080", "example.org:8080", "example.org:8081"),
        ("bücher.example", "xn--bcher-kva.example", "bucher.example"),
        ("[2001:DB8::1]:5006", "[2001:db8::1]:5006", "[2001:db8::2]:5006"),
        ("https://[2001:db8::1]", "[2001:db8::1]", "[2001:db8::2]"),
        ("*.example.org:*", "a.example.org:1234", "a.example.com:1234"),
    ],
)
def test_an_origin_as_people_type_it_admits_what_a_browser_sends(typed, sent, refused):
    hosts = ServerOptions(port=5006, origins=typed).allowed_hosts
    assert (check_allowlist(sent, hosts), check_allowlist(refused, hosts)) == (True, False)


@pytest.mark.parametrize("flag", ["--origin=host:port", "--origin=https://", "--prefix=a b"])
def test_an_option_that_cannot_be_understood_is_named(flag):
    done = CliRunner().invoke(main, ["serve", flag])
    assert (done.exit_code, flag.split("=")[1] in done.stderr) == (2, True)


def test_explore_serves_on_ipv6_under_a_prefix():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("This machine has no IPv6 loopback")
    app = explore(address="::1", prefix="class/1/")
    try:
        assert app.url == f"http://[::1]:{app.port}/class/1/"
        with build_opener(ProxyHandler({})).open(app.url) as page:
            assert b"<title>jumpforest" in page.read()
    finally:
        app.stop()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def nginx(folder, port, upstream):
    """With the configuration that the manual gives."""
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("This test needs nginx")
    location = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)[1]
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}} "
        f"http {{ access_log off; {temporary} server {{ listen 127.0.0.1:{port}; "
        f"{location.replace('5006', upstream)} }} }}"
    )
    with subprocess.Popen([program, "-e", "stderr", "-c", folder / "nginx.conf"]) as process:
        try:
            until(lambda: is_listening(port) or process.poll())
            yield
        finally:
            process.kill()


@pytest.mark.slow
def test_behind_nginx_the_work_survives_a_lost_connection_and_a_reload(open_app, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (tmp_path / "mine.csv").write_bytes(table_file())
    flags = "--prefix", "jumpforest", "--origin", f"HTTP://LocalHost:{port}", "--processes", "2"
    with serving(flags) as server:
        upstream = re.search(r":(\d+)/jumpforest/$", server.url)[1]
        with nginx(tmp_path, port, upstream):
            app = open_app("data=toy&theme=dark", url=f"http://localhost:{port}/jumpforest/")
            app.upload(tmp_path / "mine.csv")
            app.press("Use this table")
            app.until(lambda: "data=own" in app.page.url)
            app.press("Play")
            app.until(lambda: "step=" in app.page.url and app.step > 20)
            assert app.faults == []
        app.page.get_by_text("The connection to the server is lost").wait_for()
        last_seen = app.step
        with nginx(tmp_path, port, upstream):
            app.page.wait_for_event("load")
            step = app.ready().step
            assert step >= last_seen
            app.page.reload()
            assert (app.ready().step, app.page.title()) == (step, "mine.csv · jumpforest")
            assert "theme=dark" in app.page.url

            app.choose("Data set", "Toy")  # The menu keeps the focus, and must not keep the keys.
            app.until(lambda: app.step == 0)
            app.until(lambda: app.page.keyboard.press("s") or app.step > 0)
            app.page.close()
    # The browser logs each request, and Bokeh each message, that finds the proxy gone.
    expected = re.compile("ERR_(CONNECTION|EMPTY_RESPONSE)|not connected so cannot send")
    app.faults[:] = [fault for fault in app.faults if not expected.search(fault)]


@pytest.mark.slow
def test_a_process_that_dies_is_reaped_and_logged_and_the_other_serves(caplog):
    before = set(psutil.Process().children())
    running = explore(processes=2)
    try:
        first, _ = set(psutil.Process().children()) - before
        first.kill()
        until(lambda: f"Server process {first.pid} ended" in caplog.text)
        assert not first.is_running()
        for _ in range(2):  # New browsers are dealt to the processes in turn.
            with build_opener(ProxyHandler({})).open(running.url) as page:
                assert b"jumpforest" in page.read()
    finally:
        running.stop()
    assert caplog.text.count("Server process") == 1
