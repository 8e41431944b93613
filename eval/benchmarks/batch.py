"""One long run of the command, for a GPU or a machine with many cores: `--only batch`."""

from collections.abc import Iterator
from dataclasses import replace

from eval.benchmarks.expand import time_command
from eval.benchmarks.rewriters import time_peer
from eval.benchmarks.timing import Inputs, Timing
from expander.records.sources import read_texts


def run(inputs: Inputs) -> Iterator[Timing]:
    notes = list(read_texts(inputs.notes))
    # First, or JAX in this process would take most of a GPU's memory. A part also fills the compilation cache.
    time_command(inputs.scratch, "", notes[:1500])
    timings = [
        time_command(inputs.scratch, "all notes", notes),
        time_command(inputs.scratch, "a tenth of the notes, `--workers 1`", notes[::10], "--workers", "1"),
    ]
    peer = time_peer(notes, inputs.scratch)
    yield from (replace(timing, peer=peer) for timing in timings)
