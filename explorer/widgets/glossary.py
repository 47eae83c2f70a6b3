"""Plain explanations of terms, views and settings."""

import re
import tomllib

from jumpforest.explorer.widgets.components import asset

_GLOSSARY = tomllib.loads(asset("glossary.toml"))

TERMS: dict[str, str] = _GLOSSARY["terms"]
EXPLANATIONS: dict[str, str] = _GLOSSARY["explanations"]
"""By the name of a view or a setting."""

_GESTURE = re.compile(r"(?:^|(?<=[.?] ))(?:Drag|Point at|Click a tree|Move the slider)[^.]*\. ?")


def without_gestures(text: str) -> str:
    """Without the sentences that ask for what only the live app can take."""
    return _GESTURE.sub("", text).strip()
