"""The aligner against Biopython's PairwiseAligner, on shorthand written out with its commonest senses.

Run as a module on a gold file, it prints the share of the labels that `extract_pairs` recovers.
"""

import json
import sys
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from Bio.Align import PairwiseAligner
from numpy.typing import NDArray

from alignment import Pair, Tokens, align_tokens, extract_pairs, extract_pairs_many, tokenize
from eval.benchmarks.timing import Inputs, Timing, best_seconds, run_command
from expander.dictionary.commonest import commonest_senses
from expander.dictionary.loading import bundled_dictionary
from expander.records.markup import parse_markup
from expander.records.note import Expansion, Note
from expander.records.sources import read_texts
from expander.records.splice import splice

LONG_NOTE_WORDS = 100_000


def run(inputs: Inputs) -> Iterator[Timing]:
    notes = list(read_texts(inputs.notes))
    expanded = [_write_out(note) for note in notes]
    words = np.cumsum([len(note.split()) for note in notes])
    total = int(words[-1])
    extract_pairs(notes[0], expanded[0])  # compiles, or loads the compiled code

    for task, size in (("snippets", 1), ("notes of 20 snippets", 20)):
        left, right = tokenize(_join(notes, size)), tokenize(_join(expanded, size))
        peer = Timing("Biopython PairwiseAligner", total, "words", _biopython_seconds(left, right))
        seconds = best_seconds(lambda left=left, right=right: align_tokens(left, right))  # type: ignore[misc]
        yield Timing(f"align_tokens, {task}", total, "words", seconds, peer=peer)
    seconds = best_seconds(lambda: extract_pairs_many(notes, expanded))
    yield Timing("extract_pairs_many, snippets", total, "words", seconds)
    few = min(1000, len(notes))
    seconds = best_seconds(lambda: list(map(extract_pairs, notes[:few], expanded[:few])))
    yield Timing("extract_pairs, a snippet a call", few, "calls", seconds)

    count = min(len(notes), int(words.searchsorted(LONG_NOTE_WORDS)) + 1)
    texts, length = ("\n".join(notes[:count]), "\n".join(expanded[:count])), int(words[count - 1])
    yield Timing("extract_pairs, one long note", length, "words", best_seconds(lambda: extract_pairs(*texts)))
    paths = inputs.scratch / "original.txt", inputs.scratch / "expanded.txt"
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text, encoding="utf-8")
    yield Timing("expander align, one snippet", 1, "calls", *run_command("expander", "align", "no cp", "no chest pain"))
    yield Timing("expander align, one long note", length, "words", *run_command("expander", "align", "--files", *paths))


def _write_out(text: str) -> str:
    return splice(commonest_senses(text, bundled_dictionary())).expanded_text


def _join(texts: Sequence[str], size: int) -> list[str]:
    return ["\n".join(texts[start : start + size]) for start in range(0, len(texts), size)]


def _biopython_seconds(left: Tokens, right: Tokens) -> float:
    """One best path for each pair. The peer gets ready-made integers and its cheapest costs, with no initials."""
    aligner = PairwiseAligner(mode="global", match_score=0, mismatch_score=-1, gap_score=-1)  # type: ignore[no-untyped-call]
    vocabulary = np.unique(np.concatenate((left.keys, right.keys)))

    def sequences(tokens: Tokens) -> list[NDArray[np.int32]]:
        numbers = vocabulary.searchsorted(tokens.keys).astype(np.int32)
        return [numbers[start:end] for start, end in pairwise(tokens.bounds)]

    pairs = [(a, b) for a, b in zip(sequences(left), sequences(right), strict=True) if len(a) and len(b)]
    return best_seconds(lambda: [next(aligner.align(a, b)) for a, b in pairs])  # type: ignore[no-untyped-call]


def print_recovery(gold: Path) -> None:
    rows = [json.loads(line) for line in gold.read_bytes().splitlines()]

    def worded(choice: int) -> Iterator[Note]:
        for row in rows:
            spans = (
                Expansion(label["start"], label["end"], label["abbreviation"], wordings[choice % len(wordings)])
                for label in row["labels"]
                if (wordings := label["expansions"])
            )
            yield Note(row["text"], tuple(spans))

    marked = (Path(__file__).parents[2] / "data" / "marked_notes.txt").read_text(encoding="utf-8").splitlines()
    for name, notes, spaced in (
        ("first wording", worded(0), True),
        ("first wording, no spaces added", worded(0), False),
        ("second wording", worded(1), True),
        ("last wording", worded(-1), True),
        ("marked notes", map(parse_markup, marked), True),
    ):
        recovered = total = 0
        for note in map(splice, notes):
            pairs = extract_pairs(note.text, note.expanded_text if spaced else _without_spaces(note))
            total += len(note.expansions)
            recovered += sum(Pair(s.start, s.end, s.abbreviation, s.expansion) in pairs for s in note.expansions)
        print(f"{name}: {recovered} of {total}, {recovered / total:.1%}")


def _without_spaces(note: Note) -> str:
    text = note.text
    for span in reversed(note.expansions):
        text = text[: span.start] + span.expansion + text[span.end :]
    return text


if __name__ == "__main__":
    print_recovery(Path(sys.argv[1]))
