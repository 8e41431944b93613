from itertools import pairwise
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from expander.dictionary.senses import Dictionary, Sense
from expander.dictionary.sites import find_sites
from expander.records.markup import parse_markup
from expander.records.note import Note
from expander.records.splice import splice
from expander.substitution.labelling import label_sites, leave_other_sites
from expander.substitution.long_forms import LongForms
from expander.substitution.substitute import Substitution, shorten

DICTIONARY = Dictionary(
    [
        Sense("CP", "chest pain", 5),
        Sense("CP", "cerebral palsy", 3),
        Sense("pn", "pain"),
        Sense("pt", "patient", 5),
        Sense("PT", "physical therapy", 4, variants=("physiotherapy",)),
        Sense("w/", "with", 5),
        Sense("c", "with", 2, also_a_word=True),
        Sense("UTI", "urinary tract infection", 5),
        Sense("ALL", "acute lymphoblastic leukemia", 5, also_a_word=True),
        Sense("mg", "milligrams", 5),
        Sense("Mg", "magnesium", 4),
        Sense("min", "minutes", 5, also_a_word=True),
        Sense("min", "minimal", 4, also_a_word=True),
        Sense("in", "inches", 5, also_a_word=True),
        Sense("A", "assessment", 4, also_a_word=True),
        Sense("T", "temperature", 4, also_a_word=True),
        Sense("N/V", "nausea, vomiting", 5),
        Sense("f/u", "follow-up", 5),
    ]
)
FORMS = LongForms(DICTIONARY)
ALWAYS = Substitution(rate=1)


def labels(note):
    return {span.abbreviation: "?" if span.optional else span.expansion for span in note.expansions}


@pytest.mark.parametrize(
    ("text", "shorthand"),
    [
        ("no chest pain, some pain", "no CP, some pn"),
        ("patient patient patient", "pt pt pt"),
        ("Patient had physiotherapy", "Pt had PT"),
        ("PATIENT LEFT", "PT LEFT"),
        ("two urinary tract infections", "two UTIs"),
        ("the patient's follow up", "the pt's f/u"),
        ("nausea, vomiting", "N/V"),
        ("nausea. Vomiting", "nausea. Vomiting"),
        ("chest\npain", "chest\npn"),
        ("outpatient painful patienté in-patient pain-free", "outpatient painful patienté in-patient pain-free"),
        ("😀 İ 25 µg for pain", "😀 İ 25 µg for pn"),
    ],
)
def test_shortens_whole_phrases(text, shorthand):
    assert shorten(text, FORMS, Random(0), ALWAYS).text == shorthand


def test_a_variant_is_labelled_with_its_sense():
    assert labels(shorten("physiotherapy", FORMS, Random(0), ALWAYS)) == {"PT": "physical therapy"}


def test_the_commoner_short_form_is_chosen_more_often():
    words = shorten("with " * 1000, FORMS, Random(0), ALWAYS).text.split()
    assert 10 < words.count("c") < 80
    assert words.count("c") + words.count("w/") == 1000


def test_rates_hold_and_a_required_form_overrides_them():
    text = "pain " * 1000
    assert 250 < len(shorten(text, FORMS, Random(0), Substitution(rate=0.3)).expansions) < 350
    never = [0.0] * len(FORMS.senses)
    assert not shorten(text, FORMS, Random(0), Substitution(sense_rates=never)).expansions
    required = Substitution(sense_rates=never, required={FORMS.find("pain")[0][0]: 0})
    assert len(shorten(text, FORMS, Random(0), required).expansions) == 1000


def test_a_unit_is_sometimes_joined_to_its_number():
    notes = [shorten("5 milligrams", FORMS, Random(seed), ALWAYS) for seed in range(30)]
    assert {note.text for note in notes} == {"5 mg", "5mg"}
    assert {splice(note).expanded_text for note in notes} == {"5 milligrams"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("they were all well", {"all": ""}),
        ("she has ALL", {"ALL": "?"}),
        ("she has a UTI", {"UTI": "urinary tract infection"}),
        ("she has CP", {"CP": "?"}),
        ("gave 5 mg over 10 min", {"mg": "milligrams", "min": "minutes"}),
        ("with min help", {"min": "?"}),
        ("A cough began", {"A": ""}),
        ("seen 3 in clinic", {"in": ""}),
        ("a cut 3 in long", {"in": "?"}),
        ("her T cells fell", {"T": ""}),
    ],
)
def test_labels_the_sites_that_were_there(text, expected):
    assert labels(label_sites(Note(text), DICTIONARY)) == expected


def test_text_that_is_not_medical_has_no_known_sites():
    assert labels(label_sites(Note("the UTI fund"), DICTIONARY, label_known=False)) == {"UTI": "?"}


def test_unmarked_sites_of_a_marked_note_are_left():
    note = leave_other_sites(parse_markup("{pt|patient} ate ALL, {CP|?}"), DICTIONARY)
    assert labels(note) == {"pt": "patient", "ALL": "", "CP": "?"}


WORDS = ["chest pain", "patient", "with", "cerebral palsy", "all", "CP", "µg", "😀", "left", "(pain)", "pain,"]


@given(st.lists(st.sampled_from(WORDS), max_size=12), st.integers(0, 99), st.floats(0, 1))
def test_writing_the_spans_out_gives_the_text_back(words, seed, rate):
    text = " ".join(["then", *words])
    assert splice(shorten(text, FORMS, Random(seed), Substitution(rate))).expanded_text == text


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=12), st.sampled_from(["", " ", "-"]))
def test_spans_are_in_order_and_meet_every_site(words, gap):
    note = label_sites(shorten(gap.join(words), FORMS, Random(0)), DICTIONARY)
    assert all(note.text[span.start : span.end] == span.abbreviation for span in note.expansions)
    assert all(left.end <= right.start for left, right in pairwise(note.expansions))
    for site in find_sites(note.text, DICTIONARY):
        assert any(span.start < site.end and site.start < span.end for span in note.expansions)
