"""Finding the places in a note that may be shorthand."""

import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct

from expander.dictionary.definitions import Definition, find_definitions
from expander.dictionary.patterns import read_patterns
from expander.dictionary.plurals import pluralize
from expander.dictionary.protected import protected_spans
from expander.dictionary.runs import Reading, read_run, unsplittable_words
from expander.dictionary.senses import Dictionary, Entry, Sense
from expander.dictionary.words import GRAMMAR_WORDS, in_capitals_passage, is_short_word, looks_like_shorthand
from expander.records.sentences import starts_sentence

_RUN = re.compile(r"(?:[^\s,;|]|(?<=\d),(?=\d))++")
_LONGEST_RUN = 2_000  # anything longer is encoded data, not writing
_PUNCTUATION = "\"'“”‘’()[],.;:!?"
_AFTER_NUMBER = re.compile(r"(?<=\d)|(?<=\d[ °])|(?<=\d °)")
_NAME_AFTER_INITIAL = re.compile(r"\. ?([A-Za-z]{3,30})")
# Even in a passage of capitals, these may be the operating room, aortic stenosis and so on.
_SHORTHAND_AMONG_CAPITALS = frozenset(("or", "as", "it"))
_read_run = lru_cache(maxsize=1 << 15)(read_run)


class Site(Struct, frozen=True):
    """A place that may be shorthand, and what it can mean there."""

    start: int
    end: int
    abbreviation: str
    entry: Entry
    defined: bool = False
    """The note or the form's own shape says what this means, and `entry` holds that alone."""
    contested: bool = False
    """There is reason to doubt any one reading, so it is never written out."""


UNLISTED = Entry.of(())
"""The entry of a site that looks like shorthand but is in no dictionary."""
# Writers themselves put each of these for the other, so the letters settle nothing.
_SULFATES = Entry.of([Sense("MSO4", "morphine sulfate"), Sense("MgSO4", "magnesium sulfate")])


def find_sites(text: str, dictionary: Dictionary) -> list[Site]:
    """The sites that have senses, in order."""
    return [site for site in scan(text, dictionary) if site.entry is not UNLISTED]


def scan(text: str, dictionary: Dictionary) -> Iterator[Site]:
    """All sites in order, the unlisted ones included."""
    definitions = find_definitions(text, dictionary)
    upcoming = definitions[::-1]
    defined: dict[str, str] = {}
    patterns = {(start, end): expansion for start, end, expansion in read_patterns(text)}
    for start, end, entry in _readings(text, definitions, list(patterns), dictionary):
        while upcoming and upcoming[-1].end <= start:
            definition = upcoming.pop()
            if len(definition.abbreviation) > 1:  # after "left (L)", "2 L" is still litres
                defined[definition.abbreviation + "s"] = pluralize(definition.expansion)
                defined[definition.abbreviation] = definition.expansion
        form = text[start:end]
        if entry and _is_plain_english(text, start, end, entry):
            continue
        if form.lower() in ("mso4", "mgso4"):
            yield Site(start, end, form, _SULFATES, contested=True)
        elif meaning := defined.get(form) or patterns.get((start, end)):
            own = Sense(form, meaning, commonness=5)
            if entry and _AFTER_NUMBER.match(text, start):  # "heart rate (HR)" says little about "24 HR"
                yield Site(start, end, form, Entry.of((own, *entry.senses)))
            elif entry and meaning.istitle() and entry.expansions != (meaning,):  # "Mary Smith (MS) has MS"
                yield Site(start, end, form, Entry.of((own, *entry.senses)), contested=True)
            else:
                yield Site(start, end, form, Entry.of((own,)), defined=True)
        elif entry:
            yield Site(start, end, form, entry)
        elif looks_like_shorthand(form) and not _is_name_or_word(text, start, end):
            yield Site(start, end, form, UNLISTED)


def closed_spans(text: str, dictionary: Dictionary) -> Iterator[tuple[int, int]]:
    """Where nothing may be expanded, for a method that finds its own sites."""
    yield from protected_spans(text)
    yield from ((definition.start, definition.end) for definition in find_definitions(text, dictionary))
    yield from (word.span() for word in unsplittable_words(text) if not dictionary.lookup(word[0]))


def _readings(
    text: str, definitions: list[Definition], patterns: list[tuple[int, int]], dictionary: Dictionary
) -> Iterator[Reading]:
    """Forms that are read whole, and each run between those, outside the closed spans."""
    closed = [*protected_spans(text), *((definition.start, definition.end) for definition in definitions)]
    spaced = [phrase.span() for phrase in dictionary.spaced_forms.finditer(text) if dictionary.lookup(phrase[0])]
    stops = [(start, False, end) for start, end in closed] + [(start, True, end) for start, end in patterns + spaced]
    local = {definition.abbreviation + ending for definition in definitions for ending in ("", "s")}
    position = 0
    for start, is_form, end in (*sorted(stops), (len(text), False, len(text))):
        yield from _readings_of_runs(text, position, start, dictionary, local)
        if is_form and start >= position:
            yield Reading(start, end, dictionary.lookup(text[start:end]))
        position = max(position, end)


def _readings_of_runs(text: str, start: int, end: int, dictionary: Dictionary, local: set[str]) -> Iterator[Reading]:
    for run in _RUN.finditer(text, start, end):
        if len(run[0]) > _LONGEST_RUN:
            continue
        if local and (form := run[0].strip(_PUNCTUATION)) in local:
            at = run.start() + run[0].index(form)
            yield Reading(at, at + len(form), dictionary.lookup(form))
            continue
        for reading in _read_run(run[0], dictionary):
            yield Reading(run.start() + reading.start, run.start() + reading.end, reading.entry)


def _is_plain_english(text: str, start: int, end: int, entry: Entry) -> bool:
    form = text[start:end]
    if form == "#":  # heads each item of a problem list
        return starts_sentence(text, start)
    if len(form) == 1 and form.isupper() and (name := _NAME_AFTER_INITIAL.match(text, end)):  # "E. coli", "J. Smith"
        return not (_AFTER_NUMBER.match(text, start) or (form in "LR" and name[1].islower() and is_short_word(name[1])))
    if entry.also_a_word and form[1:].islower() and form.istitle() and not starts_sentence(text, start):  # "her Tia"
        return all(sense.abbreviation[:2].isupper() for sense in entry.senses) or form.lower() in GRAMMAR_WORDS
    word = form.lower()
    # The model has never had to leave this word, and a user's acronym PAIN says nothing about "pain".
    if not form.isupper() and _is_users_acronym(entry) and is_short_word(word):
        return True
    if word not in GRAMMAR_WORDS or (word == "in" and _AFTER_NUMBER.match(text, start)):
        return False
    if not form.isupper() or word == "i":
        return True
    return word not in _SHORTHAND_AMONG_CAPITALS and in_capitals_passage(text, start, end, also_a_word=True)


def _is_users_acronym(entry: Entry) -> bool:
    return all(sense.from_user and sense.abbreviation.isupper() for sense in entry.senses)


def _is_name_or_word(text: str, start: int, end: int) -> bool:
    """Among capitals, a form with a vowel is as likely a name or a slip of the keys as an acronym."""
    has_vowel = not set(text[start:end]).isdisjoint("AEIOUY")
    return has_vowel and in_capitals_passage(text, start, end, also_a_word=True)
