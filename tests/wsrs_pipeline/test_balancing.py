import json
from collections import Counter

import pyarrow.parquet as pq
import pytest
from msgspec.structs import replace

from expander.records.splice import splice
from expander.substitution.pairs import read_pairs
from wsrs_pipeline.pipeline import run
from wsrs_pipeline.recipe import Balance, Recipe, Source, load_recipe

pytestmark = pytest.mark.usefixtures("dictionary")
ONLY_DRAWN = Balance(base=30, growth=0, ambiguous_boost=1, rate=0, nothing_to_expand=0)


def shown(folder):
    return Counter(s.abbreviation for note in read_pairs(folder) for s in note.expansions if s.expansion)


def test_common_senses_are_thinned_to_their_cap_and_rare_ones_repeated(corpus, tmp_path):
    out = tmp_path / "out"
    manifest = run(Recipe(balance=replace(ONLY_DRAWN, cap=(1, 1, 1, 10, 20))), [corpus], str(out))
    assert shown(out) == {"pt": 20, "CP": 20, "w/": 20, "c": 10, "TOF": 4}
    counts = manifest.counts
    assert counts["pairs"] == manifest.size()
    used = counts["pairs"] - counts["pairs that repeat a snippet"]
    assert used + manifest.dropped["snippet drawn by no sense"] == counts["snippets"] == 601
    coverage = {s["abbreviation"]: (s["before"], s["after"]) for s in json.loads((out / "coverage.json").read_text())}
    assert (coverage["pt"], coverage["TOF"], coverage["HTN"]) == ((600, 20), (1, 4), (0, 0))


def test_a_heavier_source_is_drawn_more(documents, tmp_path):
    (tmp_path / "light.txt").write_text("\n".join(documents[:300]))
    (tmp_path / "heavy.txt").write_text("\n".join(documents[300:600]))
    recipe = Recipe(balance=ONLY_DRAWN, sources=(Source("light"), Source("heavy", "heavy.*", weight=9)))
    counts = run(recipe, [str(tmp_path)], str(tmp_path / "out")).counts
    assert counts["pairs from heavy"] > 3 * counts["pairs from light"] > 0


def test_a_share_has_nothing_to_expand_and_originals_are_the_spans_written_out(corpus, tmp_path):
    out = tmp_path / "out"
    manifest = run(Recipe(balance=Balance(base=20, nothing_to_expand=0.25)), [corpus], str(out))
    assert 0.2 < manifest.counts["pairs with nothing to expand"] / manifest.size() < 0.3
    originals = pq.read_table([out / shard.name for shard in manifest.shards])["original_snippet"]
    assert originals.to_pylist() == [splice(note).expanded_text for note in read_pairs(out)]


def test_duplicates_go_and_no_document_is_in_both_splits(tmp_path):
    lines = [" ".join(f"Case{n} saw patient number {k}00." for k in range(9)) for n in range(40)]
    (tmp_path / "cases.txt").write_text("\n".join(lines + lines))
    out = tmp_path / "out"
    manifest = run(Recipe(validation_share=0.3), [str(tmp_path / "cases.txt")], str(out))
    assert manifest.dropped["duplicate snippet"] == manifest.counts["distinct snippets"]
    train, held_out = ({note.text.split()[0] for note in read_pairs(out, s)} for s in ("train", "validation"))
    assert len(train) > len(held_out) > 0
    assert train.isdisjoint(held_out)


def test_the_test_set_recipe(corpus, tmp_path, pytestconfig):
    recipe = load_recipe(pytestconfig.rootpath / "configs/wsrs/test_set.toml")
    out = tmp_path / "out"
    manifest = run(replace(recipe, balance=replace(recipe.balance, base=50)), [corpus], str(out))
    assert {shard.split for shard in manifest.shards} == {"test"}
    counts = shown(out)
    assert counts.pop("TOF") == 1
    # Each has its 50 snippets, and about `target` more among the 150 or so that were drawn for the others.
    assert all(50 <= amount < 50 + 2 * recipe.balance.target for amount in counts.values())
    assert counts["pt"] > 50


def test_the_papers_recipe(corpus, tmp_path, pytestconfig):
    run(load_recipe(pytestconfig.rootpath / "configs/wsrs/c4_wsrs.toml"), [corpus], str(tmp_path / "out"))
    texts = [note.text for note in read_pairs(tmp_path / "out")]
    assert len(set(texts)) == len(texts) == 601
    assert "this child has tof." in texts
    assert 250 < shown(tmp_path / "out")["c"] < 350
