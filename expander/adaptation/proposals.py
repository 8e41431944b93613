"""Guessing what unlisted short forms stand for, from the same notes, and writing the table to review."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from expander.adaptation.unlisted import WORD, ShortForm, neighbours
from expander.dictionary.words import GRAMMAR_WORDS, is_word
from expander.records.delimited import defuse, format_rows
from expander.records.header import Dialect
from expander.records.outputs import atomic_output

COLUMNS = ("enabled", "abbreviation", "expansion", "evidence", "notes", "examples")
NO_PROPOSAL = "?"
"""Not an empty cell, which would switch the short form off in a later dictionary that has it."""
_MOST_PROPOSALS = 3
_LONGEST_PHRASE = 7
_CLAUSE = re.compile(r"[a-z]+(?:[ -][a-z]+)*")
_LINKS = frozenset(("and", "by", "for", "in", "of", "on", "the", "to", "with"))
_NEVER_AT_AN_END = _LINKS | GRAMMAR_WORDS | {"are", "have", "her", "his", "not", "she", "that", "was", "were"}


class Proposal(NamedTuple):
    expansion: str
    evidence: str


def propose(forms: Sequence[ShortForm], notes: Iterable[str]) -> list[list[Proposal]]:
    """For each form: the notes' definitions of it, then the phrases and words that it could shorten."""
    wanted = {form.spelling.lower(): form for form in forms}
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    shared: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    finder = _Finder(wanted)
    for text in notes:
        for clause in _CLAUSE.findall(text.lower()):
            words = WORD.findall(clause)
            for letters, start, end in finder.find(words):
                phrase = " ".join(words[start:end])
                counts[letters][phrase] += 1
                beside = neighbours(words[max(0, start - 1) : start], words[end : end + 1])
                shared[letters, phrase] |= beside & wanted[letters].neighbours

    def ranked(form: ShortForm) -> list[Proposal]:
        letters = form.spelling.lower()
        found = {phrase.lower(): Proposal(phrase, f"defined {n}×") for phrase, n in form.definitions.most_common()}
        # Letters fit by chance. A real long form recurs, and stands among the same words as its short form.
        scores = {
            phrase: math.log(n) + 4 * len(shared[letters, phrase]) / math.sqrt(n + len(form.neighbours))
            for phrase, n in counts[letters].items()
            if n > 1
        }
        for phrase in sorted(scores, key=lambda phrase: -scores[phrase]):
            kind = "initials of a phrase" if " " in phrase else "clipped from a word"
            found.setdefault(phrase, Proposal(phrase, f"{kind} seen {counts[letters][phrase]}×"))
        return list(found.values())[:_MOST_PROPOSALS]

    return [ranked(form) for form in forms]


def write_table(path: Path, forms: Sequence[ShortForm], proposals: Sequence[Sequence[Proposal]]) -> None:
    """A dictionary in which every row is switched off until someone has reviewed it."""
    rows = [
        [defuse(cell) for cell in ("no", form.spelling, *proposal, str(form.notes), " | ".join(form.examples))]
        for form, own in zip(forms, proposals, strict=True)
        for proposal in own or [Proposal(NO_PROPOSAL, "")]
    ]
    with atomic_output(path) as file:
        # The byte order mark tells Excel that this is UTF-8.
        for line in format_rows([COLUMNS, *rows], Dialect(",", byte_order_mark=True)):
            file.write(line.encode(errors="replace"))


class _Finder:
    """Finds the runs of words that some short forms could stand for."""

    def __init__(self, forms: Collection[str]) -> None:
        self._forms = forms
        self._beginnings = {form[:length] for form in forms for length in range(1, len(form) + 1)}
        self._clippings = lru_cache(maxsize=1 << 17)(self._find_clippings)

    def find(self, words: list[str]) -> Iterator[tuple[str, int, int]]:
        for start, word in enumerate(words):
            if word in _NEVER_AT_AN_END or word in self._forms or len(word) == 1:
                continue
            yield from ((letters, start, start + 1) for letters in self._clippings(word))
            spelt = {word[0]}
            for end, following in enumerate(words[start + 1 : start + _LONGEST_PHRASE], start + 2):
                longer = {letters + following[0] for letters in spelt} & self._beginnings
                if following not in _NEVER_AT_AN_END and len(following) > 1 and following not in self._forms:
                    yield from ((letters, start, end) for letters in sorted(longer) if letters in self._forms)
                spelt = longer | spelt if following in _LINKS else longer
                if not spelt:
                    break

    def _find_clippings(self, word: str) -> list[str]:
        return [form for form in self._forms if form[0] == word[0] and _could_clip(form, word)]


def _could_clip(form: str, word: str) -> bool:
    """Whether a form is the start of a word, or some of its consonants.

    >>> _could_clip("vacc", "vaccine"), _could_clip("swlg", "swelling"), _could_clip("sig", "swelling")
    (True, True, False)
    """
    consonants = iter(re.sub("[aeiou]", "", word[1:]))
    fits = word.startswith(form) or (len(form) > 2 and all(letter in consonants for letter in form[1:]))
    return fits and len(form) < len(word) and is_word(word)
