import gzip
import json
import subprocess
import sys
from pathlib import Path

import apache_beam as beam
import pytest
from apache_beam.metrics.metric import MetricsFilter
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.testing.util import assert_that, equal_to
from typer.testing import CliRunner

from expander.beam.job import run_job
from expander.beam.transform import ExpandNotes
from expander.cli.main import app
from expander.errors import InputError
from expander.records.sources import Reading

TEXTS = ["pt referred to pt for lbp", "c/o sob x{} days", "gave {}mg MSO4", "zq noted", "", None]
TWO_PROCESSES = ["--direct_num_workers=2", "--direct_running_mode=multi_processing"]


def without_confidence(lines):
    def drop(fields):
        return {name: value for name, value in fields.items() if name != "confidence"}

    return sorted((json.loads(line, object_hook=drop) for line in lines), key=lambda result: result["id"])


def read_shards(folder):
    return [shard.read_text().splitlines() for shard in folder.glob("notes-*.jsonl")]


def test_two_worker_processes_give_the_commands_expansions(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = [json.dumps({"id": n, "text": text and text.format(n)}) + "\n" for n, text in enumerate(TEXTS * 4)]
    (tmp_path / "a.jsonl").write_text("".join(lines[:10]))
    (tmp_path / "b.jsonl.gz").write_bytes(gzip.compress("".join(lines[10:]).encode()))
    (tmp_path / "mine.tsv").write_text("abbreviation\texpansion\nzq\tzebra quota\n")
    settings = ["--dictionary", "mine.tsv", "--min-confidence", "0"]

    job = [sys.executable, "-m", "expander.beam", "--input", "*.jsonl*", "--output", "out"]
    subprocess.run([*job, *settings, *TWO_PROCESSES], check=True)
    expected = CliRunner().invoke(app, ["expand", "a.jsonl", "b.jsonl.gz", *settings]).stdout

    shards = read_shards(tmp_path / "out")
    assert len(shards) == 2, "both workers had notes"
    assert without_confidence(line for shard in shards for line in shard) == without_confidence(expected.splitlines())
    assert "zebra quota" in expected


def test_the_transform_keeps_keys_and_loads_the_model_once():
    pipeline = beam.Pipeline(FnApiRunner(), PipelineOptions([]))
    notes = pipeline | beam.Create([(1, "has lbp"), (2, "well")]) | ExpandNotes(min_confidence=0)
    assert_that(
        notes | beam.MapTuple(lambda key, note: (key, str(note))), equal_to([(1, "has low back pain"), (2, "well")])
    )
    metrics = pipeline.run().metrics().query(MetricsFilter().with_name("load_model_latency_milli_secs"))
    assert [loads.result.count for loads in metrics["distributions"]] == [1]


def test_a_broken_line_is_listed_and_the_rest_is_expanded(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "secret\n{"text": "has lbp"}\n')
    with pytest.raises(InputError, match=r"a.jsonl, line 1: not valid JSON.*rejected.txt"):
        run_job([f"{tmp_path}/a.jsonl"], f"{tmp_path}/out", ExpandNotes(), [], Reading())
    assert "secret" not in (tmp_path / "out/rejected.txt").read_text()
    [[line]] = read_shards(tmp_path / "out")
    assert json.loads(line)["expanded_text"] == "has low back pain"


@pytest.mark.parametrize(
    ("pattern", "folder", "flags", "message"),
    [
        ("*.json", "out", [], "matches no file"),
        ("*.csv", "out", [], "reads JSON Lines"),
        ("*.jsonl", ".", [], "not empty"),
        ("a.jsonl", "out", ["b.jsonl"], "put a pattern in quotes"),
        ("*.jsonl", "out", ["--num_wrkers=2"], "option --num_wrkers"),
        ("*.jsonl", "out", [], "^[^\n]*no-model[^\n]*$"),
    ],
)
def test_refusals(tmp_path, monkeypatch, pattern, folder, flags, message):
    monkeypatch.chdir(tmp_path)
    Path("a.jsonl").write_text('{"text": "pt"}')
    Path("a.csv").touch()
    Path("no-model").mkdir()
    with pytest.raises(InputError, match=message):
        run_job([pattern], folder, ExpandNotes("no-model"), flags, Reading())
