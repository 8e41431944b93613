"""Producing a run from a model or from the baseline, and saving one."""

from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from expander.dictionary.commonest import commonest_senses
from expander.dictionary.senses import Dictionary
from expander.evaluation.records import Gold, Run
from expander.records.outputs import atomic_output

if TYPE_CHECKING:
    from expander import Expander


def run_model(expander: "Expander", gold: Gold) -> Run:
    return Run(expander.signature, list(expander.expand_many(each.note.text for each in gold.notes)))


def run_baseline(dictionary: Dictionary, gold: Gold) -> Run:
    """The score to beat."""
    notes = [commonest_senses(each.note.text, dictionary) for each in gold.notes]
    return Run(f"commonest sense, dictionary {dictionary.digest}", notes)


def save_run(path: Path, run: Run, gold: Gold) -> None:
    """Write JSON Lines that `load_run` reads back. Each line names what produced it."""
    with atomic_output(path) as file:
        for each, note in zip(gold.notes, run.notes, strict=True):
            fields = {"id": each.id, **msgspec.structs.asdict(note), "signature": run.signature}
            file.write(msgspec.json.encode(fields) + b"\n")
