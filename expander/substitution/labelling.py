"""Labelling the sites that were in a text before any substitution.

Left without a label they would teach a model to pass over shorthand, and a guessed label would teach it
worse. So a site is "leave it" or known only where that is plain, and otherwise unknown.
"""

import re
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import TypeVar

from expander.dictionary.senses import Dictionary, Sense, fold
from expander.dictionary.sites import Site, find_sites
from expander.records.note import LEAVE, Expansion, Note
from expander.records.sentences import starts_sentence

Place = TypeVar("Place", Site, Expansion)

_SHORT_WORDS = re.compile("[Bb]y|[Gg]o|[Hh]i|[Mm]y|[Oo][fh]|[Tt]o|[Uu][mps]|[Ww]e")
# The dictionary calls these words too, but in prose they are as likely to be shorthand.
_CLIPPINGS = re.compile(
    "abs|admin|amp|asp|avail|bid|bio|caps?|cardio|cipro|cor|covid|demo|doc|ect|etc|exams?|fib|flex|flu|gent|"
    "hemi|inc|ins|labs?|lat|lymph|max|micro|mins?|mon|mono|mrs|neo|norm|pap|para|path|peri|poly|post|pre|"
    "prep|quads?|ref|regs?|reps?|rheum|sats?|script|spec|stat|stim|tabs?|tech|temps?|vac|vent|echo|[ivx]+|"
    "jan|feb|mar|apr|jun|jul|aug|sep|oct|nov|dec|wed|fri",
    re.IGNORECASE,
)
_LABELLED = re.compile(
    r"\b(?:appendix|arm|class|factor|figure|grade|group|hepatitis|influenza|lead|level|panel|part|phase|"
    r"protein|stage|table|type|vitamin)s? $",
    re.IGNORECASE,
)
_LABEL = re.compile(r"[A-Z]|[IVX]{2,4}")
_AFTER_LETTER = re.compile(r"[ -](?:cells?|lymphocytes?|waves?|rays?)\b")
_AFTER_ARTICLE = re.compile(r" (?!fib|flutter|line|and |or )[a-z\d]")
_AFTER_PREPOSITION = re.compile(r" (?!(?:by|deep|long|tall|thick|wide|x)\b)[A-Za-z\d]")
_UNIT = re.compile(r"(?:gram|liter|meter|mole|equivalent|second|minute|hour|day|week|month|year|pound)s$")
_REACH = 12
_USUAL_SENSE = 4


def label_sites(note: Note, dictionary: Dictionary, label_known: bool = True) -> Note:
    """Add a span for each site that has none: "leave it", its only sense, or unknown."""
    return _with_spans(note, [_label(note.text, site, label_known) for site in _unlabelled(note, dictionary)])


def leave_other_sites(note: Note, dictionary: Dictionary) -> Note:
    """For a note whose shorthand is all marked up: every other site is to be left alone."""
    sites = _unlabelled(note, dictionary)
    return _with_spans(note, [Expansion(site.start, site.end, site.abbreviation, LEAVE) for site in sites])


def is_unit(expansion: str) -> bool:
    return _UNIT.search(expansion) is not None


def outside_spans(note: Note, places: Iterable[Place]) -> Iterator[Place]:
    """Those that overlap none of the note's spans."""
    taken = bytearray(len(note.text))
    for span in note.expansions:
        taken[span.start : span.end] = b"\1" * (span.end - span.start)
    return (place for place in places if taken.find(1, place.start, place.end) < 0)


def _unlabelled(note: Note, dictionary: Dictionary) -> Iterator[Site]:
    return outside_spans(note, find_sites(note.text, dictionary))


def _with_spans(note: Note, spans: list[Expansion]) -> Note:
    return Note(note.text, tuple(sorted([*note.expansions, *spans], key=attrgetter("start"))))


def _label(text: str, site: Site, label_known: bool) -> Expansion:
    if _is_plainly_a_word(text, site):
        return Expansion(site.start, site.end, site.abbreviation, LEAVE)
    sense = _only_sense(text, site) if label_known else None
    if sense is not None and sense.commonness >= _USUAL_SENSE:
        return Expansion(site.start, site.end, site.abbreviation, sense.expansion)
    return Expansion(site.start, site.end, site.abbreviation, LEAVE, optional=True)


def _only_sense(text: str, site: Site) -> Sense | None:
    """The site's one sense if it is spelt that way, or after a number its one unit: "5 mg"."""
    written, senses = site.abbreviation, site.entry.senses
    if len(written) > 1 and text[max(0, site.start - 2) : site.start].rstrip(" ")[-1:].isdigit():
        units = [s for s in senses if is_unit(s.expansion) and written in (s.abbreviation, fold(s.abbreviation))]
        if len(units) == 1 and written[0].islower():
            return units[0]
    is_only = len(senses) == 1 and not site.entry.also_a_word and written == senses[0].abbreviation
    return senses[0] if is_only else None


def _is_plainly_a_word(text: str, site: Site) -> bool:
    """Whether a site is an ordinary word or a label ("panel D")."""
    written = site.abbreviation
    if not written.isalpha():
        return False
    reach = max(0, site.start - _REACH)
    if written == "A" and _AFTER_ARTICLE.match(text, site.end) and starts_sentence(text, site.start):
        return True
    if written == "in":  # a site only after a number
        return _AFTER_PREPOSITION.match(text, site.end) is not None
    if _LABEL.fullmatch(written):
        return bool(_LABELLED.search(text, reach, site.start) or _AFTER_LETTER.match(text, site.end))
    if len(written) <= 2:
        return bool(_SHORT_WORDS.fullmatch(written)) or (written == "am" and text.endswith("I ", 0, site.start))
    return site.entry.also_a_word and written[1:].islower() and not _CLIPPINGS.fullmatch(written)
