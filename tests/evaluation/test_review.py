import csv
import json

import openpyxl
import pytest

from expander.cli.evaluate import review
from expander.errors import InputError
from expander.evaluation.gold import load_gold, load_run
from expander.evaluation.result import evaluate

TEXT = "=pt has ms,\r\nall ok; sob at rest, sob in bed, htn"
PREDICTED = {
    "id": "007",
    "text": TEXT,
    "expansions": [
        {"start": 1, "end": 3, "abbreviation": "pt", "expansion": "patient", "confidence": 0.99},
        {"start": 13, "end": 16, "abbreviation": "all", "expansion": "allergies", "confidence": 0.8},
    ],
    "uncertain": [
        {
            "start": 8,
            "end": 10,
            "abbreviation": "ms",
            "candidates": [{"expansion": "mitral stenosis", "confidence": 0.5}],
        }
    ],
}


@pytest.fixture
def predictions(tmp_path):
    path = tmp_path / "expanded.jsonl"
    path.write_text(json.dumps(PREDICTED) + "\n")
    return path


def labels(path):
    return [(span.start, span.expansion, span.optional) for span in load_gold(path).notes[0].note.expansions]


@pytest.mark.parametrize("name", ["review.xlsx", "review.csv", "review.tsv"])
def test_an_untouched_table_agrees_with_the_system(predictions, name):
    table = predictions.with_name(name)
    review(predictions, table)
    gold = load_gold(table)
    assert (gold.notes[0].id, gold.notes[0].note.text) == ("007", TEXT)
    assert labels(table) == [(1, "patient", False), (8, "", True), (13, "allergies", False)]
    assert "flatters" in evaluate(gold, load_run(predictions, gold)).caveats[0]
    with pytest.raises(InputError, match="may hold a reviewer's work"):
        review(predictions, table)


def test_a_clinician_corrects_and_adds_in_a_workbook(predictions):
    table = predictions.with_name("review.xlsx")
    review(predictions, table)
    workbook = openpyxl.load_workbook(table)
    sheet = workbook.active
    assert sheet["B2"].data_type == "s"
    sheet["E4"], sheet["E5"] = "multiple sclerosis", "Leave"
    sheet.append(["007", None, "HTN", None, "hypertension"])
    sheet.append(["007", None, "sob", None, "short of breath=shortness of breath", "all"])
    workbook.save(table)
    gold = load_gold(table)
    counts = evaluate(gold, load_run(predictions, gold)).counts
    assert [counts[name] for name in ("right", "wrong", "missed", "spurious")] == [1, 0, 4, 1]


def edited(predictions, *rows):
    table = predictions.with_name("review.csv")
    review(predictions, table)
    with table.open("a", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([*row, *[""] * (10 - len(row))] for row in rows)
    return table


def test_a_note_never_starts_a_formula_and_an_occurrence_can_be_chosen(predictions):
    table = edited(predictions, ["007", "", "sob", "", "short of breath", "2"])
    assert "\"'=pt has" in table.read_text(encoding="utf-8")
    assert labels(table)[-1] == (TEXT.rindex("sob"), "short of breath", False)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (["007", "", "sob", "", "short of breath"], 'occurs 2 time.*"occurrence"'),
        (["007", "", "cp", "", "chest pain"], "not in this note"),
        (["007", "", "pt", "", "point"], "already has a row"),
        (["007", "", "htn"], "write what the abbreviation means"),
        (["007", "", "", "", "hypertension"], "no abbreviation"),
        (["007", "", "htn", "", "hypertension", "", "", "", "1"], 'not at "start"'),
        (["007", "", "pt", "", "point", "", "", "", "1"], "another row has this site"),
        (["7", "", "htn", "", "hypertension"], "no row holds the text"),
        (["", "", "htn", "", "hypertension"], "the id is empty"),
    ],
)
def test_a_row_that_cannot_be_placed_is_named(predictions, row, message):
    with pytest.raises(InputError, match=f"line 7: .*{message}"):
        load_gold(edited(predictions, row))


@pytest.mark.parametrize("ids", [lambda n: {}, lambda n: {"id": f"note {n}"}, lambda n: {"id": f"patient {n % 2}"}])
def test_a_seeded_sample_is_scored_against_the_whole_run(tmp_path, ids):
    run = tmp_path / "expanded.jsonl"
    notes = ({"text": f"{TEXT} {n}", "expansions": PREDICTED["expansions"]} | ids(n) for n in range(50))
    run.write_text("".join(json.dumps(note) + "\n" for note in notes))
    for name, seed in (("a.csv", 1), ("b.csv", 1), ("c.csv", 2)):
        review(run, tmp_path / name, sample=5, seed=seed)
    a, b, c = ((tmp_path / name).read_bytes() for name in ("a.csv", "b.csv", "c.csv"))
    assert a == b != c
    gold = load_gold(tmp_path / "a.csv")
    result = evaluate(gold, load_run(run, gold))
    assert (result.counts["notes"], result.total_accuracy) == (5, 1)


def corrected(predictions, cell, correction):
    table = predictions.with_name("review.xlsx")
    review(predictions, table)
    workbook = openpyxl.load_workbook(table)
    workbook.active[cell] = correction
    workbook.save(table)
    return table


@pytest.mark.parametrize(
    ("correction", "label"),
    [
        *((word, (1, "patient", False)) for word in ("ok", "Yes", "Correct.", "right", "✔️")),
        *((word, (1, "", False)) for word in ("leave it", '"Leave"', "not shorthand")),
        *((word, (1, "", True)) for word in ("?", "??", "not sure")),
        ("right=right", (1, "right", False)),
    ],
)
def test_a_remark_is_not_taken_for_a_meaning(predictions, correction, label):
    assert labels(corrected(predictions, "E3", correction))[0] == label


@pytest.mark.parametrize(("row", "correction"), [(3, "wrong"), (3, "No"), (3, "-"), (4, "ok")])
def test_a_remark_that_gives_no_meaning_is_named(predictions, row, correction):
    with pytest.raises(InputError, match=f"line {row}: the correction does not say"):
        load_gold(corrected(predictions, f"E{row}", correction))
