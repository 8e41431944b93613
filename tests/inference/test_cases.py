"""Small hard inputs, with default settings."""

from pathlib import Path

import pytest

from expander.evaluation.wording import same_wording
from expander.records.markup import parse_marked_line

LINES = Path(__file__).with_name("cases.txt").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("line", [line for line in LINES if parse_marked_line(line)])
def test_exactly_the_marked_forms_are_expanded(expander, line):
    case = parse_marked_line(line)
    result = expander.expand(case.text)
    assert [(span.start, span.abbreviation) for span in result.expansions] == [
        (label.start, label.abbreviation) for label in case.expansions
    ]
    for span, label in zip(result.expansions, case.expansions, strict=True):
        assert any(same_wording(span.expansion, wording) for wording in (label.expansion, *label.other_wordings))
