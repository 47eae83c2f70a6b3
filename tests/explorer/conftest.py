import os

import pytest
from driver import App, chromium, find_chromium, serving


def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.browser)


@pytest.fixture(scope="session")
def browser():
    if find_chromium() is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("The browser tests need Chromium: put it on PATH, or name it in CHROMIUM")
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def server(browser):
    with serving() as started:
        yield started


@pytest.fixture
def open_app(browser, server):
    """Opens tabs of the app. Any console error or outside request fails the test."""
    apps = []

    def open_tab(query="", *, url=server.url, ready=True, **options):
        apps.append(App(browser, url, query, **options))
        return apps[-1].ready() if ready else apps[-1]

    yield open_tab
    for app in apps:
        app.page.close()
    assert [fault for app in apps for fault in app.faults] == []
