"""Time every feature through each interface, beside its peer, and print the table of docs/performance.md.

python -m eval.benchmark NOTES.jsonl CORPUS_FOLDER GOLD.jsonl [--only expand,align]
"""

import tempfile
from importlib import import_module
from pathlib import Path

import typer

from eval.benchmarks.timing import Inputs, Timing


def main(notes: Path, corpus: Path, gold: Path, only: str = "expand,align,evaluate,wsrs,train") -> None:
    print("| Task | Size | Seconds | A second | Peak MB | Peer, a second | Ratio |\n|---|--:|--:|--:|--:|---|--:|")
    for name in only.split(","):
        with tempfile.TemporaryDirectory() as scratch:
            for timing in import_module(f"eval.benchmarks.{name}").run(Inputs(notes, corpus, gold, Path(scratch))):
                print(_row(timing), flush=True)


def _row(timing: Timing) -> str:
    peer, single = timing.peer, timing.amount == 1
    cells = [
        timing.task,
        "" if single else f"{timing.amount:,.0f} {timing.unit}",
        f"{timing.seconds:.3g}",
        "" if single else f"{timing.rate:,.0f}",
        f"{timing.peak_megabytes:,.0f}" if timing.peak_megabytes else "",
        f"{peer.task}: {peer.rate:,.0f}" if peer else "",
        f"{timing.rate / peer.rate:.1f}" if peer else "",
    ]
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    typer.run(main)
