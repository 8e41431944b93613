"""The marked format: a sentinel before each site, and a choice among that site's senses."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache

from expander.dictionary.senses import Dictionary
from expander.dictionary.sites import UNLISTED, Site, scan
from expander.inference.added_senses import added_odds, lift
from expander.inference.batching import Query, Search
from expander.inference.decoding import run_searches
from expander.inference.loop import refine
from expander.inference.marking import MARK, Marker, as_shown
from expander.inference.runtime import Runtime
from expander.inference.sense_search import PLAN, Fork, search_senses, sense_tree
from expander.inference.settings import Method, Settings
from expander.inference.verdicts import Verdict
from expander.inference.windows import Need, cut_windows
from expander.records.note import LEAVE, Candidate
from expander.t5.vocabulary import END

# Tokens that a site is sure to see on each side. Most are settled by their neighbours, so only the doubtful
# ones are shown more. A form with one sense is asked about only in case it is a name.
_GLANCE = 3
_FIRST_LOOK = 10
_SECOND_LOOK = 32
_SITE_TOKENS = 4
# Training text has every such form as a word more often than notes do, so "leave it" is a little too likely.
_WORD_BIAS = -1.5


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

    def tree(self, text: str, site: Site) -> Fork | tuple[str, ...]:
        if site.defined or site.contested:  # the model would only repeat what the letters say
            return site.entry.expansions
        expansions = (*site.entry.expansions, LEAVE) if _may_leave(text, site) else site.entry.expansions
        odds = added_odds(site)
        return self._tree(expansions, site.entry.also_a_word, odds, as_shown(text, site) if odds else "")

    def _build_tree(
        self, expansions: tuple[str, ...], also_a_word: bool, odds: tuple[tuple[str, float], ...], form: str
    ) -> Fork | tuple[str, ...]:
        tree = sense_tree([(expansion, self.marker.plain(expansion)) for expansion in expansions])
        if also_a_word and isinstance(tree, Fork):
            tree.biases[tree.tokens.index(END)] = _WORD_BIAS
        if odds and isinstance(tree, Fork):
            bare = self.marker.number([MARK, *self.marker.vocabulary.encode(form)[:_SECOND_LOOK]])
            search = lift(tree, dict(odds), bare[0], self.runtime.output_embedding)
            run_searches([Query(bare, [search])], self.runtime, PLAN)
        return tree


def _may_leave(text: str, site: Site) -> bool:
    """Whether "leave it" is a candidate. Almost any form can be someone's name or initials."""
    if site.entry.also_a_word:
        return True
    # Not so in "45yom". And the model would leave a user's own form, only for never having seen it.
    return not (text[site.start - 1 : site.start].isdigit() or all(sense.from_user for sense in site.entry.senses))


class _Draft:
    """A note in which some sites are written out, for the model's eyes only, and the rest are open."""

    def __init__(self, text: str, marked: MarkedFormat) -> None:
        self.text = text
        self.format = marked
        self.all_sites = list(scan(text, marked.dictionary))
        self.sites = [site for site in self.all_sites if site.entry is not UNLISTED]
        self.candidates: list[Sequence[Candidate]] = [()] * len(self.sites)
        self.written: list[str | None] = [None] * len(self.sites)
        self.first_round, self.saw_everything = True, False
        self.trees: dict[int, Fork] = {}
        for index, site in enumerate(self.sites):
            tree = marked.tree(text, site)
            if isinstance(tree, Fork):
                self.trees[index] = tree
            else:
                self.candidates[index] = [Candidate(expansion, 1 / len(tree)) for expansion in tree]
                self.written[index] = tree[0] if len(tree) == 1 else None
        self.open = list(self.trees)

    def queries(self) -> Iterator[Query]:
        if not self.open:
            return
        marker = self.format.marker
        marked = marker.mark(self.text, self.sites, self.written)
        unwritten = (index for index, written in enumerate(self.written) if not written)
        place_of = dict(zip(unwritten, marked.marks, strict=True))
        needs = []
        for index in self.open:
            place, reach = place_of[index], self._reach(self.sites[index])
            needs.append(Need(max(0, place - reach), place, min(len(marked.tokens), place + _SITE_TOKENS + reach)))
        self.saw_everything = all(need.end - need.start == len(marked.tokens) for need in needs)
        for start, end, owned in cut_windows(needs, marked.marks):
            tokens = marker.number(marked.tokens[start:end])
            yield Query(tokens, [self._search(self.open[n], tokens[needs[n].place - start]) for n in owned])

    def revise(self) -> bool:
        settings = self.format.settings
        needed = math.exp(settings.threshold) if settings.method is Method.ELICITIVE else 0.0
        doubtful, changed = [], False
        for index in self.open:
            best = self.candidates[index][0]
            if best.confidence < needed:
                doubtful.append(index)
            elif best.expansion != LEAVE:
                self.written[index], changed = best.expansion, True
            elif settings.method is Method.ITERATIVE:
                doubtful.append(index)
        self.open = doubtful
        wider, self.first_round = self.first_round and not self.saw_everything, False
        return bool(doubtful) and (changed or wider)

    def verdicts(self) -> Iterator[Verdict]:
        candidates = iter(self.candidates)
        return ((site, () if site.entry is UNLISTED else next(candidates)) for site in self.all_sites)

    def _reach(self, site: Site) -> int:
        if not self.first_round:
            return _SECOND_LOOK
        return _FIRST_LOOK if site.entry.also_a_word or len(site.entry.senses) > 1 else _GLANCE

    def _search(self, index: int, sentinel: int) -> Search:
        beams, embedding = self.format.settings.beams, self.format.runtime.output_embedding
        self.candidates[index] = yield from search_senses(self.trees[index], sentinel, beams, embedding)
