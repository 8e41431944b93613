"""`expander export`, to both libraries."""

import json
import shutil

import numpy as np
import pytest
from flax import serialization, traverse_util
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from expander import Expander
from expander.cli.main import app
from expander.errors import InputError
from expander.inference.marking import Marker
from expander.t5.model import Format, load_model
from expander.t5x.checkpoints import read_parameters

NOTE = "Pt c/o SOB and CP, hx of HTN and DM. Takes ASA 81 mg PO daily, f/u in 2 wks."


def export(model, output, library):
    CliRunner().invoke(app, ["export", str(model), str(output), "--to", library], catch_exceptions=False)
    return output


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    yield {library: export("bundled", folder / library, library) for library in ("huggingface", "t5x")}
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def tokenizers(exports):
    import tokenizers
    import transformers

    folder = exports["huggingface"]
    bare = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    return Marker(load_model().vocabulary), transformers.AutoTokenizer.from_pretrained(folder), bare


@pytest.mark.parametrize("library", ["huggingface", "t5x"])
def test_an_export_loads_back_and_expands_in_the_marked_format(exports, library):
    bundled, exported = load_model(), load_model(exports[library])
    assert (exported.config, exported.formats) == (bundled.config, bundled.formats)
    assert exported.vocabulary.sentencepiece_model == bundled.vocabulary.sentencepiece_model
    assert {array.dtype for array in exported.weights.values()} == {np.dtype(np.float32)}
    expected = Expander(float32=True).expand(NOTE)  # by default only the int8 model multiplies in integers
    assert expected.expansions
    assert Expander(exports[library], float32=True).expand(NOTE) == expected


@given(st.lists(st.sampled_from([*NOTE.split(), "naïve", "25µg", "≥", "10⁹", "ﬁve", "<5", " ", "\n", "\t"])))
def test_transformers_gives_the_same_ids(tokenizers, words):
    marker, stock, bare = tokenizers
    text = " ".join(words).lower()
    assert stock(text).input_ids == bare.encode(text).ids == marker.plain(text)


def test_the_sentinels_follow_the_pieces(tokenizers):
    marker, stock, _ = tokenizers
    assert len(stock) == len(marker.vocabulary)
    assert stock("<extra_id_0><extra_id_99>").input_ids == [*map(marker.vocabulary.sentinel, (0, 99)), 1]


def test_transformers_gives_the_same_greedy_rewrite(exports, tokenizers):
    import jax
    import transformers

    from expander.t5.network import Pass, Targets
    from expander.t5.weights import build_network

    marker, tokenizer, _ = tokenizers
    stock = transformers.AutoModelForSeq2SeqLM.from_pretrained(exports["huggingface"])
    written = stock.generate(**tokenizer(NOTE.lower(), return_tensors="pt")).numpy()
    assert written.shape[1] > 21 and written[0, -1] == 1
    assert tokenizer.decode(written[0], skip_special_tokens=True) == marker.vocabulary.decode(written[0].tolist())

    @jax.jit
    def likeliest_next(network, inputs, outputs):
        order = np.arange(outputs.shape[1])[None]
        memory = network.encode(inputs, np.ones(inputs.shape, int), Pass())
        targets = Targets(outputs, np.ones_like(order), order, order[:, None] <= order[:, :, None])
        return network.logits(network.decode(targets, memory, Pass())[0], Pass()).argmax(-1)

    model = load_model()
    ours = likeliest_next(build_network(model.config, model.weights), np.array([marker.plain(NOTE)]), written[:, :-1])
    assert ours.tolist() == written[:, 1:].tolist()


@pytest.mark.parametrize("version", ["t5_1_0", "t5_1_1"])
def test_a_t5x_checkpoint_gives_its_logits_in_transformers(t5x_run, tmp_path, version):
    import torch
    import transformers

    run = t5x_run(version)
    stock = transformers.AutoModelForSeq2SeqLM.from_pretrained(export(run, tmp_path / "out", "huggingface"))
    expected = np.load(run / "expected.npz")
    inputs, outputs = (torch.tensor(expected[f"{stack}_input_tokens"]) for stack in ("encoder", "decoder"))
    actual = stock(inputs, inputs > 0, outputs).logits.detach().numpy()
    real = expected["decoder_loss_weights"] > 0
    np.testing.assert_allclose(actual[real], expected["logits"][real], atol=2e-5)


@pytest.mark.parametrize("version", ["t5_1_0", "t5_1_1"])
def test_the_t5x_export_holds_the_arrays_that_t5x_wrote(t5x_run, tmp_path, version):
    run = t5x_run(version)
    written = serialization.msgpack_restore(
        (export(run, tmp_path / "out", "t5x") / "checkpoint_0/checkpoint").read_bytes()
    )
    target = traverse_util.flatten_dict(written["optimizer"].pop("target"), sep=".")
    np.testing.assert_equal(target, read_parameters(run / "checkpoint_3"))
    assert written == {"version": 3, "optimizer": {"state": {"step": 0, "param_states": {}}}}


def test_what_t5x_trains_beside_an_export_is_rewrite_only(t5x_run, tmp_path):
    run = t5x_run("t5_1_0")
    (run / "checkpoint_3/expander.json").write_text('{"formats": ["marked"]}')
    output = export(run, tmp_path / "out", "t5x")
    assert load_model(output).formats == (Format.MARKED,)
    shutil.copytree(t5x_run("t5_1_0_orbax") / "checkpoint_3", output / "checkpoint_3")
    assert load_model(output).formats == (Format.REWRITE,)


def test_an_export_never_overwrites(t5x_run, tmp_path, monkeypatch):
    run = t5x_run("t5_1_0")
    empty = tmp_path / "empty"
    empty.mkdir(0o700)
    before = sorted(tmp_path.rglob("*"))
    monkeypatch.chdir(empty)
    for output in (run, run / "spiece.model", "."):
        with pytest.raises(InputError, match="is in use"):
            export(run, output, "t5x")
    with pytest.raises(InputError, match="there is no folder"):
        export(run, tmp_path / "missing/out", "t5x")
    assert sorted(tmp_path.rglob("*")) == before
    monkeypatch.chdir(tmp_path)
    assert (export(run, empty, "t5x") / "model.gin").is_file()
    assert empty.stat().st_mode & 0o777 == 0o700


def test_a_network_that_t5x_cannot_build_is_refused_and_leaves_nothing(t5x_run, tmp_path):
    model = export(t5x_run("t5_1_0"), tmp_path / "model", "huggingface")
    config = json.loads((model / "config.json").read_text())
    (model / "config.json").write_text(json.dumps(config | {"relative_attention_max_distance": 64}))
    before = sorted(tmp_path.iterdir())
    with pytest.raises(InputError, match="T5X fixes relative_attention_max_distance at 128"):
        export(model, tmp_path / "out", "t5x")
    assert sorted(tmp_path.iterdir()) == before
