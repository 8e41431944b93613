"""Expanding, through each interface and on each shape of input."""

import json
import statistics
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import psutil

from eval.benchmarks.rewriters import CPU_NOTES, count_words, time_peer
from eval.benchmarks.timing import Inputs, Timing, best_seconds, run_command
from expander import Expander
from expander.records.sources import read_texts


def time_command(scratch: Path, task: str, texts: list[str], *options: str, beside: Timing | None = None) -> Timing:
    path = scratch / "notes.jsonl"
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    seconds, megabytes = run_command("expander", "expand", path, *options)
    return Timing(f"`expander expand`, {task}", count_words(texts), "words", seconds, megabytes, beside)


def run(inputs: Inputs) -> Iterator[Timing]:
    notes = list(read_texts(inputs.notes))
    sample = notes[:: max(1, len(notes) // CPU_NOTES)]
    peer = time_peer(notes, inputs.scratch)
    whole = "\n".join(notes)
    command = partial(time_command, inputs.scratch)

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
        yield Timing(f"`expand_many`{name}", count_words(texts), "words", seconds, peer=peer)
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
