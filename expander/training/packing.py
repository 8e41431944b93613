"""Packing examples into rows of fixed length. Shapes: B rows, T input tokens, Q target tokens, C choices."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from expander.t5.vocabulary import PAD
from expander.training.examples import MAX_CHOICES, Example

Tokens = NDArray[np.int32]


class Batch(NamedTuple):
    inputs: Tokens  # [B, T]
    input_segments: Tokens  # [B, T]: which example of the row, from 1; 0 is padding
    prompts: Tokens  # [B, Q]: what the decoder reads
    labels: Tokens  # [B, Q]: what it should write
    segments: Tokens  # [B, Q]
    positions: Tokens  # [B, Q]: the place within one output
    choices: Tokens  # [B, Q, C]: where a site's senses part, their tokens, the label first; else padding

    @property
    def examples(self) -> int:
        return int(self.input_segments.max(axis=1).sum())


def pack(examples: Iterable[Example], rows: int, input_tokens: int, target_tokens: int) -> Batch:
    """Take examples until the rows could hold no more, and place them largest first. A few may not fit."""
    drawn = []
    inputs = targets = 0
    for example in examples:
        drawn.append((len(example.inputs), example.target_length, example))
        inputs, targets = inputs + drawn[-1][0], targets + drawn[-1][1]
        if inputs >= rows * input_tokens or targets >= rows * target_tokens:
            break
    drawn.sort(key=lambda sized: -max(sized[0] * target_tokens, sized[1] * input_tokens))

    packed: list[list[Example]] = [[] for _ in range(rows)]
    room = [(input_tokens, target_tokens)] * rows
    for inputs, targets, example in drawn:
        fitting = [row for row, left in enumerate(room) if inputs <= left[0] and targets <= left[1]]
        if fitting:
            # The row whose two kinds of room are most in the example's own proportion keeps both in use.
            row = max(fitting, key=lambda row: _likeness(room[row], inputs, targets))
            packed[row].append(example)
            room[row] = room[row][0] - inputs, room[row][1] - targets
    return _to_arrays(packed, input_tokens, target_tokens)


def concatenate(batches: Sequence[Batch]) -> Batch:
    return Batch(*map(np.concatenate, zip(*batches, strict=True)))


def _likeness(room: tuple[int, int], inputs: int, targets: int) -> float:
    return min(room[0] / inputs, room[1] / targets)


def _to_arrays(rows: list[list[Example]], input_tokens: int, target_tokens: int) -> Batch:
    shapes = [(input_tokens,)] * 2 + [(target_tokens,)] * 4 + [(target_tokens, MAX_CHOICES)]
    batch = Batch(*(np.full((len(rows), *shape), PAD, np.int32) for shape in shapes))
    for row, examples in enumerate(rows):
        inputs, input_segments, prompts, labels, segments, positions = columns = [list[int]() for _ in range(6)]
        for segment, example in enumerate(examples, start=1):
            inputs += example.inputs
            input_segments += [segment] * len(example.inputs)
            for prompt, tokens, choices in example.outputs:
                for place, allowed in enumerate(choices, start=len(labels)):
                    batch.choices[row, place, : len(allowed)] = allowed
                prompts += prompt, *tokens[:-1]
                labels += tokens
                segments += [segment] * len(tokens)
                positions += range(len(tokens))
        for array, values in zip(batch, columns, strict=False):
            array[row, : len(values)] = values
    return batch
