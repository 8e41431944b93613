from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from expander.dictionary.loading import bundled_dictionary
from expander.dictionary.senses import Dictionary, Sense
from expander.dictionary.sites import find_sites
from expander.inference.marking import Marker
from expander.records.markup import parse_markup
from expander.records.note import LEAVE
from expander.t5.model import BUNDLED
from expander.t5.vocabulary import END, PAD, Vocabulary
from expander.training.augmentation import Augmenter, join_short
from expander.training.examples import MAX_SITES, Example, ExampleEncoder, Output
from expander.training.packing import pack
from expander.training.recipe import Augmentation, Recipe

VOCABULARY = Vocabulary((BUNDLED / "spiece.model").read_bytes())
NONE = dict.fromkeys(Augmentation.__struct_fields__, 0)
SMALL = Dictionary(
    [
        Sense("pt", "patient", 5),
        Sense("PT", "physical therapy", variants=("physiotherapy",)),
        Sense("PT", "physical therapist"),
        Sense("CAT", "computed axial tomography", also_a_word=True),
        Sense("mg", "milligrams"),
        Sense("BID", "twice a day"),
        Sense("UTI", "urinary tract infection"),
        Sense("LAN", "lymphadenopathy"),
        Sense("OR", "operating room", also_a_word=True),
    ]
)
NOTE = "The {pt|patient} with {UTI|urinary tract infection} takes 40 {mg|milligrams} {BID|twice a day} or less"
EVERYTHING = Augmenter(Augmentation(**dict.fromkeys(NONE, 0.6)), bundled_dictionary())


def encoder(**shares):
    return ExampleEncoder(Recipe(augmentation=Augmentation(**NONE | shares)), VOCABULARY, SMALL)


def targets(example):
    return [VOCABULARY.decode(output.tokens) for output in example.outputs]


def variants(**shares):
    augmenter = Augmenter(Augmentation(**NONE | shares), SMALL)
    return [augmenter.vary(parse_markup(NOTE), Random(seed)) for seed in range(150)]


def test_the_input_is_that_of_inference_and_only_labelled_sites_have_a_loss():
    note = parse_markup("{Pt|patient} and her {cat|} saw {PT|?}, 5 mg")
    example = encoder().marked(note, [], Random(0))
    marker = Marker(VOCABULARY)
    assert example.inputs == marker.number(marker.mark(note.text, find_sites(note.text, SMALL)).tokens)
    assert [output[:2] for output in example.outputs] == [
        (VOCABULARY.sentinel(0), marker.plain("patient")),
        (VOCABULARY.sentinel(1), [END]),
    ]


def test_choices_follow_the_tree_of_senses_and_always_offer_leaving():
    (output,) = encoder().marked(parse_markup("{PT|physiotherapy}"), [], Random(0)).outputs
    physical, therapy = VOCABULARY.encode("physical therapy")
    assert output.tokens == [physical, therapy, END]
    assert output.choices == [
        [physical, END, VOCABULARY.encode("patient")[0]],
        [therapy, VOCABULARY.encode("physical therapist")[1]],
    ]


def test_a_wording_that_the_dictionary_lacks_is_not_contrasted_with_its_senses():
    (output,) = encoder().marked(parse_markup("{BID|two times daily}"), [], Random(0)).outputs
    assert (VOCABULARY.decode(output.tokens), output.choices) == ("two times daily", [])


def test_refeeding_writes_some_sites_out():
    examples = [encoder(refeed=1).marked(parse_markup(NOTE), [], Random(seed)) for seed in range(10)]
    assert any(example.outputs and "patient" in VOCABULARY.decode(example.inputs) for example in examples)
    assert all(("patient" in targets(each)) != ("patient" in VOCABULARY.decode(each.inputs)) for each in examples)


