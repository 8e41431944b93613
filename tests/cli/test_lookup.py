import pytest
from typer.testing import CliRunner

from expander.cli.main import app
from expander.errors import InputError


def lookup(*arguments):
    return CliRunner().invoke(app, ["lookup", *map(str, arguments)], catch_exceptions=False).output


def test_senses_come_commonest_first():
    lines = [line.split("  ")[0] for line in lookup("PT").splitlines()]
    assert lines[0] == "patient"
    assert {"physical therapy", "prothrombin time"} <= set(lines)


def test_a_plural_is_derived():
    assert lookup("UTIs").startswith("urinary tract infections")


def test_a_word_is_said_to_be_one():
    assert "also a word" in lookup("all")


def test_a_dictionary_of_your_own(tmp_path):
    (tmp_path / "mine.csv").write_bytes("abbreviation,expansion\nzq,zébra quota\n".encode("cp1252"))
    assert lookup("ZQ", "--dictionary", tmp_path / "mine.csv", "--encoding", "cp1252").startswith("zébra quota")


def test_an_unknown_form_gets_a_suggestion():
    with pytest.raises(InputError, match=r"did you mean .*copd"):
        lookup("copdd")


@pytest.mark.parametrize(("written", "sense"), [("approx.", "approximately"), ("pt.", "patient"), ("b.i.d.", "twice")])
def test_a_final_dot_is_ignored(written, sense):
    assert lookup(written).startswith(sense)
