"""Short names for the probes of a microarray, made from their GenBank descriptions."""

import re
from collections import Counter
from collections.abc import Sequence

_MAX_LENGTH = 24
_PREAMBLE = re.compile(r"^(GB DEF =\s*)?(Homo sapiens |H\.sapiens |Human )?(mRNA for )?")
_DETAIL = re.compile(r";\s|\s[(\[{]|\s(?:gene|mRNA|from|precursor)\b", re.IGNORECASE)
_REPEATED_SYMBOL = re.compile(r"^(\S+) \1(?!\S)")


def _shorten(description: str) -> str:
    text = _PREAMBLE.sub("", " ".join(description.split()))
    name = _REPEATED_SYMBOL.sub(r"\1", _DETAIL.split(text)[0]).strip(" ,.")
    return name if len(name) <= _MAX_LENGTH else name[: _MAX_LENGTH - 1].rstrip(" -") + "…"


def gene_names(descriptions: Sequence[str], probes: Sequence[str]) -> tuple[str, ...]:
    """One name for each probe. Where two would be the same, each gets its probe identifier."""
    names = [_shorten(text) or probe for text, probe in zip(descriptions, probes, strict=True)]
    counts = Counter(names)
    return tuple(
        name if counts[name] == 1 else f"{name} ({probe})"
        for name, probe in zip(names, probes, strict=True)
    )