def test_long_notes_keep_within_the_limits():
    note = parse_markup("{pt|patient} " * 300)
    example, rewrite = encoder().marked(note, [], Random(0)), encoder().rewrite(note)
    assert 0 < len(example.outputs) <= MAX_SITES
    assert max(len(example.inputs), len(rewrite.inputs)) <= 128
    assert VOCABULARY.decode(rewrite.inputs).replace("pt", "patient") == targets(rewrite)[0] != ""


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ("capitals", "THE PT WITH UTI TAKES 40 MG BID OR LESS"),
        ("lower_case", "the pt with uti takes 40 mg bid or less"),
        ("glue", "40mg"),
        ("respell", "B.I.D."),
        ("respell", "UTIs"),
        ("thin", "The patient with UTI"),
    ],
)
def test_note_styles(edit, expected):
    assert any(expected in note.text for note, _ in variants(**{edit: 1}))


def test_a_word_that_capitals_turn_into_a_site_is_to_be_left():
    note, _ = variants(capitals=1)[0]
    assert targets(encoder().marked(note, [], Random(0)))[-1] == LEAVE
    assert note.expansions[-1].abbreviation == "OR"


def test_names_that_spell_a_short_form_are_to_be_left():
    named = [note for note, _ in variants(names=1) if "daughter Lan" in note.text or "Lan Ward" in note.text]
    assert named
    assert all(LEAVE in targets(encoder().marked(note, [], Random(0))) for note in named)


def test_an_invented_short_form_is_a_site_with_a_target():
    augmenter = Augmenter(Augmentation(**NONE | {"invent": 1}), SMALL)
    note, invented = augmenter.vary(parse_markup("in the zebra quilting"), Random(1))
    assert targets(encoder().marked(note, invented, Random(0))) == [invented[0].expansion]
    assert invented[0].expansion not in note.text


@given(
    st.lists(st.sampled_from([*NOTE.replace("} ", "}\0 ").split("\0"), "ß ", "\n", "5", ", ", "{x|for}"])),
    st.integers(),
)
def test_spans_survive_any_augmentation(parts, seed):
    note, invented = EVERYTHING.vary(parse_markup("".join(parts)), Random(seed))
    assert all(note.text[span.start : span.end] == span.abbreviation != "" for span in note.expansions)
    assert set(invented) <= set(note.expansions)
    example = encoder(refeed=0.5).marked(note, invented, Random(seed))
    assert all(example.inputs.count(output.prompt) == 1 for output in example.outputs)


@given(st.lists(st.tuples(st.integers(1, 32), st.integers(1, 16)), min_size=1))
def test_packing_keeps_each_example_whole_and_apart(sizes):
    examples = [Example([n] * i, [Output(1000 + n, [n] * t, [[n, END]])]) for n, (i, t) in enumerate(sizes, 5)]
    batch = pack(examples, 3, 32, 16)
    packed = set(batch.inputs.flat) - {PAD}
    assert len(packed) == batch.examples > 0
    for name in packed:
        inputs, outputs = batch.inputs == name, batch.labels == name
        assert (inputs.sum(), outputs.sum()) == sizes[name - 5]
        assert (inputs.any(1) == outputs.any(1)).all()
        assert len({*batch.input_segments[inputs], *batch.segments[outputs]}) == 1
        assert list(batch.positions[outputs]) == list(range(outputs.sum()))
        assert (batch.prompts[outputs][0], *batch.choices[outputs][0, :3]) == (1000 + name, name, END, PAD)


def test_joined_pairs_keep_their_labels_and_none_is_lost():
    pairs = [parse_markup(f"day {day} {{pt|patient}} well") for day in range(41)]
    joined = list(join_short(iter(pairs), 0.5, Random(0)))
    assert len(joined) < len(pairs)
    assert all(any(pair.text in note.text for note in joined) for pair in pairs)
    labels = {(note.text[span.start : span.end], span.expansion) for note in joined for span in note.expansions}
    assert labels == {("pt", "patient")}
    assert list(join_short(iter(pairs), 0, Random(0))) == pairs
