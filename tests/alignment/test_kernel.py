import random
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alignment import align_tokens, paths, tokenize
from alignment.kernel import align_block, path_cost

words = st.lists(st.text("abc", min_size=1, max_size=2), max_size=14)


def reference_cost(original, expanded):
    """The cheapest of all alignments, by plain recursion."""

    @cache
    def rest(row, column, expanding):
        if row == len(original) and column == len(expanded):
            return 0
        costs = []
        if row < len(original):
            costs.append(1 + rest(row + 1, column, False))
        if column < len(expanded):
            costs.append((0.6 if expanding else 1) + rest(row, column + 1, expanding))
        if row < len(original) and column < len(expanded):
            left, right = original[row], expanded[column]
            step = 0 if left == right else 0.5 if left[0] == right[0] else 1
            costs.append(step + rest(row + 1, column + 1, left != right))
        return min(costs)

    return rest(0, 0, False)


def align(originals, expandeds):
    return align_tokens(tokenize(originals), tokenize(expandeds))


@settings(max_examples=300)
@given(st.lists(st.tuples(words, words), max_size=4))
def test_costs_equal_the_reference(batch):
    costs, _ = align([" ".join(left) for left, _ in batch], [" ".join(right) for _, right in batch])
    assert costs.tolist() == pytest.approx([reference_cost(left, right) for left, right in batch])


@given(words, words)
def test_partners_rise(original, expanded):
    partners = align([" ".join(original)], [" ".join(expanded)]).partners
    paired = partners[partners >= 0].tolist()
    assert len(partners) == len(original)
    assert paired == sorted(set(paired) & set(range(len(expanded))))


@pytest.mark.parametrize(
    ("original", "expanded", "cost"),
    [
        ("Fever", "fever", 0),
        ("pt", "patient", 0.5),
        ("k", "potassium", 1),
        ("fever", "", 1),
        ("fever", "fever today", 1),
        ("sob", "shortness of breath", 1.7),
    ],
)
def test_the_papers_costs(original, expanded, cost):
    assert align([original], [expanded]).costs[0] == pytest.approx(cost)


@pytest.mark.parametrize("repeats", [1, 20], ids=["anchors", "windows"])
def test_long_texts_come_close_to_the_whole_table(repeats):
    draw = random.Random(0)
    written = ["".join(draw.choices("abcdefgh", k=4)) for _ in range(2000 // repeats)]
    rewritten = [word if draw.random() < 0.8 else f"{word}x yy zz" for word in written]
    original, expanded = tokenize([" ".join(written * repeats)]), tokenize([" ".join(rewritten * repeats)])
    assert len(original.keys) * len(expanded.keys) > paths.EXACT_CELLS
    partners = np.empty_like(original.keys)
    align_block(original.keys, expanded.keys, partners, False)
    least = path_cost(original.keys, expanded.keys, partners)
    assert least <= align_tokens(original, expanded).costs[0] <= least * 1.002


def test_batches_must_be_as_long():
    with pytest.raises(ValueError, match="as many"):
        align(["a"], ["a", "b"])
