"""The `wsrs` job against the `c4_wsrs` functions of tensorflow-datasets, and against its own input's size.

The peer is timed on a sample of the same documents, since its cost is the same for every character.
It is spared what the job is not: reading, removing duplicates, Beam, writing and the report.
"""

import gzip
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from tensorflow_datasets.text.c4_wsrs import c4_wsrs_utils

from eval.benchmarks.timing import Inputs, Timing, best_seconds, run_command
from expander.dictionary.loading import bundled_dictionary
from wsrs_pipeline import pipeline
from wsrs_pipeline.recipe import load_recipe

PAPER_RECIPE = Path(__file__).parents[2] / "configs/wsrs/c4_wsrs.toml"


def run(inputs: Inputs) -> Iterator[Timing]:
    documents = []
    for path in sorted(inputs.corpus.glob("*.jsonl.gz")):
        with gzip.open(path) as lines:
            documents += [json.loads(line)["text"] for line in lines]
    output = inputs.scratch / "wsrs_pairs"

    half = documents[::2]
    source = _save(half, inputs.scratch)
    recipe, one_core = load_recipe(PAPER_RECIPE), ["--direct_num_workers=1"]
    seconds = best_seconds(lambda: pipeline.run(recipe, [source], str(output), one_core, overwrite=True), 1)
    yield Timing("wsrs, the paper's recipe, one core", _size(half), "characters", seconds, peer=_peer(half[::50]))

    for task, step in (("a few documents", 2000), ("a fiftieth of the corpus", 50), ("a fifth of the corpus", 5)):
        part = documents[::step]
        seconds, peak = run_command("wsrs", "--input", _save(part, inputs.scratch), "--output", output, "--overwrite")
        yield Timing(f"wsrs command, {task}", _size(part), "characters", seconds, peak)


def _peer(documents: Sequence[str]) -> Timing:
    abbreviations = defaultdict(list)
    for sense in bundled_dictionary():
        abbreviations[sense.expansion.lower()].append(sense.abbreviation.lower())
    pattern = c4_wsrs_utils.create_word_finder_regex(sorted(abbreviations, key=len, reverse=True))

    def substitute() -> None:
        for text in documents:
            page = {"text": text.encode(), "url": b""}
            for snippet in c4_wsrs_utils.extract_snippets(page, 3, abbreviations, pattern, 1024, 1.5, 1.0):
                list(c4_wsrs_utils.reverse_substitution(snippet, 0.95, 3))

    return Timing("TFDS c4_wsrs", _size(documents), "characters", best_seconds(substitute, 1))


def _save(documents: Sequence[str], folder: Path) -> str:
    path = folder / "wsrs_documents.jsonl"
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in documents), encoding="ascii")
    return str(path)


def _size(documents: Sequence[str]) -> int:
    return sum(map(len, documents))
