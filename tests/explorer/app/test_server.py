"""The server's options, and the app behind a real proxy that goes away and comes back."""

import os
import re
import shutil
import socket
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit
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
# The browser logs each request, and Bokeh each message, that finds the server gone.
LOST = re.compile("ERR_(CONNECTION|EMPTY_RESPONSE)|not connected so cannot send")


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


@pytest.mark.parametrize("origin", ["https://example.org", "https://lab:5006", "localhost:8000"])
def test_several_processes_are_refused_behind_a_proxy(origin):
    with pytest.raises(ValueError, match=f"“{origin}” is not http on port 5006"):
        ServerOptions(port=5006, origins=origin, processes=2)


def test_each_process_admits_the_origins_on_its_own_port():
    options = ServerOptions("0.0.0.0", 5006, ["lab:5006", "*.example.org:*"], processes=0)
    hosts = options.of_worker(5008).allowed_hosts
    sent = "lab:5008", "a.example.org:5008", "localhost:5008", "lab:5007"
    assert [check_allowlist(origin, hosts) for origin in sent] == [True, True, True, False]


def test_a_port_that_a_process_needs_is_named_if_it_is_taken():
    port = free_ports(3)
    with socket.create_server(("127.0.0.1", port + 2)):
        done = CliRunner().invoke(main, ["serve", f"--port={port}", "--processes=2"])
    assert f"ports {port + 1} to {port + 2}, and {port + 2} is not free" in done.stderr
    socket.create_server(("127.0.0.1", port)).close()  # The first port was given back.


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


def free_ports(count):
    """The first of so many in a row, which it finds by binding them."""
    while True:
        with ExitStack() as held, suppress(OSError):
            first = held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
            for port in range(first + 1, first + count):
                held.enter_context(socket.create_server(("127.0.0.1", port)))
            return first


@contextmanager
def nginx(folder, port, servers):
    """With the configuration that the manual gives for two servers."""
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("This test needs nginx")
    blocks = re.findall(r"```nginx\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    location, upstream, passing = blocks
    location = re.sub("proxy_pass .*", passing, location)
    upstream = re.sub("500([67])", lambda found: str(servers[int(found[1]) - 6]), upstream)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}} "
        f"http {{ access_log off; {temporary} {upstream} server {{ listen 127.0.0.1:{port}; "
        f"{location} }} }}"
    )
    with subprocess.Popen([program, "-e", "stderr", "-c", folder / "nginx.conf"]) as process:
        try:
            until(lambda: is_listening(port) or process.poll())
            yield
        finally:
            process.kill()


@pytest.mark.slow
def test_behind_nginx_the_work_survives_a_lost_connection_and_a_reload(open_app, tmp_path):
    port = free_ports(1)
    (tmp_path / "mine.csv").write_bytes(table_file())
    flags = "--prefix", "jumpforest", "--origin", f"HTTP://LocalHost:{port}"
    with serving(flags) as first, serving(flags) as second:
        upstream = [urlsplit(server.url).port for server in (first, second)]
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
    app.faults[:] = [fault for fault in app.faults if not LOST.search(fault)]


@pytest.mark.slow
def test_tabs_are_dealt_to_the_processes_and_outlive_one_that_dies(open_app, caplog):
    before, port = set(psutil.Process().children()), free_ports(3)
    running = explore(port=port, prefix="class", processes=2)
    try:
        teacher = open_app("data=toy&seed=3", url=running.url)
        teacher.press("Step")
        teacher.until(lambda: "step=1" in teacher.page.url)
        link = urlsplit(teacher.page.url)
        assert (link.port, link.path, "seed=3" in link.query) == (port + 1, "/class/", True)
        teacher.page.reload()
        assert (teacher.ready().step, teacher.page.url) == (1, link.geturl())

        student = open_app(link.query, url=link._replace(query="").geturl())
        student.until(lambda: student.step == 1)
        assert urlsplit(student.page.url).port == port + 2
        student.page.close()

        workers = set(psutil.Process().children()) - before
        [first] = [each for each in workers if each.cmdline()[-1] == str(port + 1)]
        first.kill()
        until(lambda: f"port {port + 1} ended" in caplog.text)
        with build_opener(ProxyHandler({})).open(running.url) as page:
            assert urlsplit(page.url).port == port + 2
        teacher.page.wait_for_event("load")
        teacher.ready().until(lambda: teacher.step == 1)
        teacher.page.close()
    finally:
        running.stop()
    teacher.faults[:] = [fault for fault in teacher.faults if not LOST.search(fault)]
    assert (set(psutil.Process().children()), caplog.text.count("Restarting")) == (before, 1)


@pytest.mark.slow
def test_two_servers_on_one_host_each_keep_a_browsers_work(open_app, server):
    """Cookies know no ports, and those of the root reach every path."""
    with serving(["--prefix", "class"]) as other:
        app = open_app("data=toy", url=other.url)
        app.until(lambda: "work=" in app.page.url)
        left = app.page.url
        app.page.goto(f"{server.url}?data=toy")
        app.ready().until(lambda: "work=" in app.page.url)
        app.page.goto(left)
        app.ready().press("Step")
        app.until(lambda: "step=1" in app.page.url)
        assert re.search(r"work=\w+", left)[0] in app.page.url
        app.page.close()
