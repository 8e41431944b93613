import csv
import json

import pytest
from typer.testing import CliRunner

from expander.cli.main import app
from expander.errors import InputError

GOLD = "".join(f"Bed {n}: {{pt|patient}} denies {{cp|chest pain}}\n" for n in range(10))


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gold.txt").write_text(GOLD)
    (tmp_path / "good.txt").write_text(GOLD.replace("{pt|patient}", "patient").replace("{cp|chest pain}", "chest pain"))
    (tmp_path / "bad.txt").write_text((tmp_path / "good.txt").read_text().replace("chest pain", "cerebral palsy"))
    return lambda line: CliRunner().invoke(app, line.split(), catch_exceptions=False)


def test_json_has_the_contracts_fractions_at_its_top_level(run):
    result = json.loads(run("evaluate gold.txt --predictions bad.txt --json").stdout)
    names = "detection_recall", "detection_precision", "expansion_accuracy", "total_accuracy", "wrong_rate"
    assert [result[name] for name in names] == [1, 1, 0.5, 0.5, 0.5]


@pytest.mark.parametrize("form", ["", "--json"])
def test_note_text_is_printed_only_on_request(run, form):
    command = f"evaluate gold.txt --predictions bad.txt --against good.txt {form}"
    assert "denies" not in run(command).output
    assert "denies" in run(f"{command} --errors").stdout


@pytest.mark.parametrize(
    ("options", "status", "said"),
    [
        ("--predictions bad.txt --against good.txt", 3, "0 fixed, 10 broken"),
        ("--predictions good.txt --against bad.txt", 0, "significantly better"),
        ("--predictions good.txt --against good.txt", 0, "no significant difference"),
        ("--predictions bad.txt --against gold.txt", 0, "50.0% of the second labelling's"),
        ("--predictions bad.txt --second-labels gold.txt", 0, "50.0% of the second labelling's"),
        ("--predictions bad.txt --against baseline", 3, "commonest sense"),
        ("--predictions bad.txt --min-accuracy 0.5 --max-wrong-rate 0.5", 0, "50.0%"),
        ("--predictions bad.txt --min-accuracy 0.51", 3, "at least 51.0%"),
        ("--predictions bad.txt --max-wrong-rate 0.49", 3, "at most 49.0%"),
    ],
)
def test_the_exit_status_gates_a_release(run, options, status, said):
    result = run(f"evaluate gold.txt {options}")
    assert result.exit_code == status
    assert said in result.output


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--predictions good.txt --report gold.txt", "would overwrite gold.txt"),
        ("--predictions good.txt --min-confidence 0.9", "--min-confidence has no effect"),
        ("--predictions good.txt --report same --save docs/../same", "two outputs"),
        ("--report nowhere/report.html", "no folder"),
    ],
)
def test_options_that_cannot_work_are_refused(run, options, message):
    with pytest.raises(InputError, match=message):
        run(f"evaluate gold.txt {options}")


def test_a_saved_run_of_the_model_scores_the_same_and_keeps_its_signature(run):
    live = json.loads(run("evaluate gold.txt --json --save run.jsonl").stdout)
    saved = json.loads(run("evaluate gold.txt --json --predictions run.jsonl").stdout)
    assert live["total_accuracy"] == 1
    assert live.pop("signature") in saved.pop("signature")
    assert live == saved


def test_plain_notes_are_expanded_for_review_and_read_back(run, tmp_path):
    (tmp_path / "notes.csv").write_text("Note\npt denies cp\nno shorthand here\n")
    run("review notes.csv --column note -o review.xlsx")
    printed = run("evaluate review.xlsx").stdout
    assert "2 right, 0 wrong" in printed
    assert "flatters" in printed


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.xlsx", "out.parquet"])
def test_whatever_expand_writes_can_be_scored_and_reviewed(run, tmp_path, name):
    label = {"start": 9, "end": 11, "abbreviation": "cp", "expansions": ["chest pain"]}
    (tmp_path / "gold.jsonl").write_text(json.dumps({"id": 7, "text": "- denies cp", "labels": [label]}))
    run(f"expand gold.jsonl -o {name}")
    run(f"review {name} -o review.csv")
    for gold in ("gold.jsonl", "review.csv", name):
        assert "1 right, 0 wrong, 0 missed, 0 spurious" in run(f"evaluate {gold} --predictions {name}").stdout


def test_a_workbook_is_reviewed_with_its_uncertain_sites(run, tmp_path):
    (tmp_path / "note.txt").write_text("cp, MSO4 4 mg, QXT")
    run("expand note.txt -o out.xlsx")
    run("review out.xlsx -o review.csv")
    rows = csv.DictReader((tmp_path / "review.csv").read_text(encoding="utf-8-sig").splitlines())
    assert {"MSO4", "QXT"} <= {row["abbreviation"] for row in rows if row["expansion"] == "?"}
    (tmp_path / "ours.csv").write_text("abbreviation,expansion\nQXT,quick exit\n")
    with pytest.raises(InputError, match=r"note 1: .*options that expand had"):
        run("review out.xlsx -o other.csv --dictionary ours.csv")


def test_review_names_the_command_that_scores_the_same_system(run, tmp_path):
    (tmp_path / "other.csv").write_text("note,expanded_text\ndenies cp,denies cerebral palsy\n")
    command = run("review other.csv --column note -o a.csv").stderr.split("Then run: expander ")[1]
    assert command == "evaluate a.csv --predictions other.csv --column note\n"
    assert "1 right, 0 wrong" in run(command).stdout
    said = run("review good.txt -o b.csv --min-confidence 0").stderr
    assert said.endswith("expander evaluate b.csv --min-confidence 0.0\n")


def test_every_line_of_a_text_of_predictions_is_a_note(run, tmp_path):
    (tmp_path / "gold.txt").write_text("{cp|chest pain}\n{#|?} 1 {cp|chest pain}\nno {cp|chest pain}\n")
    (tmp_path / "out.txt").write_text("\n# 1 chest pain\nno chest pain\n\n")
    assert "2 right, 0 wrong, 1 missed" in run("evaluate gold.txt --predictions out.txt").stdout
