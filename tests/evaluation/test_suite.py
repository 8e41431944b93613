"""The bundled model's score on the project's own suite must not drop."""

import re
from pathlib import Path

import pytest

from expander.evaluation.gold import load_gold
from expander.evaluation.result import evaluate
from expander.evaluation.running import run_model
from expander.evaluation.summary import as_text, gate_failures
from expander.records.markup import parse_markup
from expander.records.splice import splice

# Tighten these whenever the bundled model or dictionary improves.
MIN_TOTAL_ACCURACY = 0.966
MAX_WRONG_RATE = 0.014

SHORTHAND_WORDS = 8
WRITTEN_OUT_WORDS = 16  # one stock abbreviation can fill six
ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def suite():
    return load_gold(ROOT / "eval" / "suite.txt")


def test_the_bundled_model_keeps_its_score(suite):
    from expander import Expander

    result = evaluate(suite, run_model(Expander(), suite))
    assert result.counts["notes"] >= 250
    assert not gate_failures(result, MIN_TOTAL_ACCURACY, MAX_WRONG_RATE), as_text(result, with_errors=True)


@pytest.mark.parametrize(("name", "least"), [("added.txt", 0.82), ("usual.txt", 0.96)])
def test_senses_that_were_never_trained_on_are_told_from_the_bundled_ones(name, least):
    from expander import Expander

    folder = ROOT / "eval" / "added_senses"
    gold = load_gold(folder / name)
    expander = Expander(dictionary=folder / "dictionary.tsv", min_confidence=0)
    assert evaluate(gold, run_model(expander, gold)).total_accuracy >= least


def phrases(note):
    """Each run of words in the note, as shorthand and written out. A short note is one run."""
    for text, length in ((note.text, SHORTHAND_WORDS), (splice(note).expanded_text, WRITTEN_OUT_WORDS)):
        words = re.findall(r"\w+", text.lower())
        for start in range(max(1, len(words) - length + 1)):
            yield " ".join(words[start : start + length])


def test_no_training_text_overlaps_the_suite(suite):
    held_out = {phrase for each in suite.notes for phrase in phrases(each.note)}
    files = sorted((ROOT / "data").rglob("*.txt"))
    overlaps = [
        f"{path.name}, line {number}: {min(shared)}"
        for path in files
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1)
        if (shared := held_out.intersection(phrases(parse_markup(line.replace(r"\n", "\n")))))
    ]
    assert files
    assert not overlaps
