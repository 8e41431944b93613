"""What a system's confidence is worth: accuracy against coverage, and calibration."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from msgspec import Struct

from expander.evaluation.judging import Judgement, Outcome, judge
from expander.evaluation.metrics import fraction
from expander.evaluation.records import GoldNote
from expander.records.note import Expansion, Note

FLOORS = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.98, 0.99, 0.995, 0.999)
BIN_EDGES = (0.0, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 1.0)
"""Narrow near 1, where most expansions are."""


class CoveragePoint(Struct, frozen=True):
    """The result of leaving alone every site under a confidence floor."""

    floor: float
    coverage: float | None
    """The share of labelled abbreviations that are expanded."""
    total_accuracy: float | None
    wrong_rate: float | None
    unflagged_notes: float | None
    """The share of notes with no site under the floor, which nobody would be asked to review."""
    unflagged_with_wrong: float | None
    """The share of those that hold a wrong or spurious expansion all the same."""
    unflagged_with_error: float | None
    """The same, counting missed abbreviations too."""


class CalibrationBin(Struct, frozen=True):
    low: float
    high: float
    expansions: int
    mean_confidence: float
    accuracy: float


class Confidence(Struct, frozen=True):
    curve: tuple[CoveragePoint, ...]
    calibration: tuple[CalibrationBin, ...]
    expected_calibration_error: float


def assess_confidence(
    gold: Sequence[GoldNote], predicted: Sequence[Note], judged: Sequence[Sequence[Judgement]]
) -> Confidence | None:
    """None unless every expansion has a confidence. Uncertain sites supply what lies under the floor."""
    stated = [span.confidence for note in predicted for span in note.expansions]
    if None in stated:
        return None
    run_floor = min((value for value in stated if value is not None), default=1.0)
    made: list[tuple[float, bool, bool]] = []
    notes: list[tuple[float, bool, bool]] = []
    for gold_note, note, judgements in zip(gold, predicted, judged, strict=True):
        left: list[float] = []
        if note.uncertain:
            note, left = _without_floor(note, run_floor)
            judgements = judge(gold_note, note)
        here = [
            (each.confidence, each.outcome is Outcome.RIGHT, each.outcome is not Outcome.SPURIOUS)
            for each in judgements
            if each.confidence is not None
        ]
        made += here
        lowest = -1.0 if note.uncertain else min([1, *left, *(span.confidence or 0 for span in note.expansions)])
        notes.append((lowest, not all(row[1] for row in here), any(each.is_error for each in judgements)))
    if not made:
        return None
    labels = sum(bool(each.expected) for judgements in judged for each in judgements)
    calibration = _calibration(made)
    error = sum(each.expansions * abs(each.accuracy - each.mean_confidence) for each in calibration)
    return Confidence(_curve(made, notes, labels), calibration, error / len(made))


def _without_floor(note: Note, run_floor: float) -> tuple[Note, list[float]]:
    """Take each uncertain site's likeliest reading, where low confidence is all that held it back.

    "Leave it" is never listed, and has what the candidates leave over. The list is its confidence where it wins.
    """
    spans, held, left = list(note.expansions), [], []
    for site in note.uncertain:
        leave = 1 - sum(candidate.confidence for candidate in site.candidates)
        if not site.candidates or (best := site.candidates[0]).confidence >= run_floor:
            held.append(site)
        elif leave > best.confidence:
            left.append(leave)
        else:
            spans.append(Expansion(site.start, site.end, site.abbreviation, best.expansion, best.confidence))
    return Note(note.text, tuple(sorted(spans, key=lambda span: span.start)), tuple(held)), left


def _curve(
    made: Sequence[tuple[float, bool, bool]], notes: Sequence[tuple[float, bool, bool]], labels: int
) -> tuple[CoveragePoint, ...]:
    site_table, note_table = np.array(made), np.array(notes)
    points = []
    for floor in FLOORS:
        kept, unflagged = (table[table[:, 0] >= floor, 1:] for table in (site_table, note_table))
        right, detected = kept.sum(axis=0).tolist()
        with_wrong, with_error = unflagged.sum(axis=0).tolist()
        points.append(
            CoveragePoint(
                floor,
                coverage=fraction(detected, labels),
                total_accuracy=fraction(right, labels),
                wrong_rate=fraction(len(kept) - right, len(kept)),
                unflagged_notes=fraction(len(unflagged), len(notes)),
                unflagged_with_wrong=fraction(with_wrong, len(unflagged)),
                unflagged_with_error=fraction(with_error, len(unflagged)),
            )
        )
    return tuple(points)


def _calibration(made: Sequence[tuple[float, bool, bool]]) -> tuple[CalibrationBin, ...]:
    bins: list[list[tuple[float, bool]]] = [[] for _ in BIN_EDGES[1:]]
    for confidence, right, _ in made:
        bins[bisect_right(BIN_EDGES[1:-1], confidence)].append((confidence, right))
    return tuple(
        CalibrationBin(low, high, len(members), *np.mean(members, axis=0).tolist())
        for (low, high), members in zip(pairwise(BIN_EDGES), bins, strict=True)
        if members
    )
