"""The `{short|expansion=other wording}` markup in which notes are written with their labels.

`{short|}` says to leave the letters alone, and `{short|?}` that the site counts neither way.
"""

import re

from expander.records.note import LEAVE, Expansion, Note

UNSURE = "?"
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
        spans.append(parse_label(match.start() - removed, match[1], match[2]))
        removed += len(match[0]) - len(match[1])
    return Note(_SPAN.sub(r"\1", marked), tuple(spans))


def parse_marked_line(line: str) -> Note | None:
    r"""Read one line of a file of marked-up notes, where `\n` is a line break. None for a comment or a blank.

    A comment starts with "# ", so that a note can start with "#2" or "{#|fracture}".

    >>> parse_marked_line(r"Seen.\n{RTC|?}").text, parse_marked_line("# A comment")
    ('Seen.\nRTC', None)
    """
    line = line.rstrip("\r\n")
    if not line.strip() or line == "#" or line.startswith(("# ", "##")):
        return None
    return parse_markup(line.replace(r"\n", "\n"))


def parse_label(start: int, abbreviation: str, wordings: str) -> Expansion:
    """The label that "by mouth=orally", "" or "?" gives an abbreviation."""
    end = start + len(abbreviation)
    if wordings == UNSURE:
        return Expansion(start, end, abbreviation, LEAVE, optional=True)
    expansion, *others = map(str.strip, wordings.split("="))
    return Expansion(start, end, abbreviation, expansion, other_wordings=tuple(others))
