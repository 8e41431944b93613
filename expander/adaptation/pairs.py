"""Reverse substitution on private notes, in one process."""

import zlib
from collections.abc import Iterable
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING

from msgspec.structs import replace

from expander.dictionary.senses import Dictionary
from expander.errors import InputError
from expander.records.note import LEAVE, ExpandedNote, Expansion, Note
from expander.substitution.labelling import leave_other_sites, outside_spans
from expander.substitution.long_forms import LongForms
from expander.substitution.pairs import MANIFEST_NAME, TRAIN, VALIDATION, Credit, Manifest, Pair, write_pairs
from expander.substitution.snippets import cut_snippets, write_out_definitions
from expander.substitution.substitute import Substitution, shorten

if TYPE_CHECKING:
    from expander import Expander

MOST_SNIPPETS = 25_000
_LONGEST_SNIPPET = 2000  # a note with no sentence ends is one snippet
_HELD_OUT_ONE_IN = 20
_SOURCE = "Private notes"
# By commonness, the most snippets in which a sense is put. Otherwise "for" would teach that "x" is always "for".
_SHARE_OF_SNIPPETS = (0.001, 0.003, 0.01, 0.04, 0.15)
_AT_LEAST = (2, 5, 10, 20, 40)


def make_pairs(notes: Iterable[str], expander: "Expander", folder: Path) -> Manifest:
    """Shorten the long forms that the notes spell out. `expander` labels their own shorthand."""
    rng, dictionary = Random(0), expander.dictionary
    snippets = _sample(notes, dictionary, rng)
    long_forms = LongForms(dictionary)
    options = Substitution(rate=0.8, sense_rates=_sense_rates(long_forms, list(snippets)))
    pairs: dict[str, list[Pair]] = {TRAIN: [], VALIDATION: []}
    shortened = [shorten(snippet, long_forms, rng, options) for snippet in snippets]
    readings = expander.expand_many(note.text for note in shortened)
    for (snippet, split), short, read in zip(snippets.items(), shortened, readings, strict=True):
        note = _with_own_shorthand(short, read, dictionary)
        if any(not span.optional for span in note.expansions):
            pairs[split].append(Pair(snippet, note, _SOURCE))
    if not pairs[TRAIN]:
        raise InputError("the notes spell out nothing that the dictionary can shorten, so there is nothing to learn")
    parts = [write_pairs(folder, part, dictionary.digest, split) for split, part in pairs.items()]
    credit = Credit(_SOURCE, licence="Not for release", licence_confirmed=True)
    manifest = replace(parts[0], shards=tuple(shard for part in parts for shard in part.shards), credits=(credit,))
    (folder / MANIFEST_NAME).write_bytes(manifest.encode())
    return manifest


def _with_own_shorthand(shortened: Note, read: ExpandedNote, dictionary: Dictionary) -> Note:
    """Label the sites that were in the notes already as the model reads them, wherever it is sure.

    Writers abbreviate other senses than they spell out, so without these it would unlearn what it had right.
    """
    unsure = (Expansion(site.start, site.end, site.abbreviation, LEAVE, optional=True) for site in read.uncertain)
    sure = (Expansion(span.start, span.end, span.abbreviation, span.expansion) for span in read.expansions)
    own = outside_spans(shortened, (*sure, *unsure))
    return leave_other_sites(Note(shortened.text, (*shortened.expansions, *own)), dictionary)


def _sample(notes: Iterable[str], dictionary: Dictionary, rng: Random) -> dict[str, str]:
    """Distinct snippets from all through the notes, with their splits."""
    reservoir: list[tuple[str, str]] = []
    seen = 0
    for text in notes:
        split = TRAIN if zlib.crc32(text.encode(errors="replace")) % _HELD_OUT_ONE_IN else VALIDATION
        for snippet in cut_snippets(write_out_definitions(text, dictionary), max_sentences=3, max_characters=400):
            seen += 1
            if len(reservoir) < MOST_SNIPPETS:
                reservoir.append((snippet[:_LONGEST_SNIPPET], split))
            elif (place := rng.randrange(seen)) < MOST_SNIPPETS:
                reservoir[place] = snippet[:_LONGEST_SNIPPET], split
    return dict(reservoir)


def _sense_rates(long_forms: LongForms, snippets: list[str]) -> list[float]:
    expected = [0.0] * len(long_forms.senses)
    for snippet in snippets:
        for form, _, _ in long_forms.find(snippet):
            for shortening in long_forms.shortenings[form]:
                expected[shortening.sense] += shortening.share
    most = [max(floor, share * len(snippets)) for floor, share in zip(_AT_LEAST, _SHARE_OF_SNIPPETS, strict=True)]
    return [
        min(1, most[sense.commonness - 1] / max(1, count))
        for sense, count in zip(long_forms.senses, expected, strict=True)
    ]
