import csv
import stat

import pytest
from typer.testing import CliRunner

from expander import Expander
from expander.adaptation.pairs import make_pairs
from expander.cli.main import app
from expander.dictionary.loading import bundled_dictionary, load_dictionary
from expander.dictionary.senses import Dictionary, Sense
from expander.errors import InputError
from expander.substitution.pairs import read_pairs
from expander.t5.config import T5Config
from expander.t5.model import Format, Model, load_model, save_model
from expander.t5.network import random_t5
from expander.t5.weights import weights_of

NOTES = [
    *(f"=SUM({n}) pt sent to ZWC for review, thrbng headache" for n in range(4)),
    *(f"Patient {n} sent to zinc wound clinic for review, throbbing headache." for n in range(2)),
    *(f"Zebras were calm on day {n}." for n in range(3)),
    *(f"Seen in the rapid frailty queue (RFQ) on day {n}, and QXJ noted." for n in range(3)),
    "Only once: VVKQ",
]


def adapt(folder, *options):
    (folder / "notes.txt").write_text("\n".join(NOTES))
    arguments = ["adapt", str(folder / "notes.txt"), "--lines", "--output", str(folder / "out"), *map(str, options)]
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


@pytest.fixture
def table(tmp_path):
    adapt(tmp_path, "--list-only")
    return tmp_path / "out/short_forms.csv"


def test_frequent_unlisted_forms_get_proposals_and_examples(table):
    rows = list(csv.DictReader(table.read_text(encoding="utf-8-sig").splitlines()))
    assert {row["abbreviation"]: row["expansion"] for row in reversed(rows)} == {
        "ZWC": "zinc wound clinic",
        "thrbng": "throbbing",
        "RFQ": "rapid frailty queue",
        "QXJ": "?",
    }
    assert (rows[0]["abbreviation"], rows[0]["notes"]) == ("ZWC", "4")
    assert rows[0]["examples"].startswith("'=SUM(0) pt sent to [ZWC] for review")
    assert stat.S_IMODE(table.parent.stat().st_mode) == 0o700


def test_proposals_take_effect_only_when_switched_on_and_edits_are_kept(table, tmp_path):
    assert load_dictionary(table).digest == bundled_dictionary().digest
    table.write_bytes(table.read_bytes().replace(b"no,ZWC,zinc", b"yes,ZWC,zinc"))
    assert "Kept" in adapt(tmp_path, "--list-only").stderr
    assert load_dictionary(table).lookup("ZWC").expansions == ("zinc wound clinic",)


def test_a_rare_sense_of_a_common_word_does_not_swamp_the_pairs(tmp_path):
    dictionary = Dictionary([Sense("pt", "patient", 5), Sense("pt", "point", 1)])
    expander = Expander(dictionary=dictionary)
    make_pairs([f"The patient made point {n}." for n in range(500)], expander, tmp_path)
    senses = [span.expansion for note in read_pairs(tmp_path) for span in note.expansions]
    assert senses.count("patient") > 10 * senses.count("point")
    with pytest.raises(InputError, match="nothing to learn"):
        make_pairs(["zebra"], expander, tmp_path)


def test_fine_tuning_gives_a_model_that_is_marked_private(tmp_path):
    vocabulary = load_model().vocabulary
    config = T5Config(
        vocab_size=len(vocabulary), d_model=8, d_kv=4, d_ff=8, num_heads=1, num_layers=1, num_decoder_layers=1
    )
    tiny = Model("tiny", config, weights_of(random_t5(config, 0)), vocabulary, (Format.MARKED,))
    (tmp_path / "tiny").mkdir()
    save_model(tiny, tmp_path / "tiny")

    result = adapt(tmp_path, "--model", tmp_path / "tiny", "--steps", 2)
    assert load_model(tmp_path / "out").digest != tiny.digest
    assert Expander(tmp_path / "out").expand("pt seen").text == "pt seen"
    card = (tmp_path / "out/README.md").read_text()
    assert "trained on private notes" in card
    assert "headache" not in card + result.output
