"""Wordings that mean the same to a clinician."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from expander.errors import InputError
from expander.evaluation.metrics import fold_abbreviation
from expander.evaluation.records import Gold
from expander.evaluation.wording import canonical
from expander.records.note import Expansion
from expander.records.tables import read_rows

Group = tuple[str, Sequence[str]]
"""An abbreviation, and wordings of one of its senses."""


class Equivalents:
    """Groups are not merged through a wording that they share, which could join two senses."""

    def __init__(self, groups: Iterable[Group]) -> None:
        self._wordings: dict[tuple[str, str], list[str]] = defaultdict(list)
        for abbreviation, wordings in groups:
            for wording in wordings:
                self._wordings[fold_abbreviation(abbreviation), canonical(wording)] += wordings

    def widen(self, label: Expansion) -> Expansion:
        """The label, accepting also whatever shares a group with one of its wordings."""
        key = fold_abbreviation(label.abbreviation)
        listed = (label.expansion, *label.other_wordings)
        found = [each for wording in listed for each in self._wordings.get((key, canonical(wording)), ())]
        return replace(label, other_wordings=tuple(dict.fromkeys((*listed, *found)))[1:]) if found else label

    def widen_all(self, gold: Gold) -> Gold:
        notes = (
            replace(each, note=replace(each.note, expansions=tuple(map(self.widen, each.note.expansions))))
            for each in gold.notes
        )
        return replace(gold, notes=tuple(notes))


def read_groups(path: Path, encoding: str = "utf-8") -> Iterator[Group]:
    """A table in the paper's form: `abbreviation`, and `equivalent_expansions` separated by "|"."""
    rows = list(read_rows(path, required=("abbreviation", "equivalent_expansions"), encoding=encoding))
    if not rows:
        raise InputError(f"{path}: no rows under the header")
    for line, row in rows:
        abbreviation = row["abbreviation"].strip()
        wordings = [wording.strip() for wording in row["equivalent_expansions"].split("|") if wording.strip()]
        if not abbreviation or not wordings:
            raise InputError(f"{path}, line {line}: a row needs an abbreviation and its expansions")
        yield abbreviation, wordings
