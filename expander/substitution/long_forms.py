"""Finding the phrases in plain prose that the dictionary can shorten."""

import re
from collections.abc import Iterator
from operator import itemgetter

from ahocorasick_rs import BytesAhoCorasick, Implementation
from msgspec import Struct
from msgspec.structs import replace

from expander.dictionary.plurals import pluralize
from expander.dictionary.senses import Dictionary, Sense, fold

# One byte a character, so that offsets carry over: letters in lower case, anything but a digit as a space.
_SEARCHABLE = bytes(ord(chr(byte).lower()) if bytes([byte]).isalnum() else 32 for byte in range(256))
_WORD_GAP = re.compile(r"[-‐‑–\xa0]")
_START, _END = itemgetter(1), itemgetter(2)
_JOINERS = "-‐‑'’_@"


class Shortening(Struct, frozen=True):
    """One way to shorten a long form: "lower extremities" as "LEs"."""

    sense: int
    """A place in `LongForms.senses`."""
    abbreviation: str
    expansion: str
    share: float = 1.0
    """How often to choose it, among the ways to shorten the same long form."""


class LongForms:
    """Every expansion, variant and regular plural in a dictionary, searchable in one pass over a text."""

    def __init__(self, dictionary: Dictionary) -> None:
        self.dictionary = dictionary
        self.senses = sorted(dictionary, key=lambda sense: (sense.abbreviation, sense.expansion))
        self._sense_at: dict[tuple[str, str], int] = {}
        by_pattern: dict[bytes, dict[int, Shortening]] = {}
        self._wordings: set[str] = set()
        for number, sense in enumerate(self.senses):
            for wording, abbreviation, expansion in _wordings(sense, dictionary):
                self._sense_at.setdefault((fold(abbreviation), expansion.lower()), number)
                if fold(wording) != fold(abbreviation) and any(map(str.isalnum, wording)):
                    shortening = Shortening(number, abbreviation, expansion)
                    by_pattern.setdefault(_searchable(wording), {}).setdefault(number, shortening)
                    self._wordings.add(_comparable(wording))
        self.shortenings = [self._with_shares(list(choices.values())) for choices in by_pattern.values()]
        """For each long form, its ways to be shortened."""
        self._is_one_word = [pattern[1:-1].isalnum() for pattern in by_pattern]
        self._automaton = BytesAhoCorasick(list(by_pattern), implementation=Implementation.DFA)

    def find(self, text: str) -> list[tuple[int, int, int]]:
        """(long form, start, end) of whole phrases, in order; the longest wins where they overlap.

        >>> forms = LongForms(Dictionary([Sense("CP", "chest pain"), Sense("pn", "pain")]))
        >>> [(start, end) for _, start, end in forms.find("Chest pain, painful chest, pain")]
        [(0, 10), (27, 31)]
        """
        # Neighbours share the space between them, so matches have to be allowed to overlap.
        matches = self._automaton.find_matches_as_indexes(_searchable(text), overlapping=True)
        matches.sort(key=_END, reverse=True)
        matches.sort(key=_START)
        padded = f" {text} "
        found = []
        position = 0
        for form, start, end in matches:
            end -= 2
            if start < position:
                continue
            stands_free = padded[start] == " " and padded[end + 1] in " ,."
            if not stands_free and self._is_part_of_a_word(form, text, start, end):
                continue
            # The search took all punctuation for spaces: "chest, pain" is no "chest pain".
            if self._is_one_word[form] or _comparable(text[start:end]) in self._wordings:
                found.append((form, start, end))
                position = end
        return found

    def sense_of(self, abbreviation: str, expansion: str) -> int | None:
        """The place in `senses` of a labelled span, if the dictionary has it."""
        key, wording = fold(abbreviation), expansion.lower()
        return self._sense_at.get((key, wording), self._sense_at.get((key.replace(".", ""), wording)))

    def _with_shares(self, choices: list[Shortening]) -> list[Shortening]:
        # Each step of commonness is about three times the share of the one below.
        weights = [3 ** self.senses[choice.sense].commonness for choice in choices]
        return [replace(choice, share=w / sum(weights)) for choice, w in zip(choices, weights, strict=True)]

    def _is_part_of_a_word(self, form: int, text: str, start: int, end: int) -> bool:
        """Whether a letter beyond ASCII touches the match, or it is half of "well-known"."""
        before, after = text[max(0, start - 2) : start].rjust(2), text[end : end + 2].ljust(2)
        if before[1].isalnum() or after[0].isalnum():
            return True
        joined_before = before[1] in _JOINERS and before[0].isalpha()
        joined_after = after[0] in _JOINERS and after[1].isalpha() and after[1] != "s"
        return joined_before or (joined_after and self._is_one_word[form])


def _wordings(sense: Sense, dictionary: Dictionary) -> Iterator[tuple[str, str, str]]:
    """(wording, abbreviation, expansion), with the plurals that `dictionary` would read back."""
    for wording in (sense.expansion, *sense.variants):
        yield wording, sense.abbreviation, sense.expansion
    short, plural = sense.abbreviation + "s", pluralize(sense.expansion)
    if len(short) > 2 and short.isalpha() and short[-2] != "s" and plural != sense.expansion:
        entry = dictionary.lookup(short)
        if entry is not None and plural in entry.expansions and fold(short) not in dictionary.entries:
            for wording in (sense.expansion, *sense.variants):
                yield pluralize(wording), short, plural


def _searchable(text: str) -> bytes:
    return f" {text} ".encode("ascii", "replace").translate(_SEARCHABLE)


def _comparable(wording: str) -> str:
    return _WORD_GAP.sub(" ", wording).lower().replace("’", "'")
