"""Abbreviations that a note defines itself, as in "heart rate (HR)" or "HR (heart rate)"."""

import re
from collections.abc import Iterator

from msgspec import Struct

from expander.dictionary.senses import Dictionary
from expander.dictionary.words import GRAMMAR_WORDS, is_word
from expander.records.sentences import starts_sentence

_SHORT_FORM = r"[A-Za-z][A-Za-z\d/&.-]{0,9}"
_BRACKETS = re.compile(rf"[(\[] ?(?:(?P<short>{_SHORT_FORM})|[A-Za-z][A-Za-z' -]{{5,100}}) ?[)\]]")
_SHORT_FORM_BEFORE = re.compile(rf"(?<![\w/])({_SHORT_FORM}) ?\Z")
_PHRASE_BEFORE = re.compile(r"[^.,;:!?()\[\]\n]*")
_WORD = re.compile(r"[^\W_]+(?:['’]s)?")
_SILENT_WORDS = GRAMMAR_WORDS | {"and", "by", "for", "of", "the", "to", "with"}
_UNSPOKEN_LAST = re.compile(r"\b(?:scan|test|level|count|study)s? *$", re.IGNORECASE)
_REACH = 120


class Definition(Struct, frozen=True):
    """`start:end` is the short form where it is defined."""

    start: int
    end: int
    abbreviation: str
    expansion: str


def find_definitions(text: str, dictionary: Dictionary | None = None) -> list[Definition]:
    """A phrase defines a short form if it is one of its senses in `dictionary`, or if its letters spell it."""
    definitions: list[Definition] = []
    for brackets in _BRACKETS.finditer(text):
        reach = max(0, brackets.start() - _REACH)
        if brackets["short"]:
            clause = _PHRASE_BEFORE.match(text[reach : brackets.start()][::-1])
            end = brackets.start()
            starts = [word.start() for word in _WORD.finditer(text, end - (clause.end() if clause else 0), end)]
            phrases = [(start, text[start:end]) for start in reversed(starts)]
            definitions += _define(text, brackets.span("short"), phrases, dictionary)
        if not (definitions and definitions[-1].start > brackets.start()):
            short = _SHORT_FORM_BEFORE.search(text, max(0, brackets.start() - 12), brackets.start())
            if short:
                definitions += _define(text, short.span(1), [(brackets.start() + 1, brackets[0][1:-1])], dictionary)
    return definitions


def _define(
    text: str, span: tuple[int, int], phrases: list[tuple[int, str]], dictionary: Dictionary | None
) -> Iterator[Definition]:
    """At most one definition: the longest phrase that is a known sense, or else the shortest that fits."""
    short = text[span[0] : span[1]]
    entry = dictionary.lookup(short) if dictionary else None
    known = {
        _letters(wording): sense.expansion
        for sense in (entry.senses if entry else ())
        for wording in (sense.expansion, *sense.variants)
    }
    for _, phrase in reversed(phrases):
        if expansion := known.get(_letters(phrase)) or known.get(_letters(_UNSPOKEN_LAST.sub("", phrase))):
            yield Definition(*span, short, expansion)
            return
    # In "DM (diet managed)" the brackets hold a remark, which only happens to fit.
    if sum(map(str.isupper, short)) < 2 or (entry and phrases and phrases[0][0] > span[0]):
        return
    # Letters from inside words fit by chance too often to overrule the dictionary.
    for fits in (_initials_spell,) if entry or is_word(short) else (_initials_spell, _letters_spell):
        for start, phrase in phrases:
            if fits(_WORD.findall(phrase.lower()), _letters(short.removesuffix("s"))):
                yield Definition(*span, short, _as_in_running_text(text, start, " ".join(phrase.split())))
                return


def _letters(phrase: str) -> str:
    return "".join(filter(str.isalnum, phrase.lower()))


def _initials_spell(words: list[str], letters: str) -> bool:
    if words[0] in _SILENT_WORDS or words[-1] in _SILENT_WORDS:
        return False
    pattern = "".join(re.escape(word[0]) + "?" * (word in _SILENT_WORDS) for word in words)
    return len(words) <= 12 and re.fullmatch(pattern, letters) is not None


def _letters_spell(words: list[str], letters: str) -> bool:
    """As in "methylnaltrexone (MNTX)": in order, from the first letter, and with every word's initial."""
    remaining = iter("".join(words))
    return (
        words[0][0] == letters[0]
        and len("".join(words)) > len(letters) + 2
        and words[0] not in _SILENT_WORDS
        and all(word[0] in letters for word in words if word not in _SILENT_WORDS)
        and all(letter in remaining for letter in letters)
    )


def _as_in_running_text(text: str, start: int, phrase: str) -> str:
    if phrase.isupper() or (starts_sentence(text, start) and phrase[1:].islower()):
        return phrase.lower()
    return phrase
