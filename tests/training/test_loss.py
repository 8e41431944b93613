from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from msgspec import structs

from expander.dictionary.senses import Dictionary, Sense
from expander.t5.config import T5Config
from expander.t5.model import Format, Model, load_model
from expander.t5.network import Pass, random_t5
from expander.t5.products import product
from expander.t5.weights import check_weights, weights_of
from expander.training.deck import lay_out
from expander.training.devices import Layout
from expander.training.examples import Example, Output
from expander.training.learner import Learner
from expander.training.loss import compute_logits, compute_loss, dropout, tally
from expander.training.packing import pack
from expander.training.recipe import Batches, Data, Loss, Recipe, Start
from expander.training.start import trim

CONFIG = T5Config(vocab_size=20, d_model=8, d_kv=4, d_ff=8, num_heads=2, num_layers=1, num_decoder_layers=1)
ONE_SITE = pack([Example([3, 1], [Output(19, [4, 1], [[4, 1, 5]])])], 1, 4, 4)


def test_packed_sites_have_the_loss_that_they_have_alone():
    network = random_t5(CONFIG, 0)
    loss = jax.jit(lambda batch: compute_loss(compute_logits(network, batch, Pass()), batch, Loss()))
    first, second = Output(19, [4, 5, 1], [[4, 1]]), Output(18, [6, 1])
    other = Example([7, 19, 8, 1], [Output(19, [1], [[1, 9]])])
    text = [19, 3, 18, 9, 1]
    alone = [Example(text, [first]), Example(text, [second]), other]
    together = pack([Example(text, [first, second]), other], 1, 12, 8)
    assert together.examples == 2
    np.testing.assert_allclose(loss(together), sum(loss(pack([each], 1, 12, 8)) for each in alone), rtol=1e-5)


def test_the_contrast_is_a_softmax_over_the_allowed_tokens():
    logits = jnp.zeros((1, 4, 20))
    assert compute_loss(logits, ONE_SITE, Loss(contrast=0)) == pytest.approx(2 * np.log(20))
    assert compute_loss(logits, ONE_SITE, Loss(contrast=2)) == pytest.approx(2 * np.log(20) + 2 * np.log(3))


def test_abstention_sets_leave_it_against_the_wrong_senses_alone():
    def abstention(logits):
        return compute_loss(logits, ONE_SITE, Loss(abstention=1)) - compute_loss(logits, ONE_SITE, Loss())

    logits = jnp.zeros((1, 4, 20))
    assert abstention(logits) == pytest.approx(np.log(2), abs=1e-5)
    assert abstention(logits.at[0, 0, 4].set(9)) == pytest.approx(np.log(2), abs=1e-5)
    assert abstention(logits.at[0, 0, 1].set(20)) == pytest.approx(0, abs=1e-4)


def test_a_site_is_right_if_its_sense_beats_the_other_senses():
    logits = jnp.zeros((1, 4, 20)).at[0, 0, 4].set(1).at[0, 0, 10].set(5)
    assert tally(logits, ONE_SITE, Loss(), rewrite=False).right == 1
    assert tally(logits.at[0, 0, 5].set(2), ONE_SITE, Loss(), rewrite=False).right == 0
    assert tally(logits, ONE_SITE, Loss(), rewrite=True).right == 0


def test_pure_distillation_is_at_rest_when_the_student_equals_its_teacher():
    taught = jnp.asarray(np.random.default_rng(0).normal(size=(1, 4, 20)))
    gradient = jax.jit(jax.grad(lambda logits: compute_loss(logits, ONE_SITE, Loss(distillation=1), taught)))
    assert np.abs(gradient(taught)).max() < 1e-6 < np.abs(gradient(taught * 0)).max()


