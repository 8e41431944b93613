import io
import shutil
from pathlib import Path

import pytest
import sentencepiece

from expander.records.note import LEAVE, Expansion, Note
from expander.records.splice import splice
from expander.substitution.pairs import SCHEMA, Manifest, Pair, Shard


@pytest.fixture(scope="session")
def tiny_spiece():
    """20 pieces, which with the sentinels fit the 128 tokens of the stored checkpoints."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["the patient has chest pain", "no pain in the chest"]),
        model_writer=model,
        vocab_size=20,
        hard_vocab_limit=False,
        pad_id=0,
        eos_id=1,
        unk_id=2,
        bos_id=-1,
        minloglevel=2,
    )
    return model.getvalue()


@pytest.fixture
def t5x_run(tmp_path, tiny_spiece):
    """Makes a copy of a stored T5X model folder, with a vocabulary put beside its checkpoint_3."""

    def copy(name):
        folder = shutil.copytree(Path(__file__).with_name("checkpoints") / name, tmp_path / name)
        (folder / "spiece.model").write_bytes(tiny_spiece)
        return folder

    return copy


@pytest.fixture
def data(tmp_path):
    """A data set with 40 training pairs in two shards, an empty third, and 4 validation pairs."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    spans = (
        Expansion(0, 2, "Pt", "patient"),
        Expansion(7, 9, "CP", "chest pain"),
        Expansion(10, 12, "in", LEAVE),
    )
    folder = tmp_path / "pairs [1]"
    folder.mkdir()
    shards = []
    for split, days in [("train", range(20)), ("train", range(20, 40)), ("train", ()), ("validation", range(4))]:
        notes = [Note(f"Pt has CP in Straße on day {day}", spans) for day in days]
        shards.append(Shard(f"{split}-{len(shards)}.parquet", split, len(notes)))
        rows = [Pair(splice(note).expanded_text, note).row() for note in notes]
        pq.write_table(pa.Table.from_pylist(rows, SCHEMA), folder / shards[-1].name)
    (folder / "manifest.json").write_bytes(Manifest(dictionary_digest="", shards=tuple(shards)).encode())
    return folder
