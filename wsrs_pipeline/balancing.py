"""The core of the job: from documents to balanced pairs."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from random import Random
from typing import Any, NamedTuple

import apache_beam as beam
import numpy as np
from apache_beam.pvalue import AsDict, AsSingleton, PCollection

from expander.records.markup import parse_marked_line
from expander.records.note import LEAVE, Expansion, Note
from expander.records.splice import splice
from expander.substitution.labelling import label_sites, leave_other_sites
from expander.substitution.pairs import VALIDATION, Pair
from expander.substitution.substitute import Substitution, shorten_found
from wsrs_pipeline import lottery
from wsrs_pipeline.job import Job, count, drop
from wsrs_pipeline.lottery import Integers, Quotas
from wsrs_pipeline.snippets import Batch, DistinctSnippets, Document

PairBatch = tuple[str, list[Pair]]
"""A split's name, and some of its pairs."""
_FANOUT = 64


class Balanced(NamedTuple):
    pairs: PCollection[PairBatch]
    quotas: PCollection[Quotas]


def make_pairs(documents: PCollection[Document], job: Job) -> Balanced:
    """Count the senses, let each draw its snippets, and substitute. Only side inputs join the steps."""
    batches = documents | DistinctSnippets(job)
    bounded_quotas = find_quotas(batches, job)
    cutoffs = find_cutoffs(batches, job, AsSingleton(bounded_quotas))
    quotas = bounded_quotas | "Set cut-offs" >> beam.Map(lottery.set_cutoffs, AsDict(cutoffs))
    rates = find_rates(batches, job, AsSingleton(quotas))
    pairs = batches | "Substitute" >> beam.FlatMap(substitute_batch, job, AsSingleton(quotas), AsSingleton(rates))
    return Balanced(pairs, quotas)


def find_quotas(batches: PCollection[Batch], job: Job) -> Any:
    return (
        batches
        | "Count senses" >> beam.Map(lottery.count_senses, job)
        | "Sum senses" >> sum_arrays()
        | "Set quotas" >> beam.Map(lottery.set_quotas, job)
    )


def find_cutoffs(batches: PCollection[Batch], job: Job, quotas: Quotas | AsSingleton) -> Any:
    return (
        batches
        | "Find contenders" >> beam.FlatMap(lottery.contenders, job, quotas)
        # A group is little more than one sense's quota of numbers, however large the corpus.
        | "Group contenders" >> beam.GroupByKey()
        | "Find cut-offs" >> beam.Map(lottery.find_cutoff, quotas)
    )


def find_rates(batches: PCollection[Batch], job: Job, quotas: Quotas | AsSingleton) -> Any:
    return (
        batches
        | "Count drawn" >> beam.Map(lottery.count_drawn, job, quotas)
        | "Sum drawn" >> sum_arrays()
        | "Set rates" >> beam.Map(lottery.substitution_rates, job)
    )


@beam.ptransform_fn
def sum_arrays(arrays: Any) -> Any:
    """Add up in two steps, so that no key is hot. Beam's `with_fanout` stalls its local runner here."""

    return (
        arrays
        | "Key" >> beam.Map(lambda array: (int(array.sum()) % _FANOUT, array))
        | "Subtotal" >> beam.CombinePerKey(_add)
        | beam.Values()
        | "Total" >> beam.CombineGlobally(_add).without_defaults()
    )


def _add(arrays: Iterable[Integers]) -> Any:
    return sum(arrays)  # given `sum` itself, Beam would swap in its own for 64-bit integers


def count_examples(batch: PairBatch, job: Job) -> Integers:
    """For each sense, the pairs that show it."""
    sense_of = cache(job.long_forms.sense_of)
    shown = [
        sense
        for pair in batch[1]
        for sense in {sense_of(s.abbreviation, s.expansion) for s in pair.abbreviated.expansions if s.expansion}
        if sense is not None
    ]
    return np.bincount(np.array(shown, np.int64), minlength=len(job.long_forms.senses))


def substitute_batch(batch: Batch, job: Job, quotas: Quotas, rates: tuple[list[float], float]) -> Iterator[PairBatch]:
    recipe, long_forms = job.recipe, job.long_forms
    sense_rates, prose_rate = rates
    pairs: dict[str, list[Pair]] = {recipe.split: [], VALIDATION: []}
    undrawn = repeated = 0
    columns = batch.snippets(), batch.found(), batch.digests.tolist(), batch.is_prose.tolist()
    for snippet, found, digest, is_prose, copies in zip(*columns, lottery.draw(batch, job, quotas), strict=True):
        number, is_marked, held_out, text = snippet
        source = recipe.sources[number]
        as_prose = is_prose and len(copies) < recipe.balance.max_copies and digest < prose_rate * 2**63
        if is_marked and (marked := parse_marked_line(text)):
            notes = [leave_other_sites(marked, long_forms.dictionary)] * len(copies)
        elif copies or as_prose:
            rng = Random(digest)
            options = [Substitution(recipe.balance.rate, sense_rates, drawn) for drawn in copies]
            options += [Substitution(rate=0)] if as_prose else []
            notes = [shorten_found(text, found, long_forms, rng, each) for each in options]
            if recipe.snippets.label_sites:
                notes = [label_sites(note, long_forms.dictionary, source.label_known) for note in notes]
        else:
            undrawn += 1
            continue
        repeated += len(notes) - 1
        for note in map(_in_lower_case, notes) if recipe.snippets.lowercase else notes:
            pair = Pair(splice(note).expanded_text, note, source.name)
            pairs[VALIDATION if held_out else recipe.split].append(pair)
    drop("snippet drawn by no sense", undrawn)
    count("pairs that repeat a snippet", repeated)
    for split, made in pairs.items():
        if made:
            _count_pairs(made)
            yield split, made


def _count_pairs(pairs: list[Pair]) -> None:
    for source, amount in Counter(pair.source for pair in pairs).items():
        count(f"pairs from {source}", amount)
    spans = [span for pair in pairs for span in pair.abbreviated.expansions]
    unexpanded = [span.optional for span in spans if span.expansion == LEAVE]
    unknown, to_leave = unexpanded.count(True), unexpanded.count(False)
    count("pairs", len(pairs))
    count("pairs with nothing to expand", sum(pair.original == pair.abbreviated.text for pair in pairs))
    count("spans to expand", len(spans) - unknown - to_leave)
    count("spans to leave", to_leave)
    count("spans unknown", unknown)


def _in_lower_case(note: Note) -> Note:
    text = note.text.replace("İ", "I").lower()  # the one letter that grows, which would move the spans
    spans = [
        Expansion(span.start, span.end, text[span.start : span.end], span.expansion.lower(), optional=span.optional)
        for span in note.expansions
    ]
    return Note(text, tuple(spans))
