import csv
import gzip
import io
import subprocess
import sys
from datetime import datetime

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from expander.errors import InputError
from expander.records.delimited import format_rows
from expander.records.header import Dialect
from expander.records.tables import read_rows
from expander.records.workbooks import write_workbook

CLEAN = [{"id": "007", "text": "NA"}, {"id": "8", "text": "pt, seen; well"}]
ROWS = [["id", "text"], ["007", "NA"], ["8", "pt, seen; well"]]


def cells(path, **options):
    return [row for _, row in read_rows(path, ["text"], **options)]


def save(folder, name, content):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def save_workbook(path, **sheets):
    workbook = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save(path)
    return path


@pytest.mark.parametrize(
    "content",
    [
        'id,text\n007,NA\n8,"pt, seen; well"',
        '\ufeff"id","text"\r\n"007","NA"\r\n"8","pt, seen; well"\r\n',
        'id,text\r007,NA\r8,"pt, seen; well"\r',
        'id;text\n007;NA\n8;"pt, seen; well"\n',
        'sep=;\nid;text\n007;NA\n8;"pt, seen; well"\n',
        "id\ttext\n007\tNA\n8\tpt, seen; well\n",
        "id|text\n007|NA\n8|pt, seen; well\n",
        ' ID , Text \n007, NA\n8, "pt, seen; well"\n',
        'id,text\n\n007,NA\n,\n8,"pt, seen; well"\n,\n \n',
        'id,text,,\n007,NA,,\n8,"pt, seen; well",,\n',
        'Ward notes,\nExported,today\n,\nid,text\n007,NA\n8,"pt, seen; well"\n',
        'Text\nid,text\n007,NA\n8,"pt, seen; well"\n',
    ],
)
def test_csv_as_people_save_it(tmp_path, content):
    assert cells(save(tmp_path, "notes.csv", content)) == CLEAN


def test_gzip_and_a_named_encoding(tmp_path):
    path = save(tmp_path, "NOTES.TSV.GZ", gzip.compress("text\n37°\n".encode("utf-16")))
    assert cells(path, encoding="utf-16") == [{"text": "37°"}]


def test_line_numbers_count_the_lines_inside_cells(tmp_path):
    path = save(tmp_path, "notes.csv", 'Title\nid,text\n1,"a\r\nb"\n\n2,c\n')
    assert [(line, row["text"]) for line, row in read_rows(path, ["text"])] == [(3, "a\r\nb"), (6, "c")]


def test_a_single_column_needs_no_quotes(tmp_path):
    path = save(tmp_path, "notes.csv", 'text\npt, seen\n"a, ""b"""\n')
    assert cells(path) == [{"text": "pt, seen"}, {"text": 'a, "b"'}]


def test_tsv_quotes_are_literal_unless_they_wrap_a_cell(tmp_path):
    lines = ['"\tinches', '2\t5" cut', '3\t"dizzy" per pt', '4\t"two\nlines"', '5\t"open', "6\tend"]
    rows = cells(save(tmp_path, "notes.tsv", "\n".join(["id\ttext", *lines])))
    assert [row["id"] for row in rows] == ['"', "2", "3", "4", "5", "6"]
    assert [row["text"] for row in rows] == ["inches", '5" cut', '"dizzy" per pt', "two\nlines", '"open', "end"]


def test_repeated_and_blank_names_keep_their_cells(tmp_path):
    path = save(tmp_path, "notes.csv", ",date,date,text\n0,a,b,c\n")
    assert cells(path) == [{"": "0", "date": "a", "date.1": "b", "text": "c"}]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "the file is empty"),
        ("a.csv", "id;note\n1;secret\n", "no column named 'text'; its columns are id, note"),
        ("a.csv", "id,kind,note\n1,text,secret\n", "no column named 'text'"),
        ("a.csv", "Jane secret,HIV positive\n", "'text' in its header, or it has no header$"),
        ("a.csv", "secret,Note_Text,secret note\n", "its columns include Note_Text$"),
        ("a.csv", "1,secret pain today\n", "it has no header"),
        ("a.csv", "text,Text\nsecret,b\n", "more than one column"),
        ("a.csv", "id,text\n1,secret, more\n", "line 2: more cells"),
        ("a.csv", "id,text\n1,first\nsecret\n", "line 3: fewer cells"),
        ("a.csv", 'id,text\n1,a\n2,"secret\n3,b\n', "line 3: a quote"),
        ("a.csv", "id,text\n1,a\n2,secret 37°\n".encode("cp1252"), "line 3: not utf-8 text.*--encoding"),
        ("a.csv.gz", gzip.compress(b"text\nsecret\n")[:-9], "cut short"),
        ("a.xlsx", "secret", "not an xlsx workbook"),
        ("a.parquet", "secret", "not a Parquet file"),
        ("a.xls", "secret", "not supported"),
    ],
)
def test_refusals_name_the_cause_and_quote_no_note(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message) as caught:
        cells(save(tmp_path, name, content))
    assert name in str(caught.value)
    assert "secret" not in str(caught.value)


