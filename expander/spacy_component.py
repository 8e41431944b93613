"""A spaCy component: `nlp.add_pipe("expander")`. It changes no token, so other components are not disturbed.

spaCy imports this module whenever it builds a pipeline, so the model is loaded only at the first text.
"""

import os
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import msgspec

from expander.errors import InputError, require_extra
from expander.records.note import ExpandedNote

require_extra("spacy", "spacy")

from spacy.language import Language  # noqa: E402
from spacy.tokens import Doc, Span  # noqa: E402

if TYPE_CHECKING:
    from expander import Expander


@Language.factory("expander")
class ExpanderComponent:
    """Its settings, given to `add_pipe` as `config`, are `Expander`'s."""

    def __init__(
        self,
        nlp: Language,
        name: str,
        model: str | None = None,
        dictionary: str | None = None,
        min_confidence: float | None = None,
        method: str | None = None,
        rewrite: bool = False,
        beams: int | None = None,
        threshold: float | None = None,
        rounds: int | None = None,
    ) -> None:
        self.name = name
        self._arguments: dict[str, Any] = {
            "model": model,
            "dictionary": dictionary,
            "min_confidence": min_confidence,
            "method": method,
            "rewrite": rewrite,
            "beams": beams,
            "threshold": threshold,
            "rounds": rounds,
        }
        self._loaded: tuple[int, Expander] | None = None
        _add_extensions()

    def __call__(self, doc: Doc) -> Doc:
        return _annotate(doc, self._expander().expand(doc.text))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 0) -> Iterator[Doc]:
        """`batch_size` is ignored: the expander batches by length."""
        waiting: deque[Doc] = deque()

        def texts() -> Iterator[str]:
            for doc in docs:
                waiting.append(doc)
                yield doc.text

        for note in self._expander().expand_many(texts()):
            yield _annotate(waiting.popleft(), note)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_loaded": None}

    def _expander(self) -> "Expander":
        if self._loaded is None:
            from expander import Expander

            _add_extensions()  # a process that unpickled this component has none yet
            self._loaded = os.getpid(), Expander(**self._arguments)
        process, expander = self._loaded
        if process != os.getpid():  # it would hang
            raise InputError("the expander cannot be forked once it has run; use nlp.pipe without n_process")
        return expander


def _annotate(doc: Doc, note: ExpandedNote) -> Doc:
    doc._.expanded_text = note.expanded_text
    for group, sites in (("expansions", note.expansions), ("uncertain", note.uncertain)):
        doc._.set(group, msgspec.to_builtins(sites))  # plain values, so that DocBin can store them
        # Several sites can share a token, as in "q4h".
        spans = (doc.char_span(site.start, site.end, alignment_mode="expand") for site in sites)
        doc.spans[group] = list({(span.start, span.end): span for span in spans if span is not None}.values())
    return doc


def _add_extensions() -> None:
    for name, default in (("expanded_text", None), ("expansions", ()), ("uncertain", ())):
        Doc.set_extension(name, default=default, force=True)
    Span.set_extension("expansion", getter=_expansion, force=True)
    Span.set_extension("expansion_confidence", getter=_confidence, force=True)
    Span.set_extension("candidates", getter=_candidates, force=True)


def _overlapping(span: Span, group: str) -> list[dict[str, Any]]:
    sites = span.doc._.get(group)
    first = bisect_right(sites, span.start_char, key=itemgetter("end"))
    return list(sites[first : bisect_left(sites, span.end_char, key=itemgetter("start"))])


def _expansion(span: Span) -> str | None:
    """Any span as it reads in the expanded text, or None if nothing in it was expanded."""
    sites = _overlapping(span, "expansions")
    if not sites:
        return None
    text, first, last = span.doc._.expanded_text, sites[0], sites[-1]
    before = span.text[: max(0, first["start"] - span.start_char)]
    after = span.text[last["end"] - span.start_char :]
    # Splicing may have put a space on either side: "400mg" reads "400 milligrams".
    start = first["expanded_start"] - len(before) - (not text.endswith(before, 0, first["expanded_start"]))
    end = last["expanded_end"] + len(after) + (not text.startswith(after, last["expanded_end"]))
    return str(text[start:end])


def _confidence(span: Span) -> float | None:
    return min((site["confidence"] for site in _overlapping(span, "expansions")), default=None)


def _candidates(span: Span) -> list[dict[str, Any]]:
    return [candidate for site in _overlapping(span, "uncertain") for candidate in site["candidates"]]
