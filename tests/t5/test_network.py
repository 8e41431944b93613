"""The network against stock Transformers, on published weights."""

import jax.numpy as jnp
import numpy as np
import pytest
import torch
import transformers

from expander.t5.model import load_model
from expander.t5.network import Pass, Targets
from expander.t5.weights import build_network

PUBLISHED = ["google-t5/t5-small", "google/flan-t5-small"]


def logits(network, inputs, outputs):
    order = jnp.arange(len(outputs))
    memory = network.encode(jnp.array([inputs]), jnp.ones((1, len(inputs)), int), Pass())
    targets = Targets(jnp.array([outputs]), jnp.ones_like(order)[None], order[None], (order <= order[:, None])[None])
    return network.logits(network.decode(targets, memory, Pass())[0], Pass())


@pytest.mark.parametrize("name", PUBLISHED)
def test_logits_match_transformers_also_for_a_copy_that_it_saved(name, tmp_path):
    stock = transformers.T5ForConditionalGeneration.from_pretrained(name).eval()
    stock.save_pretrained(tmp_path)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    tokenizer.save_pretrained(tmp_path)
    # Both are longer than the reach of the position buckets.
    text = "The naïve patient took 25 mg ﬁve times, and was sent home to rest. " * 9
    inputs = tokenizer(text).input_ids
    outputs = [0, *inputs[3:]]
    with torch.no_grad():
        expected = stock(torch.tensor([inputs]), decoder_input_ids=torch.tensor([outputs])).logits.numpy()

    for source in (name, tmp_path):
        model = load_model(source)
        assert [*model.vocabulary.encode(text), 1] == inputs
        assert model.vocabulary.sentinel(3) == tokenizer.convert_tokens_to_ids("<extra_id_3>")
        actual = logits(build_network(model.config, model.weights), inputs, outputs)
        np.testing.assert_allclose(actual, expected, atol=2e-3)
