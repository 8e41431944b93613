import itertools
import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from expander import Expander, InputError
from expander.dictionary.loading import bundled_dictionary
from expander.dictionary.plurals import pluralize
from expander.dictionary.sites import find_sites
from expander.inference.verdicts import conclude, pool_inflections
from expander.records.note import LEAVE, MAX_NOTE_CHARACTERS, Candidate

PIECES = [
    "pt",
    "HTN",
    "c/o",
    "b.i.d.",
    "400mg",
    "w/",
    "&",
    "Dr. ",
    "(HR)",
    "heart rate ",
    "MSO4",
    "UTIs",
    "é",
    "\ud83d",
]
notes = st.lists(st.sampled_from([*PIECES, " ", " ", "\r\n", ". ", "/"]) | st.text(max_size=6), max_size=25).map(
    "".join
)


def assert_only_spans_change(text, result):
    assert result.text == text
    position = expanded_position = 0
    for span in (*result.expansions, None):
        gap = text[position : span.start if span else None]
        expanded_gap = result.expanded_text[expanded_position : span.expanded_start if span else None]
        assert expanded_gap in (gap, f" {gap}", f"{gap} ", f" {gap} ")
        if span:
            assert position <= span.start < span.end
            assert text[span.start : span.end] == span.abbreviation
            assert result.expanded_text[span.expanded_start : span.expanded_end] == span.expansion
            position, expanded_position = span.end, span.expanded_end
    assert all(text[site.start : site.end] == site.abbreviation for site in result.uncertain)


@given(st.lists(notes, min_size=1, max_size=6))
@settings(max_examples=40)
def test_only_spans_change_and_other_notes_have_no_say(exact, texts):
    for text, together in zip(texts, exact.expand_many(texts), strict=True):
        assert_only_spans_change(text, together)
        alone = exact.expand(text)
        assert alone.expanded_text == together.expanded_text
        confidences = [[span.confidence for span in result.expansions] for result in (alone, together)]
        assert confidences[0] == pytest.approx(confidences[1], abs=1e-3)


@given(st.lists(notes, min_size=1, max_size=3))
@settings(max_examples=15)
def test_a_rewrite_changes_only_spans(rewriter, texts):
    for text, result in zip(texts, rewriter.expand_many(texts), strict=True):
        assert_only_spans_change(text, result)


@pytest.mark.parametrize("method", ["standard", "iterative", "elicitive"])
@pytest.mark.parametrize("rewrite", [False, True])
def test_every_method_in_both_formats(method, rewrite):
    result = Expander(method=method, rewrite=rewrite).expand("Pt referred to pt for lbp")
    # The best rewrite copies the first word. Drawing out the second best is what elicitive inference is for.
    first = "Pt" if rewrite and method != "elicitive" else "Patient"
    assert result.expanded_text == f"{first} referred to physical therapy for low back pain"


def test_a_rewrite_keeps_what_the_vocabulary_lacks_and_what_is_protected(rewriter):
    text = "Count 10⁹ <3 ~ ≥2\n\n  Dr. Wu: heart rate (HR) fine, HR steady, has HTN; see www.example.org/pt/hx"
    expected = text.replace("HR steady", "heart rate steady").replace("HTN", "hypertension")
    assert rewriter.expand(text).expanded_text == expected


def test_a_rewrite_does_not_expand_words_or_their_pieces():
    text = "He is unkempt. Bloods: taken"
    assert Expander(rewrite=True, min_confidence=0).expand(text).expanded_text == text


@pytest.mark.parametrize("which", ["expander", "rewriter"])
def test_every_site_of_a_long_note_is_reached(request, which):
    text = " ".join(
        f"{who} {story} and has a long history of HTN."
        for who, story in itertools.product(
            ["The man", "His wife", "Their eldest daughter", "A neighbour"],
            ["came in by ambulance", "works nights in a bakery", "stopped smoking in the spring", "walks with a stick"],
        )
    )
    assert request.getfixturevalue(which).expand(text).expanded_text == text.replace("HTN", "hypertension")


def test_a_line_of_nothing_but_abbreviations(exact):
    result = exact.expand("HTN/CKD/COPD/" * 100)
    assert len(result.expansions) == 300


def test_a_doubtful_site_stays_and_is_listed():
    result = Expander(min_confidence=1).expand("seen for ms")
    assert result.expanded_text == "seen for ms"
    [site] = result.uncertain
    assert (site.start, site.end) == (9, 11)
    assert "multiple sclerosis" in [candidate.expansion for candidate in site.candidates]


@pytest.mark.parametrize("form", ["MSO4", "MgSO4", "mso4"])
@pytest.mark.parametrize("rewrite", [False, True])
def test_the_two_sulfates_are_never_written_out(form, rewrite):
    result = Expander(min_confidence=0, rewrite=rewrite).expand(f"{form} given for eclampsia")
    assert not result.expansions
    assert {each.expansion for each in result.uncertain[0].candidates} == {"morphine sulfate", "magnesium sulfate"}


