"""Free beam search over the whole vocabulary, sped up by a draft of the output."""

import math
from collections.abc import Generator, Sequence
from typing import NamedTuple

from expander.inference.batching import Prefix
from expander.inference.decoding import Plan
from expander.t5.vocabulary import END, PAD

_MOST_GUESSES = 7
_LONGEST_SKIP = 7

NextTokens = tuple[list[int], list[float]]


class Hypothesis(NamedTuple):
    score: float
    """The summed log-likelihood."""
    prefix: Prefix
    """Starts with the decoder's start token."""
    token_scores: tuple[float, ...]
    copied: int
    """How far it has come in the draft. This and `streak` are hints for guessing, with no effect on the result."""
    streak: int
    """How many of its last tokens were copies. Guesses made in the middle of an expansion would be wasted."""


def plan_for(beams: int, longest: int) -> Plan:
    """Room for every beam at full length, or they would push each other out of the cache."""
    return Plan(cache_size=8 * math.ceil(beams * longest / 8) + 16, narrow=4, wide=12, best=beams + 1)


def beam_search(
    draft: Sequence[int], beams: int, longest: int, floor: float = -math.inf
) -> Generator[list[Prefix], list[NextTokens], list[Hypothesis]]:
    """The best outputs of at most `longest` tokens, best first. Each prefix needs its `beams + 1` best tokens.

    Whenever a prefix has to be read, the next tokens of `draft`, a guess at the output, are read behind it in
    the same step. That saves steps and changes no result. A beam other than the leader is dropped once it is
    both under `floor` and that far behind the leader.
    """
    known: dict[Prefix, NextTokens] = {}
    live = [Hypothesis(0.0, (PAD,), (), 0, _MOST_GUESSES)]
    finished: list[Hypothesis] = []
    while live:
        if unread := [hypothesis for hypothesis in live if hypothesis.prefix not in known]:
            wanted = [prefix for hypothesis in unread for prefix in _with_guesses(hypothesis, draft, longest)]
            known.update(zip(wanted, (yield wanted), strict=True))
        steps = [
            (hypothesis.score + score, score, token, hypothesis)
            for hypothesis in live
            for token, score in zip(*known[hypothesis.prefix], strict=True)
        ]
        steps.sort(key=lambda step: -step[0])
        leader = max(steps[0][0], finished[0].score) if finished else steps[0][0]
        live = []
        for rank, (total, score, token, parent) in enumerate(steps):
            if len(live) == beams or total < leader + floor:
                break
            copied = _follow(draft, parent.copied, token)
            streak = parent.streak + 1 if copied == parent.copied + 1 else 0
            child = Hypothesis(total, (*parent.prefix, token), (*parent.token_scores, score), copied, streak)
            if token != END and len(child.token_scores) < longest:
                live.append(child)
            elif rank < beams:
                finished = sorted([*finished, child], key=lambda hypothesis: -hypothesis.score)[:beams]
        if live and len(finished) == beams and live[0].score <= finished[-1].score:
            break
    return finished


def _with_guesses(hypothesis: Hypothesis, draft: Sequence[int], longest: int) -> list[Prefix]:
    prefixes = [hypothesis.prefix]
    for token in draft[hypothesis.copied : hypothesis.copied + min(2 * hypothesis.streak, _MOST_GUESSES)]:
        if token == END or len(prefixes[-1]) == longest:
            break
        prefixes.append((*prefixes[-1], token))
    return prefixes


def _follow(draft: Sequence[int], copied: int, token: int) -> int:
    """Step past `token` if the draft has it soon, which skips the words that it got wrong."""
    ahead = draft[copied : copied + _LONGEST_SKIP]
    return copied + ahead.index(token) + 1 if token in ahead else copied
