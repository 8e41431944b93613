"""Loading what stock T5X wrote."""

import shutil
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import serialization
from hypothesis import given, settings
from hypothesis import strategies as st
from sentencepiece.sentencepiece_model_pb2 import ModelProto

from expander import Expander
from expander.errors import InputError
from expander.t5.config import T5Config
from expander.t5.model import Format, load_model
from expander.t5.network import Pass, Targets, random_t5
from expander.t5.weights import build_network, weights_of
from expander.t5x.checkpoints import read_parameters, write_parameters
from expander.t5x.conversion import from_t5x, to_t5x

STORED = Path(__file__).with_name("checkpoints")
EMBEDDING = "checkpoint_3/target.token_embedder.embedding"


@jax.jit
def logits(network, inputs, outputs):
    order = jnp.broadcast_to(jnp.arange(outputs.shape[1]), outputs.shape)
    memory = network.encode(inputs, (inputs > 0).astype(int), Pass())
    targets = Targets(outputs, jnp.ones_like(order), order, order[:, None] <= order[:, :, None])
    return network.logits(network.decode(targets, memory, Pass())[0], Pass())


def edit_index(run, change):
    path = run / "checkpoint_3/checkpoint"
    index = serialization.msgpack_restore(path.read_bytes())
    change(index)
    path.write_bytes(serialization.msgpack_serialize(index))


@pytest.mark.parametrize("layout", ["", "_orbax"])
@pytest.mark.parametrize("version", ["t5_1_0", "t5_1_1"])
def test_logits_match_those_of_t5x(t5x_run, version, layout):
    model = load_model(t5x_run(version + layout))
    expected = np.load(STORED / version / "expected.npz")
    network = build_network(model.config, model.weights)
    actual = logits(network, expected["encoder_input_tokens"], expected["decoder_input_tokens"])
    real = expected["decoder_loss_weights"] > 0
    np.testing.assert_allclose(actual[real], expected["logits"][real], atol=2e-5)
    assert model.formats == (Format.REWRITE,)


def test_a_checkpoint_expands_in_the_rewrite_format_only(t5x_run):
    run = t5x_run("t5_1_0_orbax")
    assert Expander(run, rewrite=True, method="standard", beams=1).expand("no cp").text == "no cp"
    with pytest.raises(InputError, match="rewrite"):
        Expander(run).expand("no cp")


def test_a_folder_gives_its_highest_finished_step_and_a_checkpoint_gives_itself(t5x_run, monkeypatch):
    run = t5x_run("t5_1_0")
    shutil.copytree(STORED / "t5_1_1_orbax/checkpoint_3", run / "checkpoint_10")
    (run / "checkpoint_20.tmp-1700000000").mkdir()
    (run / "checkpoint_30.orbax-checkpoint-tmp").mkdir()
    assert load_model(run).config.feed_forward_proj == "gated-gelu"
    monkeypatch.chdir(run / "checkpoint_3")
    assert load_model(".").config.feed_forward_proj == "relu"


def test_a_missing_vocabulary_says_where_to_put_it(t5x_run):
    run = t5x_run("t5_1_0")
    (run / "spiece.model").rename(run / "checkpoint_3/spiece.model")
    load_model(run)
    (run / "checkpoint_3/spiece.model").unlink()
    with pytest.raises(InputError) as caught:
        load_model(run / "checkpoint_3")
    assert str(caught.value).endswith(f"trained with to {run / 'spiece.model'}")


def test_sentinels_in_the_sentencepiece_model_keep_their_ids(t5x_run, tiny_spiece):
    run = t5x_run("t5_1_0")
    pieces = ModelProto.FromString(tiny_spiece)
    for number in reversed(range(100)):
        pieces.pieces.add(piece=f"▁<extra_id_{number}>", type=ModelProto.SentencePiece.USER_DEFINED)
    (run / "spiece.model").write_bytes(pieces.SerializeToString())
    assert pieces.pieces[load_model(run).vocabulary.sentinel(7)].piece == "▁<extra_id_7>"


