"""Two runs on the same notes: what changed, and whether chance explains it."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from expander.evaluation.judging import Judgement
from expander.evaluation.metrics import DRAWS_AT_ONCE, Counts, ratios

PERMUTATIONS = 10_000
SIGNIFICANCE_LEVEL = 0.05
_BETTER_DIRECTION = {"total_accuracy": 1, "wrong_rate": -1}


class Difference(Struct, frozen=True):
    """This run's score less the other's."""

    difference: float | None
    p_value: float | None
    significantly_better: bool = False
    significantly_worse: bool = False


def paired_test(judged: Sequence[Sequence[Judgement]], other: Sequence[Sequence[Judgement]]) -> dict[str, Difference]:
    """A two-sided permutation test that swaps whole notes, since a note's sites are not independent."""
    ours, theirs = (np.array([Counts.of(each) for each in run], dtype=np.float64) for run in (judged, other))
    changes = sorted(Counter(map(tuple, theirs - ours)).items())
    rows, frequencies = (np.array(column) for column in zip(*changes, strict=True))
    random, shape = np.random.default_rng(0), (DRAWS_AT_ONCE, len(changes))
    swaps = (random.binomial(frequencies, 0.5, shape) for _ in range(PERMUTATIONS // DRAWS_AT_ONCE))
    moved = np.vstack([np.zeros(ours.shape[1]), *(swap @ rows for swap in swaps)])  # first, no swap at all
    differences = {}
    for name, direction in _BETTER_DIRECTION.items():
        gaps = ratios(name, ours.sum(axis=0) + moved) - ratios(name, theirs.sum(axis=0) - moved)
        observed = float(gaps[0])
        if np.isnan(observed):
            differences[name] = Difference(None, None)
            continue
        p_value = float(np.mean(np.abs(gaps[~np.isnan(gaps)]) >= abs(observed) - 1e-12))
        gain = direction * observed * (p_value < SIGNIFICANCE_LEVEL)
        differences[name] = Difference(observed, p_value, gain > 0, gain < 0)
    return differences


def new_errors(judgements: Sequence[Judgement], other: Sequence[Judgement]) -> list[Judgement]:
    """One note's errors at sites where the other run made none."""
    known = {each.start for each in other if each.is_error}
    return [each for each in judgements if each.is_error and each.start not in known]
