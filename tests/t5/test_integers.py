import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from expander import Expander
from expander.t5.integers import integer_matrix, integer_product
from expander.t5.model import load_model
from expander.t5.network import Pass
from expander.t5.weights import build_network, quantize

multiply = jax.jit(integer_product)


@given(st.integers(0, 1000), st.sampled_from([1e-6, 1.0, 1e6]), st.sampled_from([-3.0, 0.0, 3.0]))
@settings(max_examples=20)
def test_a_product_is_within_half_a_step_of_the_float_one(seed, size, offset):
    rng = np.random.default_rng(seed)
    stored = quantize({"w": rng.normal(size=(24, 64)).astype(np.float32)})
    exact = (stored["w"] * stored["w_scale"]).T
    x = (size * (offset + rng.normal(size=(5, 64)))).astype(np.float32)
    result = multiply(x, integer_matrix(stored["w"], stored["w_scale"]))
    half_steps = np.ptp(x, axis=1, keepdims=True) / 255 / 2
    assert (np.abs(result - x @ exact) <= half_steps * np.abs(exact).sum(0)).all()
    assert np.linalg.norm(result - x @ exact) < 0.01 * np.linalg.norm(x @ exact)


@pytest.mark.parametrize("value", [0.0, -2.5])
def test_a_row_of_one_value(value):
    stored = quantize({"w": np.arange(32, dtype=np.float32).reshape(4, 8)})
    x = np.full((1, 8), value, np.float32)
    result = multiply(x, integer_matrix(stored["w"], stored["w_scale"]))
    np.testing.assert_allclose(result, x @ (stored["w"] * stored["w_scale"]).T, rtol=1e-5)


def test_the_default_products_expand_as_float32_does():
    notes = ["pt referred to pt for lbp", "Hx of HTN/CAD, on ASA, EF 40%", "L hip pain s/p fall, w/o n/v"]
    fast, exact = (list(Expander(float32=choice).expand_many(notes)) for choice in (False, True))
    assert [note.expanded_text for note in fast] == [note.expanded_text for note in exact]


def test_a_text_is_encoded_to_the_same_bits_wherever_it_lies_in_a_batch():
    model = load_model()
    network = build_network(model.config, model.weights, integers=True)
    encode = jax.jit(lambda network, *inputs: network.encode(*inputs, Pass(exact_sums=True)).layers[0].keys)
    rng = np.random.default_rng(0)
    tokens, segments = rng.integers(3, 9000, (2, 128)), np.ones((2, 128), int)
    tokens[1, 37:112] = tokens[0, :75]
    segments[0, :75] = segments[1, 37:112] = 2
    keys = encode(network, tokens, segments)
    np.testing.assert_array_equal(keys[0, :, :75], keys[1, :, 37:112])
