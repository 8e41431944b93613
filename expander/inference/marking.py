"""How text becomes model input and output, in both formats. Training uses the same functions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from expander.dictionary.sites import Site
from expander.dictionary.words import in_capitals_passage
from expander.t5.vocabulary import END, Vocabulary

MARK = -1
"""Stands for a sentinel until a window is cut, since each window numbers its own."""


@dataclass
class MarkedText:
    tokens: list[int] = field(default_factory=list)
    marks: list[int] = field(default_factory=list)
    """Where in `tokens` each site's MARK stands."""


def as_shown(text: str, site: Site) -> str:
    """A site keeps its case for the model, unless it is in capitals only because its surroundings are."""
    shouted = in_capitals_passage(text, site.start, site.end, also_a_word=site.entry.also_a_word)
    return site.abbreviation.lower() if shouted else site.abbreviation


class Marker:
    """Lower-cases a text, and puts a sentinel before each site."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        # SentencePiece never joins across a space, so words can be looked up one by one.
        self._encode_word = lru_cache(maxsize=1 << 16)(vocabulary.encode)

    def mark(self, text: str, sites: Sequence[Site], written: Sequence[str | None] = ()) -> MarkedText:
        """Tokenize `text`. A site with an expansion in `written` is read as those words, and gets no mark."""
        marked = MarkedText()
        position = 0
        for index, site in enumerate(sites):
            self._add(marked, text[position : site.start].lower())
            if written and (expansion := written[index]):
                self._add(marked, expansion.lower())
            else:
                marked.marks.append(len(marked.tokens))
                marked.tokens.append(MARK)
                self._add(marked, as_shown(text, site))
            position = site.end
        self._add(marked, text[position:].lower())
        return marked

    def number(self, tokens: Sequence[int]) -> list[int]:
        """A finished model input: the marks become sentinels 0, 1, 2..., and the end token follows."""
        sentinels = iter(range(self.vocabulary.sentinel(0), self.vocabulary.piece_count - 1, -1))
        return [next(sentinels) if token == MARK else token for token in tokens] + [END]

    def plain(self, text: str) -> list[int]:
        """A site's target, or either side of a rewrite. "Leave it" is the end token alone."""
        return [*self.vocabulary.encode(text.lower()), END]

    def _add(self, marked: MarkedText, text: str) -> None:
        for word in text.split():
            marked.tokens += self._encode_word(word)
