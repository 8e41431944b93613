"""Producing a run from a model or from the baseline, and saving one."""

from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from expander.dictionary.senses import Dictionary, Entry
from expander.dictionary.sites import find_sites
from expander.evaluation.records import Gold, Run
from expander.records.note import Expansion, Note
from expander.records.outputs import atomic_output

if TYPE_CHECKING:
    from expander import Expander


def run_model(expander: "Expander", gold: Gold) -> Run:
    return Run(expander.signature, list(expander.expand_many(each.note.text for each in gold.notes)))


def run_baseline(dictionary: Dictionary, gold: Gold) -> Run:
    """The score to beat: every site gets its commonest sense, whatever its context."""
    notes = [_commonest_senses(each.note.text, dictionary) for each in gold.notes]
    return Run(f"commonest sense, dictionary {dictionary.digest}", notes)


def _commonest_senses(text: str, dictionary: Dictionary) -> Note:
    return Note(
        text,
        tuple(
            Expansion(site.start, site.end, site.abbreviation, site.entry.expansions[0])
            for site in find_sites(text, dictionary)
            if site.entry.senses and not _is_mostly_a_word(site.entry)
        ),
    )


def _is_mostly_a_word(entry: Entry) -> bool:
    """Then "leave it" is the commonest sense: no other accounts for a fifth of the uses."""
    return entry.also_a_word and entry.senses[0].commonness < 4


def save_run(path: Path, run: Run, gold: Gold) -> None:
    """Write JSON Lines that `load_run` reads back. Each line names what produced it."""
    with atomic_output(path) as file:
        for each, note in zip(gold.notes, run.notes, strict=True):
            fields = {"id": each.id, **msgspec.structs.asdict(note), "signature": run.signature}
            file.write(msgspec.json.encode(fields) + b"\n")
