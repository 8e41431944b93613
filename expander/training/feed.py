"""The input pipeline. A step's batch depends on the recipe, the data and the step's number alone.

So a resumed run, a run with more workers and a run on more hosts all see the same examples.
Nothing here loads JAX: workers start quickly and leave the accelerator alone.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from random import Random

from expander.dictionary.senses import Dictionary, Sense
from expander.errors import InputError
from expander.processes import Workers
from expander.t5.vocabulary import Vocabulary
from expander.training.augmentation import Augmenter, join_short
from expander.training.deck import Deck
from expander.training.examples import Example, ExampleEncoder
from expander.training.packing import Batch, concatenate, pack
from expander.training.recipe import Recipe

BLOCK_ROWS = 16
"""Rows are packed this many at a time, and a host makes only the blocks that hold its own rows."""
_PATIENCE = 2000


def is_rewrite_step(step: int, share: float) -> bool:
    """Spreads the rewrite steps evenly.

    >>> [step for step in range(12) if is_rewrite_step(step, 0.25)]
    [3, 7, 11]
    """
    return int((step + 1) * share) > int(step * share)


class Feed:
    def __init__(self, recipe: Recipe, deck: Deck, pieces: bytes, senses: list[Sense]) -> None:
        self._arguments = recipe, deck, pieces, senses
        self._recipe, self._deck = recipe, deck
        dictionary = Dictionary(senses)
        self._augmenter = Augmenter(recipe.augmentation, dictionary)
        self._encoder = ExampleEncoder(recipe, Vocabulary(pieces), dictionary)
        # Blocks start about as far apart in the deck as one block reaches.
        self._pairs_per_row = 0.0
        trial = self._block(0, BLOCK_ROWS, rewrite=recipe.batches.rewrite_share == 1)
        self._pairs_per_row = trial.examples / BLOCK_ROWS * (1 + recipe.augmentation.join)

    def batch(self, step: int, rewrite: bool, rows: range | None = None) -> Batch:
        """Some rows of a step's batch, or all."""
        total = self._recipe.batches.rows
        rows = rows or range(total)
        skipped = rows.start % BLOCK_ROWS
        starts = range(rows.start - skipped, rows.stop, BLOCK_ROWS)
        blocks = [self._block(step * total + start, min(BLOCK_ROWS, total - start), rewrite) for start in starts]
        return Batch(*(array[skipped : skipped + len(rows)] for array in concatenate(blocks)))

    def batches(self, steps: Iterable[int], workers: int, rows: range | None = None) -> Generator[Batch, None, None]:
        """The batches of some steps in order, made ahead by so many processes, or with 0 by this one."""
        jobs = ((step, is_rewrite_step(step, self._recipe.batches.rewrite_share), rows) for step in steps)
        if not workers:
            yield from (self.batch(*job) for job in jobs)
            return
        with closing(Workers(workers, partial(_batch_maker, *self._arguments))) as pool:
            pending = deque(pool.submit(*job) for job in islice(jobs, 2 * workers))
            while pending:
                pending.extend(pool.submit(*job) for job in islice(jobs, 1))
                yield pending.popleft().result()

    def _block(self, first_row: int, rows: int, rewrite: bool) -> Batch:
        limits = self._recipe.batches
        targets = limits.rewrite_target_tokens if rewrite else limits.target_tokens
        return pack(self._examples(first_row, rewrite), rows, limits.input_tokens, targets)

    def _examples(self, first_row: int, rewrite: bool) -> Iterator[Example]:
        rng = Random(f"{self._recipe.seed} {first_row}")
        useless = 0
        pairs = self._deck.deal(self._recipe.seed, int(first_row * self._pairs_per_row))
        for pair in join_short(pairs, self._recipe.augmentation.join, rng):
            note, invented = self._augmenter.vary(pair, rng, rewrite=rewrite)
            example = self._encoder.rewrite(note) if rewrite else self._encoder.marked(note, invented, rng)
            useless = 0 if example.outputs else useless + 1
            if example.outputs:
                yield example
            elif useless > _PATIENCE:
                raise InputError(
                    f"{_PATIENCE:,} pairs in a row have no labelled site; were they made with another dictionary?"
                )


def _batch_maker(recipe: Recipe, deck: Deck, pieces: bytes, senses: list[Sense]) -> Callable[..., Batch]:
    return Feed(recipe, deck, pieces, senses).batch