@pytest.mark.parametrize(("dtype", "tolerance"), [(jnp.float32, 1e-5), (jnp.bfloat16, 0.1)])
@pytest.mark.parametrize("axis", [0, 1])
def test_products_have_the_gradients_of_plain_ones(dtype, tolerance, axis):
    x, matrix = (np.random.default_rng(0).normal(size=shape).astype(np.float32) for shape in ((2, 3, 4), (4, 5)))
    ours, plain = (
        jax.jit(jax.grad(lambda x, matrix, times=times: jnp.sin(times(x, matrix)).sum(), (0, 1)))(x, matrix)
        for times in (lambda x, matrix: product(x, matrix.T if axis else matrix, dtype, axis), jnp.matmul)
    )
    for got, expected in zip(ours, plain, strict=True):
        np.testing.assert_allclose(got, expected, atol=tolerance)


def test_dropout_keeps_the_mean_and_draws_afresh():
    drop, ones = dropout(jax.random.key(0), 0.1), jnp.ones((200, 201))
    first = np.asarray(drop(ones))
    assert (first.mean(), (first == 0).mean()) == pytest.approx((1, 0.1), abs=0.01)
    assert (first != drop(ones)).any()


def test_trimming_keeps_the_outer_layers_and_each_kept_tokens_row(data, tmp_path):
    bundled = load_model()
    config = structs.replace(
        CONFIG, vocab_size=len(bundled.vocabulary) + 28, num_layers=4, num_decoder_layers=3, tie_word_embeddings=False
    )
    whole = replace(bundled, config=config, weights=weights_of(random_t5(config, 0)))
    recipe = Recipe(model=Start(encoder_layers=2, decoder_layers=2, vocabulary=300))
    deck = lay_out(data, "train", Data(), tmp_path / "d")
    small = trim(whole, recipe, deck, Dictionary([Sense("CXR", "chest radiograph")]))
    check_weights(small.config, small.weights)
    assert small.config.vocab_size == len(small.vocabulary) <= 400
    query = "decoder.block.%d.layer.0.SelfAttention.q.weight"
    np.testing.assert_array_equal(small.weights[query % 1], whole.weights[query % 2])
    query = query.replace("decoder", "encoder")
    np.testing.assert_array_equal(small.weights[query % 1], whole.weights[query % 3])
    assert query % 2 not in small.weights
    for name in ("shared.weight", "lm_head.weight"):
        old, new = (
            each.weights[name][[*each.vocabulary.encode("chest radiograph sessions"), each.vocabulary.sentinel(3)]]
            for each in (whole, small)
        )
        np.testing.assert_array_equal(old, new)
    assert small.vocabulary.decode(small.vocabulary.encode("unseen zygoma")) == "unseen zygoma"


def test_a_teacher_takes_part_only_in_the_formats_that_it_knows():
    student, teacher = (
        replace(load_model(), config=CONFIG, weights=weights_of(random_t5(CONFIG, seed)), formats=(Format.MARKED,))
        for seed in (0, 1)
    )
    recipe = Recipe(batches=Batches(rows=1, rewrite_share=0.5))

    def loss(step, *teachers):
        return float(Learner(student, recipe, Layout.over_all_devices(1, 1), *teachers).learn(ONE_SITE, step))

    assert loss(0, teacher) != loss(0)
    assert loss(1, teacher) == loss(1)


def test_short_forms_become_single_tokens_and_other_words_keep_theirs(data, tmp_path):
    vocabulary = load_model("google-t5/t5-small").vocabulary
    config = structs.replace(CONFIG, vocab_size=len(vocabulary))
    old = Model("old", config, weights_of(random_t5(config, 0)), vocabulary, ())
    deck = lay_out(data, "train", Data(), tmp_path / "deck")
    new = trim(old, Recipe(model=Start(short_form_pieces=50)), deck, Dictionary([]))
    check_weights(new.config, new.weights)
    assert (len(old.vocabulary.encode("pt")), len(new.vocabulary.encode("pt"))) == (3, 1)
    assert new.vocabulary.decode(new.vocabulary.encode("the pt has ptosis")) == "the pt has ptosis"
    before, after = (
        each.weights["shared.weight"][[*each.vocabulary.encode("an apt lethargic cat"), each.vocabulary.sentinel(3)]]
        for each in (old, new)
    )
    np.testing.assert_array_equal(before, after)
