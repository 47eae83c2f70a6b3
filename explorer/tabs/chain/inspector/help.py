"""The glossary."""

from jumpforest.explorer.session.snapshot import RunSnapshot
from jumpforest.explorer.tabs.chain.inspector.base import TextPage
from jumpforest.explorer.widgets.glossary import TERMS


class HelpPage(TextPage):
    def lines(self, snapshot: RunSnapshot) -> list[list[str]]:
        lines = [["heading", "Terms"], ["note", "The ? on a view or a setting explains that one."]]
        return lines + [
            line for term, text in TERMS.items() for line in (["term", term], ["plain", text])
        ]
