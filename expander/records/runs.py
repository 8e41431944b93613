"""Carrying out a plan: read, expand and write, as one stream over all of its files."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from itertools import groupby
from pathlib import Path

from expander.records.journal import work_folder
from expander.records.note import ExpandedNote
from expander.records.outputs import atomic_output
from expander.records.results import Result
from expander.records.sources import Record
from expander.records.targets import Plan, Target
from expander.records.writers import write_results

ExpandIn = Callable[[Iterable[str], Path | None], Iterable[ExpandedNote]]
"""Expands notes in order. It may keep finished work in the folder that it is given."""


def run_plan(plan: Plan, expand: ExpandIn) -> None:
    """Write every target. Small files share batches, since the notes of all of them form one stream."""
    if plan.folder:
        plan.folder.mkdir(parents=True, exist_ok=True)
    beside = plan.work_folder
    with work_folder(beside) if beside else nullcontext() as scratch:
        by_target = groupby(_results(plan, expand, scratch), key=lambda item: item[0])
        index, results = next(by_target, (None, iter(())))
        for number, target in enumerate(plan.targets):
            if number == index:
                _write(target, (result for _, result in results), scratch)
                index, results = next(by_target, (None, iter(())))
            else:  # an input with no notes still gets its output
                _write(target, (), scratch)


def _results(plan: Plan, expand: ExpandIn, scratch: Path | None) -> Iterator[tuple[int, Result]]:
    """Each note's result, with the index of its target."""
    waiting: deque[tuple[int, Record]] = deque()

    def texts() -> Iterator[str]:
        for index, target in enumerate(plan.targets):
            for record in target.records():
                waiting.append((index, record))
                yield record.text or ""

    for note in expand(texts(), scratch):
        index, record = waiting.popleft()
        yield index, (record, note)


def _write(target: Target, results: Iterable[Result], scratch: Path | None) -> None:
    if scratch:
        target.path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_output(target.path, scratch) as file:
        write_results(target, results, file, scratch)
