import pytest
import tensorflow_datasets as tfds
from tensorflow_datasets.core.utils import gcs_utils

from expander.errors import InputError
from expander.substitution.pairs import read_pairs
from wsrs_pipeline.pipeline import run
from wsrs_pipeline.recipe import Recipe, Source
from wsrs_pipeline.tfds_builder import WsrsPairs

pytestmark = pytest.mark.usefixtures("dictionary", "offline")


@pytest.fixture(autouse=True)
def no_public_bucket(monkeypatch):
    monkeypatch.setattr(gcs_utils, "_is_gcs_disabled", True)


def test_the_builder_gives_the_same_pairs_as_the_command(corpus, tmp_path):
    recipe = Recipe(validation_share=0.2)
    WsrsPairs(inputs=[corpus], recipe=recipe, data_dir=tmp_path / "tfds").prepare(["--direct_num_workers=1"])
    run(recipe, [corpus], str(tmp_path / "out"))
    for split in recipe.splits:
        examples = tfds.data_source("wsrs_pairs", split=split, data_dir=tmp_path / "tfds", download=False)
        loaded = [(e["abbreviated_snippet"].decode(), list(e["expansions"]["start"])) for e in examples]
        written = [(n.text, [span.start for span in n.expansions]) for n in read_pairs(tmp_path / "out", split)]
        assert sorted(loaded) == sorted(written)


@pytest.mark.parametrize("file_format", ["array_record", "tfrecord"])
def test_a_tfds_data_set_is_a_source(documents, tmp_path, file_format):
    class WebText(tfds.core.GeneratorBasedBuilder, skip_registration=True):
        name = "web_text"
        VERSION = tfds.core.Version("1.0.0")

        def _info(self):
            return tfds.core.DatasetInfo(
                builder=self, features=tfds.features.FeaturesDict({"text": tfds.features.Text()})
            )

        def _split_generators(self, dl_manager):
            return {"train": self._generate_examples()}

        def _generate_examples(self):
            return enumerate({"text": text} for text in documents)

    WebText(data_dir=tmp_path, file_format=file_format).download_and_prepare()
    recipe = Recipe(sources=(Source(tfds="web_text", tfds_data_dir=str(tmp_path)),))
    manifest = run(recipe, [], str(tmp_path / "out"), ["--direct_num_workers=1"])
    assert manifest.counts["distinct snippets"] == len(documents)


def test_a_data_set_that_is_not_prepared_is_an_error(tmp_path):
    with pytest.raises(InputError, match="Could not find dataset files"):
        run(Recipe(sources=(Source(tfds="c4/en:3.1.0", tfds_data_dir=str(tmp_path)),)), [], str(tmp_path / "out"))
