import gzip
import io
import tracemalloc
from pathlib import Path

import pytest

from expander.errors import InputError
from expander.records.jsonl import parse_json_lines
from expander.records.lines import decode_lines, read_lines
from expander.records.note import MAX_NOTE_CHARACTERS, Note
from expander.records.sources import read_texts


def test_json_lines_skip_blank_lines_and_keep_their_numbers(tmp_path):
    path = tmp_path / "notes.jsonl.gz"
    path.write_bytes(gzip.compress('\ufeff{"text": "a\u2028b"}\r\n\r\n{"text": "c"}'.encode()))
    assert list(parse_json_lines(read_lines(path, "utf-8"), path, Note)) == [(1, Note("a\u2028b")), (3, Note("c"))]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"text": "secret', "not valid JSON"),
        ('{"note": "secret"}', "no field 'text'.*--column"),
        ('{"text": ["secret"]}', "the field 'text' is not a string"),
        ('[{"text": "secret"}]', "one whole object on each line"),
        ('"secret"', "Expected `object`"),
        ('{"text": "secret", "a": ' + "[" * 100_000, "nested too deeply"),
    ],
    ids=range(6),
)
def test_a_broken_line_is_named_and_not_quoted(tmp_path, line, message):
    path = tmp_path / "notes.jsonl"
    path.write_text(f'{{"text": "a"}}\n{line}\n')
    with pytest.raises(InputError, match=f"notes.jsonl, line 2: .*{message}") as caught:
        list(read_texts(path))
    assert "secret" not in str(caught.value)


def test_a_folder_is_read_in_order_without_its_clutter(tmp_path, caplog):
    (tmp_path / "ward").mkdir()
    files = {
        "b.jsonl": '{"Text": "b"}\n{"text": null}',
        "a.txt": "a\nstill a",
        "ward/c.csv": "text\nc",
        ".hidden.txt": "no",
        "~$open.xlsx": "no",
        "scan.png": "no",
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    assert list(read_texts(tmp_path)) == ["a\nstill a", "b", "", "c"]
    assert "scan.png (1 in all)" in caplog.text


def test_a_folder_without_notes_is_refused(tmp_path):
    with pytest.raises(InputError, match="in this folder"):
        list(read_texts(tmp_path))


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.txt", "", ""),
        ("a.csv", 'id,text\n1,"', '"'),
        ("a.tsv", "id\ttext\n1\t", ""),
        ("a.jsonl", '{"text": "', '"}'),
    ],
)
def test_a_note_past_the_limit_is_refused(tmp_path, name, before, after):
    (tmp_path / name).write_text(before + "a" * (MAX_NOTE_CHARACTERS + 1) + after)
    with pytest.raises(InputError, match=r"line \d: .*limit of 10,000,000"):
        list(read_texts(tmp_path / name))


def test_an_endless_line_is_not_read_to_its_end():
    class Endless(io.RawIOBase):
        def readable(self):
            return True

        def readinto(self, buffer):
            buffer[:] = b"a" * len(buffer)
            return len(buffer)

    with pytest.raises(InputError, match="line 1: longer than the limit"):
        next(decode_lines(io.BufferedReader(Endless()), Path("a.txt"), limit=100_000))


@pytest.mark.parametrize(
    ("name", "header", "row"), [("a.jsonl", "", '{"text": "%s"}\n'), ("a.csv", "text\n", '"%s"\n')]
)
def test_files_are_streamed(tmp_path, name, header, row):
    (tmp_path / name).write_text(header + row % ("a" * 1000) * 5000)
    tracemalloc.start()
    count = sum(1 for _ in read_texts(tmp_path / name))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 5000
    assert peak < 1_000_000
