"""Aligning texts of any length in near-linear time and memory.

A table of up to `EXACT_CELLS` is filled whole. A larger one is cut at phrases that occur once in
each text, and whatever is still too large, such as a repeated paragraph, is crossed in windows.
"""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from alignment.compiled import Floats, Integers, compiled
from alignment.kernel import UNPAIRED, align_block, path_cost
from alignment.tokens import Tokens

EXACT_CELLS = 1 << 20
_ANCHOR_TOKENS = 4
_WINDOW_ROWS, _WINDOW_COLUMNS, _TRUSTED_ROWS = 128, 512, 96


class Alignments(NamedTuple):
    costs: Floats
    """One for each pair of texts."""
    partners: Integers
    """For each original token, the index of its partner among its own text's expanded tokens, or -1."""


def align_tokens(original: Tokens, expanded: Tokens) -> Alignments:
    """Align each text of one batch with the same text of the other.

    >>> from alignment import tokenize
    >>> costs, partners = align_tokens(tokenize(["no cp today"]), tokenize(["no chest pain today"]))
    >>> costs.tolist(), partners.tolist()
    ([1.1], [0, 1, 3])
    """
    if len(original.bounds) != len(expanded.bounds):
        raise ValueError("the two batches must have as many texts")
    anchors = [np.empty((0, 2), np.int64)]
    for text in np.flatnonzero(np.diff(original.bounds) * np.diff(expanded.bounds) > EXACT_CELLS):
        (top, bottom), (left, right) = original.bounds[text : text + 2], expanded.bounds[text : text + 2]
        anchors.append(_find_anchors(original.keys[top:bottom], expanded.keys[left:right]) + [top, left])  # noqa: RUF005
    return Alignments(
        *_align_texts(original.keys, original.bounds, expanded.keys, expanded.bounds, np.concatenate(anchors))
    )


def _find_anchors(original: Integers, expanded: Integers) -> Integers:
    """Rows and columns of the longest in-order chain of phrases that occur once in each text."""
    (phrases, rows), (other_phrases, columns) = _unique_phrases(original), _unique_phrases(expanded)
    _, here, there = np.intersect1d(phrases, other_phrases, assume_unique=True, return_indices=True)
    shared = np.column_stack((rows[here], columns[there]))[np.argsort(rows[here])]
    # A phrase that stands alone is often chance: "c/o cp" here, and the same words written out there.
    steps = np.diff(shared, axis=0)
    shared = shared[1:][(steps == 1).all(axis=1)]
    chain: Integers = shared[_longest_rising(shared[:, 1].tolist())]
    return chain + _ANCHOR_TOKENS // 2


def _unique_phrases(keys: Integers) -> tuple[Integers, Integers]:
    phrases = np.zeros(max(0, len(keys) - _ANCHOR_TOKENS + 1), np.int64)
    for offset in range(_ANCHOR_TOKENS):
        phrases = phrases * 1_000_000_007 + keys[offset : offset + len(phrases)]
    distinct, places, counts = np.unique(phrases, return_index=True, return_counts=True)
    return distinct[counts == 1], places[counts == 1]


def _longest_rising(values: list[int]) -> list[int]:
    """The indices of a longest rising subsequence, by patience sorting."""
    tops: list[int] = []
    piles = []
    for value in values:
        pile = bisect_left(tops, value)
        tops[pile : pile + 1] = [value]
        piles.append(pile)
    chain: list[int] = []
    for index in reversed(range(len(values))):
        if piles[index] == len(tops) - len(chain) - 1:
            chain.append(index)
    return chain[::-1]


@compiled
def _align_texts(
    original: Integers, rows: Integers, expanded: Integers, columns: Integers, anchors: Integers
) -> tuple[Floats, Integers]:
    costs = np.empty(len(rows) - 1)
    partners = np.empty(len(original), np.int64)
    anchor = 0
    for text in range(len(costs)):
        top, left = rows[text], columns[text]
        while top < rows[text + 1]:
            bottom, right = rows[text + 1], columns[text + 1]
            if anchor < len(anchors) and anchors[anchor, 0] < bottom:
                bottom, right = anchors[anchor, 0], anchors[anchor, 1]
                anchor += 1
            _align_in_windows(original[top:bottom], expanded[left:right], partners[top:bottom], left - columns[text])
            top, left = bottom, right
        own = slice(rows[text], rows[text + 1])
        costs[text] = path_cost(original[own], expanded[columns[text] : columns[text + 1]], partners[own])
    return costs, partners


@compiled
def _align_in_windows(original: Integers, expanded: Integers, partners: Integers, offset: int) -> None:
    top = left = 0
    while top < len(original):
        bottom, right = len(original), len(expanded)
        windowed = bottom - top > _WINDOW_ROWS and (bottom - top) * (right - left) > EXACT_CELLS
        if windowed:
            bottom, right = top + _WINDOW_ROWS, min(right, left + _WINDOW_COLUMNS)
        align_block(original[top:bottom], expanded[left:right], partners[top:bottom], windowed)
        if windowed:
            bottom = top + _TRUSTED_ROWS
        reached = left
        for row in range(top, bottom):
            if partners[row] != UNPAIRED:
                reached = left + partners[row] + 1
                partners[row] += left + offset
        top, left = bottom, reached
