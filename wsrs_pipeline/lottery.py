"""Which snippets each sense draws: the arithmetic of balancing, free of any runner.

A snippet holds one ticket for each of its senses, a hash of the two divided by the source's weight.
A sense that needs k pairs draws its k lowest tickets, wherever in the corpus they are. So all that workers
must share is one cut-off a sense, and the outcome does not depend on who saw what, or how often.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from expander.substitution.long_forms import LongForms
from wsrs_pipeline.job import Job
from wsrs_pipeline.recipe import ByCommonness
from wsrs_pipeline.snippets import Batch

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]
_WEIGHT_UNIT = 1000  # weights are summed as integers, which add up alike in any order


class Quotas(NamedTuple):
    """One number a sense in each field."""

    found: Integers
    """Distinct snippets that hold it."""
    pairs: Integers
    """Pairs that it draws."""
    cutoffs: Floats
    """Its highest winning ticket, or until that is known a bound on it."""


class _Occurrences(NamedTuple):
    """One item for each sense of each long form found in a batch."""

    rows: Integers
    matches: Integers
    """A place in `Batch.forms`."""
    choices: Integers
    """A place among the long form's shortenings."""
    senses: Integers


def count_senses(batch: Batch, job: Job) -> Integers:
    """For each sense, the snippets that hold it and their summed weight."""
    rows, senses = _holdings(batch, job.long_forms)
    size = len(job.long_forms.senses)
    weights = np.rint(_weights(batch, job) * _WEIGHT_UNIT)[rows]
    return np.stack([np.bincount(senses, None, size), np.bincount(senses, weights, size)]).astype(np.int64)


def set_quotas(counts: Integers, job: Job) -> Quotas:
    found, weight = counts[0], counts[1] / _WEIGHT_UNIT
    balance, dictionary = job.recipe.balance, job.long_forms.dictionary
    entries = (dictionary.lookup(sense.abbreviation) for sense in job.long_forms.senses)
    ambiguous = [entry is not None and (len(entry.senses) > 1 or entry.also_a_word) for entry in entries]
    wanted = np.rint(balance.base * np.where(ambiguous, balance.ambiguous_boost, 1) * found**balance.growth)
    pairs = np.minimum(wanted, np.minimum(_by_sense(balance.cap, job), found * balance.max_repeats))
    # So many more tickets than are needed lie under this bound that it falls short less than once in 10**9.
    bounds = (pairs + 7 * np.sqrt(pairs) + 20) / np.maximum(weight, 1 / _WEIGHT_UNIT)
    # That reckoning takes a ticket's chance to be bound * weight, so holds only while this is at most 1.
    heaviest = max(source.weight for source in job.recipe.sources)
    return Quotas(found, pairs.astype(np.int64), np.where(bounds * heaviest < 1, bounds, np.inf))


def contenders(batch: Batch, job: Job, quotas: Quotas) -> Iterable[tuple[int, list[float]]]:
    """For senses with more snippets than they need, the tickets that could win."""
    rows, senses = _holdings(batch, job.long_forms)
    tickets = _tickets(batch, job, rows, senses)
    contends = (quotas.pairs < quotas.found)[senses] & (tickets <= quotas.cutoffs[senses])
    by_sense = defaultdict(list)
    for sense, ticket in zip(senses[contends].tolist(), tickets[contends].tolist(), strict=True):
        by_sense[sense].append(ticket)
    return by_sense.items()


def find_cutoff(group: tuple[int, Iterable[list[float]]], quotas: Quotas) -> tuple[int, float]:
    sense, tickets = group
    return sense, max(sorted(chain.from_iterable(tickets))[: quotas.pairs[sense]], default=0.0)


def set_cutoffs(quotas: Quotas, cutoffs: dict[int, float]) -> Quotas:
    exact = quotas.cutoffs.copy()
    exact[list(cutoffs)] = list(cutoffs.values())
    return quotas._replace(cutoffs=exact)


def draw(batch: Batch, job: Job, quotas: Quotas) -> list[list[dict[int, int]]]:
    """For each snippet the pairs to make from it, each as the way to shorten the long forms that were drawn.

    Senses share a pair unless they want the same phrase: "with" cannot be both "w/" and "c" in one.
    Those queue for it, each having one turn before any has two.
    """
    found = _occurrences(batch, job.long_forms)
    tickets, repeats = _wins(batch, job, quotas, found)
    wins = np.repeat(np.arange(len(repeats)), repeats)
    wins = wins[np.lexsort((tickets[wins], _places(repeats), found.matches[wins]))]
    place_in_queue = _places(np.bincount(found.matches[wins]))
    copies = _copies(batch, job, found, repeats)
    served = place_in_queue < copies[found.rows[wins]]
    wins, place_in_queue = wins[served], place_in_queue[served]
    pair_numbers = (np.cumsum(copies) - copies)[found.rows[wins]] + place_in_queue
    wins = wins[np.argsort(pair_numbers, kind="stable")]
    choices = zip(batch.forms[found.matches[wins]].tolist(), found.choices[wins].tolist(), strict=True)
    pairs = (dict(islice(choices, size)) for size in np.bincount(pair_numbers, None, copies.sum()).tolist())
    return [list(islice(pairs, size)) for size in copies.tolist()]


