"""From documents to batches of distinct snippets, each with the long forms that it holds."""

import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import apache_beam as beam
import numpy as np
from apache_beam.pvalue import PCollection
from msgspec import msgpack
from numpy.typing import NDArray

from expander.substitution.snippets import cut_snippets, write_out_definitions
from wsrs_pipeline.job import Job, count, drop

BATCH_SIZE = 2000
_LOOKS_LIKE_SHORTHAND = re.compile(r"[A-Z0-9](?:(?<=[A-Z])[A-Z0-9]|(?<=\d) ?[a-z]{1,4}\b)")

Document = tuple[int, bool, str]
"""A source's place in the recipe, whether the text is marked up, and the text. Beam is fastest on tuples."""
Snippet = tuple[int, bool, bool, str]
"""The same, and before the text whether its document is held out for validation."""


class Batch(NamedTuple):
    """Snippets side by side, so that counting and drawing are array operations."""

    packed_snippets: bytes
    """Compressed, since of the four passes over a batch only the last needs its text."""
    sources: NDArray[np.int32]
    is_marked: NDArray[np.bool_]
    digests: NDArray[np.uint64]
    is_prose: NDArray[np.bool_]
    """Whether a snippet could serve as one with nothing to expand."""
    forms: NDArray[np.int32]
    """Every long form found, snippet after snippet."""
    form_spans: NDArray[np.uint16]
    """Their starts and ends, as two rows."""
    form_counts: NDArray[np.int32]

    def found(self) -> Iterator[list[tuple[int, int, int]]]:
        """What `LongForms.find` gave for each snippet."""
        matches = zip(self.forms.tolist(), *self.form_spans.tolist(), strict=True)
        return (list(islice(matches, size)) for size in self.form_counts.tolist())

    def snippets(self) -> list[Snippet]:
        return msgpack.decode(zlib.decompress(self.packed_snippets), type=list[Snippet])


class DistinctSnippets(beam.PTransform):  # type: ignore[type-arg]
    def __init__(self, job: Job) -> None:
        super().__init__()
        self._job = job

    def expand(self, documents: PCollection[Document]) -> PCollection[Batch]:
        batches: PCollection[Batch] = (
            documents
            | "Cut" >> beam.FlatMap(cut_document, self._job)
            # Of equal snippets the first source's is kept, and training's before validation's.
            | "Drop duplicates" >> beam.CombinePerKey(_Least())  # type: ignore[no-untyped-call]
            | "Batch" >> beam.BatchElements(BATCH_SIZE, BATCH_SIZE, record_metrics=False)
            | "Find long forms" >> beam.Map(make_batch, self._job)
        )
        return batches


class _Least(beam.CombineFn):
    """`min`, without the lists that Beam wraps around a plain function for every key."""

    def create_accumulator(self) -> Snippet | None:
        return None

    def add_input(self, least: Snippet | None, snippet: Snippet) -> Snippet:
        return snippet if least is None else min(least, snippet)

    def merge_accumulators(self, accumulators: Iterable[Snippet | None]) -> Snippet | None:
        return min(filter(None, accumulators), default=None)

    def extract_output(self, least: Snippet | None) -> Snippet | None:
        return least


def cut_document(document: Document, job: Job) -> Iterator[tuple[int, Snippet]]:
    source, is_marked, text = document
    recipe, settings = job.recipe, job.recipe.snippets
    count("documents")
    count("characters", len(text))
    held_out = job.digest(f"document {text}") < recipe.validation_share * 2**63
    if is_marked:
        snippets = [text]
    else:
        if settings.write_out_definitions:
            text = write_out_definitions(text, job.long_forms.dictionary)
        cut = list(cut_snippets(text, settings.max_sentences, settings.max_characters, recipe.seed))
        fitting = [snippet for snippet in cut if len(snippet) <= settings.max_characters]
        snippets = [s for s in fitting if len(s.split(maxsplit=settings.min_words)) >= settings.min_words]
        drop("sentence too long", len(cut) - len(fitting))
        drop("snippet too short", len(fitting) - len(snippets))
    count("snippets", len(snippets))
    for snippet in snippets:
        digest = job.digest(snippet.lower() if settings.lowercase else snippet)
        yield digest, (source, is_marked, held_out, snippet)


def make_batch(keyed: Sequence[tuple[int, Snippet]], job: Job) -> Batch:
    count("distinct snippets", len(keyed))
    find = job.long_forms.find
    matches: list[int] = []
    form_counts, is_prose = [], []
    for _, (_, is_marked, _, text) in keyed:
        found = [] if is_marked else find(text)
        matches += chain.from_iterable(found)
        form_counts.append(len(found))
        is_prose.append(not (is_marked or _LOOKS_LIKE_SHORTHAND.search(text)))
    columns = np.array(matches, np.int32).reshape(-1, 3).T
    return Batch(
        zlib.compress(msgpack.encode([snippet for _, snippet in keyed]), level=1),
        np.array([snippet[0] for _, snippet in keyed], np.int32),
        np.array([snippet[1] for _, snippet in keyed]),
        np.array([digest for digest, _ in keyed], np.uint64),
        np.array(is_prose),
        columns[0].copy(),
        columns[1:].astype(np.uint16),
        np.array(form_counts, np.int32),
    )
