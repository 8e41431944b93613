import subprocess
import sys
from collections import Counter
from itertools import islice

import numpy as np
import pytest
from msgspec.structs import replace

from expander.dictionary.senses import Sense
from expander.errors import InputError
from expander.t5.model import BUNDLED
from expander.training.deck import lay_out
from expander.training.feed import Feed
from expander.training.recipe import Data

PIECES = (BUNDLED / "spiece.model").read_bytes()
SENSES = [Sense("pt", "patient"), Sense("PT", "physical therapy"), Sense("mg", "milligrams")]


@pytest.fixture
def deck(data, tmp_path):
    return lay_out(data, "train", Data(), tmp_path / "deck")


def test_every_epoch_deals_each_pair_once_in_a_new_order(deck):
    first, second = (list(islice(deck.deal(0, start), 60)) for start in (0, 60))
    assert first != second
    assert Counter(first) == Counter(second)


def test_weights_by_source_and_by_sense(data, tmp_path):
    (tmp_path / "new.csv").write_text("abbreviation,expansion\nMG,milligrams\n")
    settings = Data(weights={"a*": 0}, favoured_senses=str(tmp_path / "new.csv"), favoured_weight=3)
    deck = lay_out(data, "train", settings, tmp_path / "deck")
    dealt = Counter(note.expansions[0].expansion for note in islice(deck.deal(0, 0), deck.size))
    assert dealt == {"physical therapy": 20, "milligrams": 60}


def test_workers_and_hosts_make_the_same_batches(recipe, deck):
    feed = Feed(replace(recipe, batches=replace(recipe.batches, rows=40, rewrite_share=0.5)), deck, PIECES, SENSES)
    whole = list(feed.batches(range(3), workers=0))
    assert not np.array_equal(whole[0].inputs, whole[2].inputs)
    for batch, part in zip(whole[1:], feed.batches(range(1, 3), workers=1, rows=range(20, 40)), strict=True):
        assert all(np.array_equal(array[20:], own) for array, own in zip(batch, part, strict=True))


def test_pairs_with_no_site_are_an_error_and_not_an_endless_wait(recipe, deck):
    plain = replace(recipe, augmentation=replace(recipe.augmentation, invent=0, names=0))
    with pytest.raises(InputError, match="another dictionary"):
        Feed(plain, deck, PIECES, [Sense("zzq", "nothing")])


def test_workers_load_no_jax_beam_or_tensorflow():
    code = "import sys, expander.training.feed; assert not {'jax', 'apache_beam', 'tensorflow'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