def count_drawn(batch: Batch, job: Job, quotas: Quotas) -> Integers:
    """How often each sense's long form stands in the pairs; then the pairs, and the snippets of prose."""
    found = _occurrences(batch, job.long_forms)
    copies = _copies(batch, job, found, _wins(batch, job, quotas, found)[1])
    occurrences = np.bincount(found.senses, copies[found.rows], len(job.long_forms.senses))
    spare_prose = batch.is_prose & (copies < job.recipe.balance.max_copies)
    return np.append(occurrences, [copies.sum(), spare_prose.sum()]).astype(np.int64)


def substitution_rates(drawn: Integers, job: Job) -> tuple[list[float], float]:
    """Each sense's chance to be shortened where it was not drawn, and prose's chance to give a pair."""
    balance = job.recipe.balance
    occurrences, (pairs, prose) = drawn[:-2], drawn[-2:].tolist()
    rates = np.minimum(1, _by_sense(balance.target, job) / np.maximum(1, occurrences))
    return rates.tolist(), pairs * balance.nothing_to_expand / (1 - balance.nothing_to_expand) / max(1, prose)


def _wins(batch: Batch, job: Job, quotas: Quotas, found: _Occurrences) -> tuple[Floats, Integers]:
    """Each occurrence's ticket, and the pairs that it wins."""
    tickets = _tickets(batch, job, found.rows, found.senses)
    repeats = np.maximum(quotas.pairs > 0, quotas.pairs // np.maximum(1, quotas.found))
    repeats = np.minimum(repeats, job.recipe.balance.max_copies)
    return tickets, repeats[found.senses] * (tickets <= quotas.cutoffs[found.senses])


def _copies(batch: Batch, job: Job, found: _Occurrences, repeats: Integers) -> Integers:
    """The pairs that each snippet gives: as many as its longest queue."""
    queues = np.bincount(found.matches, repeats, len(batch.forms)).astype(np.int64)
    copies = batch.is_marked.astype(np.int64)
    np.maximum.at(copies, found.rows, np.minimum(queues, job.recipe.balance.max_copies)[found.matches])
    least = np.array([source.min_copies for source in job.recipe.sources], np.int64)
    return np.maximum(copies, least[batch.sources])


def _tickets(batch: Batch, job: Job, rows: Integers, senses: Integers) -> Floats:
    """SplitMix64 of snippet and sense. Only exactly rounded operations follow, so all machines agree."""
    bits = batch.digests[rows] + (senses.astype(np.uint64) + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
    tickets: Floats = ((bits ^ (bits >> 31)) >> 11) / 2.0**53 / _weights(batch, job)[rows]
    return tickets


def _weights(batch: Batch, job: Job) -> Floats:
    weights = np.array([source.weight for source in job.recipe.sources], np.float64)
    return weights[batch.sources]


def _holdings(batch: Batch, long_forms: LongForms) -> tuple[Integers, Integers]:
    """Each distinct (snippet, sense)."""
    found = _occurrences(batch, long_forms)
    keys = np.sort(found.rows << 32 | found.senses)
    keys = keys[np.diff(keys, prepend=-1) != 0]
    return keys >> 32, keys & 0xFFFFFFFF


def _occurrences(batch: Batch, long_forms: LongForms) -> _Occurrences:
    senses, firsts, sizes = _senses_by_form(long_forms)
    sizes = sizes[batch.forms]
    matches, choices = np.repeat(np.arange(len(sizes)), sizes), _places(sizes)
    rows = np.repeat(np.arange(len(batch.digests)), batch.form_counts)[matches]
    return _Occurrences(rows, matches, choices, senses[firsts[batch.forms][matches] + choices])


def _places(sizes: Integers) -> Integers:
    """Each item's place in its group.

    >>> _places(np.array([2, 0, 3])).tolist()
    [0, 1, 0, 1, 2]
    """
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)


@lru_cache(maxsize=2)
def _senses_by_form(long_forms: LongForms) -> tuple[Integers, Integers, Integers]:
    sizes = np.array([len(choices) for choices in long_forms.shortenings], np.int64)
    senses = np.array([choice.sense for choices in long_forms.shortenings for choice in choices], np.int64)
    return senses, np.cumsum(sizes) - sizes, sizes


def _by_sense(setting: ByCommonness, job: Job) -> Integers:
    return np.broadcast_to(setting, 5)[[sense.commonness - 1 for sense in job.long_forms.senses]]
