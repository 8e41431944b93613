from hypothesis import given
from hypothesis import strategies as st

from expander.inference.batching import ROW_TOKENS, Query, pack
from expander.inference.groups import group_notes
from expander.inference.verdicts import pool_inflections
from expander.inference.windows import TRUSTED_SENTINELS, Need, cut_windows
from expander.records.note import Candidate


@given(st.dictionaries(st.integers(0, 999), st.sampled_from([4, 12, 32])))
def test_each_need_lies_whole_in_the_one_window_that_owns_it(reaches):
    needs = [Need(max(0, place - reach), place, place + reach) for place, reach in sorted(reaches.items())]
    windows = list(cut_windows(needs, sorted(reaches)))
    assert [index for window in windows for index in window.owned] == list(range(len(needs)))
    for window in windows:
        assert window.end - window.start < ROW_TOKENS
        assert all(window.start <= needs[index].start and needs[index].end <= window.end for index in window.owned)


@given(st.integers(2, 5), st.lists(st.sampled_from([None, 3, 10, 32]), min_size=40, max_size=120))
def test_no_site_is_asked_about_under_a_late_sentinel(gap, reaches):
    marks = range(0, gap * len(reaches), gap)
    needs = [Need(max(0, at - reach), at, at + reach) for at, reach in zip(marks, reaches, strict=True) if reach]
    for window in cut_windows(needs, marks):
        last = needs[window.owned[-1]].place
        assert sum(window.start <= mark <= last for mark in marks) <= TRUSTED_SENTINELS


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
