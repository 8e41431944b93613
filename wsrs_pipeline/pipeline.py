"""The whole job: read, balance, write, check, and then declare the data set finished."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import apache_beam as beam
import msgspec
from apache_beam.io.filesystems import FileSystems
from apache_beam.metrics.metric import MetricsFilter
from apache_beam.options.pipeline_options import GoogleCloudOptions, TestOptions
from apache_beam.pvalue import AsSingleton
from apache_beam.runners.runner import PipelineResult, PipelineState

from expander.beam.runners import beam_options
from expander.dictionary.loading import load_dictionary
from expander.errors import InputError
from expander.substitution.pairs import Credit, Manifest
from wsrs_pipeline import coverage
from wsrs_pipeline.balancing import count_examples, make_pairs, sum_arrays
from wsrs_pipeline.files import InputFile, find_files
from wsrs_pipeline.job import COUNTED, DROPPED, Job
from wsrs_pipeline.output import REJECTED_NAME, Output
from wsrs_pipeline.recipe import Recipe
from wsrs_pipeline.sources import CORRUPT_RECORD, UNUSABLE_FILE, read_sources

_ONE_PROCESS_BYTES = 2 << 20  # below this, starting workers takes longer than they save


def run(
    recipe: Recipe,
    inputs: Sequence[str],
    folder: str,
    beam_flags: Sequence[str] = (),
    overwrite: bool = False,
) -> Manifest | None:
    """Make a data set in `folder`. Under Beam's `--dry_run`, only build the graph and return None."""
    job = Job.of(recipe, load_dictionary(recipe.dictionary or None))
    files = find_files(recipe, inputs)
    is_small = sum(file.size for file in files) < _ONE_PROCESS_BYTES and not any(s.tfds for s in recipe.sources)
    # Local workers talk over open ports, so real notes stay in one process unless the user says otherwise.
    options = beam_options(beam_flags, one_process=is_small or recipe.split == "test")
    output = Output(folder if FileSystems.get_scheme(folder) else str(Path(folder).absolute()))
    if options.view_as(GoogleCloudOptions).template_location:
        raise InputError("--template_location cannot work: wsrs writes the manifest after the job has ended")
    try:
        pipeline = beam.Pipeline(options=options)
    except ValueError as error:
        raise InputError(" ".join(str(error).split())) from None
    build(pipeline, job, files, output)
    if options.view_as(TestOptions).dry_run:
        # Dataflow's runner takes the flag to mean "translate, but do not submit". Others would run the job.
        pipeline.run() if type(pipeline.runner).__name__ == "DataflowRunner" else pipeline.to_runner_api()
        return None
    if not FileSystems.get_scheme(folder):
        Path(folder).mkdir(parents=True, exist_ok=True)
    output.clear(overwrite, files)
    result = pipeline.run()
    result.wait_until_finish()
    if result.state != PipelineState.DONE:
        raise InputError(f"the job ended as {result.state}, so {folder} has no manifest")
    return _finish(job, files, output, _counters(result, COUNTED), _counters(result, DROPPED))


def build(pipeline: beam.Pipeline, job: Job, files: Sequence[InputFile], output: Output) -> None:
    documents, rejected = read_sources(pipeline, job.recipe, files)
    pairs, quotas = make_pairs(documents, job)
    for split in job.recipe.splits:
        output.write_pairs(pairs, split)
    output.write_json(rejected | "Name fields" >> beam.Map(lambda each: each._asdict()), REJECTED_NAME)
    senses = (
        pairs
        | "Count examples" >> beam.Map(count_examples, job)
        | "Sum examples" >> sum_arrays()
        | "Tabulate" >> beam.Map(coverage.tabulate, AsSingleton(quotas), job)
    )
    output.write_json(senses, "coverage.json")


def _counters(result: PipelineResult, namespace: str) -> dict[str, int]:
    totals: Counter[str] = Counter()
    for counter in result.metrics().query(MetricsFilter().with_namespace(namespace))["counters"]:
        totals[counter.key.metric.name] += counter.result
    return dict(sorted((+totals).items()))


def _finish(
    job: Job, files: Sequence[InputFile], output: Output, counts: dict[str, int], dropped: dict[str, int]
) -> Manifest:
    recipe = job.recipe
    _check_rejected(recipe, output, counts, dropped)
    shards = tuple(shard for split in recipe.splits for shard in output.shards(split))
    if not any(shard.pairs for shard in shards if shard.split == recipe.split):
        raise InputError(f"no {recipe.split} pair came of {counts.get('documents', 0):,} documents")
    senses = msgspec.json.decode(output.read("coverage.json"), type=list[coverage.SenseCoverage])
    image = coverage.plot(senses)
    output.write("coverage.png", image)
    output.write("coverage.html", coverage.page(senses, image))
    if duplicates := counts.get("snippets", 0) - counts.get("distinct snippets", 0):
        dropped["duplicate snippet"] = duplicates
    used = {file.source for file in files}
    manifest = Manifest(
        dictionary_digest=job.long_forms.dictionary.digest,
        shards=shards,
        recipe=msgspec.json.decode(msgspec.json.encode(recipe)),
        credits=tuple(
            Credit(
                source.name,
                source.title,
                source.creators,
                source.licence,
                source.licence_confirmed,
                source.origin,
            )
            for number, source in enumerate(recipe.sources)
            if number in used or source.tfds
        ),
        counts=counts | {"senses": len(senses), "senses with examples": sum(s.after > 0 for s in senses)},
        dropped=dropped,
    )
    output.finish(manifest)
    return manifest


def _check_rejected(recipe: Recipe, output: Output, counts: dict[str, int], dropped: dict[str, int]) -> None:
    if dropped.get(UNUSABLE_FILE):
        raise InputError(str(output.first_rejected(whole_file=True)))
    corrupt, documents = dropped.get(CORRUPT_RECORD, 0), counts.get("documents", 0)
    if not recipe.tolerates(corrupt, documents):
        first = output.first_rejected(whole_file=False)
        raise InputError(
            f"{corrupt:,} of {corrupt + documents:,} records are corrupt, over max_corrupt_share; one is "
            f"{first}. All are listed in {output.path(REJECTED_NAME)}"
        )
