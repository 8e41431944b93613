"""Needleman-Wunsch over tokens, with the costs of Rajkomar et al. (2022).

The paper takes an expansion's length from its label. Here an expansion is a mismatch and
the gaps that directly follow it, so each cell has two states, as with affine gaps.
"""

import numpy as np

from alignment.compiled import Bytes, Integers, compiled
from alignment.tokens import INITIAL_MASK

# In tenths, so that sums and ties are exact.
COST_UNIT = 10
SAME_INITIAL, MISMATCH, GAP, GAP_IN_EXPANSION = 5, 10, 10, 6
UNPAIRED = -1

_NEVER = 1 << 40
_MATCHED, _EXPANDED, _DROPPED, _INSERTED = range(4)
_CONTINUES_EXPANSION = 4
# Without a reward for progress, dropping a run of abbreviations looks cheaper than expanding it.
_PROGRESS_REWARD = 3


@compiled
def substitution_cost(left: int, right: int) -> int:
    if left == right:
        return 0
    return MISMATCH if (left ^ right) & INITIAL_MASK else SAME_INITIAL


@compiled
def align_block(original: Integers, expanded: Integers, partners: Integers, open_ended: bool) -> None:
    """Write each original token's place in `expanded`, or `UNPAIRED`, along the cheapest path.

    An open-ended path need not reach the end of `expanded`.
    """
    moves = np.empty((len(original) + 1, len(expanded) + 1), np.uint8)
    costs = np.empty(len(expanded) + 1, np.int64)
    for column in range(len(costs)):
        costs[column] = column * GAP
    for row in range(len(original)):
        key, row_moves = original[row], moves[row + 1]
        diagonal, expanding = costs[0], _NEVER
        best = costs[0] = diagonal + GAP
        for column in range(len(expanded)):
            step = substitution_cost(key, expanded[column])
            opened = diagonal + step if step else _NEVER
            continued = expanding + GAP_IN_EXPANSION
            expanding = min(opened, continued)
            above = costs[column + 1]
            best, move = best + GAP, _INSERTED
            if above + GAP <= best:
                best, move = above + GAP, _DROPPED
            if expanding <= best:
                best, move = expanding, _EXPANDED
            if step == 0 and diagonal <= best:
                best, move = diagonal, _MATCHED
            row_moves[column + 1] = move | (_CONTINUES_EXPANSION if continued < opened else 0)
            costs[column + 1], diagonal = best, above
    end = len(expanded)
    if open_ended:
        for column in range(len(expanded), -1, -1):
            if costs[column] - _PROGRESS_REWARD * column <= costs[end] - _PROGRESS_REWARD * end:
                end = column
    _trace_back(moves, end, partners)


@compiled
def _trace_back(moves: Bytes, column: int, partners: Integers) -> None:
    row = len(partners)
    partners[:] = UNPAIRED
    while row and column:
        move = moves[row, column] & 3
        if move == _DROPPED:
            row -= 1
        elif move == _INSERTED:
            column -= 1
        else:
            while move == _EXPANDED and moves[row, column] & _CONTINUES_EXPANSION:
                column -= 1
            row, column = row - 1, column - 1
            partners[row] = column


@compiled
def path_cost(original: Integers, expanded: Integers, partners: Integers) -> float:
    total, column, gap = 0, 0, GAP
    for row in range(len(original)):
        partner = partners[row]
        if partner == UNPAIRED:
            total += GAP
        else:
            step = substitution_cost(original[row], expanded[partner])
            total += (partner - column) * gap + step
            column, gap = partner + 1, GAP_IN_EXPANSION if step else GAP
    return (total + (len(expanded) - column) * gap) / COST_UNIT
