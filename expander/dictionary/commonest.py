"""Expanding with no model: the baseline for scores, and a draft for rewrites."""

from expander.dictionary.senses import Dictionary, Entry
from expander.dictionary.sites import find_sites
from expander.records.note import Expansion, Note


def commonest_senses(text: str, dictionary: Dictionary) -> Note:
    """Every site gets its commonest sense, whatever its context."""
    return Note(
        text,
        tuple(
            Expansion(site.start, site.end, site.abbreviation, site.entry.expansions[0])
            for site in find_sites(text, dictionary)
            if not _is_mostly_a_word(site.entry)
        ),
    )


def _is_mostly_a_word(entry: Entry) -> bool:
    """Then "leave it" is the commonest sense: no other accounts for a fifth of the uses."""
    return entry.also_a_word and entry.senses[0].commonness < 4
