import pytest

from expander.errors import InputError
from wsrs_pipeline.files import find_files
from wsrs_pipeline.recipe import Recipe, load_recipe


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("[balance]\nmax_repeat = 2", "unknown setting `max_repeat`.*did you mean `max_repeats`"),
        ("cap = 2", "`cap` belongs in another table"),
        ("[balance]\nrate = 2", "<= 1.0 - at `balance.rate`"),
        ("[balance]\ncap = [1, 2]", "length >= 5"),
        ("seed = ", "is not TOML"),
        ("[[sources]]\n[[sources]]", "`name` of its own"),
        ('[[sources]]\nfiles = "a"\ntfds = "b"', "only one of"),
    ],
)
def test_mistakes_are_explained(tmp_path, toml, message):
    (tmp_path / "recipe.toml").write_text(toml)
    with pytest.raises(InputError, match=message):
        load_recipe(tmp_path / "recipe.toml")


def test_the_bundled_recipe_finds_and_credits_every_source(tmp_path, pytestconfig):
    recipe = load_recipe(pytestconfig.rootpath / "configs/wsrs/bundled.toml")
    *named, _ = recipe.sources
    assert all(source.title and source.creators and source.licence for source in named)
    paths = [tmp_path / source.files.replace("*", ".gz") for source in named if source.files]
    for path in paths:
        path.touch()
    files = find_files(recipe, [str(tmp_path)])
    assert {file.source for file in files} == set(range(len(named)))
    assert {file.format for file in files if file.source == 0} == {"marked"}
    paths[0].unlink()
    with pytest.raises(InputError, match="needs --input files named"):
        find_files(recipe, [str(tmp_path)])


def test_the_manual_agrees_with_the_defaults_and_the_credits(tmp_path, pytestconfig):
    manual = (pytestconfig.rootpath / "docs/making-data.md").read_text(encoding="utf-8")
    (tmp_path / "defaults.toml").write_text(manual.split("```toml")[1].split("```")[0])
    assert load_recipe(tmp_path / "defaults.toml") == Recipe()
    for source in load_recipe(pytestconfig.rootpath / "configs/wsrs/bundled.toml").sources[:-1]:
        licence = source.licence + ("" if source.licence_confirmed else " (unconfirmed)")
        assert f"| `{source.name}` | {source.title} | {source.creators} | {licence} |" in manual
