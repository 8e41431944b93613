"""Results as HTML."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from expander.display.pieces import expanded_pieces, original_pieces
from expander.display.wording import describe_readings, list_readings, percent
from expander.records.note import ExpandedNote, Uncertain

if TYPE_CHECKING:
    from jinja2 import Environment


def render_page(notes: Iterable[tuple[str, ExpandedNote]]) -> Iterator[str]:
    """One self-contained page, a piece at a time, from notes and their headings (which may be empty)."""
    return _templates().get_template("page.html").generate(notes=notes)


def render_inline(note: ExpandedNote) -> str:
    """A fragment for a notebook, which may strip style sheets."""
    return _templates().get_template("inline.html").render(note=note)


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader("expander.display"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    for function in (expanded_pieces, original_pieces, describe_readings, list_readings, percent):
        templates.filters[function.__name__] = function
    templates.tests["uncertain"] = lambda site: isinstance(site, Uncertain)
    return templates
