import pytest

from expander.dictionary.loading import load_dictionary
from expander.errors import InputError


def overlay(tmp_path, content, name="ours.csv"):
    (tmp_path / name).write_text(content, encoding="utf-8")
    return load_dictionary(tmp_path / name)


def test_a_sense_joins_the_bundled_ones(tmp_path):
    dictionary = overlay(tmp_path, "abbreviation\texpansion\nPT\tpain team\nALL\tadult limb list\n", "ours.tsv")
    assert {"pain team", "patient"} <= set(dictionary.lookup("pt").expansions)
    assert dictionary.lookup("all").also_a_word
    assert dictionary.digest != load_dictionary().digest


def test_a_sense_or_a_whole_short_form_is_switched_off(tmp_path):
    dictionary = overlay(tmp_path, "abbreviation,expansion,enabled\npt,Patient,no\nHTN,,no\nms,,no\nms,main stem,\n")
    assert "patient" not in dictionary.lookup("pt").expansions
    assert "physical therapy" in dictionary.lookup("pt").expansions
    assert dictionary.lookup("HTN") is None
    assert dictionary.lookup("MS").expansions == ("main stem",)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("pt,,3,yes", "the expansion is empty"),
        (",patient,3,yes", "the abbreviation is empty"),
        ("pt,patient,often,yes", "commonness is 'often'"),
        ("pt,patient,3,maybe", "enabled is 'maybe'"),
        (f"pt,{'x' * 201},3,yes", "an abbreviation may have"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, cause):
    with pytest.raises(InputError, match=f"ours.csv, line 3: {cause}"):
        overlay(tmp_path, f"abbreviation,expansion,commonness,enabled\nsob,sobbing,1,yes\n{row}\n")
