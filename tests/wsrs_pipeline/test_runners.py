import json
import subprocess
import sys

import apache_beam as beam
import pytest
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.dask.dask_runner import DaskRunner
from distributed import LocalCluster

from expander.beam.runners import beam_options
from expander.dictionary.loading import load_dictionary
from expander.errors import InputError
from expander.substitution.pairs import read_pairs
from wsrs_pipeline.balancing import find_cutoffs, find_quotas, find_rates, substitute_batch
from wsrs_pipeline.files import find_files
from wsrs_pipeline.job import Job
from wsrs_pipeline.lottery import set_cutoffs
from wsrs_pipeline.output import Output
from wsrs_pipeline.pipeline import build, run
from wsrs_pipeline.recipe import Recipe
from wsrs_pipeline.snippets import DistinctSnippets

RECIPE = Recipe(validation_share=0.1)
DATAFLOW = [
    "--runner=DataflowRunner",
    "--dry_run=true",
    "--no_auth",
    "--project=my-project",
    "--region=r",
    "--temp_location=gs://bucket/tmp",
    "--dataflow_endpoint=https://127.0.0.1",
    "--experiments=disable_logging_submission_environment",
]


def pairs_of(folder):
    return sorted(f"{split} {note!r}" for split in RECIPE.splits for note in read_pairs(folder, split))


@pytest.fixture
def in_one_process(dictionary, corpus, tmp_path):
    return run(RECIPE, [corpus], str(tmp_path / "one"), ["--direct_num_workers=1"]), pairs_of(tmp_path / "one")


@pytest.mark.parametrize("flag", ["--direct_num_workers=2", "--direct_runner_bundle_repeat=1"])
def test_worker_processes_and_repeated_bundles_change_nothing(in_one_process, corpus, tmp_path, monkeypatch, flag):
    monkeypatch.setattr("wsrs_pipeline.sources.RANGE_BYTES", 1000)
    monkeypatch.setattr("wsrs_pipeline.snippets.BATCH_SIZE", 50)
    manifest = run(RECIPE, [corpus], str(tmp_path / "other"), [flag])
    expected, pairs = in_one_process
    assert pairs_of(tmp_path / "other") == pairs
    assert (manifest.counts, manifest.dropped) == (expected.counts, expected.dropped)


def test_the_seed_changes_the_pairs(in_one_process, corpus, tmp_path):
    run(Recipe(seed=1, validation_share=0.1), [corpus], str(tmp_path / "other"))
    assert pairs_of(tmp_path / "other") != in_one_process[1]


def test_dask_workers_give_the_same_pairs(in_one_process, dictionary, documents):
    """Each step is a pipeline of its own, since DaskRunner duplicates the elements of chained side inputs."""
    job = Job.of(RECIPE, dictionary)

    def on_dask(elements, step):
        flags = [f"--dask_client_address={cluster.scheduler_address}", "--dask_npartitions=2"]
        pipeline = beam.Pipeline(DaskRunner(), PipelineOptions(flags))
        _ = step(pipeline | beam.Create(elements))
        result = pipeline.run()
        with result.client:
            return list(result.client.gather(result.futures)[0])

    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        batches = on_dask([(0, False, text) for text in documents], lambda read: read | DistinctSnippets(job))
        [quotas] = on_dask(batches, lambda read: find_quotas(read, job))
        quotas = set_cutoffs(quotas, dict(on_dask(batches, lambda read: find_cutoffs(read, job, quotas))))
        [rates] = on_dask(batches, lambda read: find_rates(read, job, quotas))
        made = on_dask(batches, lambda read: read | beam.FlatMap(substitute_batch, job, quotas, rates))
    assert len(batches) > 1
    assert sorted(f"{split} {pair.abbreviated!r}" for split, pairs in made for pair in pairs) == in_one_process[1]


def test_the_dataflow_graph_builds_offline(offline, corpus, tmp_path):
    wheel = tmp_path / "expander-0-py3-none-any.whl"
    wheel.touch()
    flags = [*DATAFLOW, f"--extra_package={wheel}"]
    pipeline = beam.Pipeline(options=beam_options(flags))
    build(pipeline, Job.of(RECIPE, load_dictionary()), find_files(RECIPE, [corpus]), Output("gs://bucket/pairs"))
    graph = pipeline.run().job.proto_pipeline
    assert "Substitute" in {transform.unique_name for transform in graph.components.transforms.values()}
    assert wheel.name.encode() in graph.SerializeToString()
    assert graph.ByteSize() < 10e6


@pytest.mark.usefixtures("dictionary")
def test_a_dry_run_writes_nothing(corpus, tmp_path):
    assert run(RECIPE, [corpus], str(tmp_path / "out"), ["--dry_run=true"]) is None
    assert not (tmp_path / "out").exists()


def test_dataflow_needs_a_bucket_and_the_package():
    with pytest.raises(InputError, match="--temp_location"):
        beam_options([*DATAFLOW, "--temp_location=tmp"])
    with pytest.raises(InputError, match="--extra_package"):
        beam_options(DATAFLOW)


def test_a_misspelt_option_is_refused():
    with pytest.raises(InputError, match="--overwite"):
        beam_options(["--overwite"])


@pytest.mark.parametrize(("module", "heavy"), [("cli", "apache_beam"), ("pipeline", "jax")])
def test_imports_are_light(module, heavy):
    code = f"import json, sys, wsrs_pipeline.{module}; print(json.dumps(list(sys.modules)))"
    loaded = json.loads(subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout)
    assert {heavy, "numba", "matplotlib", "tensorflow_datasets"}.isdisjoint(loaded)
