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

_NEVER = 1 << 30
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

    An open-ended path need not reach the end of `expanded`. The table is filled one anti-diagonal
    at a time: its cells do not depend on each other, so the inner loop compiles to vector instructions.
    """
    rows, columns = len(original), len(expanded)
    backwards = expanded[::-1].copy()
    moves = np.empty(rows * columns, np.uint8)
    bases = np.empty(rows + columns + 1, np.int64)  # the move into a cell is `moves[bases[row + column] + row]`
    costs = np.empty(3 * (rows + 1), np.int32)  # the last three anti-diagonals, by row
    expanding = np.full(rows + 1, _NEVER, np.int32)
    # Unsigned indices spare Numba its check for negative ones, which would prevent vectorising.
    current, previous, earlier, one = np.uint64(0), np.uint64(rows + 1), np.uint64(2 * rows + 2), np.uint64(1)
    filled, end, best_end = 0, columns, _NEVER
    for diagonal in range(rows + columns + 1):
        current, previous, earlier = earlier, current, previous
        first, last = max(1, diagonal - columns), min(rows, diagonal - 1)
        bases[diagonal] = filled - first
        top, left, cell = np.uint64(first), np.uint64(columns - diagonal + first), np.uint64(filled)
        for offset in range(np.uint64(max(0, last - first + 1))):
            place = np.uint64(offset)
            row = top + place
            step = np.int32(substitution_cost(original[row - one], backwards[left + place]))
            paired = np.int32(costs[earlier + row - one] + step)
            opened = paired if step else np.int32(_NEVER)
            continued = np.int32(expanding[row] + GAP_IN_EXPANSION)
            dropped, inserted = np.int32(costs[previous + row - one] + GAP), np.int32(costs[previous + row] + GAP)
            expanding[row] = expansion = min(opened, continued)
            costs[current + row] = best = min(min(paired, expansion), min(dropped, inserted))
            move = _DROPPED if dropped == best else _INSERTED
            move = _EXPANDED if expansion == best else move
            move = _MATCHED if (step == 0) & (paired == best) else move
            moves[cell + place] = move | (_CONTINUES_EXPANSION if continued < opened else 0)
        filled += max(0, last - first + 1)
        costs[current] = diagonal * GAP
        if diagonal <= rows:
            costs[current + np.uint64(diagonal)] = diagonal * GAP
        if open_ended and diagonal >= rows:
            rewarded = costs[current + np.uint64(rows)] - _PROGRESS_REWARD * (diagonal - rows)
            if rewarded < best_end:
                end, best_end = diagonal - rows, rewarded
    _trace_back(moves, bases, end, partners)


@compiled
def _trace_back(moves: Bytes, bases: Integers, column: int, partners: Integers) -> None:
    row = len(partners)
    partners[:] = UNPAIRED
    while row and column:
        move = moves[bases[row + column] + row] & 3
        if move == _DROPPED:
            row -= 1
        elif move == _INSERTED:
            column -= 1
        else:
            while move == _EXPANDED and moves[bases[row + column] + row] & _CONTINUES_EXPANSION:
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
