"""Expansions in colour."""

from expander.display.pieces import expanded_pieces
from expander.records.note import ExpandedNote, Expansion, Uncertain

_STYLES: dict[type, str] = {Expansion: "\x1b[32m", Uncertain: "\x1b[33;4m"}  # green; underlined yellow
_RESET = "\x1b[0m"
# A terminal would obey these, so they are shown as their pictures: ESC as ␛.
_PICTURES = {code: 0x2400 + code for code in range(0x20) if chr(code) not in "\t\r\n"} | dict.fromkeys(
    range(0x7F, 0xA0), 0xFFFD
)


def colour_note(note: ExpandedNote, *, plain: bool = False) -> str:
    """The expanded text for a terminal, with expansions and uncertain sites coloured unless `plain`."""
    pieces = ((text.translate(_PICTURES), site) for text, site in expanded_pieces(note))
    return "".join(text if plain or site is None else _STYLES[type(site)] + text + _RESET for text, site in pieces)
