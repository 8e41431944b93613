"""Finding the places in a note that may be shorthand."""

import re

from msgspec import Struct

from expander.dictionary.senses import Dictionary, Entry


class Site(Struct, frozen=True):
    """A place that may be shorthand, and what it can mean there."""

    start: int
    end: int
    abbreviation: str
    entry: Entry


def find_sites(text: str, dictionary: Dictionary) -> list[Site]:
    return [
        Site(*match.span(), match[0], entry)
        for match in re.finditer(r"[A-Za-z/]+", text)
        if (entry := dictionary.entries.get(match[0].lower()))
    ]
