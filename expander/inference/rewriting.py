"""The paper's format: the decoder rewrites the text, and the aligner finds what it expanded."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from alignment import Pair, extract_pairs_many
from expander.dictionary.commonest import commonest_senses
from expander.dictionary.loading import bundled_dictionary
from expander.dictionary.senses import Dictionary
from expander.dictionary.sites import UNLISTED, Site, closed_spans, scan
from expander.dictionary.words import is_word
from expander.inference.batching import ROW_TOKENS, Query, Search
from expander.inference.beam_search import Hypothesis, beam_search, plan_for
from expander.inference.loop import refine
from expander.inference.marking import Marker
from expander.inference.runtime import Runtime
from expander.inference.settings import Method, Settings
from expander.inference.verdicts import Verdict
from expander.records.note import Candidate
from expander.records.splice import splice
from expander.t5.vocabulary import END

_PASSAGE_TOKENS = 72  # leaves room in a row for the text to grow from round to round
_MARGIN_TOKENS = 10
_LONGEST_OUTPUT = 112
_HOPELESS = -2.0
_WORD = re.compile(r"\S{1,30}")


class _Version(NamedTuple):
    """One round's accepted output."""

    text: str
    token_ends: list[int]
    token_scores: tuple[float, ...]
    rival: float
    """The probability of the plain copy that was passed over to elicit this, or 0."""


class RewriteFormat:
    def __init__(self, runtime: Runtime, marker: Marker, dictionary: Dictionary, settings: Settings) -> None:
        self.runtime = runtime
        self.marker = marker
        self.dictionary = dictionary
        self.settings = settings

    def judge(self, texts: Sequence[str]) -> list[Iterator[Verdict]]:
        by_note = [list(self._passages(text)) for text in texts]
        passages = [passage for note in by_note for passage in note]
        refine(passages, self.runtime, plan_for(self.settings.beams, _LONGEST_OUTPUT), self.settings.rounds)
        originals = [passage.text for passage in passages for _ in passage.versions]
        rewrites = [version.text for passage in passages for version in passage.versions]
        pairs = iter(extract_pairs_many(originals, rewrites, self.dictionary.expansions))
        found = [
            [each for passage in note for each in passage.owned_pairs([next(pairs) for _ in passage.versions])]
            for note in by_note
        ]
        return [self._verdicts(text, pairs) for text, pairs in zip(texts, found, strict=True)]

    def _passages(self, text: str) -> Iterator["_Passage"]:
        """Overlapping runs of words. Each word is owned by one, away from its edges."""
        words = [word.span() for word in _WORD.finditer(text)]
        offsets = [0, *accumulate(len(self.marker.plain(text[start:end])) - 1 for start, end in words)]
        owned = 0
        while owned < len(words):
            first = min(owned, bisect_left(offsets, offsets[owned] - _MARGIN_TOKENS))
            last = max(owned + 1, bisect_right(offsets, offsets[first] + _PASSAGE_TOKENS) - 1)
            until = last if last == len(words) else bisect_right(offsets, offsets[last] - _MARGIN_TOKENS) - 1
            until = max(owned + 1, until)
            start = words[first][0]
            yield _Passage(text[start : words[last - 1][1]], start, range(words[owned][0], words[until - 1][1]), self)
            owned = until

    def _verdicts(self, text: str, pairs: list[tuple[Pair, float]]) -> Iterator[Verdict]:
        """The model's pairs, wherever the note's own definitions and the rules of safety leave room."""
        verdicts: list[Verdict] = []
        taken = bytearray(len(text))

        def claim(start: int, end: int) -> bool:
            free = not any(taken[start:end])
            if free:
                taken[start:end] = b"\1" * (end - start)
            return free

        for start, end in closed_spans(text, self.dictionary):
            taken[start:end] = b"\1" * (end - start)
        sites = list(scan(text, self.dictionary))
        for site in sites:
            if (site.defined or site.contested) and claim(site.start, site.end):
                expansions = site.entry.expansions
                verdicts.append((site, [Candidate(expansion, 1 / len(expansions)) for expansion in expansions]))
        in_site = {place for site in sites for place in range(site.start, site.end)}
        for pair, confidence in pairs:
            if pair.start not in in_site and not _may_be_shorthand(text, pair):
                continue
            if (expansion := self._spelling(pair)) and claim(pair.start, pair.end):
                site = Site(pair.start, pair.end, pair.abbreviation, UNLISTED)
                verdicts.append((site, [Candidate(expansion, confidence)]))
        verdicts += [(site, ()) for site in sites if site.entry is UNLISTED and claim(site.start, site.end)]
        return iter(sorted(verdicts, key=lambda verdict: verdict[0].start))

    def _spelling(self, pair: Pair) -> str | None:
        """The model writes lower case, so a known sense takes the dictionary's. None if switched off or cut short."""
        own, bundled = (d.lookup(pair.abbreviation) or UNLISTED for d in (self.dictionary, bundled_dictionary()))
        for expansion in own.expansions:
            if expansion.lower() == pair.expansion:
                return expansion
        if any(expansion.lower().startswith(f"{pair.expansion} ") for expansion in own.expansions):
            return None
        switched_off = pair.expansion in map(str.lower, bundled.expansions) or (bundled.senses and not own.senses)
        return None if switched_off else pair.expansion


