from hypothesis import given
from hypothesis import strategies as st

from expander.display.pieces import expanded_pieces, original_pieces
from expander.records.note import Expansion, Note, Uncertain
from expander.records.splice import splice

PARTS = st.tuples(st.text("a4 .%\n", max_size=2), st.sampled_from(["mg", "q.d.", "/", "Pt"]), st.booleans())


@given(st.lists(PARTS, max_size=6))
def test_pieces_join_up_and_each_site_holds_its_own_words(parts):
    text, expansions, uncertain = "", [], []
    for gap, abbreviation, sure in parts:
        text += gap + abbreviation
        place = len(text) - len(abbreviation), len(text), abbreviation
        if sure:
            expansions.append(Expansion(*place, "long form"))
        else:
            uncertain.append(Uncertain(*place, ()))
    note = splice(Note(text, tuple(expansions), tuple(uncertain)))

    original, expanded = list(original_pieces(note)), list(expanded_pieces(note))
    assert "".join(piece for piece, _ in original) == note.text
    assert "".join(piece for piece, _ in expanded) == note.expanded_text
    assert all(piece == site.abbreviation for piece, site in original if site)
    assert all(piece == getattr(site, "expansion", site.abbreviation) for piece, site in expanded if site)
    assert sum(site is not None for _, site in expanded) == len(parts)
