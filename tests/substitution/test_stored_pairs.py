import pytest

from expander.errors import InputError
from expander.records.markup import parse_markup
from expander.substitution.pairs import MANIFEST_NAME, Pair, read_pairs, write_pairs

NOTES = [parse_markup("😀 {pt|patient} ate {all|} {MS|?}"), parse_markup("nothing to expand")]


@pytest.fixture
def shard(tmp_path):
    return tmp_path / write_pairs(tmp_path, [Pair("", note) for note in NOTES], "digest").shards[0].name


def test_round_trip(shard):
    assert list(read_pairs(shard.parent)) == NOTES
    assert list(read_pairs(shard.parent, "validation")) == []


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda shard, manifest: manifest.unlink(), "did not finish"),
        (lambda shard, manifest: manifest.write_text("{"), "manifest.json is damaged"),
        (lambda shard, manifest: manifest.write_text('{"format_version": 99}'), "format version 99"),
        (lambda shard, manifest: shard.unlink(), "is missing"),
        (lambda shard, manifest: shard.write_bytes(shard.read_bytes()[:-20]), "parquet is damaged"),
        (lambda shard, manifest: manifest.write_text(manifest.read_text().replace(": 2", ": 3")), "says 3"),
    ],
)
def test_damage_is_found_before_reading(shard, damage, message):
    damage(shard, shard.with_name(MANIFEST_NAME))
    with pytest.raises(InputError, match=message):
        read_pairs(shard.parent)
