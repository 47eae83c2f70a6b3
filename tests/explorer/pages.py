"""The whole page with no browser: what it would show is read from its widgets."""

from types import SimpleNamespace
from urllib.parse import parse_qsl

import numpy as np
import pandas as pd
from waiting import finish, settled

from jumpforest.engine.selection.fitting.request import Request
from jumpforest.explorer.app.page import Explorer

BRIEF = Request(top=2, folds=2, chains=1, steps=10, objective="evidence")


def table_file(seed=0, n_columns=3):
    rng = np.random.default_rng(seed)
    y = np.arange(40) % 2
    columns = {f"{name}{seed}": rng.normal(size=40) + 2 * y for name in "cbaed"[:n_columns]}
    return pd.DataFrame(columns | {"label": np.array(["u", "v"])[y]}).to_csv(index=False).encode()


class OpenPage(Explorer):
    def __init__(self, store, query="data=toy", visitor="me", is_reload=False):
        super().__init__(store, query, visitor, is_reload=is_reload)
        self.clock = SimpleNamespace(
            draw=lambda paint, urgent: paint(), nudge=lambda: None, leave=lambda: None
        )
        self.settle()

    def settle(self, **when):
        """Wait for the threads, and draw what they have done."""
        finish(self.picker.reader)
        for _ in range(2):  # A tick can set off a load.
            self.snapshot = settled(self.player, **when)
            self.tick()
        self.snapshot = settled(self.player, **when)
        self.report()
        return self

    def reloaded(self):
        page = OpenPage(self._store, self.link.query, self._lease.visitor, is_reload=True)
        self.tick()
        return page

    def go_to(self, step):
        self.player.seek(step)
        return self.settle()

    def choose(self, name):
        self.picker.form.edit("data", name)
        return self.settle()

    def upload(self, name, content):
        self.picker.read(content, name)
        self.settle()
        if self.picker.reader.draft:
            self.picker.dialog._accept()
        return self.settle()

    def select(self, request=BRIEF):
        self.workspace.selection.start(self.workspace.project, request)
        finish(self.workspace.selection)
        assert self.workspace.selection.error == ""
        return self.settle().workspace.project.result

    def press(self, key):
        self.link._handle_msg(key)
        return self.settle()

    @property
    def inspector(self):
        return self._chain.inspector

    def inspect(self, kind):
        """Open a page of the inspector, and wait for its work."""
        self.inspector.open(kind)
        page = self.settle().inspector.pages[kind]
        if worker := getattr(page, "worker", None):
            finish(worker)
        self.settle()
        return page

    @property
    def address(self):
        return dict(parse_qsl(self.link.query))

    @property
    def step(self):
        return self.snapshot.now.number

    @property
    def says(self):
        return " ".join(text for _, text in self.notices.lines)