def test_shorthand_that_no_dictionary_has_is_listed(expander):
    assert [site.abbreviation for site in expander.expand("Started on QXZT today").uncertain] == ["QXZT"]


@pytest.mark.parametrize("rewrite", [False, True])
def test_a_dictionary_switches_entries_off(tmp_path, rewrite):
    path = tmp_path / "ours.csv"
    path.write_text("abbreviation,expansion,enabled\nHTN,,no\n")
    assert not Expander(dictionary=path, rewrite=rewrite).expand("She has HTN").expansions


def test_a_users_own_forms_need_no_training(tmp_path):
    path = tmp_path / "ours.csv"
    path.write_text("abbreviation,expansion\nzqw,Zone Q ward\ngrn tm,green team\nblorp,oxygen check\n")
    result = Expander(dictionary=path).expand("moved to ZQW under grn tm, blorp done")
    assert result.expanded_text == "moved to Zone Q ward under green team, oxygen check done"


def test_an_added_sense_is_chosen_where_it_fits_and_only_there(tmp_path):
    path = tmp_path / "ours.csv"
    path.write_text("abbreviation,expansion\nCHF,community housing fund\n")
    notes = ["Social worker applied to the CHF for help with her rent", "Edema and orthopnea from CHF, on furosemide"]
    results = Expander(dictionary=path, min_confidence=0).expand_many(notes)
    assert [note.expansions[0].expansion for note in results] == ["community housing fund", "congestive heart failure"]


def test_an_added_acronym_leaves_the_word_that_it_spells(tmp_path):
    path = tmp_path / "ours.csv"
    path.write_text("abbreviation,expansion\nPAIN,post admission intake nurse\nALL,assisted living lodge\n")
    expander = Expander(dictionary=path, min_confidence=0)
    assert not expander.expand("Pain on walking, and pain in all joints").expansions
    assert expander.expand("Lives in an ALL with carers").expansions[0].expansion == "assisted living lodge"


def test_a_row_that_repeats_a_bundled_sense_is_not_lifted(expander, tmp_path):
    path = tmp_path / "ours.csv"
    path.write_text("abbreviation,expansion\nMS,mitral stenosis\n")
    note = "Her MS is stable on interferon"
    assert Expander(dictionary=path).expand(note).expansions == expander.expand(note).expansions


def test_an_acronym_that_the_model_would_leave_is_listed_but_a_word_is_not():
    text = "CHF cat"
    verdicts = [(site, [Candidate(LEAVE, 0.99)]) for site in find_sites(text, bundled_dictionary())]
    assert len(verdicts) == 2
    assert [site.abbreviation for site in conclude(text, verdicts, 0.8).uncertain] == ["CHF"]


@pytest.mark.parametrize("singular", ["hour", "contusion", "dressing", "vaccination", "antihypertensive", "injury"])
def test_doubt_between_singular_and_plural_is_no_doubt(singular):
    candidates = [Candidate(pluralize(singular), 0.25), Candidate(singular, 0.5)]
    assert pool_inflections(candidates) == [Candidate(singular, 0.75)]


def test_an_endless_stream_is_read_lazily_and_in_order(expander):
    results = expander.expand_many(f"note {number} " + "word " * 200 for number in itertools.count())
    assert [result.text.split()[1] for result in itertools.islice(results, 300)] == list(map(str, range(300)))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"min_confidence": 70}, "from 0 to 1"),
        ({"min_confidence": float("nan")}, "from 0 to 1"),
        ({"threshold": 0.9}, "log-likelihood"),
        ({"beams": 0}, "beams"),
        ({"rounds": 0}, "rounds"),
        ({"method": "best"}, "elicitive"),
        ({"model": "google-t5/t5-small"}, "not trained on the marked format; use --rewrite"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(InputError, match=cause):
        Expander(**options)


def test_bad_notes(expander):
    with pytest.raises(InputError, match="note 2 is a float"):
        list(expander.expand_many(["fine", float("nan")]))
    with pytest.raises(InputError, match="several notes"):
        expander.expand_many("one note")
    with pytest.raises(InputError, match="the limit is"):
        expander.expand("x" * (MAX_NOTE_CHARACTERS + 1))


def test_no_socket_is_opened_and_no_note_reaches_the_cache(tmp_path):
    program = """
import json, sys
sockets = []
sys.addaudithook(lambda event, _: sockets.append(event) if event.startswith("socket.") else None)
import expander
light = "jax" not in sys.modules
expander.Expander().expand("Zebulon has HTN")
print(json.dumps([light, sockets]))
"""
    environment = {"HOME": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, check=True)
    assert json.loads(done.stdout) == [True, []]
    assert done.stderr == b""
    cached = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert cached
    assert not any(b"zebulon" in path.read_bytes().lower() for path in cached)
