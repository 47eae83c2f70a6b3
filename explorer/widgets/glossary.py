"""Plain explanations of terms, views and settings."""

import tomllib

from jumpforest.explorer.widgets.components import asset

_GLOSSARY = tomllib.loads(asset("glossary.toml"))

TERMS: dict[str, str] = _GLOSSARY["terms"]
EXPLANATIONS: dict[str, str] = _GLOSSARY["explanations"]
"""By the name of a view or a setting."""
