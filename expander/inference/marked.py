"""The marked format: a sentinel before each site, and a choice among that site's senses."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache

from expander.dictionary.senses import Dictionary
from expander.dictionary.sites import UNLISTED, Site, scan
from expander.inference.batching import Query, Search
from expander.inference.loop import refine
from expander.inference.marking import Marker
from expander.inference.runtime import Runtime
from expander.inference.sense_search import PLAN, Fork, search_senses, sense_tree
from expander.inference.settings import Method, Settings
from expander.inference.verdicts import Verdict
from expander.inference.windows import cut_windows
from expander.records.note import LEAVE, Candidate


class MarkedFormat:
    def __init__(self, runtime: Runtime, marker: Marker, dictionary: Dictionary, settings: Settings) -> None:
        self.runtime = runtime
        self.marker = marker
        self.dictionary = dictionary
        self.settings = settings
        self._tree = lru_cache(maxsize=1 << 14)(self._build_tree)

    def judge(self, texts: Sequence[str]) -> list[Iterator[Verdict]]:
        drafts = [_Draft(text, self) for text in texts]
        refine(drafts, self.runtime, PLAN, self.settings.rounds)
        return [draft.verdicts() for draft in drafts]

    def tree(self, site: Site) -> Fork | tuple[str, ...]:
        # The model would leave any form that it has never seen, so a user's own is taken at its word.
        known = site.entry.also_a_word or not all(sense.from_user for sense in site.entry.senses)
        may_leave = known and not site.defined and not site.contested
        return self._tree((*site.entry.expansions, LEAVE) if may_leave else site.entry.expansions)

    def _build_tree(self, expansions: tuple[str, ...]) -> Fork | tuple[str, ...]:
        return sense_tree([(expansion, self.marker.plain(expansion)) for expansion in expansions])


class _Draft:
    """A note in which some sites are written out, for the model's eyes only, and the rest are open."""

    def __init__(self, text: str, marked: MarkedFormat) -> None:
        self.text = text
        self.format = marked
        self.all_sites = list(scan(text, marked.dictionary))
        self.sites = [site for site in self.all_sites if site.entry is not UNLISTED]
        self.candidates: list[Sequence[Candidate]] = [()] * len(self.sites)
        self.written: list[str | None] = [None] * len(self.sites)
        self.open = []
        for index, site in enumerate(self.sites):
            tree = marked.tree(site)
            if isinstance(tree, Fork):
                self.open.append(index)
            else:
                self.candidates[index] = [Candidate(expansion, 1 / len(tree)) for expansion in tree]
                self.written[index] = tree[0] if site.defined else None

    def queries(self) -> Iterator[Query]:
        if not self.open:
            return
        marker = self.format.marker
        marked = marker.mark(self.text, self.sites, self.written)
        unwritten = (index for index, written in enumerate(self.written) if not written)
        place_of = dict(zip(unwritten, marked.marks, strict=True))
        places = [place_of[index] for index in self.open]
        for window in cut_windows(places, len(marked.tokens)):
            tokens = marker.number(marked.tokens[window.start : window.end])
            yield Query(tokens, [self._search(self.open[n], tokens[places[n] - window.start]) for n in window.owned])

    def revise(self) -> bool:
        settings = self.format.settings
        needed = math.exp(settings.threshold) if settings.method is Method.ELICITIVE else 0.0
        doubtful, changed = [], False
        for index in self.open:
            best = self.candidates[index][0]
            if best.confidence < needed or self.sites[index].contested:
                doubtful.append(index)
            elif best.expansion != LEAVE:
                self.written[index], changed = best.expansion, True
            elif settings.method is Method.ITERATIVE:
                doubtful.append(index)
        self.open = doubtful
        return changed and bool(doubtful)

    def verdicts(self) -> Iterator[Verdict]:
        candidates = iter(self.candidates)
        return ((site, () if site.entry is UNLISTED else next(candidates)) for site in self.all_sites)

    def _search(self, index: int, sentinel: int) -> Search:
        tree = self.format.tree(self.sites[index])
        assert isinstance(tree, Fork)
        beams, embedding = self.format.settings.beams, self.format.runtime.output_embedding
        self.candidates[index] = yield from search_senses(tree, sentinel, beams, embedding)
