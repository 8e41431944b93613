"""The scores. Counts are taken once a note, so resampling notes is only a weighted sum."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from expander.evaluation.judging import Judgement, Outcome
from expander.evaluation.wording import canonical

RESAMPLES = 2000
DRAWS_AT_ONCE = 100
"""Bounds memory when few notes have the same counts."""
Interval = tuple[float, float]
Floats = NDArray[np.float64]


class Counts(NamedTuple):
    right: int = 0
    wrong: int = 0
    missed: int = 0
    spurious: int = 0
    strictly_right: int = 0
    left: int = 0
    """Labels that say "leave it", and were left."""
    not_left: int = 0
    """Those that were not; they are among the spurious."""

    @classmethod
    def of(cls, judgements: Iterable[Judgement]) -> "Counts":
        return _count(tuple(map(_WHAT_COUNTS, judgements)))

    @property
    def abbreviations(self) -> int:
        return self.right + self.wrong + self.missed


_WHAT_COUNTS = attrgetter("outcome", "strictly_right", "labelled")


@lru_cache(maxsize=4096)  # short notes repeat a few patterns
def _count(sites: tuple[tuple[Outcome, bool, bool], ...]) -> Counts:
    return Counts(
        **Counter(outcome.value for outcome, _, _ in sites),
        strictly_right=sum(strictly for _, strictly, _ in sites),
        not_left=sum(labelled and outcome is Outcome.SPURIOUS for outcome, _, labelled in sites),
    )


def _sum_of(*names: str) -> Floats:
    return np.array([names.count(field) for field in Counts._fields], dtype=np.float64)


_DETECTED = _sum_of("right", "wrong")
_LABELLED = _DETECTED + _sum_of("missed")
_MADE = _DETECTED + _sum_of("spurious")
RATIOS: dict[str, tuple[Floats, Floats]] = {
    "detection_recall": (_DETECTED, _LABELLED),
    "detection_precision": (_DETECTED, _MADE),
    "detection_f1": (2 * _DETECTED, _LABELLED + _MADE),
    "expansion_accuracy": (_sum_of("right"), _DETECTED),
    "total_accuracy": (_sum_of("right"), _LABELLED),
    "strict_expansion_accuracy": (_sum_of("strictly_right"), _DETECTED),
    "strict_total_accuracy": (_sum_of("strictly_right"), _LABELLED),
    "site_accuracy": (_sum_of("right", "left"), _LABELLED + _sum_of("left", "not_left")),
    "wrong_rate": (_sum_of("wrong", "spurious"), _MADE),
}
"""Each score's numerator and denominator, as weights on the fields of `Counts`."""


class Scores(Struct, frozen=True, kw_only=True):
    """Fractions, or None where nothing was there to count."""

    detection_recall: float | None
    detection_precision: float | None
    detection_f1: float | None
    expansion_accuracy: float | None
    total_accuracy: float | None
    strict_expansion_accuracy: float | None
    strict_total_accuracy: float | None
    site_accuracy: float | None
    mean_sense_accuracy: float | None
    wrong_rate: float | None
    intervals: dict[str, Interval | None]
    """95% percentile bootstrap intervals."""
    counts: dict[str, int]


def score(judged: Sequence[Sequence[Judgement]]) -> Scores:
    """The scores of a set of notes, from each note's judgements."""
    rows, resampled = _resample(Counter(map(Counts.of, judged)), len(Counts._fields))
    total = Counts(*map(int, rows))
    values = {name: metric(name, total) for name in RATIOS}
    intervals = {name: _interval(ratios(name, resampled)) for name in RATIOS}
    values["mean_sense_accuracy"], intervals["mean_sense_accuracy"] = _mean_over_senses(judged)
    counts = {"notes": len(judged), "abbreviations": total.abbreviations} | total._asdict()
    return Scores(**values, intervals=intervals, counts=counts)


def fraction(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def metric(name: str, counts: Counts) -> float | None:
    """
    >>> metric("wrong_rate", Counts(right=6, wrong=1, spurious=1)), metric("wrong_rate", Counts(missed=2))
    (0.25, None)
    """
    numerator, denominator = RATIOS[name]
    return fraction(float(numerator @ counts), float(denominator @ counts))


def ratios(name: str, counts: Floats) -> Floats:
    """A score for each row of counts; NaN where it is undefined."""
    numerator, denominator = RATIOS[name]
    with np.errstate(invalid="ignore"):
        return (counts @ numerator) / (counts @ denominator)


def _mean_over_senses(judged: Sequence[Sequence[Judgement]]) -> tuple[float | None, Interval | None]:
    senses = defaultdict(list)
    for judgements in judged:
        for judgement in judgements:
            if judgement.expected:
                sense = fold_abbreviation(judgement.abbreviation), canonical(judgement.expected)
                senses[sense].append(judgement.outcome is Outcome.RIGHT)
    if not senses:
        return None, None
    total, resampled = _resample(Counter((sum(hits) / len(hits),) for hits in senses.values()), 1)
    return float(total[0]) / len(senses), _interval(resampled[:, 0] / len(senses))


def fold_abbreviation(written: str) -> str:
    """The name under which "U.S." and "us" are counted together."""
    return written.lower().replace(".", "") or written


def _resample(frequencies: Counter[Counts] | Counter[tuple[float]], width: int) -> tuple[Floats, Floats]:
    """The sum of some rows, and its bootstrap replicates. Equal rows are drawn together."""
    distinct = sorted(frequencies.items())  # so that the order of the notes has no effect
    rows = np.array([row for row, _ in distinct], dtype=np.float64).reshape(-1, width)
    weights = np.array([frequency for _, frequency in distinct])
    if not distinct:
        return np.zeros(width), rows
    random, size = np.random.default_rng(0), weights.sum()
    draws = (random.multinomial(size, weights / size, DRAWS_AT_ONCE) for _ in range(RESAMPLES // DRAWS_AT_ONCE))
    return weights @ rows, np.vstack([draw @ rows for draw in draws])


def _interval(replicates: Floats) -> Interval | None:
    defined = replicates[~np.isnan(replicates)]
    if not len(defined):
        return None
    low, high = np.percentile(defined, [2.5, 97.5])
    return float(low), float(high)
