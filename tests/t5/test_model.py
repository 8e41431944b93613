import json

import numpy as np
import pytest

from expander.errors import InputError
from expander.t5.config import T5Config
from expander.t5.model import Format, Model, load_model, save_model
from expander.t5.network import random_t5
from expander.t5.weights import build_network, weights_of


@pytest.fixture(scope="module")
def tiny():
    vocabulary = load_model().vocabulary
    shape = {"d_model": 8, "d_kv": 4, "d_ff": 16, "num_heads": 2, "num_layers": 1, "num_decoder_layers": 1}
    config = T5Config(vocab_size=len(vocabulary), feed_forward_proj="gated-gelu", tie_word_embeddings=False, **shape)
    return Model("tiny", config, weights_of(random_t5(config, 0)), vocabulary, (Format.MARKED,))


@pytest.mark.parametrize(("int8", "tolerance"), [(False, 0), (True, 0.02)])
def test_a_saved_model_opens_whole(tiny, tmp_path, int8, tolerance):
    save_model(tiny, tmp_path, int8=int8)
    loaded = load_model(tmp_path)
    assert (loaded.config, loaded.formats) == (tiny.config, tiny.formats)
    for name, array in weights_of(build_network(loaded.config, loaded.weights)).items():
        np.testing.assert_allclose(array, tiny.weights[name], atol=tolerance)


def configured(**changes):
    return lambda content: json.dumps(json.loads(content) | changes).encode()


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("model.safetensors", lambda content: content[:-100], "model.safetensors"),
        ("model.safetensors", lambda content: content[:-4] + b"\xff" * 4, "not finite"),
        ("spiece.model", lambda content: content[:1000], "spiece.model is damaged"),
        ("spiece.model", lambda content: b"", "spiece.model is damaged"),
        ("config.json", lambda content: content[:-5], "config.json"),
        ("config.json", configured(d_ff=32), "has shape"),
        ("config.json", configured(num_layers=2), "the weights lack"),
        ("config.json", configured(model_type="bert"), "bert"),
        ("config.json", configured(expander={"format_version": 99}), "format version 99"),
    ],
)
def test_damage_is_named(tiny, tmp_path, name, damage, cause):
    save_model(tiny, tmp_path)
    (tmp_path / name).write_bytes(damage((tmp_path / name).read_bytes()))
    with pytest.raises(InputError, match=cause):
        load_model(tmp_path)


def test_a_mistyped_folder_is_not_asked_of_the_hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models").mkdir()
    for name in ("models/oops", "oops", "./a/b"):
        with pytest.raises(InputError, match="not a hub id"):
            load_model(name)
