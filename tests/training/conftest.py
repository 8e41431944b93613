from random import Random

import pytest
from msgspec.structs import replace

from expander.dictionary.loading import bundled_dictionary
from expander.records.markup import parse_markup
from expander.substitution.pairs import MANIFEST_NAME, Credit, Pair, write_pairs
from expander.training.recipe import load_recipe
from expander.training.run import train

TINY = """
[model]
start = "random"
vocabulary = 200
shape = { width = 16, heads = 2, layers = 1 }
[batches]
rows = 4
input_tokens = 32
target_tokens = 16
rewrite_share = 0
[optimizer]
steps = 6
learning_rate = 0.02
warmup_steps = 0
decay_share = 0.2
precision = "float32"
[progress]
checkpoint_every = 2
validation_batches = 1
"""
LINES = [
    "{pt|patient} feels well on day %d",
    "referred to {PT|physical therapy} for %d sessions of exercise",
    "took %d {mg|milligrams} and the {cat|} slept",
]


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("pairs"), Random(0)
    parts = []
    for split, count in (("train", 60), ("validation", 9)):
        pairs = [Pair("", parse_markup(LINES[n % 3] % rng.randrange(99)), "ab"[n % 3 > 0]) for n in range(count)]
        parts.append(write_pairs(folder, pairs, bundled_dictionary().digest, split))
    credits = Credit("a", "Ward | notes", "Model-written", "Apache-2.0", True), Credit("b", licence="CC BY 4.0")
    manifest = replace(parts[0], shards=parts[0].shards + parts[1].shards, credits=credits)
    (folder / MANIFEST_NAME).write_bytes(manifest.encode())
    return folder


@pytest.fixture(scope="session")
def recipe_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("recipes") / "tiny.toml"
    path.write_text(TINY)
    return path


@pytest.fixture(scope="session")
def recipe(recipe_file):
    return load_recipe(recipe_file)


@pytest.fixture(scope="session")
def trained(recipe, data, tmp_path_factory):
    """The folder of an unbroken run on one device."""
    output = tmp_path_factory.mktemp("trained")
    train(recipe, data, output)
    return output
