from expander import Expander
from expander.adaptation.pairs import make_pairs
from expander.substitution.pairs import read_pairs


def test_the_notes_own_shorthand_is_labelled_where_the_model_is_sure(tmp_path):
    notes = [f"The pt fed her cat on day {day}, had chest pain, and took QXZT." for day in range(30)]
    make_pairs(notes, Expander(), tmp_path / "pairs")
    labels = {
        (span.abbreviation, span.expansion, span.optional)
        for note in read_pairs(tmp_path / "pairs")
        for span in note.expansions
    }
    assert labels >= {("pt", "patient", False), ("cat", "", False), ("QXZT", "", True), ("CP", "chest pain", False)}