def _may_be_shorthand(text: str, pair: Pair) -> bool:
    """A model may know forms that the dictionary lacks, but not words, their pieces or lone letters."""
    inside_word = text[pair.start - 1 : pair.start].isalpha() or text[pair.end : pair.end + 1].isalpha()
    form = pair.abbreviation
    return not (inside_word or is_word(form) or (len(form) == 1 and form.isalpha()))


class _Passage:
    """A stretch of a note, and what the model has made of it so far."""

    def __init__(self, text: str, offset: int, owned: range, rewrite: RewriteFormat) -> None:
        self.text = text
        self.offset = offset
        self.owned = owned
        self.format = rewrite
        self.tokens = rewrite.marker.plain(text)
        self.outputs: list[Hypothesis] = []
        self.versions: list[_Version] = []

    def queries(self) -> Iterator[Query]:
        self.outputs = []
        if len(self.tokens) <= ROW_TOKENS:
            yield Query(self.tokens, [self._search()])

    def revise(self) -> bool:
        settings, vocabulary = self.format.settings, self.format.marker.vocabulary
        current = vocabulary.decode(self.tokens)
        rival = 0.0
        for rank, output in enumerate(self.outputs):
            tokens = output.prefix[1:]
            text = vocabulary.decode(tokens)
            if tokens[-1] != END or (rank and output.score < settings.threshold):
                return False
            # A lower beam is worth taking only if it says more, not if it drops a word.
            if text.split() != current.split() and (not rank or len(text) > len(current)):
                ends = [len(vocabulary.decode(tokens[: count + 1])) for count in range(len(tokens))]
                self.versions.append(_Version(text, ends, output.token_scores, rival))
                self.tokens = self.format.marker.plain(text)
                return True
            if settings.method is not Method.ELICITIVE:
                return False
            rival += math.exp(output.score)
        return False

    def owned_pairs(self, pairs_by_version: list[list[Pair]]) -> Iterator[tuple[Pair, float]]:
        """The last version's pairs, each with the confidence of the round that first wrote it."""
        confidences: dict[Pair, float] = {}
        for version, pairs in zip(self.versions, pairs_by_version, strict=True):
            end = 0
            for pair in pairs:
                start = max(version.text.find(pair.expansion, end), 0)
                end = start + len(pair.expansion)
                written = slice(bisect_right(version.token_ends, start), bisect_left(version.token_ends, end) + 1)
                # Eliciting rules the copy out, so the rest is weighed without it.
                likelihood = math.exp(sum(version.token_scores[written])) / max(1 - version.rival, 1e-9)
                confidences.setdefault(pair, min(1.0, likelihood))
        for pair in pairs_by_version[-1] if pairs_by_version else ():
            start, end = pair.start + self.offset, pair.end + self.offset
            if start in self.owned:
                yield Pair(start, end, pair.abbreviation, pair.expansion), confidences[pair]

    def _search(self) -> Search:
        settings = self.format.settings
        draft = self.tokens
        if not self.versions:
            draft = self.format.marker.plain(splice(commonest_senses(self.text, self.format.dictionary)).expanded_text)
        longest = min(_LONGEST_OUTPUT, 4 * len(self.tokens) + 24)
        self.outputs = yield from beam_search(draft, settings.beams, longest, floor=min(settings.threshold, _HOPELESS))