def test_arrays_come_from_the_folder_wherever_the_index_says_they_were_written(t5x_run, tmp_path):
    run = t5x_run("t5_1_0")
    digest = load_model(run).digest
    elsewhere = {"driver": "file", "path": f"{tmp_path}/gone/"}
    edit_index(run, lambda index: index["optimizer"]["target"]["token_embedder"]["embedding"].update(kvstore=elsewhere))
    assert load_model(run).digest == digest


def test_bfloat16_is_read_as_float32(tmp_path):
    stored = np.array([1.5, -2.0], jnp.bfloat16)
    read = read_parameters(write_parameters({"a.b": stored}, tmp_path))["a.b"]
    assert (read.dtype, read.tolist()) == (np.float32, [1.5, -2.0])


def with_array(name, array):
    return lambda run: edit_index(run, lambda index: index["optimizer"]["target"]["encoder"].update({name: array}))


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("t5_1_0", lambda run: (run / EMBEDDING / ".zarray").unlink(), "hidden .zarray"),
        ("t5_1_0", lambda run: (run / EMBEDDING / "0.0").unlink(), "embedding is damaged or incomplete"),
        ("t5_1_0", lambda run: (run / EMBEDDING / "0.0").write_bytes(b"cut"), "embedding is damaged"),
        ("t5_1_0", lambda run: (run / "checkpoint_3/checkpoint").write_bytes(b""), "not written by T5X"),
        ("t5_1_0", lambda run: (run / "checkpoint_3/checkpoint").write_text("model_checkpoint_path"), "not written"),
        ("t5_1_0", lambda run: (run / "checkpoint_4").mkdir(), "checkpoint_4 is unfinished"),
        ("t5_1_0", lambda run: shutil.rmtree(run / "checkpoint_3"), "no config.json, and no T5X checkpoint"),
        ("t5_1_0", lambda run: edit_index(run, lambda index: index.update(version=4)), "version 4"),
        ("t5_1_0", with_array("prompt", np.ones(2)), "also has encoder.prompt"),
        ("t5_1_0", with_array("encoder_norm", {}), "lacks encoder.encoder_norm.scale"),
        ("t5_1_0", with_array("relpos_bias", {}), "lacks the matrix encoder.relpos_bias"),
        ("t5_1_0", with_array("encoder_norm", {"scale": np.ones(32, np.uint16)}), "uint16"),
        ("t5_1_0", with_array("encoder_norm", {"scale": np.full(32, np.nan)}), "not finite"),
        ("t5_1_0", lambda run: (run / "spiece.model").write_bytes(b"cut"), "spiece.model is damaged"),
        ("t5_1_0", lambda run: (run / "checkpoint_3/expander.json").write_text("{"), "expander.json"),
        ("t5_1_0", lambda run: (run / "checkpoint_3/expander.json").write_text('{"format_version": 9}'), "version 9"),
        ("t5_1_0_orbax", lambda run: shutil.rmtree(run / "checkpoint_3/state/d"), "state is damaged"),
        ("t5_1_0_orbax", lambda run: shutil.rmtree(run / "checkpoint_3/state/ocdbt.process_0"), "incomplete"),
    ],
)
def test_a_damaged_or_foreign_checkpoint_is_refused(t5x_run, name, damage, cause):
    run = t5x_run(name)
    damage(run)
    with pytest.raises(InputError, match=cause):
        load_model(run)


@settings(max_examples=10)
@given(
    st.builds(
        T5Config,
        vocab_size=st.just(7),
        d_model=st.sampled_from([4, 6]),
        d_kv=st.sampled_from([2, 3]),
        d_ff=st.just(5),
        num_heads=st.sampled_from([1, 2]),
        num_layers=st.sampled_from([1, 11]),
        num_decoder_layers=st.sampled_from([1, 2]),
        feed_forward_proj=st.sampled_from(["relu", "gated-gelu"]),
        tie_word_embeddings=st.booleans(),
    )
)
def test_any_shape_is_recovered_from_its_arrays(config):
    weights = weights_of(random_t5(config, seed=0))
    recovered, same_weights = from_t5x(to_t5x(config, weights))
    assert recovered == config
    np.testing.assert_equal(same_weights, weights)
