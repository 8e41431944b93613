"""Expanding, beside the paper's method on the fastest other engine: CTranslate2 on a CPU, Transformers on a GPU."""

import json
import statistics
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import jax
import psutil

from eval.benchmarks.timing import Inputs, Timing, best_seconds, run_command
from expander import Expander
from expander.cores import usable_cores
from expander.inference.settings import choose_settings
from expander.records.sources import read_texts
from expander.t5.huggingface import save_huggingface
from expander.t5.model import load_model

PEER_NOTES = 500
Engine = Callable[[list[str]], list[list[tuple[str, float]]]]
"""Gives the two best rewrites of each text, with their log-likelihoods."""


def run(inputs: Inputs) -> Iterator[Timing]:
    notes = list(read_texts(inputs.notes))
    sample = notes[:: max(1, len(notes) // PEER_NOTES)]
    peer = _time_peer(sample, inputs.scratch)
    whole = "\n".join(notes)

    def command(task: str, texts: list[str], *options: str, beside: Timing | None = None) -> Timing:
        path = inputs.scratch / "notes.jsonl"
        path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        seconds, megabytes = run_command("expander", "expand", path, *options)
        return Timing(f"`expander expand`, {task}", _words(texts), "words", seconds, megabytes, beside)

    for options in ((), ("--rewrite",)):  # fills the compilation caches
        command("", sample[:200], *options)
        command("", sample[:1], *options)
    yield command("all notes", notes, beside=peer)
    yield command("a tenth of the notes", notes[::10], beside=peer)
    with _one_core():
        yield command("a tenth of the notes, on one core", notes[::10])
    yield command("all notes as one", [whole])
    yield command("a tenth of the notes as one", ["\n".join(notes[::10])])
    yield command("a line of abbreviations", ["pt c/o sob w/ cp " * 10_000])
    yield command("a tenth of that line", ["pt c/o sob w/ cp " * 1_000])
    yield command("`--rewrite`", notes[::5], "--rewrite", beside=peer)
    for task, arguments in (
        ("--help", ["--help"]),
        ("expand --text", ["expand", "--text", "pt referred to pt for lbp"]),
    ):
        seconds, megabytes = min(run_command("expander", *arguments) for _ in range(4))
        yield Timing(f"`expander {task}`", 1, "calls", seconds, megabytes)

    words = whole.split()
    short_notes = [" ".join(words[start : start + 30]) for start in range(0, min(len(words), 3000), 30)]
    for name, expander, texts in (("", Expander(), notes[::5]), (", rewrite", Expander(rewrite=True), sample)):
        list(expander.expand_many(sample[:200]))
        seconds = best_seconds(lambda: list(expander.expand_many(texts)), repeats=1)  # noqa: B023
        yield Timing(f"`expand_many`{name}", _words(texts), "words", seconds, peer=peer)
        each = [best_seconds(lambda: expander.expand(note), repeats=1) for note in short_notes]  # noqa: B023
        yield Timing(f"`expand`, median 30-word note{name}", 30, "words", statistics.median(each))


@contextmanager
def _one_core() -> Iterator[None]:
    """Commands inherit the cores of the process that starts them."""
    process = psutil.Process()
    cores = process.cpu_affinity()
    process.cpu_affinity(cores[:1])
    try:
        yield
    finally:
        process.cpu_affinity(cores)


def _words(texts: list[str]) -> int:
    return sum(len(text.split()) for text in texts)


def _time_peer(notes: list[str], scratch: Path) -> Timing:
    """Decoding alone: the peer is not charged for starting up, or for aligning its output."""
    folder = scratch / "peer"
    folder.mkdir()
    save_huggingface(load_model(), folder)
    on_cpu = jax.default_backend() == "cpu"
    engine = _ctranslate2(folder) if on_cpu else _transformers(folder)
    engine(notes[:8])
    seconds = best_seconds(lambda: _elicit(engine, notes), repeats=2)
    return Timing("CTranslate2 int8" if on_cpu else "Transformers", _words(notes), "words", seconds)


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
    model.to(torch.accelerator.current_accelerator() or "cpu")

    def rewrite(texts: list[str]) -> list[list[tuple[str, float]]]:
        if not texts:
            return []
        result = model.generate(
            **tokenizer(texts, padding=True, return_tensors="pt").to(model.device),
            num_beams=2,
            num_return_sequences=2,
            length_penalty=0.0,
            max_new_tokens=192,
            return_dict_in_generate=True,
            output_scores=True,
        )
        decoded = tokenizer.batch_decode(result.sequences, skip_special_tokens=True)
        outputs = list(zip(decoded, result.sequences_scores.tolist(), strict=True))
        return [outputs[start : start + 2] for start in range(0, len(outputs), 2)]

    return rewrite
