"""Beam search over one site's senses."""

import math
from collections.abc import Generator, Sequence
from typing import NamedTuple

import numpy as np

from expander.inference.batching import Prefix
from expander.inference.decoding import Plan
from expander.inference.verdicts import pool_inflections
from expander.records.note import Candidate

PLAN = Plan(cache_size=64, narrow=4, wide=16, cpu_rows=4)
_DEEPEST = PLAN.cache_size - PLAN.wide - 1
_NEGLIGIBLE = 0.01


class Fork(NamedTuple):
    """A place where senses part: after `prefix`, each of `tokens` leads to another fork, or to senses."""

    prefix: Prefix
    tokens: list[int]
    branches: list["Fork | tuple[str, ...]"]
    biases: np.ndarray
    """Added to the logits of `tokens`."""

    def logits(self, state: np.ndarray, embedding: np.ndarray) -> np.ndarray:
        logits: np.ndarray = embedding[self.tokens].astype(np.float32) @ state + self.biases
        return logits


def sense_tree(senses: Sequence[tuple[str, Sequence[int]]], depth: int = 0) -> Fork | tuple[str, ...]:
    """The tree of (expansion, tokens) pairs. Senses that the model cannot tell apart share a leaf."""
    while depth < min(_DEEPEST, len(senses[0][1])):
        branches: dict[int, list[tuple[str, Sequence[int]]]] = {}
        for sense in senses:
            branches.setdefault(sense[1][depth], []).append(sense)
        if len(branches) > 1:
            below = [sense_tree(branch, depth + 1) for branch in branches.values()]
            return Fork(tuple(senses[0][1][:depth]), list(branches), below, np.zeros(len(below)))
        depth += 1
    return tuple(expansion for expansion, _ in senses)


def search_senses(
    tree: Fork, sentinel: int, beams: int, embedding: np.ndarray
) -> Generator[list[Prefix], list[np.ndarray], list[Candidate]]:
    """The senses, likeliest first.

    Probabilities are normalised over the tokens that the dictionary allows at each fork, so only those logits
    are computed, and a hypothesis is finished as soon as one sense is left.
    """
    candidates: list[Candidate] = []
    live = [(1.0, tree)]
    while live:
        states = yield [(sentinel, *fork.prefix) for _, fork in live]
        deeper = []
        for (probability, fork), state in zip(live, states, strict=True):
            logits = fork.logits(state, embedding).tolist()
            highest = max(logits)
            weights = [math.exp(logit - highest) for logit in logits]
            scale = probability / sum(weights)
            for weight, branch in zip(weights, fork.branches, strict=True):
                share = weight * scale
                if not isinstance(branch, Fork):
                    candidates += (Candidate(expansion, share / len(branch)) for expansion in branch)
                elif share >= _NEGLIGIBLE or weight == 1:
                    deeper.append((share, branch))
        live = sorted(deeper, key=lambda hypothesis: -hypothesis[0])[:beams]
    return pool_inflections(candidates)
