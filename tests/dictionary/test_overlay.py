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


def test_full_width_letters_are_read_as_plain_ones(tmp_path):
    assert overlay(tmp_path, "abbreviation,expansion\nｚｑ,zone Q\n").lookup("zq").expansions == ("zone Q",)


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
        ("htnn,,3,no", "there is no such short form"),
        ("UTIs,,3,no", "this spelling is derived"),
        ("UTIs,urinary tract infections,3,no", "this spelling is derived"),
        (",patient,3,yes", "the abbreviation is empty"),
        ("pt,patient,often,yes", "commonness is 'often'"),
        ("pt,patient,3,maybe", "enabled is 'maybe'"),
        (f"pt,{'x' * 201},3,yes", "an abbreviation may have"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, cause):
    with pytest.raises(InputError, match=f"ours.csv, line 3: {cause}"):
        overlay(tmp_path, f"abbreviation,expansion,commonness,enabled\nsob,sobbing,1,yes\n{row}\n")


@pytest.mark.parametrize(
    ("row", "forms"),
    [
        ("b.i.d.,", ["bid", "b.i.d.", "B.I.D"]),
        ("b.i.d,twice a day", ["bid", "b.i.d."]),
        ("approx.,", ["approx"]),
        ("T-max,", ["Tmax", "T-max"]),
        ("UTI,", ["UTI", "UTIs"]),
    ],
)
def test_every_spelling_is_switched_off_with_any_one(tmp_path, row, forms):
    dictionary = overlay(tmp_path, f"abbreviation,expansion,enabled\n{row},no\n")
    assert [dictionary.lookup(form) for form in forms] == [None] * len(forms)


def test_a_dotted_form_joins_the_listed_one(tmp_path):
    dictionary = overlay(tmp_path, "abbreviation,expansion\nb.i.d.,brought in dead\nc.a.r.e.,care plan\n")
    for form in ("bid", "b.i.d."):
        assert dictionary.lookup(form).expansions == ("twice a day", "brought in dead")
    assert dictionary.lookup("care") is None


def test_unreviewed_proposals_change_nothing(tmp_path):
    dictionary = overlay(tmp_path, "enabled,abbreviation,expansion\nno,zqw,?\nno,zqw,zone\nno,UTIs,?\nno,b.i.d.,?\n")
    assert dictionary.digest == load_dictionary().digest
