from hypothesis import given
from hypothesis import strategies as st

from expander.inference.batching import ROW_TOKENS, Query, pack
from expander.inference.groups import group_notes
from expander.inference.verdicts import pool_inflections
from expander.inference.windows import CONTEXT, cut_windows
from expander.records.note import Candidate


@given(st.sets(st.integers(0, 999)).map(sorted))
def test_each_place_is_owned_once_with_context_on_both_sides(places):
    windows = list(cut_windows(places, 1000))
    assert [index for window in windows for index in window.owned] == list(range(len(places)))
    for window in windows:
        assert window.end - window.start < ROW_TOKENS
        assert window.start <= max(0, places[window.owned[0]] - CONTEXT)
        assert window.end >= min(1000, places[window.owned[-1]] + CONTEXT)


@given(st.lists(st.integers(1, ROW_TOKENS), max_size=80))
def test_packing_loses_nothing_and_overfills_no_row(lengths):
    batches = list(pack([Query([number] * length, []) for number, length in enumerate(lengths)], 8))
    packed = [query.tokens[0] for batch in batches for row in batch.rows for query in row]
    assert sorted(packed) == list(range(len(lengths)))
    for batch in batches:
        assert len(batch.rows) <= batch.height
        assert all(sum(len(query.tokens) for query in row) <= batch.length for row in batch.rows)


@given(st.lists(st.integers(0, 60_000).map("x".__mul__), max_size=12))
def test_groups_are_the_same_after_a_restart(texts):
    groups = list(group_notes(texts))
    assert [text for group in groups for text in group] == texts
    assert list(group_notes(text for group in groups[1:] for text in group)) == groups[1:]


def test_inflections_count_as_one_meaning():
    candidates = [Candidate("heart rate", 0.375), Candidate("hours", 0.5 - 0.1875), Candidate("hour", 0.3125)]
    assert pool_inflections(candidates) == [Candidate("hours", 0.625), Candidate("heart rate", 0.375)]
