from expander.adaptation.pairs import make_pairs
from expander.dictionary.loading import bundled_dictionary
from expander.substitution.pairs import read_pairs


def test_a_clipped_word_does_not_teach_leave_it(tmp_path):
    notes = [f"Sore at inject site on day {day}, and she gave up with chest pain." for day in range(30)]
    make_pairs(notes, bundled_dictionary(), tmp_path / "pairs")
    spans = [span for note in read_pairs(tmp_path / "pairs") for span in note.expansions]
    assert {span.optional for span in spans if span.abbreviation == "inject"} == {True}
    assert {(span.expansion, span.optional) for span in spans if span.abbreviation == "gave"} == {("", False)}
