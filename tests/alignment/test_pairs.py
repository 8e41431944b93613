from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alignment import Pair, extract_pairs, extract_pairs_many
from expander.records.markup import parse_markup
from expander.records.splice import splice

DICTIONARY = {"ms": ["multiple sclerosis"], "pt": ["patient"], "pr": ["pr interval"], "prn": ["as needed"]}

WRITTEN_OUT = [
    "{pt|patient} {c/o|complains of} {sob|shortness of breath} {w/|with} {cp|chest pain}",
    "{pt|patient} referred to {pt|physical therapy} for {lbp|low back pain}",
    "10{mg|milligrams} {po|by mouth} {tid|three times a day} {prn|as needed} nausea",
    "2 {gtt|drops} {OS|left eye} {bid|twice a day}{x|for}7{d|days}",
    "25 {mg|milligrams} {p.o.|by mouth} {b.i.d.|twice a day} until review",
    "give {k|vitamin k} now, check {A1c|hemoglobin A1c} and {B12|vitamin B12}",
    "{vit|vitamin} k and {hep|hepatitis} B given",
    "{HTN|hypertension}/{CAD|coronary artery disease}/{T2DM|type 2 diabetes mellitus}",
    "{w/|with}fever{&|and}rash, {w/o|without} {n/v|nausea and vomiting}",
    "dizzy {p/|after}{dialys|dialysis}, home {w/|with}{abx|antibiotics}",
    "{D&C|dilation and curettage} then {f/up|follow up}",
    "{L4|fourth lumbar vertebra} {fx|fracture} {2/2|secondary to} fall",
    "had {DTaP|diphtheria, tetanus and acellular pertussis}, then left",
    "nightly{x|for}3 weeks, then {q8h|every 8 hours}",
    "{↑|increased} thirst, {?|possible} {DM|diabetes mellitus}, {-ve|negative} ketones",
    "25 {µg|micrograms} for 🙂 {pt|the patient}",
    "{EtOH|alcohol} use, head {US|sonogram} done",
]


def pairs_of(note):
    return [Pair(span.start, span.end, span.abbreviation, span.expansion) for span in note.expansions]


def found(original, expanded, dictionary=None):
    return [pair[2:] for pair in extract_pairs(original, expanded, dictionary)]


@pytest.fixture(scope="module")
def notes():
    lines = (Path(__file__).parents[2] / "data" / "marked_notes.txt").read_text(encoding="utf-8").splitlines()
    return [splice(parse_markup(line)) for line in lines]


@pytest.mark.parametrize("marked", WRITTEN_OUT)
def test_recovers_what_was_spliced(marked):
    note = splice(parse_markup(marked))
    assert extract_pairs(note.text, note.expanded_text) == pairs_of(note)


@pytest.mark.parametrize(
    ("original", "expanded", "pairs"),
    [
        ("45yo w/rash", "45year old withrash", [("yo", "year old"), ("w/", "with")]),
        ("ARM&LEG", "ARMandLEG", [("&", "and")]),
        ("Pt  well.\nNo CP", "patient well. no chest pain", [("Pt", "patient"), ("CP", "chest pain")]),
        ("K<3.5, EF ~40%", "potassium 3.5, ejection fraction 40%", [("K", "potassium"), ("EF", "ejection fraction")]),
        ("wbc 4 × 10⁹", "white blood cells 4 109", [("wbc", "white blood cells")]),
        ("pt followup", "patient follow up", [("pt", "patient")]),
        ("10mg daily", "20 milligrams daily", [("mg", "milligrams")]),
        ("pt denies pain", "patient reports pain", [("pt", "patient")]),
        ("htn chf noted", "congestive heart failure noted", [("chf", "congestive heart failure")]),
        ("has sob today", "has marked shortness of breath today", [("sob", "shortness of breath")]),
        ("no cp", "no chest pain. she was sent home", [("cp", "chest pain")]),
        ("w/fever", "with nausea", [("w/", "with")]),
        ("fell x2 today", "fell times today", [("x", "times")]),
        ("-LOC", "loss of consciousness", [("LOC", "loss of consciousness")]),
    ],
)
def test_keeps_the_pairs_among_other_edits(original, expanded, pairs):
    assert found(original, expanded) == pairs


