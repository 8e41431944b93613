import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from expander.evaluation.metrics import RATIOS
from expander.evaluation.records import Gold, GoldNote, Run
from expander.evaluation.result import evaluate
from expander.records.markup import parse_markup
from expander.records.note import Candidate, Expansion, Note, Uncertain

LABEL = "{cp|chest pain}"
RIGHT, WRONG, MISSED = LABEL, "{cp|cerebral palsy}", "cp"


def gold_of(*lines):
    return Gold("gold", tuple(GoldNote(str(n), parse_markup(line)) for n, line in enumerate(lines)))


def run_of(*lines):
    return Run("run", [parse_markup(line) for line in lines])


def test_every_score_on_a_case_worked_by_hand():
    result = evaluate(
        gold_of("{pt|patient} {pt|patient} {po|by mouth=orally} {cp|chest pain} {ra|room air}", "{it|} {us|} in"),
        run_of("{pt|patient} {pt|patient} {po|orally} {cp|cerebral palsy} ra", "it {us|ultrasound} {in|inch}"),
    )
    assert result.detection_recall == 4 / 5
    assert result.detection_precision == 4 / 6
    assert result.detection_f1 == 8 / 11
    assert result.expansion_accuracy == 3 / 4
    assert result.total_accuracy == 3 / 5
    assert result.strict_expansion_accuracy == 2 / 4
    assert result.strict_total_accuracy == 2 / 5
    assert result.site_accuracy == 4 / 7
    assert result.mean_sense_accuracy == 2 / 4
    assert result.wrong_rate == 3 / 6
    assert [error.abbreviation for error in result.errors] == ["cp", "ra", "us", "in"]
    assert (result.by_abbreviation[-1].name, result.by_abbreviation[-1].errors) == ("it", 0)


def test_a_ratio_of_nothing_is_undefined():
    result = evaluate(gold_of(LABEL), run_of(MISSED), against=run_of(MISSED))
    assert result.total_accuracy == 0
    assert result.wrong_rate is result.detection_precision is result.intervals["wrong_rate"] is None
    assert result.comparison.differences["wrong_rate"].p_value is None
    assert evaluate(gold_of("well"), run_of("well")).mean_sense_accuracy is None


@given(st.lists(st.lists(st.sampled_from([RIGHT, WRONG, MISSED]), min_size=1), min_size=1, max_size=8))
def test_scores_are_consistent_and_ignore_the_order_of_notes(notes):
    def scored(notes):
        return evaluate(gold_of(*(" ".join([LABEL] * len(n)) for n in notes)), run_of(*map(" ".join, notes)))

    result = scored(notes)
    assert result.total_accuracy == pytest.approx(result.detection_recall * (result.expansion_accuracy or 0))
    assert result.intervals == scored(notes[::-1]).intervals
    for name in RATIOS:
        if (value := getattr(result, name)) is not None:
            assert 0 <= result.intervals[name][0] <= value <= result.intervals[name][1] <= 1


def test_the_interval_matches_the_binomial_and_resamples_whole_notes():
    answers = [RIGHT] * 320 + [WRONG] * 80
    margin = 1.96 * math.sqrt(0.8 * 0.2 / 400)
    for copies in (1, 5):  # five copies in one note are no more evidence than one
        gold, run = gold_of(*[f"{LABEL} " * copies] * 400), run_of(*(f"{each} " * copies for each in answers))
        assert evaluate(gold, run).intervals["total_accuracy"] == pytest.approx((0.8 - margin, 0.8 + margin), abs=0.006)


@pytest.mark.parametrize(("fixed", "broken", "regressed"), [(1, 9, True), (9, 1, False), (2, 5, False), (0, 0, False)])
def test_the_paired_test_matches_the_exact_sign_test(fixed, broken, regressed):
    ours = run_of(*[RIGHT] * fixed, *[WRONG] * broken, RIGHT, WRONG)
    theirs = run_of(*[WRONG] * fixed, *[RIGHT] * broken, RIGHT, WRONG)
    comparison = evaluate(gold_of(*[LABEL] * len(ours.notes)), ours, against=theirs).comparison
    changed = fixed + broken
    exact = min(1, 2 * sum(math.comb(changed, k) for k in range(min(fixed, broken) + 1)) / 2**changed)
    assert comparison.differences["total_accuracy"].p_value == pytest.approx(exact, abs=0.015)
    assert (len(comparison.fixed), len(comparison.broken), comparison.regressed) == (fixed, broken, regressed)


def test_turning_misses_into_wrong_meanings_is_a_regression():
    gold = gold_of(*[f"{LABEL} {LABEL}"] * 10)
    comparison = evaluate(gold, run_of(*[f"{RIGHT} {WRONG}"] * 10), against=run_of(*[f"{RIGHT} cp"] * 10)).comparison
    assert comparison.differences["total_accuracy"].difference == 0
    assert comparison.regressed


def test_a_score_as_a_share_of_agreement():
    second = run_of(RIGHT, RIGHT, RIGHT, WRONG)
    result = evaluate(gold_of(*[LABEL] * 4), run_of(RIGHT, RIGHT, MISSED, MISSED), second_labels=second)
    assert (result.agreement.total_accuracy, result.agreement.share_of_agreement) == (0.75, 2 / 3)


def test_coverage_and_calibration_reach_under_the_floor_of_the_run():
    def sure(expansion, confidence):
        return Note("cp", (Expansion(0, 2, "cp", expansion, confidence),))

    def unsure(*candidates):
        return Note("cp", (), (Uncertain(0, 2, "cp", candidates),))

    notes = [
        sure("chest pain", 1.0),
        sure("cerebral palsy", 0.75),
        unsure(Candidate("chest pain", 0.6)),
        unsure(Candidate("chest pain", 0.99)),  # held back at any floor
        unsure(),
    ]
    gold = gold_of(*[LABEL] * 5)
    confidence = evaluate(gold, Run("run", notes)).confidence
    at = {point.floor: point for point in confidence.curve}
    assert [at[floor].coverage for floor in (0, 0.7, 0.9)] == [3 / 5, 2 / 5, 1 / 5]
    assert [at[floor].wrong_rate for floor in (0, 0.7, 0.9)] == [1 / 3, 1 / 2, 0]
    assert (at[0.7].unflagged_notes, at[0.7].unflagged_with_wrong) == (2 / 5, 1 / 2)
    assert confidence.expected_calibration_error == pytest.approx((0 + 0.75 + 0.4) / 3)
    notes[0] = replace(notes[0], expansions=parse_markup(RIGHT).expansions)
    assert evaluate(gold, Run("run", notes)).confidence is None


def test_a_site_that_was_likeliest_to_be_left_is_left_under_the_floor():
    notes = [
        Note("cp", (Expansion(0, 2, "cp", "chest pain", 0.95),)),
        Note("cp", (), (Uncertain(0, 2, "cp", (Candidate("cerebral palsy", 0.35),)),)),
    ]
    at = {point.floor: point for point in evaluate(gold_of(LABEL, LABEL), Run("run", notes)).confidence.curve}
    assert (at[0].coverage, at[0].wrong_rate) == (1 / 2, 0)
    assert (at[0.6].unflagged_notes, at[0.6].unflagged_with_error, at[0.7].unflagged_notes) == (1, 1 / 2, 1 / 2)
