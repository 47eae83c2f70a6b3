import pytest
from pages import OpenPage

from jumpforest.engine.forest.plugins.bundle import NO_PLUGINS
from jumpforest.explorer.session.store import WorkspaceStore


@pytest.fixture
def open_page():
    """Opens pages of one server. With `given`, it is another server that was started on that."""
    stores, pages = [WorkspaceStore()], []

    def open_page(*arguments, given=None, plugins=NO_PLUGINS, **options):
        if given or plugins is not NO_PLUGINS:
            stores.append(WorkspaceStore(given, plugins))
        pages.append(OpenPage(stores[-1], *arguments, **options))
        return pages[-1]

    yield open_page
    for opened in (*pages, *stores):
        opened.close()
