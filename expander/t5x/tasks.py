"""`wsrs` output as a seqio Task, in the rewrite format. seqio and TensorFlow load when a Task is made."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import pyarrow.parquet as pq

from expander.errors import InputError, require_extra
from expander.substitution.pairs import read_manifest, read_pairs
from expander.t5x.metrics import expansion_scores

if TYPE_CHECKING:
    import seqio
    import tensorflow as tf

_FEATURES = ("inputs", "targets")
_COLUMNS = ["abbreviated_snippet", "original_snippet", "expansions"]
_ROWS_AT_ONCE = 1024
_SHUFFLE_BUFFER = 100_000  # seqio's 1,000 would leave each epoch in much the same order


def register_task(data: str | Path, vocabulary: "seqio.Vocabulary", name: str = "wsrs") -> str:
    """Register a Task with the splits of the data set in the folder `data`, and return its name.

    It replaces any Task of that name, since gin calls this again wherever the name is used.
    """
    require_extra("t5x", "seqio")
    import seqio

    task = seqio.Task(
        name,
        _source(Path(data).expanduser().resolve()),
        output_features={feature: seqio.Feature(vocabulary) for feature in _FEATURES},
        preprocessors=[seqio.preprocessors.tokenize, seqio.preprocessors.append_eos, _drop_overlong],
        postprocess_fn=_labels_for_target,
        metric_fns=[expansion_scores],
        shuffle_buffer_size=_SHUFFLE_BUFFER,
    )
    seqio.TaskRegistry.remove(name)
    seqio.TaskRegistry.add_provider(name, task)
    return name


def _source(folder: Path) -> "seqio.DataSource":
    import seqio
    import tensorflow as tf

    read_pairs(folder)  # checks every shard now, not hours into a run
    manifest = read_manifest(folder)
    shards: dict[str, list[str]] = {}
    for shard in manifest.shards:
        if shard.pairs:  # a host that was dealt only empty shards would starve
            shards.setdefault(shard.split, []).append(shard.name)
    if not shards:
        raise InputError(f"{folder} holds no pairs")
    signature = dict.fromkeys((*_FEATURES, "labels"), tf.TensorSpec([None], tf.string))

    def read(shard: "tf.Tensor") -> "tf.data.Dataset":
        batches = partial(_read_shard, folder)
        return tf.data.Dataset.from_generator(batches, args=(shard,), output_signature=signature).unbatch()

    # seqio gets names and not paths, since it would take a "[" in the folder's name for a pattern.
    return seqio.FileDataSource(read, shards, {split: manifest.size(split) for split in shards})


def _read_shard(folder: Path, name: bytes) -> Iterator[dict[str, list[bytes]]]:
    with pq.ParquetFile(folder / name.decode()) as file:
        for batch in file.iter_batches(_ROWS_AT_ONCE, columns=_COLUMNS):
            abbreviated, original, spans = (batch[column].to_pylist() for column in _COLUMNS)
            notes = ({"text": text, "expansions": each} for text, each in zip(abbreviated, spans, strict=True))
            # Python's lower case, as in `Marker.plain`: TensorFlow's folds "ß" to "ss".
            yield {
                "inputs": [text.lower().encode() for text in abbreviated],
                "targets": [text.lower().encode() for text in original],
                "labels": [msgspec.json.encode(note) for note in notes],
            }


def _drop_overlong(dataset: "tf.data.Dataset", sequence_length: Mapping[str, int] | None = None) -> "tf.data.Dataset":
    """seqio would cut the two sides at different words, which teaches a model to drop or invent text."""
    import tensorflow as tf

    if sequence_length is None:  # an Evaluator is measuring the lengths
        return dataset
    return dataset.filter(
        lambda example: tf.reduce_all([tf.size(example[feature]) <= sequence_length[feature] for feature in _FEATURES])
    )


def _labels_for_target(text: str, example: Mapping[str, Any], is_target: bool = False) -> str:
    return bytes(example["labels"]).decode() if is_target else text
