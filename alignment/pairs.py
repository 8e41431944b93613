"""From an original and an expanded text to their abbreviation-expansion pairs."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from typing import NamedTuple

from numba.core import config

from alignment.attribution import attribute, mark_changes
from alignment.forms import Senses, find_forms
from alignment.paths import align_tokens
from alignment.spelling import separate
from alignment.tokens import tokenize

_BATCH_CHARACTERS = 50_000


class Pair(NamedTuple):
    """An abbreviation at `start:end` of the original, in code points, and what was written for it."""

    start: int
    end: int
    abbreviation: str
    expansion: str


def extract_pairs(original: str, expanded: str, dictionary: Senses | None = None) -> list[Pair]:
    """The abbreviations of `original` that `expanded` writes out, in order. Other edits are ignored.

    `dictionary` maps lower-case short forms to expansions. It settles doubtful boundaries;
    an expansion that it lacks is still found.

    >>> extract_pairs("No CP today", "no chest pain today")
    [Pair(start=3, end=5, abbreviation='CP', expansion='chest pain')]
    """
    return _extract_batch([(original, expanded)], dictionary)[0]


def extract_pairs_many(
    originals: Iterable[str], expandeds: Iterable[str], dictionary: Senses | None = None
) -> list[list[Pair]]:
    """`extract_pairs` for each original and its expanded text, in batches on every core."""
    if isinstance(originals, str) or isinstance(expandeds, str):
        raise TypeError("extract_pairs_many takes two lists of texts; for one text, call extract_pairs")
    originals, expandeds = list(originals), list(expandeds)
    if len(originals) != len(expandeds):
        raise ValueError(f"there are {len(originals)} originals but {len(expandeds)} expanded texts")
    batches = list(_batches(zip(originals, expandeds, strict=True)))
    if len(batches) == 1:
        return _extract_batch(batches[0], dictionary)
    with ThreadPoolExecutor(config.NUMBA_NUM_THREADS) as pool:  # type: ignore[attr-defined]
        results = pool.map(lambda batch: _extract_batch(batch, dictionary), batches)
        return [pairs for result in results for pairs in result]


def _batches(texts: Iterable[tuple[str, str]]) -> Iterator[list[tuple[str, str]]]:
    batch, size = [], 0
    for original, expanded in texts:
        batch.append((original, expanded))
        size += len(original) + len(expanded)
        if size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _extract_batch(batch: list[tuple[str, str]], dictionary: Senses | None) -> list[list[Pair]]:
    originals, expandeds = zip(*batch, strict=True)
    original, expanded = tokenize(originals), tokenize(expandeds)
    original_text, expanded_text = "\n".join(originals), "\n".join(expandeds)
    changed, columns = mark_changes(original, expanded, align_tokens(original, expanded).partners)
    forms = find_forms(original_text, original, changed, dictionary)

    offsets = [0, *accumulate(len(text) + 1 for text in originals)]
    found: list[list[Pair]] = [[] for _ in batch]
    text = 0
    for start, end, left, right, listed in attribute(original, expanded, forms, changed, columns).tolist():
        while start >= offsets[text + 1]:
            text += 1
        whole = original_text[start:end], expanded_text[left:right]
        for offset, short, long in [(0, *whole)] if listed else separate(*whole):
            place = start + offset - offsets[text]
            found[text].append(Pair(place, place + len(short), short, long))
    return found
