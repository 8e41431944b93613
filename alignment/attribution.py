"""Explaining the stretches where two aligned texts differ.

Needleman-Wunsch says roughly where the texts correspond, but not where one expansion ends and
the next begins. A second search, in a band around its path, finds the cheapest account of each
stretch: tokens kept, respaced, changed, dropped or invented, and short forms written out.
"""

import numpy as np

from alignment.compiled import Flags, Integers, compiled
from alignment.fit import MAX_EXPANSION_TOKENS, NEVER, price_listed, price_unlisted, spell
from alignment.forms import MAX_FORM_CHARACTERS, SHORTHAND, Forms
from alignment.kernel import UNPAIRED
from alignment.tokens import SYMBOL, Tokens
from alignment.traits import find_traits

_CONTEXT = 4
"""Matched tokens on either side of a difference that may yet belong to it."""
_BAND = 12
_BEAM = 4.0
_MAX_PRICE = 5.0

_RESPACED = 0.2
_CHANGED = 2.6
_CHANGED_SHORTHAND = 4.5
_DROPPED = 2.2
_INVENTED = 2.2
_INVENTED_FURTHER = 0.35
_SYMBOL_EDIT = 1.2

_OTHER, _INVENTION, _PAIR, _LISTED_PAIR = range(4)


@compiled
def mark_changes(original: Tokens, expanded: Tokens, partners: Integers) -> tuple[Flags, Integers]:
    """Which original tokens differ or stand by a difference, and the path's column at each of them."""
    changed = np.zeros(len(partners), np.bool_)
    columns = np.empty(len(partners), np.int64)
    for text in range(len(original.bounds) - 1):
        top, bottom = original.bounds[text], original.bounds[text + 1]
        left = column = expanded.bounds[text]
        for row in range(top, bottom):
            if partners[row] == UNPAIRED:
                changed[row], columns[row] = True, column
                continue
            columns[row] = left + partners[row]
            if columns[row] > column:
                changed[max(top, row - 1) : row + 1] = True
            if original.keys[row] != expanded.keys[columns[row]]:
                changed[row] = True
            column = columns[row] + 1
        if bottom > top and column < expanded.bounds[text + 1]:
            changed[bottom - 1] = True
    return changed, columns


@compiled
def attribute(original: Tokens, expanded: Tokens, forms: Forms, changed: Flags, columns: Integers) -> Integers:
    """A row for each pair, in order: its span in the original and in the expanded text, and whether it is listed."""
    pairs = np.empty((len(forms.firsts), 5), np.int64)
    traits, count = find_traits(expanded), 0
    for text in range(len(original.bounds) - 1):
        row, end = original.bounds[text], original.bounds[text + 1]
        while row < end:
            if not changed[row]:
                row += 1
                continue
            top, bottom = max(original.bounds[text], row - _CONTEXT), row + 1
            while row < end and row < bottom + 2 * _CONTEXT:
                if changed[row]:
                    bottom = row + 1
                row += 1
            bottom = min(end, bottom + _CONTEXT)
            path = np.empty(bottom - top + 1, np.int64)
            for place in range(top, bottom):
                path[place - top] = columns[place]
            if top == original.bounds[text]:
                path[0] = expanded.bounds[text]
            path[-1] = expanded.bounds[text + 1] if bottom == end else columns[bottom]
            count += _explain(original, expanded, traits, forms, top, path, pairs[count:])
    return pairs[:count]


