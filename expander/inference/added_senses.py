"""Giving a fair chance to senses that a user adds.

The model has learnt by heart what each short form stands for, so in any context it finds a new sense unlikely.
But a fitting context still raises that sense, by about as much as it would any other. So the model is shown the
form alone, and the new sense is lifted until it has the odds that its commonness implies. Context decides from there.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from expander.dictionary.loading import bundled_dictionary
from expander.dictionary.sites import Site
from expander.inference.batching import Search
from expander.inference.sense_search import Fork
from expander.records.note import LEAVE

_ODDS_BY_COMMONNESS = (0.1, 0.5, 3.0, 6.0, 20.0)


def added_odds(site: Site) -> tuple[tuple[str, float], ...]:
    """Each of the site's senses that only the user's dictionary has, with its odds against the others."""
    own = [sense for sense in site.entry.senses if sense.from_user]
    if own and (bundled := bundled_dictionary().lookup(site.abbreviation)):
        own = [sense for sense in own if sense.expansion.lower() not in map(str.lower, bundled.expansions)]
    return tuple((sense.expansion, _ODDS_BY_COMMONNESS[sense.commonness - 1] / len(own)) for sense in own)


def lift(fork: Fork, odds: Mapping[str, float], sentinel: int, embedding: np.ndarray) -> Search:
    """Set the biases on the way to each sense of `odds`, from what the model says of the bare form."""
    [state] = yield [(sentinel, *fork.prefix)]
    logits = fork.logits(state, embedding)
    # "Leave it" is no rival to be overtaken, or a new sense of ARM would be written over every "arm".
    rivals = [index for index, branch in enumerate(fork.branches) if isinstance(branch, Fork) or LEAVE not in branch]
    for index, branch in enumerate(fork.branches):
        if wanted := sum(odds.get(expansion, 0) for expansion in _expansions(branch)):
            others = np.logaddexp.reduce(logits[[rival for rival in rivals if rival != index]])
            fork.biases[index] += max(0, others + np.log(wanted) - logits[index])
            if isinstance(branch, Fork):
                yield from lift(branch, odds, sentinel, embedding)


def _expansions(tree: Fork | tuple[str, ...]) -> Iterator[str]:
    if isinstance(tree, Fork):
        for branch in tree.branches:
            yield from _expansions(branch)
    else:
        yield from tree
