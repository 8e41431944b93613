"""The `{short|expansion=other wording}` markup in which notes are written with their labels."""

import re

from expander.records.note import Expansion, Note

_SPAN = re.compile(r"\{([^{}|]+)\|([^{}]*)\}")


def parse_markup(marked: str) -> Note:
    """Read one marked-up note.

    >>> note = parse_markup("no {cp|chest pain}")
    >>> note.text, note.expansions[0].start, note.expansions[0].expansion
    ('no cp', 3, 'chest pain')
    """
    spans = []
    removed = 0
    for match in _SPAN.finditer(marked):
        abbreviation = match[1]
        expansion, *others = match[2].split("=")
        start = match.start() - removed
        spans.append(
            Expansion(start, start + len(abbreviation), abbreviation, expansion, other_wordings=tuple(others))
        )
        removed += len(match[0]) - len(abbreviation)
    return Note(_SPAN.sub(r"\1", marked), tuple(spans))
