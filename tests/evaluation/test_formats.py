import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from expander.errors import InputError
from expander.evaluation import reading
from expander.evaluation.formats.paper import locate_labels
from expander.evaluation.gold import load_gold, load_run
from expander.evaluation.reading import Layout
from expander.evaluation.result import evaluate
from expander.records.markup import parse_markup
from expander.substitution.pairs import Pair, write_pairs

SECRET = "Zebedee"
TEXT = f"pt {SECRET} has cp"
LABELS = [
    {"start": 0, "end": 2, "abbreviation": "pt", "expansions": ["patient"], "optional": False},
    {"start": 15, "end": 17, "abbreviation": "cp", "expansions": ["chest pain", "chest discomfort"]},
]
SPANS = [{"start": 0, "end": 2, "expansion": "patient"}]
GOLD = [{"id": "a", "text": TEXT, "labels": LABELS}, {"id": "b", "text": "well", "labels": []}]


@pytest.fixture
def write(tmp_path):
    def write(name, content, encoding="utf-8"):
        text = content if isinstance(content, str) else "".join(json.dumps(row) + "\n" for row in content)
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


def labels_of(gold):
    return [[(span.start, span.expansion) for span in each.note.expansions] for each in gold.notes]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("labels.jsonl", GOLD[:1]),
        ("no-suffix", GOLD[:1]),
        ("run.jsonl", [{"text": TEXT, "expansions": [*SPANS, {"start": 15, "end": 17, "expansion": "chest pain"}]}]),
        ("texts.jsonl", [{"text": TEXT, "expanded_text": f"patient {SECRET} has chest pain"}]),
        ("marked.txt", f"\ufeff# A comment\r\n\r\n{{pt|patient}} {SECRET} has {{cp|chest pain}}\r\n"),
        ("paper.csv", f'input_id,raw_input,label\n1,{TEXT},"cp chest pain, pt patient"\n'),
        (
            "excel.csv",
            f"\ufeffTest set\r\n\r\nInput ID;Raw_Input;LABEL\r\n1;{TEXT};pt patient, cp chest pain\r\n;;\r\n",
        ),
        ("labels.tsv", f"text\tlabels\n{TEXT}\t{json.dumps(LABELS)}\n"),
    ],
)
def test_every_format_gives_the_same_labels(write, name, content):
    assert labels_of(load_gold(write(name, content))) == [[(0, "patient"), (15, "chest pain")]]


def test_a_data_set_of_pairs_and_its_shard_are_gold(tmp_path):
    note = parse_markup("{pt|patient} took {it|} {ms|?}")
    manifest = write_pairs(tmp_path, [Pair("patient took it ms", note)], "digest")
    for path in (tmp_path, tmp_path / manifest.shards[0].name):
        assert load_gold(path).notes[0].note == note
    with pytest.raises(InputError, match="no notes in the split 'test'"):
        load_gold(tmp_path, Layout(split="test"))


CASI = """\
ASA|acetylsalicylic acid|(ASA),|5|10|PLAN|Café (ASA), 81 mg | daily
US|United States|U.S.|7|10||In the U.S. now
IT|GENERAL ENGLISH|IT|0|1|IT HURTS
IT|(drug) IT|IT.|6|8|MEDS|OLD|Gizmo IT.
IT|UNSURED SENSE|IT|0|1|PLAN|IT
MR|myocardial infarction:MI|MR|0|1|PLAN|MR
C3|cervical (level) 3|C3|3|4|SPINE|At C3
"""


def test_casi_with_ragged_rows(write):
    gold = load_gold(write("casi.txt", CASI, "cp1252"), Layout("cp1252"))
    assert [each.note.text for each in gold.notes[:4]] == [
        "Café (ASA), 81 mg | daily",
        "In the U.S. now",
        "IT HURTS",
        "Gizmo IT.",
    ]
    answers = (
        "Café ({ASA|aspirin}), 81 {mg|magnesium} | daily\nIn the {U.S.|United States} now\n{IT|intrathecal} HURTS\n"
        "Gizmo IT.\n{IT|intrathecal}\n{MR|mister}\nAt {C3|third cervical vertebra}\n"
    )
    result = evaluate(gold, load_run(write("answers.txt", answers), gold))
    assert (result.total_accuracy, result.strict_total_accuracy) == (1, 1 / 3)
    assert (result.wrong_rate, result.site_accuracy) == (1 / 4, 4 / 5)


@pytest.mark.parametrize(
    ("text", "label", "expected"),
    [
        ("pt kept pt's card", "pt patient", "{pt|patient} kept {pt|patient}'s card"),
        ("PT to pt", "pt patient, pt physical therapy", "{PT|patient} to {pt|physical therapy}"),
        ("c/o pain c food", "c with, c/o complains of", "{c/o|complains of} pain {c|with} food"),
        ("5mg x3", "mg milligrams, x times", "5{mg|milligrams} {x|times}3"),
        ("in a fib", "a fib atrial fibrillation", "in {a fib|atrial fibrillation}"),
        (
            "mmr im",
            "mmr measles, mumps, and rubella, im intramuscular",
            "{mmr|measles, mumps, and rubella} {im|intramuscular}",
        ),
        ("x2 then x 3", "x times, x for", "{x|times}2 then {x|for} 3"),
        ("bid twice a day", "bid twice a day", "{bid|twice a day} twice a day"),
        ("well", "", "well"),
    ],
)
def test_the_papers_labels(text, label, expected):
    assert tuple(sorted(locate_labels("", text, label), key=lambda s: s.start)) == parse_markup(expected).expansions


