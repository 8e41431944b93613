from msgspec.structs import replace

from expander.evaluation.records import Gold, GoldNote, Run
from expander.evaluation.report import write_report
from expander.evaluation.result import evaluate
from expander.records.markup import parse_markup
from expander.records.note import Note

MARKUP = "<b id=bold>K<3.5</b> &amp;"


def confident(marked):
    note = parse_markup(marked)
    return replace(note, expansions=tuple(replace(span, confidence=0.8) for span in note.expansions))


def test_the_page_shows_each_error_as_text_and_loads_nothing(page, tmp_path):
    labels = parse_markup(f"{MARKUP} {{pt|patient}} has {{cp|chest pain}} and {{sob|short of breath}} in bed")
    predicted = confident(f"{MARKUP} {{pt|patient}} has {{cp|{MARKUP}}} and sob {{in|inch}} bed")
    gold = Gold(MARKUP, (GoldNote(MARKUP, labels, source=MARKUP),), from_review=True)
    other = Run(MARKUP, [labels])
    path = tmp_path / "report.html"
    write_report(path, evaluate(gold, Run(MARKUP, [predicted]), against=other, second_labels=other))
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())

    assert requests == [path.as_uri()]
    assert page.locator("#bold").count() == 0
    assert page.locator("#wrong .context").inner_text() == labels.text
    assert [page.inner_text(f"#{kind} mark") for kind in ("wrong", "missed", "spurious")] == ["cp", "sob", "in"]
    assert page.locator("#headline tbody tr").first.locator("td").all_inner_texts()[::2] == ["33.3%", "100.0%"]
    assert "flatters" in page.inner_text(".caveat")
    assert [svg.bounding_box()["width"] > 200 for svg in page.locator("figure svg").all()] == [True] * 3
    page.set_viewport_size({"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_a_page_with_nothing_to_count_says_undefined(page, tmp_path):
    path = tmp_path / "report.html"
    write_report(path, evaluate(Gold("gold", (GoldNote("1", Note("well")),)), Run("run", [Note("well")])))
    page.goto(path.as_uri())
    assert set(page.locator("#headline td").all_inner_texts()) == {"undefined"}
