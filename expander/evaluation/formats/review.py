"""The review table: a sample of predictions that a clinician corrects in a spreadsheet.

A note is one row with its text, then one row for each site.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from expander.errors import InputError
from expander.evaluation.formats.corrections import read_correction
from expander.evaluation.occurrences import free_occurrences, take
from expander.evaluation.records import Origin, Record
from expander.records.markup import UNSURE, parse_label
from expander.records.note import LEAVE, Expansion, Note, Uncertain

COLUMNS = (
    "id",
    "text",
    "abbreviation",
    "expansion",
    "correction",
    "occurrence",
    "candidates",
    "confidence",
    "start",
    "source",
)
REQUIRED = COLUMNS[:5]
LEAVE_WORD = "leave"
EVERY_OCCURRENCE = "all"
_CONTEXT_CHARACTERS = 30

Cells = dict[str, str]


def review_rows(note_id: str, source: str, note: Note) -> Iterator[list[object]]:
    """An uncertain site starts as "?", so that it is scored only once the reviewer has answered it."""

    def row(**cells: object) -> list[object]:
        return [({"id": note_id} | cells).get(name) for name in COLUMNS]

    yield row(text=note.text, source=source or None)
    sites: list[Expansion | Uncertain] = [*note.expansions, *note.uncertain]
    for site in sorted(sites, key=lambda site: site.start):
        before = note.text[max(0, site.start - _CONTEXT_CHARACTERS) : site.start]
        after = note.text[site.end : site.end + _CONTEXT_CHARACTERS]
        context = " ".join(f"…{before}«{site.abbreviation}»{after}…".split())
        if isinstance(site, Expansion):
            confidence = None if site.confidence is None else round(site.confidence, 2)
            answer = {"expansion": site.expansion, "confidence": confidence}
        else:
            readings = "; ".join(candidate.expansion for candidate in site.candidates)
            answer = {"expansion": UNSURE, "candidates": readings}
        yield row(text=context, abbreviation=site.abbreviation, start=site.start, **answer)


def read_review(path: Path, rows: Iterable[tuple[int, Cells]]) -> Iterator[Record]:
    """Rows may be in any order, since people sort them."""
    notes: list[tuple[str, str, Cells]] = []
    sites: dict[str, list[tuple[str, Cells]]] = defaultdict(list)
    for line, row in rows:
        place = f"{path}, line {line}"
        if not (note_id := row["id"].strip()):
            raise InputError(f"{place}: the id is empty; copy it from the note's row")
        if row["abbreviation"].strip():
            sites[note_id].append((place, row))
        elif row["expansion"].strip() or row["correction"].strip():
            raise InputError(f"{place}: an expansion with no abbreviation; add a new row for a missed one")
        else:
            notes.append((place, note_id, row))
    for place, note_id, row in notes:
        labels = tuple(_labels(row["text"], sites.pop(note_id, [])))
        yield Record(place, note_id, row["text"], labels, source=row.get("source", ""), origin=Origin.REVIEW)
    for (place, _), *_ in sites.values():
        raise InputError(f"{place}: no row holds the text of the note with this id")


def _labels(text: str, rows: list[tuple[str, Cells]]) -> Iterator[Expansion]:
    taken = bytearray(len(text))
    # The reviewer's own rows have no offset, and get what the exported rows leave free.
    for place, row in sorted(rows, key=lambda placed: not placed[1].get("start", "").strip()):
        abbreviation = row["abbreviation"].strip()
        expansion, correction = row["expansion"].strip(), row["correction"].strip()
        if start := row.get("start", "").strip():
            starts = [_exported_start(place, text, abbreviation, start, taken)]
        elif expansion or correction:
            starts = _added_starts(place, text, abbreviation, row.get("occurrence", "").strip(), taken)
        else:
            raise InputError(f'{place}: write what the abbreviation means in the column "correction"')
        if correction:
            answer = read_correction(place, abbreviation, expansion, correction)
        else:  # some reviewers write over the expansion
            answer = LEAVE if expansion.lower() == LEAVE_WORD else expansion
        for position in starts:
            end = position + len(abbreviation)
            take(taken, position, end)
            yield parse_label(position, text[position:end], answer)


def _exported_start(place: str, text: str, abbreviation: str, cell: str, taken: bytearray) -> int:
    start = _whole_number(cell)
    if start is None or text[start : start + len(abbreviation)].lower() != abbreviation.lower():
        raise InputError(
            f'{place}: the abbreviation is not at "start" in its note. In a row that you add, leave "start" '
            "empty, and do not edit the note's text"
        )
    if any(taken[start : start + len(abbreviation)]):
        raise InputError(f'{place}: another row has this site. In a row that you add, leave "start" empty')
    return start


def _added_starts(place: str, text: str, abbreviation: str, occurrence: str, taken: bytearray) -> list[int]:
    free = free_occurrences(text, abbreviation, taken)
    if not free:
        raise InputError(f"{place}: the abbreviation is not in this note, or already has a row")
    if occurrence.lower() == EVERY_OCCURRENCE or (not occurrence and len(free) == 1):
        return free
    every = free_occurrences(text, abbreviation, bytearray(len(text)))
    number = _whole_number(occurrence) or 0
    if not 1 <= number <= len(every) or every[number - 1] not in free:
        raise InputError(
            f'{place}: the abbreviation occurs {len(every)} time(s) in this note; under "occurrence", '
            f'write which one that has no row yet you mean (1 is the first), or "{EVERY_OCCURRENCE}"'
        )
    return [every[number - 1]]


def _whole_number(cell: str) -> int | None:
    digits = cell.removesuffix(".0")  # pandas makes floats of a column with blanks
    return int(digits) if digits.isdecimal() and len(digits) < 10 else None
