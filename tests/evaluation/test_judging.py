import pytest
from hypothesis import given
from hypothesis import strategies as st

from expander.dictionary.loading import bundled_dictionary
from expander.dictionary.plurals import pluralize
from expander.evaluation.judging import judge
from expander.evaluation.records import GoldNote
from expander.evaluation.wording import same_wording
from expander.records.markup import parse_markup


def outcomes(gold, predicted, **options):
    labels, note = parse_markup(gold), parse_markup(predicted)
    assert labels.text == note.text
    return " ".join(each.outcome for each in judge(GoldNote("1", labels, **options), note))


@pytest.mark.parametrize(
    ("gold", "predicted", "expected"),
    [
        ("{pt|patient} to {pt|physical therapy}", "{pt|patient} to {pt|patient}", "right wrong"),
        ("{pt|patient} has it", "pt has {it|intrathecal}", "missed spurious"),
        ("{po|by mouth=orally}", "{po|Orally}", "right"),
        ("{it|} is {ok|?}", "it is {ok|okay}", "left"),
        ("{it|} is {ok|?}", "{it|intrathecal} is ok", "spurious"),
        ("{pt|patient} is in", "{pt|PT} is {in|}", "missed"),
        # A dot that also ends the sentence.
        ("Take {b.i.d.|twice daily}", "Take {b.i.d|twice daily}.", "right"),
        ("Take {b.i.d|twice daily}.", "Take {b.i.d.|twice daily}", "right"),
        # One span over two labels.
        ("{q|every}6{h|hours}", "{q6h|every 6 hours}", "right right"),
        ("{mg|milligrams}/{dL|deciliter}", "{mg/dL|milligrams per deciliter}", "right right"),
        ("{mg|milligrams}/{dL|deciliter}", "{mg/dL|magnesium per deciliter}", "wrong right"),
        ("{vit|vitamin} {A|}", "{vit A|vitamin A}", "right left"),
        # Two spans under one label.
        ("{q6h|every 6 hours}", "{q|every}6{h|hours}", "right"),
        ("{q6h|every 6 hours}", "{q|every}6h", "wrong"),
        ("{n/v|nausea and vomiting}", "{n|nausea}/{v|vomiting}", "right"),
        ("{n/v|nausea and vomiting}", "{n|normal}/{v|vomiting}", "wrong"),
        ("{mg/dL|milligrams per deciliter}", "{mg|milligrams}/{dL|deciliter}", "right"),
        # Spans that take in more or less of the text around.
        ("{C-spine|cervical spine}", "{C|cervical}-spine", "right"),
        ("{C|cervical spine}-spine", "{C-spine|cervical spine}", "right"),
        ("{vit|vitamin} k", "{vit k|vitamin k}", "right"),
        ("no {cp|chest pain}", "{no cp|chest pain}", "wrong"),
        ("{q6h|every 6 hours}", "{q6h|every 8 hours}", "wrong"),
        ("{cp|chest pain}", "{cp|no chest pain}", "wrong"),
    ],
)
def test_outcomes(gold, predicted, expected):
    assert outcomes(gold, predicted) == expected


def test_partly_labelled_notes_score_their_labels_alone():
    gold = "pt with {MR|mitral regurgitation}/TR"
    predicted = "{pt|patient} with {MR/TR|mitral regurgitation and tricuspid regurgitation}"
    assert outcomes(gold, predicted, labelled_only=True) == "right"


def test_only_the_first_wording_is_strictly_right():
    gold = GoldNote("1", parse_markup("{po|by mouth=orally} {po|by mouth=orally}"))
    judged = judge(gold, parse_markup("{po|orally} {po|By mouth}"))
    assert [each.strictly_right for each in judged] == [False, True]


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("follow-up", "Follow up", True),
        ("non-tender", "nontender", True),
        ("lower extremities", "lower extremity", True),
        ("diagnoses", "diagnosis", True),
        ("feet", "foot", True),
        ("year-old", "years old", True),
        ("Crohn's disease", "Crohn disease", True),
        ("Sjögren syndrome", "Sjo\u0308gren syndrome", True),
        ("ileum", "ilium", False),
        ("milligrams", "micrograms", False),
        ("discharge", "discharged", False),
        ("type 1 diabetes", "type 2 diabetes", False),
        ("blood group A+", "blood group A-", False),
        ("0.9% saline", "9% saline", False),
        ("every 1-2 hours", "every 12 hours", False),
    ],
)
def test_wordings(one, other, same):
    assert same_wording(one, other) is same_wording(other, one) is same


@given(st.data())
def test_case_hyphens_and_plurals_never_matter(data):
    entries = bundled_dictionary().entries
    wording = entries[data.draw(st.sampled_from(list(entries)))].expansions[0].lower()
    assert same_wording(wording, pluralize(wording).replace(" ", "-").upper())
