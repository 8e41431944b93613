"""From what the model thinks of each site to what the user is given."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from expander.dictionary.sites import Site
from expander.dictionary.words import looks_like_shorthand
from expander.records.note import LEAVE, Candidate, ExpandedNote, Expansion, Note, Uncertain
from expander.records.splice import splice

Verdict = tuple[Site, Sequence[Candidate]]
"""A site and its readings, likeliest first. One of them may be LEAVE."""

_WORTH_LISTING = 0.01
_INFLECTION = re.compile(r"(?<=[a-z]{3})(?:ness|e?ly|e?s|ed|ings?|e|(?<=s)ions?|(?<=s)ives?|(?<=vaccin)ations?)\b")


def pool_inflections(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Likeliest first. Doubt between "hour" and "hours" is no doubt about the meaning, so they count as one."""
    pooled: dict[str, Candidate] = {}
    for candidate in sorted(candidates, key=lambda candidate: -candidate.confidence):
        likelier = pooled.setdefault(stem := _stem(candidate.expansion), candidate)
        if likelier is not candidate:
            pooled[stem] = Candidate(likelier.expansion, likelier.confidence + candidate.confidence)
    return sorted(pooled.values(), key=lambda candidate: -candidate.confidence)


@lru_cache(maxsize=1 << 15)
def _stem(expansion: str) -> str:
    return _INFLECTION.sub("", re.sub(r"ies\b", "y", expansion.replace("-", " ")))


def _is_unresolved(site: Site, best: Candidate) -> bool:
    """An acronym that is no word, and that the model would leave, may have a sense that the dictionary lacks."""
    is_left = best.expansion == LEAVE and not site.entry.also_a_word
    return site.contested or (is_left and looks_like_shorthand(site.abbreviation))


def conclude(text: str, verdicts: Iterable[Verdict], min_confidence: float) -> ExpandedNote:
    """Write out the confident sites, and list the doubtful ones."""
    expansions, uncertain = [], []
    for site, candidates in verdicts:
        where = site.start, site.end, site.abbreviation
        if not candidates or candidates[0].confidence < min_confidence or _is_unresolved(site, candidates[0]):
            listed = tuple(
                Candidate(candidate.expansion, round(candidate.confidence, 4))
                for candidate in candidates
                if candidate.expansion != LEAVE and candidate.confidence >= _WORTH_LISTING
            )
            uncertain.append(Uncertain(*where, listed))
        elif candidates[0].expansion != LEAVE:
            expansions.append(Expansion(*where, candidates[0].expansion, round(candidates[0].confidence, 4)))
    return splice(Note(text, tuple(expansions), tuple(uncertain)))
