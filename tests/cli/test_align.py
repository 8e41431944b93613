import json
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def align(tmp_path):
    def run(*arguments, stdin=""):
        command = [Path(sys.executable).with_name("expander"), "align", *arguments]
        return subprocess.run(command, input=stdin, capture_output=True, text=True, cwd=tmp_path)

    return run


def test_prints_a_row_for_each_pair(align):
    result = align("pt has cp" + " and is well" * 40, "patient has chest\tpain" + " and is well" * 40)
    assert result.stdout == "0\t2\tpt\tpatient\n7\t9\tcp\tchest pain\n"


def test_reads_a_file_and_standard_input(align, tmp_path):
    (tmp_path / "note.txt").write_bytes("café\r\nno CP".encode("cp1252"))
    result = align("--files", "--json", "--encoding", "cp1252", "note.txt", "-", stdin="cafe no chest pain")
    assert json.loads(result.stdout) == {"start": 9, "end": 11, "abbreviation": "CP", "expansion": "chest pain"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a.txt", "a.txt"], "add --files"),
        (["--files", "a.txt", "absent.txt"], "absent.txt: No such file"),
        (["--files", "a.txt", "latin.txt"], "latin.txt, line 2: not utf-8"),
        (["--files", "long.txt", "a.txt"], "a note may have 10,000,000 characters"),
        (["--files", "-", "-"], "only one"),
    ],
)
def test_bad_input_is_named(align, tmp_path, arguments, message):
    (tmp_path / "a.txt").write_text("pt")
    (tmp_path / "latin.txt").write_bytes(b"pt\ncaf\xe9 x")
    (tmp_path / "long.txt").write_text(("pt " * 1000 + "\n") * 3400)
    result = align(*arguments)
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr
    assert "Traceback" not in result.stderr
