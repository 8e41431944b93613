"""Finding the short forms that some notes use and a dictionary lacks."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from expander.dictionary.definitions import find_definitions
from expander.dictionary.senses import Dictionary, fold
from expander.dictionary.sites import UNLISTED, scan

WORD = re.compile(r"[a-z]+")
_EXAMPLES = 3
_REACH = 40
_MOST_NEIGHBOURS = 500


@dataclass
class ShortForm:
    notes: int = 0
    spellings: Counter[str] = field(default_factory=Counter)
    definitions: Counter[str] = field(default_factory=Counter)
    examples: list[str] = field(default_factory=list)
    neighbours: set[str] = field(default_factory=set)
    """The words beside it, as "before_" and "_after"."""

    @property
    def spelling(self) -> str:
        return self.spellings.most_common(1)[0][0]


def find_unlisted(notes: Iterable[str], dictionary: Dictionary, min_notes: int, most: int) -> list[ShortForm]:
    """Those that stand in at least `min_notes` notes, the commonest first."""
    forms: defaultdict[str, ShortForm] = defaultdict(ShortForm)
    for text in notes:
        places = [(site.start, site.end) for site in scan(text, dictionary) if site.entry is UNLISTED]
        for definition in find_definitions(text, dictionary):
            places.append((definition.start, definition.end))
            forms[fold(definition.abbreviation)].definitions[definition.expansion] += 1
        seen = set()
        for start, end in places:
            if dictionary.lookup(text[start:end]) is None:
                key = fold(text[start:end])
                _record(forms[key], text, start, end, first_in_note=key not in seen)
                seen.add(key)
    frequent = [form for form in forms.values() if form.notes >= min_notes]
    return sorted(frequent, key=lambda form: (-form.notes, form.spelling))[:most]


def neighbours(before: list[str], after: list[str]) -> set[str]:
    return {f"{word}_" for word in before[-1:]} | {f"_{word}" for word in after[:1]}


def _record(form: ShortForm, text: str, start: int, end: int, first_in_note: bool) -> None:
    before, after = text[max(0, start - _REACH) : start], text[end : end + _REACH]
    form.spellings[text[start:end]] += 1
    if len(form.neighbours) < _MOST_NEIGHBOURS:
        form.neighbours |= neighbours(WORD.findall(before.lower()), WORD.findall(after.lower()))
    if first_in_note:
        form.notes += 1
        example = " ".join(f"{before}[{text[start:end]}]{after}".split())
        if len(form.examples) < _EXAMPLES and example not in form.examples:
            form.examples.append(example)