def test_workbook_with_a_cover_sheet_and_a_title(tmp_path):
    rows = [["Ward notes"], [], ["ID", "Text"], ["007", "NA"], [], [8, "pt, seen; well"]]
    assert cells(save_workbook(tmp_path / "notes.xlsx", Cover=[["About"]], Notes=rows)) == CLEAN


def test_workbook_cells_read_as_they_are_shown(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["id", "seen", "text"])
    workbook.active.append([7, datetime(2024, 1, 2), "a_x000D_\nb"])
    workbook.active["A2"].number_format = "000"
    workbook.save(tmp_path / "notes.xlsx")
    assert cells(tmp_path / "notes.xlsx") == [{"id": "007", "seen": "2024-01-02", "text": "a\r\nb"}]


def test_a_note_saved_as_a_formula_is_not_lost(tmp_path):
    path = save_workbook(tmp_path / "notes.xlsx", Notes=[["text"], ["a"], [], ["=> to ED"], ["b"], ["=1"]])
    assert [row["text"] for row in cells(path)] == ["a", "=> to ED", "b", "=1"]


def test_two_sheets_of_notes_are_ambiguous(tmp_path):
    with pytest.raises(InputError, match="sheets 2 and 3"):
        cells(save_workbook(tmp_path / "notes.xlsx", May=ROWS, June=ROWS))


def test_parquet(tmp_path):
    pq.write_table(pa.Table.from_pylist(CLEAN).rename_columns(["ID", "Text"]), tmp_path / "notes.parquet")
    assert cells(tmp_path / "notes.parquet") == CLEAN


def test_the_bundled_dictionary_loads_no_heavy_library():
    code = (
        "import sys; from expander.dictionary.loading import load_dictionary; load_dictionary();"
        "assert not {'pyarrow', 'openpyxl', 'numpy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


TEXTS = st.lists(st.text(st.sampled_from('a ,;|\t"\r\n=_x0D\x0b') | st.characters(codec="utf-8")), max_size=4)


@given(TEXTS, st.sampled_from(",;\t"))
def test_delimited_text_survives_writing_and_reading(tmp_path_factory, texts, delimiter):
    rows = [["id", "text"], *([str(number), text] for number, text in enumerate(texts))]
    content = "".join(format_rows(rows, Dialect(delimiter)))
    assert list(csv.reader(io.StringIO(content, newline=""), delimiter=delimiter)) == rows
    assert [row["text"] for row in cells(save(tmp_path_factory.getbasetemp(), "a.csv", content))] == texts


@settings(max_examples=25)
@given(TEXTS)
def test_workbook_text_survives_writing_and_reading(tmp_path_factory, texts):
    texts = [*texts, "_x000D_", "=1+1", "#N/A", " padded "]
    path = tmp_path_factory.getbasetemp() / "a.xlsx"
    with path.open("wb") as file:
        write_workbook(file, ["id", "text"], enumerate(texts), scratch=path.parent, wide=["text"])
    assert [row["text"] for row in cells(path)] == texts


def test_a_workbooks_cells_and_titles_are_not_quoted(tmp_path):
    with pytest.raises(InputError, match=r"or it has no header$"):
        cells(save_workbook(tmp_path / "a.xlsx", Doe=[["Jane Doe", "HIV positive"]]))
    with pytest.raises(InputError, match="sheets 2 and 3 each"):
        cells(save_workbook(tmp_path / "b.xlsx", Doe=[["text"], ["a"]], Roe=[["text"], ["b"]]))
