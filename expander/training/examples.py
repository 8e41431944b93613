"""From a labelled note to tokens, through the site finder and the marker that inference uses."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from random import Random
from typing import NamedTuple

from expander.dictionary.plurals import pluralize
from expander.dictionary.senses import Dictionary, Entry, Sense
from expander.dictionary.sites import Site, find_sites
from expander.inference.marking import MarkedText, Marker
from expander.records.note import LEAVE, Expansion, Note
from expander.records.splice import splice
from expander.t5.vocabulary import END, PAD, Vocabulary
from expander.training.pieces import join, split
from expander.training.recipe import Recipe

MAX_SITES = 32
MAX_CHOICES = 24
"""Of the tokens that a site's senses allow at one branch, so many are contrasted, commonest sense first."""


class Output(NamedTuple):
    """What the decoder is to write after `prompt`."""

    prompt: int
    tokens: Sequence[int]
    choices: Sequence[Sequence[int]] = ()
    """For each token until only one sense is left, the tokens that the senses allow: the right one, END, the rest."""


class Example(NamedTuple):
    inputs: list[int]
    outputs: list[Output]

    @property
    def target_length(self) -> int:
        return sum(len(output.tokens) for output in self.outputs)


class ExampleEncoder:
    def __init__(self, recipe: Recipe, vocabulary: Vocabulary, dictionary: Dictionary) -> None:
        self._recipe = recipe
        self._dictionary = dictionary
        self._marker = Marker(vocabulary)
        self._plain = lru_cache(maxsize=1 << 16)(self._marker.plain)
        self._output = lru_cache(maxsize=1 << 16)(self._find_output)

    def marked(self, note: Note, invented: Sequence[Expansion], rng: Random) -> Example:
        """A site gets its span's expansion as its target. Without a span, or with an optional one, no loss."""
        sites = _with_invented(find_sites(note.text, self._dictionary), invented)
        labels = {(span.start, span.end): span.expansion for span in note.expansions if not span.optional}
        truths = [_as_listed(labels.get((site.start, site.end)), site.entry) for site in sites]
        # Inference writes out defined sites at once, and confident ones in its later rounds.
        share = rng.uniform(0.3, 0.9) if rng.random() < self._recipe.augmentation.refeed else 0
        written = [
            site.entry.expansions[0] if site.defined else truth if share and rng.random() < share else None
            for site, truth in zip(sites, truths, strict=True)
        ]
        text = self._marker.mark(note.text, sites, written)
        asked = [(site, truth) for site, truth, out in zip(sites, truths, written, strict=True) if not out]

        start, end = self._window(text, rng)
        inputs = self._marker.number(text.tokens[start:end])
        outputs = []
        room = self._recipe.batches.target_tokens
        for mark, (site, truth) in zip(text.marks, asked, strict=True):
            # A mark at the very end of a window has lost its short form.
            if truth is not None and start <= mark < (end if end == len(text.tokens) else end - 4):
                tokens, choices = self._output(truth, site.entry.expansions)
                if choices and rng.random() >= self._recipe.loss.tails:
                    tokens = tokens[: len(choices)]
                if len(tokens) <= room:
                    room -= len(tokens)
                    outputs.append(Output(inputs[mark - start], tokens, choices))
        return Example(inputs, outputs)

    def rewrite(self, note: Note) -> Example:
        """The whole text in, and the whole expanded text out. One that is too long loses its end."""
        limits = self._recipe.batches
        while note.text.strip():
            inputs, targets = self._marker.plain(note.text), self._marker.plain(splice(note).expanded_text)
            if len(inputs) <= limits.input_tokens and len(targets) <= limits.rewrite_target_tokens:
                return Example(inputs, [Output(PAD, targets)])
            pieces = split(note)
            note = join(pieces[: len(pieces) * 2 // 3])[0]
        return Example([END], [])

    def _window(self, text: MarkedText, rng: Random) -> tuple[int, int]:
        length = self._recipe.batches.input_tokens - 1
        start = rng.randint(0, max(0, len(text.tokens) - length))
        too_many = text.marks[bisect_left(text.marks, start) + MAX_SITES :]
        return start, min(start + length, len(text.tokens), *too_many[:1])

    def _find_output(self, truth: str, expansions: tuple[str, ...]) -> tuple[list[int], list[list[int]]]:
        tokens = self._plain(truth)
        # The label may be another wording of a listed sense, which must then not count as its rival.
        if truth != LEAVE and truth not in expansions:
            return tokens, []
        rivals = [other for other in map(self._plain, (LEAVE, *expansions)) if other != tokens]
        choices = []
        for depth, token in enumerate(tokens):
            if not rivals:
                break
            choices.append(list(dict.fromkeys([token, *(rival[depth] for rival in rivals)]))[:MAX_CHOICES])
            rivals = [rival for rival in rivals if rival[depth] == token]
        return tokens, choices


def _with_invented(sites: list[Site], invented: Sequence[Expansion]) -> list[Site]:
    """The sites as they would be if a user had added the invented senses."""
    for span in invented:
        listed = [site.entry.senses for site in sites if (site.start, site.end) == (span.start, span.end)]
        entry = Entry.of([Sense(span.abbreviation, span.expansion), *(listed[0] if listed else ())])
        sites = [
            *(site for site in sites if site.end <= span.start),
            Site(span.start, span.end, span.abbreviation, entry),
            *(site for site in sites if site.start >= span.end),
        ]
    return sites


def _as_listed(label: str | None, entry: Entry) -> str | None:
    """A label in the dictionary's wording, which is the one that inference scores."""
    if not label or label in entry.expansions:
        return label
    wanted = _letters(label)
    for sense in entry.senses:
        for wording in (sense.expansion, *sense.variants):
            if wanted in (_letters(wording), _letters(pluralize(wording))):
                return sense.expansion
    return label


def _letters(wording: str) -> str:
    return "".join(filter(str.isalnum, wording.lower()))
