"""`expander expand` from files to files, with the bundled model."""

import csv
import functools
import gzip
import io
import json
import sys
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import expander
from expander.cli.main import main

SHORT = "pt referred to pt for lbp"
LONG = "patient referred to physical therapy for low back pain"
load_once = functools.cache(expander.Expander)


@pytest.fixture
def expand(tmp_path, monkeypatch, capsysbinary):
    """Run the command in an empty folder, and return what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(expander, "Expander", load_once)

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["expander", "expand", *arguments])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        try:
            main()
        except SystemExit as stop:
            if stop.code:
                raise
        return capsysbinary.readouterr().out.decode()

    return run


def save(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def objects(text):
    return [json.loads(line) for line in text.splitlines()]


def listing(folder="."):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("*") if path.is_file())


def test_text_argument(expand):
    assert expand("--text", SHORT) == LONG + "\n"
    [result] = objects(expand("--text", SHORT, "--format", "jsonl"))
    assert list(result) == ["text", "expanded_text", "expansions", "uncertain"]
    assert result["expansions"][0] | {"confidence": 1} == {
        "start": 0,
        "end": 2,
        "abbreviation": "pt",
        "expansion": "patient",
        "confidence": 1,
        "expanded_start": 0,
        "expanded_end": 7,
    }


@pytest.mark.parametrize("frame", ["{}", "{}\n", "\ufeff\r\n{}\r\n\r\n\t25 °\x0c\r"])
@pytest.mark.parametrize("flags", [[], ["--lines"]])
def test_a_text_file_keeps_every_other_byte(expand, frame, flags):
    assert expand(save("note.txt", frame.format(SHORT)), *flags) == frame.format(LONG)


def test_text_is_written_in_the_encoding_that_it_came_in(expand):
    expand(save("note.txt", f"{SHORT}, café".encode("cp1252")), "--encoding", "cp1252", "-o", "out.txt")
    assert Path("out.txt").read_bytes() == f"{LONG}, café".encode("cp1252")


def test_a_text_file_is_one_note_unless_each_line_is(expand):
    save("note.txt", "zebra quota (ZQ) noted\nZQ again\n")
    [whole] = objects(expand("note.txt", "--format", "jsonl"))
    assert (whole["file"], whole["expanded_text"].lower().splitlines()[1]) == ("note.txt", "zebra quota again")
    lines = objects(expand("note.txt", "--lines", "--format", "jsonl"))
    assert [(each["line"], each["expanded_text"]) for each in lines][1:] == [(2, "ZQ again")]


def test_standard_input_is_text_or_json_lines(expand):
    line = json.dumps({"id": 1, "text": SHORT}).encode()
    assert expand("-", stdin=SHORT.encode()) == LONG
    assert objects(expand(stdin=line))[0]["expanded_text"] == LONG
    assert expand("--format", "text", stdin=line) == LONG + "\n"
    assert objects(expand("--input-format", "text", "--format", "jsonl", stdin=line))[0]["text"] == line.decode()
    assert LONG in expand("--input-format", "csv", stdin=f"text\n{SHORT}".encode())
    assert expand("-") == ""


def test_other_json_fields_pass_through_exactly(expand):
    fields = '{"z":123456789012345678901234567890,"f":1.10,"e":1e999,"text":"well","a":{"b": [1.0, "\\u00e9"]}'
    printed = expand(save("notes.jsonl", fields + "}\n"))
    assert printed == fields + ',"expanded_text":"well","expansions":[],"uncertain":[]}\n'


def test_fields_named_like_the_results_are_kept(expand):
    [result] = objects(expand(save("gold.jsonl", json.dumps({"text": SHORT, "expansions": ["mine"]}))))
    assert result["input_expansions"] == ["mine"]
    assert len(result["expansions"]) == 3


def test_empty_and_null_notes_keep_their_place(expand):
    save("notes.jsonl.gz", gzip.compress(b'{"text": ""}\n{"text": null}\n{"text": "well"}\n'))
    expand("notes.jsonl.gz", "-o", "out.jsonl.gz")
    results = objects(gzip.decompress(Path("out.jsonl.gz").read_bytes()).decode())
    assert [result["expanded_text"] for result in results] == ["", None, "well"]


def test_csv_comes_back_as_it_was_saved(expand):
    save("notes.csv", f'\ufeffID;Note;Phone\r\n007;{SHORT};+1 555\r\n1,50;"two\nlines";NA\r\n')
    printed = expand("notes.csv", "--column", "note")
    assert printed.startswith("\ufeffID;Note;Phone;expanded_text;expansions;uncertain\r\n")
    first, second = list(csv.reader(io.StringIO(printed, newline=""), delimiter=";"))[1:]
    assert first[:4] == ["007", SHORT, "+1 555", LONG]
    assert json.loads(first[4])[2]["expansion"] == "low back pain"
    assert second == ["1,50", "two\nlines", "NA", "two\nlines", "[]", "[]"]


def test_a_table_has_the_fields_of_every_record(expand):
    lines = '{"text": "well"}\n{"text": "fine", "ward": 3}\n'
    assert expand(save("notes.jsonl", lines), "--format", "tsv").splitlines()[2].startswith("fine\t3\tfine")
    with pytest.raises(SystemExit, match="'ward' appears after the header"):
        expand("--format", "tsv", stdin=lines.encode())


def test_text_never_becomes_a_formula(expand):
    save("notes.jsonl", json.dumps({"title": "@SUM(1)", "dose": -5, "text": "=1+1"}))
    assert expand("notes.jsonl", "--format", "csv").splitlines()[1] == "'@SUM(1),-5,'=1+1,'=1+1,[],[]"
    expand("notes.jsonl", "-o", "out.xlsx")
    row = openpyxl.load_workbook("out.xlsx").active[2][:4]
    assert [(cell.value, cell.data_type) for cell in row] == [("@SUM(1)", "s"), (-5, "n"), *[("=1+1", "s")] * 2]


def test_xlsx_keeps_the_types_of_its_cells(expand):
    row = ["007", 2.5, datetime(2024, 1, 2, 3, 4), True, None, SHORT]
    pd.DataFrame([row], columns=[*"abcde", "text"]).to_excel("notes.xlsx", index=False)
    expand("notes.xlsx", "-o", "out.xlsx")
    values = [cell.value for cell in openpyxl.load_workbook("out.xlsx").active[2]]
    assert values[:7] == [*row, LONG]
    assert "lbp = low back pain" in values[7]
    assert LONG in expand("notes.xlsx")


def test_parquet_keeps_the_types_of_its_columns(expand):
    table = pa.table(
        {
            "id": pa.array([2**63, None], pa.uint64()),
            "seen": pa.array([1, 2], pa.timestamp("ns", "UTC")),
            "born": [date(1950, 1, 2), None],
            "dose": [Decimal("1.50"), None],
            "ward": pa.array(["a", "b"]).dictionary_encode(),
            "tags": [[{"a": 1}], []],
            "scan": [b"\xff", None],
            "nothing": [None, None],
            "text": pa.array([SHORT, None], pa.large_string()),
        }
    )
    pq.write_table(table, "notes.parquet")
    expand("notes.parquet", "-o", "out.parquet")
    written = pq.read_table("out.parquet")
    assert written.select(table.column_names).equals(pq.read_table("notes.parquet"))
    assert written["expanded_text"].to_pylist() == [LONG, None]
    result = objects(expand("notes.parquet", "--format", "jsonl"))[0]
    assert (result["id"], result["dose"], result["tags"]) == (2**63, 1.5, [{"a": 1}])
    assert written["expansions"][0].as_py() == result["expansions"]
    expand("notes.parquet", "-o", "out.xlsx")
    assert openpyxl.load_workbook("out.xlsx").active["A2"].value == str(2**63)


def test_json_fields_get_parquet_types(expand):
    save("notes.jsonl", '{"n": 1, "x": 1, "m": 1, "text": ""}\n{"n": null, "x": 0.5, "m": "a", "text": ""}')
    expand("notes.jsonl", "-o", "out.parquet")
    assert pq.read_table("out.parquet", columns=[*"nxm"]).to_pydict() == {
        "n": [1, None],
        "x": [1.0, 0.5],
        "m": ["1", "a"],
    }


@pytest.mark.parametrize("suffix", ["txt", "jsonl", "csv", "tsv", "xlsx", "parquet", "html"])
def test_a_table_with_no_rows_gives_an_output_with_none(expand, suffix):
    expand(save("notes.csv", "id,text\n"), "-o", f"out.{suffix}")
    assert listing() == ["notes.csv", f"out.{suffix}"]


def test_a_folder_gives_a_folder(expand):
    save("in/a.txt", SHORT)
    save("in/empty.jsonl", "")
    save("in/ward/b.v2.csv", f"text\n{SHORT}")
    for _ in range(2):  # the second run does not take the first one's output for notes
        expand("in", "-o", "in/out")
        assert listing("in/out") == ["a.txt", "empty.jsonl", "ward/b.v2.csv"]
    assert Path("in/out/a.txt").read_text() == LONG
    assert LONG in Path("in/out/ward/b.v2.csv").read_text()
    expand("in/a.txt", "in/ward", "-o", "pages/", "--format", "html")
    assert listing("pages") == ["a.html", "b.v2.html"]


def test_a_folder_gives_one_file_when_one_is_named(expand):
    save("in/a.txt", SHORT)
    save("in/b.txt", "well")
    assert expand("in") == f"{LONG}\nwell"
    expand("in", "-o", "all.jsonl")
    assert [result["file"] for result in objects(Path("all.jsonl").read_text())] == ["in/a.txt", "in/b.txt"]


def test_a_dictionary_of_your_own(expand):
    save("mine.csv", "Abbreviation;Expansion;Enabled\nlbp;;no\n")
    assert expand("--text", "has lbp", "--dictionary", "mine.csv") == "has lbp\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.txt -o out.csv", "missing.txt: No such file"),
        ("broken.jsonl -o out.csv", "broken.jsonl, line 2: not valid JSON"),
        ("in/a.txt -o out.csv --model in", "error: .*in"),
        ("in/a.txt -o out.csv --encoding klingon", "unknown encoding"),
        ("in/a.txt -o out.csv --min-confidence 2", "from 0 to 1"),
        ("in/a.txt --text pt", "not both"),
        ("in/a.txt -o in/../in/a.txt", "would overwrite in/a.txt"),
        ("in/a.txt -o in", "would overwrite in/a.txt"),
        ("in -o in", "another folder"),
        ("in/a.txt --dictionary out.csv -o out.csv", "would overwrite out.csv"),
        ("in/a.txt -o nowhere/out.csv", "there is no folder"),
        ("in -o new --format csv", "would both be written"),
        ("in/a.txt --format xlsx", "add -o"),
        ("in/a.txt --format csv -o out.xlsx", "does not match"),
        ("long.txt -o out.xlsx", "32,767 characters a cell"),
        ("--text pt -o in", "is a folder"),
        ("--text 25µ --encoding ascii -o out.csv", "ascii lacks"),
    ],
)
def test_bad_input_is_named_and_changes_no_file(expand, arguments, message):
    save("in/a.txt", SHORT)
    save("in/a.jsonl", "")
    save("long.txt", "well " * 7000)
    save("broken.jsonl", '{"text": "pt"}\n{"text": \n')
    save("out.csv", "abbreviation,expansion\n")
    before = {name: Path(name).read_bytes() for name in listing()}
    with pytest.raises(SystemExit, match=message):
        expand(*arguments.split())
    assert {name: Path(name).read_bytes() for name in listing()} == before


@pytest.mark.parametrize("source", [["table.txt"], ["table.txt", "--lines"], ["table"], ["-"]])
def test_a_table_is_not_taken_for_plain_text_when_a_column_is_named(expand, capsysbinary, source):
    table = f"pt,note\nMS,{SHORT}\n".encode()
    Path("table.txt").write_bytes(table)
    Path("table").write_bytes(table)
    with pytest.raises(SystemExit) as stop:
        expand(*source, "--column", "note", stdin=table)
    assert "--input-format csv" in f"{stop.value.code} {capsysbinary.readouterr().err.decode()}"
    assert f"MS,{SHORT},{LONG}," in expand(*source, "--column", "note", "--input-format", "csv", stdin=table)