@pytest.mark.parametrize("dictionary", [None, DICTIONARY])
@pytest.mark.parametrize(
    ("original", "expanded"),
    [
        ("left", "right"),
        ("he", "she"),
        ("no", "none"),
        ("is", "was"),
        ("pain", "discomfort"),
        ("arm", "arms"),
        ("vomit", "vomiting"),
        ("stable", "unstable"),
        ("hypotension", "hypertension"),
        ("fell", "fell down"),
        ("pt", "the pt"),
        ("mg", "mcg"),
        ("qd", "qid"),
        ("ms", "the"),
        ("25 µg", "25 g"),
        ("25 µg", "25 grams"),
        ("≥2", "2"),
        ("~40", "<unk> 40"),
        ("Sjögren", "sjogren"),
        ("q6h", "every 8 hours"),
        ("q6h", "every hour"),
        ("120/80", "130/80"),
    ],
)
def test_other_edits_are_not_pairs(original, expanded, dictionary):
    assert found(f"noted {original} today", f"noted {expanded} today", dictionary) == []


@pytest.mark.parametrize("dictionary", [None, DICTIONARY])
@pytest.mark.parametrize("wrong", ["morphine sulfate", "manuscript", "heart attack"])
def test_a_wrong_expansion_is_still_a_pair(wrong, dictionary):
    assert found("history of ms here", f"history of {wrong} here", dictionary) == [("ms", wrong)]


@pytest.mark.parametrize(
    ("original", "expanded", "pairs"),
    [
        ("pt has pain", "patient really has pain", [("pt", "patient")]),
        ("take prn pain", "take as needed", [("prn", "as needed")]),
        ("long PR seen", "long pr interval seen", [("PR", "pr interval")]),
        ("take p.r.n. only", "take as needed only", [("p.r.n.", "as needed")]),
        ("had gout", "had arthritis", []),
    ],
)
def test_a_dictionary_settles_doubts(original, expanded, pairs):
    assert found(original, expanded, DICTIONARY) == pairs


def test_recovers_the_training_notes(notes):
    results = extract_pairs_many([note.text for note in notes], [note.expanded_text for note in notes])
    recovered = sum(len(set(pairs) & set(pairs_of(note))) for note, pairs in zip(notes, results, strict=True))
    assert recovered >= 0.975 * sum(len(note.expansions) for note in notes)


def test_a_long_note_with_a_dropped_passage_gives_its_parts_pairs(notes):
    kept = notes[:300] + notes[600:]
    whole = found("\n".join(note.text for note in notes), "\n".join(note.expanded_text for note in kept))
    parts = [pair for note in kept for pair in found(note.text, note.expanded_text)]
    assert len(whole) == pytest.approx(len(parts), rel=0.005)
    assert len(set(whole) & set(parts)) >= 0.995 * len(set(parts))


def test_a_long_run_of_nothing_but_shorthand():
    note = splice(parse_markup(f"{WRITTEN_OUT[0]} " * 2000))
    assert extract_pairs(note.text, note.expanded_text) == pairs_of(note)


def test_batches_from_several_threads_equal_single_calls(notes):
    originals, expandeds = [note.text for note in notes], [note.expanded_text for note in notes]
    singly = list(map(extract_pairs, originals, expandeds))
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(extract_pairs_many, [originals] * 3, [expandeds] * 3)) == [singly] * 3


def test_batches_are_checked():
    assert extract_pairs_many([], []) == []
    with pytest.raises(ValueError, match="1 originals but 2"):
        extract_pairs_many(["a"], ["a", "b"])
    with pytest.raises(TypeError, match="extract_pairs"):
        extract_pairs_many("pt", "pt")


PIECES = [*"wpqxk26/.&+-?(),µİſ🙂\ud800\n ", " ", " ", "pt", "ms", "US", "with", "for", "and", "patient", "vitamin"]
texts = st.lists(st.sampled_from(PIECES), max_size=25).map("".join) | st.text(max_size=20)


@settings(max_examples=400)
@given(st.lists(st.tuples(texts, texts), max_size=3), st.sampled_from([None, DICTIONARY]))
def test_pairs_are_ordered_spans_of_both_texts(batch, dictionary):
    results = extract_pairs_many([left for left, _ in batch], [right for _, right in batch], dictionary)
    for (original, expanded), pairs in zip(batch, results, strict=True):
        assert pairs == extract_pairs(original, expanded, dictionary)
        end = position = 0
        for pair in pairs:
            assert end <= pair.start < pair.end
            assert original[pair.start : pair.end] == pair.abbreviation
            end, position = pair.end, expanded.index(pair.expansion, position) + len(pair.expansion)


@given(texts)
def test_an_unchanged_text_has_no_pairs(text):
    assert extract_pairs(text, text, DICTIONARY) == []
