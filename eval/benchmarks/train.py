"""Training steps against Transformers on PyTorch: the bundled network, the same examples, a GPU if there is one.

Both use bfloat16 products, dropout and Adam, and get their batches ready-made. The peer cannot pack rows, so it
gets the next best things: batches of like length, and all of an example's sites in one decoder row.
"""

import time
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import jax
import numpy as np
import torch
from transformers import T5ForConditionalGeneration

from eval.benchmarks.timing import Inputs, Timing, run_command
from expander import Expander
from expander.adaptation.pairs import make_pairs
from expander.dictionary.loading import bundled_dictionary
from expander.records.sources import list_files, read_texts
from expander.substitution.pairs import TRAIN
from expander.t5.model import Model, load_model, save_model
from expander.training.deck import lay_out
from expander.training.devices import Layout
from expander.training.feed import Feed
from expander.training.learner import Learner
from expander.training.packing import Batch
from expander.training.recipe import Batches, Loss, Recipe

SMOKE = Path(__file__).parents[2] / "configs/smoke.toml"
IGNORED = -100
Tensors = dict[str, torch.Tensor]


def run(inputs: Inputs) -> Iterator[Timing]:
    device = "cuda" if jax.default_backend() == "gpu" else "cpu"
    rows, steps = (128, 50) if device == "cuda" else (16, 4)
    # The peer has no contrastive loss. Ours still computes it, at no weight, so that the two losses can be compared.
    recipe = Recipe(batches=Batches(rows=rows), loss=Loss(contrast=0))
    model, dictionary, data = load_model(), bundled_dictionary(), inputs.scratch / "training_pairs"
    texts = (text[:5000] for file in list_files(inputs.corpus) for text in islice(read_texts(file), 20))
    make_pairs(texts, Expander(), data)
    deck = lay_out(data, TRAIN, recipe.data, inputs.scratch / "training_deck")
    feed = Feed(recipe, deck, model.vocabulary.sentencepiece_model, list(dictionary))

    began = time.process_time()
    made = sum(feed.batch(step, rewrite=False).examples for step in range(8192 // rows))
    yield Timing("training input pipeline, one core", made, "examples", time.process_time() - began)

    for name, rewrite in (("marked", False), ("rewrite", True)):
        batches = [feed.batch(step, rewrite) for step in range(steps)]
        count = sum(batch.examples for batch in batches)
        learner = Learner(model, recipe, Layout.over_all_devices(rows, 1))
        network = _load_peer(learner.model(), inputs.scratch / "training_peer", device)
        total = learner.measure(batches[0], rewrite)
        with torch.no_grad():
            peers_loss = network.eval()(**_collate(list(_unpack(batches[0])), device), use_cache=False).loss
        np.testing.assert_allclose(total.loss / total.tokens, peers_loss.item(), rtol=0.03)
        peer = Timing("Transformers on PyTorch", count, "examples", _peer_seconds(network, batches, device))
        yield Timing(f"training steps, {name}, {device}", count, "examples", _seconds(learner, batches), peer=peer)

    arguments = SMOKE, "--data", data, "--output", inputs.scratch / "smoke_model"
    yield Timing("expander train configs/smoke.toml", 1, "calls", *run_command("expander", "train", *arguments))


def _seconds(learner: Learner, batches: Sequence[Batch]) -> float:
    learner.learn(batches[0], 0).block_until_ready()
    began = time.perf_counter()
    jax.block_until_ready([learner.learn(batch, step) for step, batch in enumerate(batches)])
    return time.perf_counter() - began


def _load_peer(model: Model, folder: Path, device: str) -> T5ForConditionalGeneration:
    folder.mkdir(exist_ok=True)
    save_model(model, folder)
    return T5ForConditionalGeneration.from_pretrained(folder).to(device)


def _peer_seconds(network: T5ForConditionalGeneration, batches: Sequence[Batch], device: str) -> float:
    examples = sorted((each for batch in batches for each in _unpack(batch)), key=lambda each: len(each[0]))
    groups = np.array_split(np.arange(len(examples)), len(batches))
    collated = [_collate([examples[index] for index in group], device) for group in groups]
    optimizer = torch.optim.Adam(network.train().parameters(), 1e-5, fused=True)

    def learn(some: Sequence[Tensors]) -> float:
        began = time.perf_counter()
        for tensors in some:
            with torch.autocast(device, torch.bfloat16):
                loss = network(**tensors, use_cache=False).loss
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
        loss.item()  # waits for the device
        return time.perf_counter() - began

    learn(collated)  # each shape's kernels are chosen on first sight
    return learn(collated)


def _unpack(batch: Batch) -> Iterator[tuple[np.ndarray, ...]]:
    """Each example's inputs, prompts, labels and positions."""
    for row in map(Batch._make, zip(*batch, strict=True)):
        for segment in range(1, row.input_segments.max() + 1):
            own = row.segments == segment
            yield row.inputs[row.input_segments == segment], row.prompts[own], row.labels[own], row.positions[own]


def _collate(examples: Sequence[tuple[np.ndarray, ...]], device: str) -> Tensors:
    inputs, prompts, labels, positions = (
        torch.nn.utils.rnn.pad_sequence([torch.tensor(part).long() for part in column], True, padding).to(device)
        for column, padding in zip(zip(*examples, strict=True), (0, 0, IGNORED, 0), strict=True)
    )
    order = torch.arange(positions.shape[1], device=device)
    behind = order[:, None] - order
    visible = (behind >= 0) & (behind <= positions[:, :, None])
    return {
        "input_ids": inputs,
        "attention_mask": inputs != 0,
        "decoder_input_ids": prompts,
        "decoder_attention_mask": torch.where(visible[:, None], 0.0, -1e9),
        "labels": labels,
    }
