"""A note cut into plain stretches and sites, which is what every display draws."""

from collections.abc import Iterator
from heapq import merge

from expander.records.note import ExpandedNote, Expansion, Uncertain

Piece = tuple[str, Expansion | Uncertain | None]


def original_pieces(note: ExpandedNote) -> Iterator[Piece]:
    """Pieces that join up to the text as it was written."""
    return _cut(note.text, ((site.start, site.end, site) for site in _sites(note)))


def expanded_pieces(note: ExpandedNote) -> Iterator[Piece]:
    """Pieces that join up to the expanded text."""
    return _cut(note.expanded_text, _expanded_places(note))


def _sites(note: ExpandedNote) -> Iterator[Expansion | Uncertain]:
    sites: tuple[tuple[Expansion | Uncertain, ...], ...] = (note.expansions, note.uncertain)
    return merge(*sites, key=lambda site: site.start)


def _expanded_places(note: ExpandedNote) -> Iterator[tuple[int, int, Expansion | Uncertain]]:
    shift = 0
    for site in _sites(note):
        if isinstance(site, Uncertain):
            yield site.start + shift, site.end + shift, site
            continue
        start, end = site.expanded_start, site.expanded_end
        assert start is not None and end is not None
        yield start, end, site
        space_added = note.expanded_text[end : end + 1] != note.text[site.end : site.end + 1]
        shift = end + space_added - site.end


def _cut(text: str, places: Iterator[tuple[int, int, Expansion | Uncertain]]) -> Iterator[Piece]:
    position = 0
    for start, end, site in places:
        yield text[position:start], None
        yield text[start:end], site
        position = end
    yield text[position:], None
