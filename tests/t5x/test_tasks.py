"""A real seqio Task over a data set of pairs."""

import json
import subprocess
import sys

import msgspec
import numpy as np
import pytest

from expander.errors import InputError
from expander.inference.marking import Marker
from expander.records.note import Expansion, Note
from expander.substitution.pairs import write_pairs
from expander.t5.model import BUNDLED
from expander.t5.vocabulary import Vocabulary
from expander.t5x.metrics import expansion_scores
from expander.t5x.tasks import register_task

SPIECE = BUNDLED / "spiece.model"
plain = Marker(Vocabulary(SPIECE.read_bytes())).plain


@pytest.fixture
def seqio():
    import seqio

    return seqio


@pytest.fixture
def task(seqio, data):
    return seqio.get_mixture_or_task(register_task(data, seqio.SentencePieceVocabulary(str(SPIECE))))


def test_packed_batches_hold_every_pair_as_inference_encodes_it(seqio, task):
    lengths = {"inputs": 64, "targets": 80}
    converter = seqio.EncDecFeatureConverter(pack=True)
    batches = list(seqio.get_dataset(task.name, lengths, converter, shuffle=True, seed=0).batch(4).as_numpy_iterator())
    assert batches[0]["encoder_input_tokens"].shape == (4, 64)
    assert batches[0]["encoder_segment_ids"].max(axis=1).min() > 1
    found = []
    for batch in batches:
        for row, segments in enumerate(batch["encoder_segment_ids"]):
            for segment in range(1, segments.max() + 1):
                own = batch["decoder_segment_ids"][row] == segment
                assert batch["decoder_input_tokens"][row][own][0] == 0
                inputs = batch["encoder_input_tokens"][row][segments == segment]
                found.append((inputs.tolist(), batch["decoder_target_tokens"][row][own].tolist()))
    expected = [
        (plain(f"Pt has CP in Straße on day {day}"), plain(f"Patient has chest pain in Straße on day {day}"))
        for day in range(40)
    ]
    assert found != expected
    assert sorted(found) == sorted(expected)


@pytest.mark.parametrize("hosts", [2, 3])
def test_hosts_share_out_the_pairs(seqio, task, hosts):
    shares = [
        [each["inputs_pretokenized"] for each in dataset.as_numpy_iterator()]
        for dataset in (task.get_dataset(shard_info=seqio.ShardInfo(host, hosts), seed=1) for host in range(hosts))
    ]
    assert all(shares)
    assert sum(map(len, shares)) == len(set().union(*shares)) == 40


def test_a_pair_that_is_too_long_is_left_out_and_not_cut(task):
    needed = len(plain("patient has chest pain in straße on day 1"))
    kept = list(task.get_dataset({"inputs": 64, "targets": needed}, "validation").as_numpy_iterator())
    assert kept and all(each["targets"][-1] == 1 for each in kept)
    assert not list(task.get_dataset({"inputs": 64, "targets": 8}, "validation"))
    assert not list(task.get_dataset({"inputs": 8, "targets": 64}, "validation"))


def test_seqios_evaluator_reports_the_projects_scores(seqio, task):
    rewrites = ["patient has chest pain", "patient has chest pain", "patient has cerebral palsy", "pt has cp"]
    outputs = [plain(f"{start} in straße on day {day}") for day, start in enumerate(rewrites)]

    def predict(dataset, model_feature_shapes=None):
        return [(index, np.pad(tokens, (0, 32 - len(tokens)))) for index, tokens in enumerate(outputs)]

    evaluator = seqio.Evaluator(task.name, seqio.EncDecFeatureConverter(pack=False), "validation")
    scores = evaluator.evaluate(compute_metrics=True, step=0, predict_fn=predict)[0].result()[task.name]
    assert scores["detection_recall"] == 6 / 8
    assert scores["detection_precision"] == 1
    assert scores["expansion_accuracy"] == 5 / 6
    assert scores["total_accuracy"] == 5 / 8
    assert scores["wrong_rate"] == 1 / 6


def test_scores_with_nothing_to_count_are_left_out():
    labels = msgspec.json.encode(Note("no CP", (Expansion(3, 5, "CP", "chest pain"),))).decode()
    scores = expansion_scores([labels], [""])
    assert scores["total_accuracy"] == 0
    assert "expansion_accuracy" not in scores


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: (data / "manifest.json").unlink(), "did not finish"),
        (lambda data: (data / "manifest.json").write_text(json.dumps({"format_version": 9})), "format version 9"),
        (lambda data: (data / "train-1.parquet").unlink(), "train-1.parquet is missing"),
        (lambda data: write_pairs(data, [], ""), "holds no pairs"),
    ],
)
def test_unusable_data_is_refused_at_once(seqio, data, damage, cause):
    damage(data)
    with pytest.raises(InputError, match=cause):
        register_task(data, seqio.SentencePieceVocabulary(str(SPIECE)))


def test_checkpoints_and_exports_need_no_tensorflow():
    modules = "expander.t5x.export, expander.t5x.tasks, expander.t5.huggingface"
    code = f"import sys, {modules}; sys.exit(bool({{'seqio', 'tensorflow'}} & sys.modules.keys()))"
    subprocess.run([sys.executable, "-c", code], check=True)
