import pytest
from bokeh.models import ColumnDataSource
from waiting import settled

from jumpforest.explorer.app.scene import parse_query
from jumpforest.explorer.session.workspace import Workspace
from jumpforest.explorer.tabs.chain.tab import ChainTab, PageActions
from jumpforest.explorer.widgets.components import Lines


class DrawnTab:
    """The Chain tab with no browser: what it would show is read from its models."""

    def __init__(self, query):
        self.workspace = Workspace()
        self.player = self.workspace.player
        self.tab = ChainTab(self.player, PageActions(*[lambda *_: None] * len(PageActions._fields)))
        self.open(query)

    def open(self, query):
        self.scene = scene = parse_query(query)[0]
        self.workspace.open(scene.data, scene.data, scene.opening)
        return self.draw()

    def draw(self):
        """Wait until the player is at rest, and draw as the page does."""
        while True:  # Drawing can itself ask the player for something.
            self.snapshot = settled(self.player)
            assert self.player.error == ""
            n_commands = self.player.n_submitted
            views = self.scene.shown_views(self.snapshot.dataset, self.snapshot.settings)
            self.tab.arrange(views, (), self.tab.live.options, is_introduced=True)
            self.tab.draw(self.snapshot)
            if self.player.n_submitted == n_commands:
                break
        return self.snapshot

    @property
    def fields(self):
        return self.tab.controls.fields

    def edit(self, name, value):
        self.tab.controls.edit(name, value)
        return self.draw()

    def data(self, name):
        """The columns of the layer of this name."""
        (source,) = (
            source
            for layout in (self.tab.layout, self.tab.inspector.layout)
            for pane in layout.select(lambda part: hasattr(part, "autodispatch"))
            for source in pane.object.select({"type": ColumnDataSource, "name": name})
        )
        return {column: list(values) for column, values in source.data.items()}

    def inspector_text(self):
        pages = [page for page in self.tab.inspector.layout if page.visible]
        return " ".join(line[1] for p in pages for text in p.select(Lines) for line in text.lines)


@pytest.fixture
def open_tab():
    opened = []

    def open_tab(query=""):
        opened.append(DrawnTab(query))
        return opened[-1]

    yield open_tab
    for tab in opened:
        tab.workspace.close()
        tab.tab.close()
