"""The dictionary check: what every edit to dictionary.tsv has to keep true."""

import unicodedata
from collections import Counter
from itertools import groupby
from typing import NamedTuple

import pytest

from expander.dictionary.loading import BUNDLED, bundled_dictionary, read_senses
from expander.dictionary.senses import fold


class Row(NamedTuple):
    abbreviation: str
    expansion: str
    commonness: str
    also_a_word: str
    variants: str

    @property
    def key(self):
        return fold(self.abbreviation)

    @property
    def wordings(self):
        return [self.expansion, *(self.variants.split("|") if self.variants else [])]


@pytest.fixture(scope="module")
def lines():
    # Read as bytes, because text mode would hide Windows line ends.
    return BUNDLED.read_bytes().decode("utf-8").removesuffix("\n").split("\n")


@pytest.fixture(scope="module")
def rows(lines):
    return [Row(*line.split("\t")) for line in lines[1:]]


def senses_of(abbreviation):
    return bundled_dictionary().entries[fold(abbreviation)].senses


def test_every_line_has_the_five_columns(lines):
    assert lines[0] == "\t".join(Row._fields)
    assert [line for line in lines if line.count("\t") != len(Row._fields) - 1] == []


def test_the_loader_reads_every_row_as_written(rows):
    senses, switched_off = read_senses(BUNDLED)
    assert [(sense.abbreviation, sense.expansion) for sense in senses] == [row[:2] for row in rows]
    assert not switched_off


def test_commonness_and_also_a_word_are_filled_in(rows):
    assert {row.commonness for row in rows} <= set("12345")
    assert {row.also_a_word for row in rows} <= {"yes", "no"}


def test_no_text_is_empty_or_has_stray_spaces(rows):
    texts = [text for row in rows for text in (row.abbreviation, *row.wordings)]
    assert [text for text in texts if not text or text != " ".join(text.split())] == []


def test_text_is_printable_and_composed(rows):
    texts = [field for row in rows for field in row]
    assert [text for text in texts if not (text.isprintable() and unicodedata.is_normalized("NFC", text))] == []


def test_an_expansion_is_fit_to_stand_in_a_sentence(rows):
    assert [row for row in rows if set(row.expansion) & set(";|=?*~^[]{}<>")] == []


def test_no_sense_is_listed_twice(rows):
    counts = Counter((row.key, row.expansion.lower()) for row in rows)
    assert [sense for sense, count in counts.items() if count > 1] == []


def test_no_wording_repeats_its_short_form_or_another_wording_in_its_row(rows):
    assert [row for row in rows if len({row.key, *map(str.lower, row.wordings)}) <= len(row.wordings)] == []


def test_the_senses_of_a_short_form_agree_on_also_a_word(rows):
    groups = groupby(rows, key=lambda row: row.key)
    assert [key for key, group in groups if len({row.also_a_word for row in group}) > 1] == []


def test_rows_are_sorted_by_short_form_and_then_commonest_first(rows):
    assert rows == sorted(rows, key=lambda row: (row.key, -int(row.commonness)))


@pytest.mark.parametrize(
    ("abbreviation", "expansions"),
    [
        ("U", {"units", "unit"}),
        ("IU", {"international units"}),
        ("qd", {"daily"}),
        ("qod", {"every other day"}),
        ("qid", {"four times a day"}),
        ("tiw", {"three times a week"}),
        ("hs", {"at bedtime", "half strength"}),
        ("OD", {"right eye", "once a day", "overdose"}),
        ("cc", {"cubic centimeters"}),
        ("MS", {"morphine sulfate", "multiple sclerosis"}),
        ("MSO4", {"morphine sulfate"}),
        ("MgSO4", {"magnesium sulfate"}),
        ("\N{MICRO SIGN}g", {"micrograms"}),
        ("\N{GREEK SMALL LETTER MU}g", {"micrograms"}),
        ("ug", {"micrograms"}),
        ("d/c", {"discharge", "discharged", "discontinue", "discontinued"}),
    ],
)
def test_short_forms_known_for_dosing_errors_have_their_senses(abbreviation, expansions):
    assert expansions <= {sense.expansion for sense in senses_of(abbreviation)}


@pytest.mark.parametrize(
    ("spelling", "expansion"),
    [
        ("pt", "patient"),
        ("PT", "physical therapy"),
        ("hrs", "hours"),
        ("HRS", "hepatorenal syndrome"),
        ("mg", "milligrams"),
        ("Mg", "magnesium"),
        ("MG", "myasthenia gravis"),
        ("Dr", "doctor"),
        ("DR", "diabetic retinopathy"),
        ("ms", "milliseconds"),
        ("MS", "multiple sclerosis"),
    ],
)
def test_each_sense_has_its_own_spelling(spelling, expansion):
    assert (spelling, expansion) in {(sense.abbreviation, sense.expansion) for sense in senses_of(spelling)}


@pytest.mark.parametrize("word", ["all", "cat", "it", "or", "us", "mom", "inject", "Lan", "Rao", "Cipro"])
def test_words_and_names_may_be_left_alone(word):
    assert bundled_dictionary().entries[fold(word)].also_a_word


@pytest.mark.parametrize("word", ["the", "and", "with", "was", "had", "got", "last", "cold", "stop"])
def test_everyday_words_that_are_almost_never_shorthand_are_not_listed(word):
    assert word not in bundled_dictionary().entries
