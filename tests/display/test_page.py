from expander.display.page import render_page
from expander.records.note import Candidate, Expansion, Note, Uncertain
from expander.records.splice import splice

MARKUP = '</div><script>document.title = "run"</script><img src="x.png"> & "quoted"'
NOTE = splice(
    Note(
        "\n  400mg for ms\n" + MARKUP,
        (Expansion(6, 8, "mg", "milligrams", 0.874),),
        (Uncertain(13, 15, "ms", (Candidate("<b>mitral</b> stenosis", 0.5), Candidate("morphine", 0.3))),),
    )
)


def show(page, *notes):
    page.set_content("".join(render_page(notes)))


def test_reading_the_page_by_keyboard_mouse_and_on_paper(page):
    requests = []
    page.on("request", requests.append)
    show(page, (MARKUP, NOTE))
    shown, tip = page.locator(".note:visible"), page.locator(".tip:visible")

    assert shown.inner_text() == NOTE.expanded_text
    assert page.locator("h2").inner_text() == MARKUP
    assert page.locator("script, img").count() == 0
    assert page.locator("dd").inner_text() == "<b>mitral</b> stenosis (50%) or morphine (30%)"
    assert tip.count() == 0

    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    assert shown.inner_text() == NOTE.text
    page.keyboard.press("ArrowRight")
    assert shown.count() == 2
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Tab")
    assert tip.inner_text() == "mg → milligrams\nconfidence 87%"
    page.keyboard.press("Tab")
    assert "<b>mitral</b> stenosis 50%" in tip.inner_text()

    page.locator("h1").click()
    shown.locator("mark").first.hover()
    assert "87%" in tip.inner_text()

    page.emulate_media(media="print")
    assert page.locator("label:visible, .tip:visible").count() == 0
    assert "mg" in shown.locator("mark").first.evaluate("mark => getComputedStyle(mark, '::after').content")
    assert requests == []


def test_a_phone_needs_no_sideways_scrolling_and_tips_stay_in_view(page):
    page.set_viewport_size({"width": 320, "height": 480})
    spans = tuple(Expansion(3 * n, 3 * n + 2, "pt", "physical therapy", 0.9) for n in range(40))
    show(page, ("", splice(Note("pt " * 40 + "x" * 200, spans))))
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    for mark in page.locator(".expanded mark").all()[::7]:
        mark.focus()
        box = mark.locator(".tip").bounding_box()
        assert 0 <= box["x"] <= 320 - box["width"]
        assert 0 <= box["y"] <= 480 - box["height"]


def test_a_notebook_shows_the_result(page):
    page.set_content(NOTE._repr_html_())
    assert page.locator("div").inner_text() == NOTE.expanded_text
    assert page.locator("span").first.get_attribute("title") == "mg (confidence 87%)"
    assert page.locator("script, img").count() == 0
