import pytest
from hypothesis import given
from hypothesis import strategies as st

from expander.substitution.snippets import cut_snippets, sentence_spans, write_out_definitions


@pytest.mark.parametrize(
    "sentences",
    [
        ["She is well.", "Is he?", "Yes!"],
        ["Dr. Wu gave 2.5 mg p.o. BID for pain.", "It helped."],
        ["Lee et al. 2020 grew E. coli (Fig. 2).", "J. Smith did not."],
        ['He said "stop."', "They stopped."],
        ["Plan: 1. Rest.", "2. Fluids."],
        ["HISTORY", "Cough for a week"],
        ["seen this morning.", "no fever, approx. two days of cough"],
    ],
)
def test_sentences(sentences):
    text = ("\n" if sentences[0].isupper() else " ").join(sentences)
    assert [text[start:end].strip() for start, end in sentence_spans(text)] == sentences


@given(st.text(alphabet='aB .\n\r?"1µ', max_size=80), st.integers(1, 3), st.integers(1, 40))
def test_snippets_hold_all_the_text_once(text, max_sentences, max_characters):
    snippets = list(cut_snippets(text, max_sentences, max_characters))
    assert "".join("".join(snippets).split()) == "".join(text.split())
    assert all(snippet and snippet in text for snippet in snippets)


def test_snippets_have_one_to_three_sentences_and_fit():
    text = " ".join(f"This is sentence number {number}00." for number in range(100))
    assert {snippet.count(".") for snippet in cut_snippets(text, 3, 1000)} == {1, 2, 3}
    assert max(map(len, cut_snippets(text, 3, 70))) <= 70


@pytest.mark.parametrize(
    ("text", "written_out"),
    [
        ("No definition here (really).", "No definition here (really)."),
        ("MS (multiple sclerosis) varies, and MS recurs.", "Multiple sclerosis varies, and multiple sclerosis recurs."),
        ("A heart rate (HR) rose. HR fell in HRT.", "A heart rate rose. Heart rate fell in HRT."),
        ("One chest tube (CT), then two CTs.", "One chest tube, then two chest tubes."),
    ],
)
def test_definitions(text, written_out):
    assert write_out_definitions(text) == written_out
