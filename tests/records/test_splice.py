import pytest

from expander.records.markup import parse_markup
from expander.records.splice import splice


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("gave 400{mg|milligrams}.", "gave 400 milligrams."),
        ("{w/|with}fever{&|and}rash", "with fever and rash"),
        ("{p/|after}{vax|vaccine} {x|for}48{hr|hours}", "after vaccine for 48 hours"),
        ("{HTN|hypertension}/{DM|diabetes}", "Hypertension/diabetes"),
        (
            "Well. {Pt|patient} left. {pt|patient} rang\n- {SOB|short of breath}",
            "Well. Patient left. patient rang\n- Short of breath",
        ),
        ("Plan: {CXR|chest x-ray}", "Plan: chest x-ray"),
        ("{ABG|pH and gases} drawn", "pH and gases drawn"),
        ("Take {b.i.d.|twice a day} Call us.", "Take twice a day. Call us."),
        ("Take {b.i.d.|twice a day}", "Take twice a day."),
        ("Take {b.i.d.|twice a day}\r\nCall", "Take twice a day.\r\nCall"),
        ("Take {p.o.|by mouth} {BID|twice a day}", "Take by mouth twice a day"),
        ("Take {p.o.|by mouth} {b.i.d.|twice a day}, with food", "Take by mouth twice a day, with food"),
        ("1. Aspirin {q.d.|daily} 2. Statin", "1. Aspirin daily. 2. Statin"),
        (
            "{Pt|patient}. slept {approx|approximately}. 3 {hr|hours}., then woke",
            "Patient slept approximately 3 hours, then woke",
        ),
        ("no {sob|dyspnea}. pain told to {pt|patient}. ok", "no dyspnea. pain told to patient. ok"),
        ("45 {y.o.|year old} {M|male}, {h.o.|history of} Crohn's", "45 year old male, history of Crohn's"),
        ("{Hx|history}. of asthma {vs|versus}. {CHF|heart failure}", "History of asthma versus heart failure"),
        ("mild {MR|regurgitation}. {EF|ejection fraction} 55%", "mild regurgitation. Ejection fraction 55%"),
        ("He is 45 {y.o.|year old} Takes {PO|oral}. No pain", "He is 45 year old. Takes oral. No pain"),
        ("{all|} fine", "all fine"),
    ],
)
def test_splice(marked, expected):
    result = splice(parse_markup(marked))
    assert result.expanded_text == expected
    for span in result.expansions:
        assert result.text[span.start : span.end] == span.abbreviation
        assert expected[span.expanded_start : span.expanded_end] == span.expansion
