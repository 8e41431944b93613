"""Which snippets each sense draws: the arithmetic of balancing, free of any runner.

A snippet holds one ticket for each of its senses, a hash of the two divided by the source's weight.
A sense that needs k pairs draws its k lowest tickets, wherever in the corpus they are. So all that workers
must share is one cut-off a sense, and the outcome does not depend on who saw what, or how often.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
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


def contenders(batch: Batch, job: Job, quotas: Quotas) -> Iterator[tuple[int, float]]:
    """The (sense, ticket)s that could win, for senses with more snippets than they need."""
    rows, senses = _holdings(batch, job.long_forms)
    tickets = _tickets(batch, job, rows, senses)
    contends = (quotas.pairs < quotas.found)[senses] & (tickets <= quotas.cutoffs[senses])
    return zip(senses[contends].tolist(), tickets[contends].tolist(), strict=True)


def draw(batch: Batch, job: Job, quotas: Quotas) -> list[list[set[int]]]:
    """For each snippet, the pairs to make from it, each as the senses that it must show."""
    rows, senses = _holdings(batch, job.long_forms)
    tickets = _tickets(batch, job, rows, senses)
    won = (tickets <= quotas.cutoffs[senses]) & (quotas.pairs[senses] > 0)
    order = np.lexsort((tickets[won], rows[won]))
    rows, senses = rows[won][order], senses[won][order]
    repeats = np.maximum(1, quotas.pairs[senses] // quotas.found[senses])
    copies: list[list[set[int]]] = [[] for _ in batch.snippets]
    ends = np.cumsum(batch.form_counts).tolist()
    forms = batch.forms.tolist()
    for row, wins in groupby(zip(rows.tolist(), senses.tolist(), repeats.tolist(), strict=True), itemgetter(0)):
        held = forms[ends[row - 1] if row else 0 : ends[row]]
        copies[row] = _share_copies({sense: times for _, sense, times in wins}, held, job)
    for (source, is_marked, _, _), made in zip(batch.snippets, copies, strict=True):
        least = max(is_marked, job.recipe.sources[source].min_copies)
        made += [set() for _ in range(least - len(made))]
    return copies


def count_drawn(batch: Batch, job: Job, quotas: Quotas) -> Integers:
    """How often each sense's long form stands in the pairs; then the pairs, and the snippets of prose."""
    copies = np.array([len(made) for made in draw(batch, job, quotas)])
    rows, senses = _occurrences(batch, job.long_forms)
    occurrences = np.bincount(senses, copies[rows], len(job.long_forms.senses))
    spare_prose = batch.is_prose & (copies < job.recipe.balance.max_copies)
    return np.append(occurrences, [copies.sum(), spare_prose.sum()]).astype(np.int64)


def substitution_rates(drawn: Integers, job: Job) -> tuple[list[float], float]:
    """Each sense's chance to be shortened where it was not drawn, and prose's chance to give a pair."""
    balance = job.recipe.balance
    occurrences, (pairs, prose) = drawn[:-2], drawn[-2:].tolist()
    rates = np.minimum(1, _by_sense(balance.target, job) / np.maximum(1, occurrences))
    return rates.tolist(), pairs * balance.nothing_to_expand / (1 - balance.nothing_to_expand) / max(1, prose)


def _share_copies(repeats: dict[int, int], forms: Sequence[int], job: Job) -> list[set[int]]:
    """Senses share a copy unless they want the same phrase: "with" cannot be both "w/" and "c" in one."""
    rivals: dict[int, set[int]] = defaultdict(set)
    if len(repeats) > 1:
        for form in set(forms):
            if len(choices := job.long_forms.shortenings[form]) > 1:
                senses = [choice.sense for choice in choices if choice.sense in repeats]
                for sense in senses:
                    rivals[sense].update(senses)
    copies: list[set[int]] = []
    # Round by round, so that each sense has one copy before any has two.
    for turn in range(min(max(repeats.values()), job.recipe.balance.max_copies)):
        for sense in (sense for sense, times in repeats.items() if times > turn):
            free = next((copy for copy in copies if sense not in copy and copy.isdisjoint(rivals[sense])), None)
            if free is not None:
                free.add(sense)
            elif len(copies) < job.recipe.balance.max_copies:
                copies.append({sense})
    return copies


def _tickets(batch: Batch, job: Job, rows: Integers, senses: Integers) -> Floats:
    """SplitMix64 of snippet and sense. Only exactly rounded operations follow, so all machines agree."""
    bits = batch.digests[rows] + (senses.astype(np.uint64) + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
    tickets: Floats = ((bits ^ (bits >> 31)) >> 11) / 2.0**53 / _weights(batch, job)[rows]
    return tickets


def _weights(batch: Batch, job: Job) -> Floats:
    weights = np.array([source.weight for source in job.recipe.sources], np.float64)
    return weights[[snippet[0] for snippet in batch.snippets]]


def _holdings(batch: Batch, long_forms: LongForms) -> tuple[Integers, Integers]:
    """Each distinct (snippet, sense)."""
    rows, senses = _occurrences(batch, long_forms)
    keys = np.sort(rows << 32 | senses)
    keys = keys[np.diff(keys, prepend=-1) != 0]
    return keys >> 32, keys & 0xFFFFFFFF


def _occurrences(batch: Batch, long_forms: LongForms) -> tuple[Integers, Integers]:
    """(snippet, sense) for each sense of each long form found."""
    senses, firsts, sizes = _senses_by_form(long_forms)
    sizes = sizes[batch.forms]
    rows = np.repeat(np.repeat(np.arange(len(batch.snippets)), batch.form_counts), sizes)
    places = np.repeat(firsts[batch.forms] - (np.cumsum(sizes) - sizes), sizes) + np.arange(len(rows))
    return rows, senses[places]


@lru_cache(maxsize=2)
def _senses_by_form(long_forms: LongForms) -> tuple[Integers, Integers, Integers]:
    sizes = np.array([len(choices) for choices in long_forms.shortenings], np.int64)
    senses = np.array([choice.sense for choices in long_forms.shortenings for choice in choices], np.int64)
    return senses, np.cumsum(sizes) - sizes, sizes


def _by_sense(setting: ByCommonness, job: Job) -> Integers:
    return np.broadcast_to(setting, 5)[[sense.commonness - 1 for sense in job.long_forms.senses]]