@given(st.lists(st.sampled_from(["{pt|patient}", "{pt|physical therapy}", "{w/|with}", "{w|week}", "kept", "2"])))
def test_labels_listed_in_order_come_back_in_place(words):
    note = parse_markup(" ".join(words))
    label = ", ".join(f"{span.abbreviation} {span.expansion}" for span in note.expansions)
    assert set(locate_labels("", note.text, label)) == set(note.expansions)


def test_the_papers_three_files(write):
    gold = load_gold(
        write(
            "gold.csv",
            'input_id,raw_input,label\n7,pt in the er,"pt patient, er emergency room"\n8,no cp,cp chest pain\n',
        ),
        equivalents=write(
            "same.csv",
            "abbreviation,equivalent_expansions\ner,emergency room|emergency department\n"
            "er,estrogen receptor|oestrogen receptor\n",
        ),
    )
    assert gold.notes[0].note.expansions[1].other_wordings == ("emergency department",)
    outputs = write("out.csv", "input_id,model_output\n8,no cp\n7,Patient in the emergency department\n")
    result = evaluate(gold, load_run(outputs, gold))
    assert (result.detection_recall, result.total_accuracy, result.strict_total_accuracy) == (2 / 3, 2 / 3, 1 / 3)


def test_expanded_gold_is_labels_as_gold_and_predictions_as_a_run(write):
    path = write("both.jsonl", [GOLD[0] | {"expansions": SPANS}])
    gold = load_gold(path)
    assert evaluate(gold, load_run(path, gold)).total_accuracy == 1 / 2


def test_a_second_labeller_is_not_blamed_for_optional_labels(write):
    gold = load_gold(write("gold.jsonl", GOLD))
    optional = {"start": 0, "end": 4, "expansions": ["healthy"], "optional": True}
    second = load_run(write("second.jsonl", [GOLD[0], GOLD[1] | {"labels": [optional]}]), gold)
    assert second.is_labelling
    assert evaluate(gold, second).wrong_rate == 0


WELL = {"id": "b", "expansions": []}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([WELL], r"has no note that matches .*gold.jsonl, line 1$"),
        ([WELL, WELL], "line 2: the same id as .*line 1"),
        ([WELL, WELL | {"id": "a"}, WELL | {"id": "c"}], "line 3: this note's id is not in gold.jsonl"),
        ([{"expansions": []}], "has 1 notes and gold.jsonl has 2.*gold.jsonl, line 2"),
        ([WELL, {"expansions": []}], "line 2: some notes of this file have an id"),
        ([WELL, GOLD[0]], "line 2: some notes of this file have predictions"),
        ([WELL, {"id": "a", "text": SECRET, "expansions": []}], "line 2: the text differs .*gold.jsonl, line 1"),
        ([WELL, {"id": "a", "expansions": [SPANS[0] | {"abbreviation": SECRET}]}], "line 2: the text at 0-2"),
        ([WELL, {"id": "a", "expansions": [SPANS[0] | {"end": 99}]}], "line 2: the text at 0-99"),
        ([WELL, {"id": "a", "expansions": [SPANS[0] | {"confidence": 90}]}], "line 2: the confidence"),
        ([WELL, {"id": "a", "expansions": SPANS * 2}], "line 2: the span at 0-2 overlaps"),
        ([WELL, {"id": "a", "expansions": [SPANS[0] | {"end": 101}]}], "line 2: .*longer than 100"),
        ([WELL, {"id": "a", "expansions": [{"start": 0, "end": 2}]}], 'line 2: the span at 0-2 has no "expansion"'),
        ([WELL, {"id": "a", "expansions": SECRET}], "line 2: Expected `array"),
        ([WELL, {"id": "a", "expanded_text": None}], "line 2: a note needs"),
    ],
)
def test_a_mismatch_names_the_row_and_quotes_no_note(write, rows, message):
    gold = load_gold(write("gold.jsonl", GOLD))
    with pytest.raises(InputError, match=message) as caught:
        load_run(write("run.jsonl", rows), gold)
    assert SECRET not in str(caught.value)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("gold.jsonl", "\n", "no notes"),
        ("gold.jsonl", [{"labels": []}], "line 1: no 'text'"),
        ("gold.jsonl", [{"text": TEXT}], "line 1: a note needs"),
        ("gold.txt", TEXT, "not JSON Lines, CASI rows or text with"),
        ("gold.txt", f"{{pt|patient}}\n{{cp|chest pain {SECRET}\n", "line 2: a label is not closed"),
        ("casi.txt", f"{CASI}{SECRET}\n", "line 8: a CASI row is"),
        ("casi.txt", f"{CASI}US|ultrasound|US|1|2|PLAN|US {SECRET}\n", "line 8: the text at 1-2"),
        ("gold.csv", f"id,note\n1,{TEXT}\n", "its header needs"),
        ("gold.csv", f"raw_input,label\n{TEXT},er emergency room\n", "line 2: pair 1 is not"),
        ("gold.csv", f'raw_input,label\n{TEXT},"pt patient, cp"\n', "line 2: pair 2 is not"),
        ("gold.csv", 'raw_input,label\npt pt pt,"pt patient, pt point"\n', "line 2: .*listed 2 .*occurs 3"),
        ("gold.csv", f"text,labels\n{TEXT},{SECRET}\n", "line 2: the column 'labels' does not hold a JSON list"),
        ("gold.xlsx", TEXT, "not an xlsx workbook"),
    ],
)
def test_bad_gold_names_its_cause(write, name, content, message):
    with pytest.raises(InputError, match=message) as caught:
        load_gold(write(name, content))
    assert SECRET not in str(caught.value)


def test_too_many_notes_are_refused(write, monkeypatch):
    monkeypatch.setattr(reading, "MAX_NOTES", 1)
    with pytest.raises(InputError, match="limit of 1 notes"):
        load_gold(write("gold.jsonl", GOLD))
