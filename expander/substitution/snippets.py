"""Cutting a document into snippets of whole sentences."""

import re
import zlib
from collections.abc import Iterator

from ahocorasick_rs import AhoCorasick, MatchKind

from expander.dictionary.definitions import find_definitions
from expander.dictionary.plurals import pluralize
from expander.dictionary.senses import Dictionary
from expander.records.note import Expansion, Note
from expander.records.sentences import starts_sentence
from expander.records.splice import splice

# A stop, but not that of an initial, of "et al." or of a list's "1."; before a small letter, only after a
# word too long to be shorthand.
_BREAK = re.compile(
    r"""[.!?\r\n](?:(?<=[\r\n])|(?<!\b[A-Z]\.)(?<!\bal\.)(?<!\b[Ff]ig\.)(?<!\bNo\.)(?<!^\d\.)(?<![:.] \d\.)"""
    r"""(?:["'”’)\]]*[ \t\xa0]+(?![a-z\s])|(?<=[a-z]{6}\.)[ \t]))""",
    re.MULTILINE,
)
_GLOSS = re.compile(r" ?[(\[][^()\[\]]*[)\]]")


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Where each sentence starts and ends. A line break ends one too.

    >>> text = "Seen by Dr. Wu. E. coli grew.\\nPlan: rest"
    >>> [text[start:end].strip() for start, end in sentence_spans(text)]
    ['Seen by Dr. Wu.', 'E. coli grew.', 'Plan: rest']
    """
    breaks = [match.end() for match in _BREAK.finditer(text) if starts_sentence(text, match.end())]
    spans = zip([0, *breaks], [*breaks, len(text)], strict=True)
    return [(start, end) for start, end in spans if text[start:end].strip()]


def cut_snippets(text: str, max_sentences: int, max_characters: int, seed: int = 0) -> Iterator[str]:
    """Runs of 1 to `max_sentences` sentences. Only a single sentence can exceed `max_characters`.

    A run's length comes from its first sentence, so a passage that two documents share is soon cut alike
    in both, and its snippets are found to be duplicates.
    """
    spans = sentence_spans(text)
    first = 0
    while first < len(spans):
        start, end = spans[first]
        more = zlib.crc32(text[start:end].strip().encode(), seed) % max_sentences
        last = min(first + more, len(spans) - 1)
        while last > first and spans[last][1] - start > max_characters:
            last -= 1
        yield text[start : spans[last][1]].strip()
        first = last + 1


def write_out_definitions(text: str, dictionary: Dictionary | None = None) -> str:
    """Put the long form wherever a document uses a short form that it defines.

    >>> write_out_definitions("She has multiple sclerosis (MS). Her MS is stable.")
    'She has multiple sclerosis. Her multiple sclerosis is stable.'
    """
    meanings: dict[str, str] = {}
    pieces = []
    position = 0
    for definition in find_definitions(text, dictionary):
        short = definition.abbreviation
        # After "left (L)" or "operating room (or)", most uses of the letters still mean something else.
        if len(short) < 2 or short.islower() or definition.start < position:
            continue
        meanings.setdefault(short, definition.expansion)
        meanings.setdefault(short + "s", pluralize(definition.expansion))
        if text.startswith((f"({short})", f"[{short}]"), definition.start - 1):
            pieces.append(text[position : definition.start - 1].rstrip(" "))
            position = definition.end + 1
        elif gloss := _GLOSS.match(text, definition.end):  # "MS (multiple sclerosis)"
            pieces.append(text[position : definition.end])
            position = gloss.end()
    if not meanings:
        return text
    text = "".join(pieces) + text[position:]
    return splice(Note(text, tuple(_uses(text, meanings)))).expanded_text


def _uses(text: str, meanings: dict[str, str]) -> Iterator[Expansion]:
    short_forms = list(meanings)
    automaton = AhoCorasick(short_forms, MatchKind.LeftmostLongest)
    for number, start, end in automaton.find_matches_as_indexes(text):
        if not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()):
            yield Expansion(start, end, short_forms[number], meanings[short_forms[number]])