@compiled
def _explain(
    original: Tokens, expanded: Tokens, traits: Integers, forms: Forms, top: int, path: Integers, pairs: Integers
) -> int:
    """Write the pairs of one stretch, whose rows start at `top`, and return their number."""
    rows, right = len(path) - 1, path[-1]
    # Row r has the cells `bases[r] + column`, for the columns from `lows[r]` to `highs[r]`.
    lows, highs, bases = np.empty_like(path), np.empty_like(path), np.empty_like(path)
    cells = 0
    for row in range(rows + 1):
        lows[row] = max(path[0], path[max(0, row - 1)] - _BAND)
        highs[row] = min(right, path[min(rows, row + 1)] + _BAND)
        bases[row] = cells - lows[row]
        cells += highs[row] - lows[row] + 1
    costs = np.full(cells, NEVER)
    steps = np.zeros((cells, 3), np.int32)  # how the cell was reached: rows, columns and kind of step
    costs[0] = 0.0

    def offer(row: int, column: int, down: int, across: int, price: float, kind: int) -> None:
        if row + down <= rows and lows[row + down] <= column + across <= highs[row + down]:
            cost, cell = costs[bases[row] + column] + price, bases[row + down] + column + across
            if cost < costs[cell]:
                costs[cell], steps[cell, 0], steps[cell, 1], steps[cell, 2] = cost, down, across, kind

    prices, dealt = np.empty(MAX_EXPANSION_TOKENS), np.empty((2, MAX_FORM_CHARACTERS + 1))
    form = int(np.searchsorted(forms.firsts, top))
    for row in range(rows + 1):
        token, best = top + row, NEVER
        is_shorthand = form < len(forms.firsts) and forms.lasts[form] == token + 1 and forms.shapes[form] >= SHORTHAND
        for column in range(lows[row], highs[row] + 1):
            best = min(best, costs[bases[row] + column])
            if costs[bases[row] + column] >= NEVER:
                continue
            if column < right:
                price = _SYMBOL_EDIT if expanded.kinds[column] == SYMBOL else _INVENTED
                if steps[bases[row] + column, 2] == _INVENTION and expanded.kinds[column - 1] != SYMBOL:
                    price = _INVENTED_FURTHER
                offer(row, column, 0, 1, price, _INVENTION)
            if row == rows:
                continue
            kind = original.kinds[token]
            offer(row, column, 1, 0, _SYMBOL_EDIT if kind == SYMBOL else _DROPPED, _OTHER)
            if column == right or kind != expanded.kinds[column]:
                continue
            if original.keys[token] == expanded.keys[column]:
                offer(row, column, 1, 1, 0.0, _OTHER)
                continue
            price = _CHANGED_SHORTHAND if is_shorthand else _SYMBOL_EDIT if kind == SYMBOL else _CHANGED
            offer(row, column, 1, 1, price, _OTHER)
            if original.characters[original.starts[token]] == expanded.characters[expanded.starts[column]]:
                down, across = _respaced(original, token, expanded, column)
                if down:
                    offer(row, column, down, across, _RESPACED, _OTHER)
        while row < rows and form < len(forms.firsts) and forms.firsts[form] == token:
            spelling = spell(original, forms, form)
            for column in range(lows[row], min(right, highs[row] + 1)):
                lag = costs[bases[row] + column] - best
                if lag > _BEAM:
                    continue
                reach = prices[: right - column]
                reach[:] = NEVER
                price_unlisted(spelling, expanded, traits, column, _MAX_PRICE - lag, reach, dealt)
                price_listed(spelling, forms.listed, expanded.keys, column, reach)
                for extra in range(len(reach)):
                    if reach[extra] < NEVER / 2:
                        step = _LISTED_PAIR if reach[extra] < 0 else _PAIR
                        offer(row, column, len(spelling.keys), extra + 1, reach[extra], step)
            form += 1

    row, column, count = rows, right, 0
    while row:
        down, across, kind = steps[bases[row] + column]
        if kind >= _PAIR:
            pairs[count, 4] = kind == _LISTED_PAIR
            pairs[count, 0], pairs[count, 1] = original.starts[top + row - down], original.ends[top + row - 1]
            pairs[count, 2], pairs[count, 3] = expanded.starts[column - across], expanded.ends[column - 1]
            count += 1
        row, column = row - down, column - across
    for pair in range(count // 2):
        for field in range(5):
            other = count - 1 - pair
            pairs[pair, field], pairs[other, field] = pairs[other, field], pairs[pair, field]
    return count


@compiled
def _respaced(original: Tokens, row: int, expanded: Tokens, column: int) -> tuple[int, int]:
    """How many tokens on each side spell the same letters ("followup", "follow up"), or zeros."""
    down = across = 0
    here, there = original.starts[row], expanded.starts[column]
    for _ in range(MAX_FORM_CHARACTERS):
        if original.characters[here] != expanded.characters[there]:
            break
        here, there = here + 1, there + 1
        ended_here, ended_there = here == original.ends[row + down], there == expanded.ends[column + across]
        down, across = down + ended_here, across + ended_there
        if ended_here and ended_there:
            return down, across
        if row + down == len(original.keys) or column + across == len(expanded.keys):
            break
        if ended_here:
            here = original.starts[row + down]
        if ended_there:
            there = expanded.starts[column + across]
    return 0, 0
