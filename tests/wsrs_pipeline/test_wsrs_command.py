import gzip
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from expander.substitution.pairs import read_manifest, read_pairs
from wsrs_pipeline.cli import main

pytestmark = pytest.mark.usefixtures("dictionary")


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def wsrs(*arguments):
    main(["--output", "out", *map(str, arguments)])


def error_of(*arguments):
    with pytest.raises(SystemExit) as stopped:
        wsrs(*arguments)
    return str(stopped.value)


def test_every_format_is_read(tmp_path):
    (tmp_path / "plain [1].txt").write_bytes("\ufeffThe patient in plain.\r\n\r\n".encode())
    (tmp_path / "c4-train.00000-of-01024.json.gz").write_bytes(gzip.compress(b'{"text": "The patient in gzip."}'))
    pq.write_table(pa.table({"body": ["The patient in Parquet."]}), "table.parquet")
    (tmp_path / "whole.note").write_text("The patient in one file, with a mule.\n")
    (tmp_path / "marked.txt").write_text("# A comment\n{pt|patient} took vit\\nc {CP|?}\n")
    (tmp_path / "own.tsv").write_text("abbreviation\texpansion\nMU\tmule\n")
    (tmp_path / "recipe.toml").write_text(
        'validation_share = 0\ndictionary = "own.tsv"\n[balance]\nmax_copies = 1\nnothing_to_expand = 0\n'
        '[[sources]]\nname = "rest"\n'
        '[[sources]]\nname = "table"\nfiles = "*.parquet"\ntext_field = "body"\nlicence = "CC0"\n'
        '[[sources]]\nname = "notes"\npath = "*.note"\nformat = "files"\n'
    )
    wsrs("--config", "recipe.toml", "--input", tmp_path)
    notes = {note.text.replace("w/", "c"): note for note in read_pairs(tmp_path / "out")}
    assert set(notes) == {
        "The pt in plain.",
        "The pt in gzip.",
        "The pt in Parquet.",
        "The pt in one file, c a MU.",
        "pt took vit\nc CP",
    }
    spans = notes["pt took vit\nc CP"].expansions
    assert [(span.expansion, span.optional) for span in spans] == [("patient", False), ("", False), ("", True)]
    credit = read_manifest(tmp_path / "out").credits[1]
    assert (credit.source, credit.licence, credit.licence_confirmed) == ("table", "CC0", False)


def test_corrupt_records_are_set_aside_with_their_lines(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr("wsrs_pipeline.sources.RANGE_BYTES", 5000)
    with (tmp_path / corpus).open("ab") as file:
        file.write(b'{"text": "secret\n{"text": 5}\n{"text": "secret \xff"}\n')
    pq.write_table(pa.table({"text": ["The patient left.", None]}), "table.parquet")
    wsrs("--input", corpus, "table.parquet")
    assert read_manifest(tmp_path / "out").dropped["corrupt record"] == 4
    rejected = (tmp_path / "out/rejected.jsonl").read_text()
    assert sorted((r["line"], r["cause"]) for r in map(json.loads, rejected.splitlines())) == [
        (2, "'text' is null"),
        (602, "not a JSON object"),
        (603, "no text in field 'text'"),
        (604, "not UTF-8"),
    ]
    assert "secret" not in rejected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", b'{"text": "The patient left."}\nsecret\nsecret\n', "a.jsonl, line 2: not a JSON object"),
        ("a.txt.gz", gzip.compress(b"The secret patient left.\n" * 99)[:-9], "a.txt.gz: damaged"),
        ("a.parquet", b"secret", "a.parquet: damaged"),
        ("a.txt", b"", "no train pair came of 0 documents"),
        ("a.docx", b"secret", "a.docx: not one of"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_leaves_no_manifest(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    error = error_of("--input", name)
    assert message in error
    assert "secret" not in error
    assert not (tmp_path / "out/manifest.json").exists()


def test_an_empty_glob_is_an_error(corpus):
    assert "matches no file" in error_of("--input", corpus, "nowhere/*.txt")
    assert "needs --input" in error_of()


def test_a_data_set_is_replaced_only_when_asked(corpus, tmp_path, monkeypatch):
    out = tmp_path / "out"
    wsrs("--input", corpus)
    (out / "mine.txt").touch()
    assert "--overwrite" in error_of("--input", corpus)
    assert read_manifest(out).recipe["seed"] == 0

    def kill(senses):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("wsrs_pipeline.coverage.plot", kill)
        wsrs("--input", corpus, "--overwrite")
    assert not (out / "manifest.json").exists()

    next(out.glob("train*")).rename(out / "train-00007-of-00009.parquet")
    wsrs("--input", corpus, "--seed", 5)
    manifest = read_manifest(out)
    assert manifest.recipe["seed"] == 5
    assert {path.name for path in out.glob("*.parquet")} == {shard.name for shard in manifest.shards}
    assert (out / "mine.txt").exists()


def test_someone_elses_shards_are_not_taken_for_leftovers(corpus, tmp_path):
    (tmp_path / "out").mkdir()
    pq.write_table(pa.table({"text": ["Theirs."]}), "out/train-00000-of-00001.parquet")
    assert "--overwrite" in error_of("--input", corpus)
    assert "input files" in error_of("--input", "out", "--overwrite")


def test_the_coverage_page_lists_senses_with_no_example(corpus, tmp_path, page):
    wsrs("--input", corpus)
    page.goto((tmp_path / "out/coverage.html").as_uri())
    assert page.locator("td:first-child").all_inner_texts() == ["HTN", "<b>"]
    assert page.evaluate("document.images[0].naturalWidth") > 0
