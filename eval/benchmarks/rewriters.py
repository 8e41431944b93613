"""The peer for expanding: the paper's method in CTranslate2 on a CPU, and in Transformers on a GPU."""

import math
from collections.abc import Callable
from pathlib import Path

import jax

from eval.benchmarks.timing import Timing, best_seconds
from expander.cores import usable_cores
from expander.inference.settings import choose_settings
from expander.t5.huggingface import save_huggingface
from expander.t5.model import load_model

CPU_NOTES, GPU_NOTES = 500, 2048
GPU_BATCH = 512
Engine = Callable[[list[str]], list[list[tuple[str, float]]]]
"""Gives the two best rewrites of each text, with their log-likelihoods."""


def count_words(texts: list[str]) -> int:
    return sum(len(text.split()) for text in texts)


def time_peer(notes: list[str], scratch: Path) -> Timing:
    """Decoding alone, on a sample: the peer is not charged for starting up, or for aligning its output."""
    folder = scratch / "peer"
    folder.mkdir()
    save_huggingface(load_model(), folder)
    on_cpu = jax.default_backend() == "cpu"
    engine = _ctranslate2(folder) if on_cpu else _transformers(folder)
    notes = notes[:: max(1, len(notes) // (CPU_NOTES if on_cpu else GPU_NOTES))]
    engine(notes[:8])
    seconds = best_seconds(lambda: _elicit(engine, notes), repeats=2)
    return Timing("CTranslate2 int8" if on_cpu else "Transformers", count_words(notes), "words", seconds)


def _elicit(engine: Engine, notes: list[str]) -> None:
    settings = choose_settings(rewrite=True, method=None)
    texts = [" ".join(note.lower().split()) for note in notes]
    for _ in range(settings.rounds):
        following = []
        for text, ((best, _), (second, score)) in zip(texts, engine(texts), strict=True):
            if best != text:
                following.append(best)
            elif score > settings.threshold and len(second) > len(text):
                following.append(second)
        texts = following


def _ctranslate2(folder: Path) -> Engine:
    import ctranslate2

    converted = ctranslate2.converters.TransformersConverter(str(folder)).convert(str(folder / "converted"))
    translator = ctranslate2.Translator(converted, compute_type="int8", intra_threads=usable_cores())
    pieces = load_model().vocabulary.pieces

    def rewrite(texts: list[str]) -> list[list[tuple[str, float]]]:
        results = translator.translate_batch(
            [[*tokens, "</s>"] for tokens in pieces.encode(texts, out_type=str)],
            beam_size=2,
            num_hypotheses=2,
            length_penalty=0,
            return_scores=True,
            max_batch_size=32,
            max_decoding_length=192,
        )
        return [list(zip(map(pieces.decode, each.hypotheses), each.scores, strict=True)) for each in results]

    return rewrite


def _transformers(folder: Path) -> Engine:
    import torch
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder, dtype=torch.bfloat16)
    model.to(torch.accelerator.current_accelerator(check_available=True) or "cpu")

    def generate(texts: list[str]) -> list[list[tuple[str, float]]]:
        result = model.generate(
            **tokenizer(texts, padding=True, return_tensors="pt").to(model.device),
            num_beams=2,
            num_return_sequences=2,
            length_penalty=0.0,
            max_length=192,
            return_dict_in_generate=True,
            output_scores=True,
        )
        decoded = tokenizer.batch_decode(result.sequences, skip_special_tokens=True)
        outputs = list(zip(decoded, result.sequences_scores.tolist(), strict=True))
        return [outputs[start : start + 2] for start in range(0, len(outputs), 2)]

    def rewrite(texts: list[str]) -> list[list[tuple[str, float]]]:
        """In equal batches of like length, which CTranslate2 makes by itself."""
        ordered, rewrites = sorted(texts, key=len), {}
        count = math.ceil(len(texts) / GPU_BATCH)
        for number in range(count):
            batch = ordered[number * len(texts) // count : (number + 1) * len(texts) // count]
            rewrites |= zip(batch, generate(batch), strict=True)
        return [rewrites[text] for text in texts]

    return rewrite
