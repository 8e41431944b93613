"""Each line is a text with its sites in ‹›."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from expander.dictionary.loading import bundled_dictionary
from expander.dictionary.sites import UNLISTED, find_sites, scan


def sites_of(text):
    return find_sites(text, bundled_dictionary())


@pytest.mark.parametrize(
    "line",
    [
        "‹htn› ‹HTN› ‹Htn›",
        "‹p.o.› ‹b.i.d.›, ‹q.8h.› ‹q.›4-6 ‹h›.",
        "‹UTIs› and ‹MIs› and ‹nsaids›, the ‹PCP›'s office",
        "‹HTN›/‹CAD›/‹CKD› ‹w/›fever ‹w/o› ‹s/p› ‹W/›‹C-SPINE›",
        "400‹mg› 45‹yom› ‹x›48‹hr› ‹bid›‹x›5 ‹q›6-8‹h› 3‹x›4‹cm› 5‹cm2› ‹BP›120/80 ‹t›101.2 25 ‹µg›",
        "TRIPPED AT WORK‹DX›: rest‹prn› ‹DX›NECK ‹c/o›pain ‹S/P›FALL",
        "seen MM/DD/YYYY, SENT BY MR. [**Name**]",
        "‹T-max› ‹t-PA› ‹I & D› ‹℅› fever‹&›rash",
        "‹G2P1›, cough 2/7 or 90/52 or ‹3/52›, began ‹3/7› ago",
        "C5 C-5 L2 CD19 H1N1 12OCT91 12 Oct 2nd 50s x-ray T-cell E. coli AT&T tablet(s) pt_id",
        "https://example.org/pt?hx=htn pt.hx@example.org www.example.org/htn C:\\pt\\htn.txt",
        "[**Hospital ICU 7**] _%#MM#%_ **NAME[AF, PT] <DATE> [PATIENT ID] &amp; <br>",
        "he'll I'd isn’t O'Brien it's",
        "naïve Ménière ce\u0301ll pt\u00adosis ßpt",
        "Dr. Wu, Mrs. Lan, Prof Ng, Ms. AF, DR. LAN, Dr J. Cha, dr. wu. ‹Pt› stable",
        "Signed: JME\nDictated by AF\n/s/ CP\nsigned SOB",
        "Drs. Wu, Ng, and Lan; Dr. JOHN NG; Dr. Émile Ng; Dr. de Los Rios; seen with daughter Tia",
        "Tia Lan, ‹LCSW›\nName: DOE, ASA\nThanks,\nTia",
        "told ‹dr›. ‹n/v› worse, drug name: ‹ASA›",
        "‹HTN›, ‹MS›. ‹DM› and 90 ‹ms›. ‹QTc› long, ‹L›. knee",
        "# Sepsis\n#Hip pain, old wrist ‹#›",
        "bit.ly/pt-hx /home/pt/hx/a.dcm cxr.jpeg <LOC> [PATIENT-AB] **ID-NUM P.O. Box MS Contin vis-a-vis",
        "‹Hgb› 7.2 L, ‹Na› 150 H, on 2 ‹L› oxygen",
        "‹MRI› 5/12 ‹hx› of falls, ‹DOB› 3/52",
        "computed tomography scan (CT), heart rate ( HR )",
        "mild ‹MR›. ‹Pt› has ‹MS›. ‹CXR› clear",
        "stage IV, type II, vitamin D, hepatitis B; ‹IV› fluids",
        "he is in a van, ‹AS› severe, 2 ‹in› deep",
        "HE FELL AT HOME ON THE STAIRS, TAKEN TO ‹OR›",
        "heart rate (HR), RR (respiratory rate), then ‹HR› and ‹RR›; worse today (‹SOB›)",
    ],
)
def test_sites(line):
    text = re.sub("[‹›]", "", line)
    shown = text
    for site in reversed(sites_of(text)):
        shown = f"{shown[: site.start]}‹{site.abbreviation}›{shown[site.end :]}"
    assert shown == line


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("Multiple myeloma (MM) since spring. MM", "multiple myeloma"),
        ("a left foot ulcer (LFU), and two more LFUs", "left foot ulcers"),
        ("on methylnaltrexone (MNLT); stop MNLT", "methylnaltrexone"),
        ("Seen by the pain team (PT). PT", "pain team"),
        ("Sent to Zinc Ward (ZW). ZW", "Zinc Ward"),
        ("HR (human resources) rang. HR", "human resources"),
    ],
)
def test_a_note_is_held_to_its_own_definitions(text, meaning):
    site = sites_of(text)[-1]
    assert (site.end, site.defined, site.entry.expansions) == (len(text), True, (meaning,))


def test_a_definition_does_not_reach_backwards_to_other_cases_or_to_units():
    sites = sites_of("HR 80. The heart rate (HR) rose for 1 hr, over 24 HR")
    assert [(site.abbreviation, site.defined) for site in sites] == [("HR", False), ("hr", False), ("HR", False)]


@pytest.mark.parametrize("text", ["Seen by Mary Smith (MS). Has MS", "From Michigan (MI). Prior MI"])
def test_a_name_does_not_overrule_the_dictionary(text):
    assert sites_of(text)[-1].contested


def test_a_remark_in_brackets_defines_nothing():
    assert [site.defined for site in sites_of("DM (diet managed). Has DM")] == [False, False]


def test_a_plural_is_not_mistaken_for_another_form():
    assert "myocardial infarctions" in sites_of("MIs")[0].entry.expansions


def test_unlisted_shorthand_is_found_and_words_are_not():
    sites = scan("LUNGS: qwrk and ZQX, OK, Laos, XII", bundled_dictionary())
    assert [site.abbreviation for site in sites if site.entry is UNLISTED] == ["qwrk", "ZQX"]


@given(
    st.lists(st.sampled_from([*"()[]./-& \n1'", "HR", "heart rate", "w/", "Dr", "3/52", "I & D"]) | st.text(max_size=3))
)
def test_sites_are_ordered_slices(pieces):
    text, position = "".join(pieces), 0
    for site in scan(text, bundled_dictionary()):
        assert position <= site.start < site.end
        assert text[site.start : site.end] == site.abbreviation
        position = site.end
