"""The gin files, read by real gin and seqio.

T5X cannot be installed, so a stand-in has those of its names that the files use, and its unset macros.
"""

import sys
from pathlib import Path

import pytest

from expander.t5.model import load_model
from expander.t5x.export import save_t5x

HEADER = "from __gin__ import dynamic_registration\n"
RUN = HEADER + "MIXTURE_OR_TASK_NAME = %gin.REQUIRED\n"
STAND_IN = {
    "utils.py": (
        "def RestoreCheckpointConfig(fallback_to_scratch=False, state_transformation_fns=()): return locals()\n"
        "def DatasetConfig(split): return locals()\n"
    ),
    "state_utils.py": "def apply_assignment_map(assignment_map): return assignment_map\n",
    "examples/t5/network.py": (
        "def T5Config(vocab_size, emb_dim, num_heads, num_encoder_layers, num_decoder_layers, head_dim, mlp_dim,"
        " mlp_activations, logits_via_embedding): return locals()\n"
    ),
    "examples/t5/t5_1_0/base.gin": (
        f"{HEADER}import seqio\n"
        "DROPOUT_RATE = %gin.REQUIRED\n"
        "VOCABULARY = @seqio.SentencePieceVocabulary()\n"
        "seqio.SentencePieceVocabulary.sentencepiece_model_file = 'the default, which must not be opened'\n"
    ),
    "configs/runs/finetune.gin": f"{RUN}DROPOUT_RATE = 0.1\nTASK_FEATURE_LENGTHS = %gin.REQUIRED\n",
    "configs/runs/eval.gin": RUN,
}


@pytest.fixture(scope="module")
def t5x_source(tmp_path_factory):
    root = tmp_path_factory.mktemp("source")
    for name, content in STAND_IN.items():
        (root / "t5x" / name).parent.mkdir(parents=True, exist_ok=True)
        (root / "t5x" / name).write_text(content)
    for package in list((root / "t5x").glob("**/")):
        (package / "__init__.py").touch()
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(root)
        patch.chdir(Path(__file__).parents[2])
        yield
    for module in [name for name in sys.modules if name.partition(".")[0] == "t5x"]:
        del sys.modules[module]


@pytest.fixture
def parse(t5x_source, t5x_run, tmp_path, data):
    import gin

    output = tmp_path / "export"
    output.mkdir()
    save_t5x(load_model(t5x_run("t5_1_1")), output)

    def parse(name):
        flags = [f"DATA_DIR = {str(data)!r}", f"VOCABULARY_PATH = {str(output / 'spiece.model')!r}"]
        gin.parse_config_files_and_bindings([str(output / "model.gin"), f"configs/t5x/{name}"], flags)
        return gin

    yield parse
    gin.clear_config()


@pytest.mark.parametrize("name", ["finetune.gin", "finetune_export.gin", "eval.gin"])
def test_each_run_gets_the_task_with_the_models_vocabulary(parse, name, tiny_spiece):
    import seqio

    gin = parse(name)
    macro = gin.config.parse_value
    names = {macro("%MIXTURE_OR_TASK_NAME").scoped_configurable_fn() for _ in range(2)}
    task = seqio.get_mixture_or_task(*names)
    vocabulary = macro("%VOCABULARY").scoped_configurable_fn()
    assert task.output_features["inputs"].vocabulary == vocabulary
    assert vocabulary.sp_model == tiny_spiece
    assert set(task.splits) == {"train", "validation"}
    assert gin.get_bindings(seqio.JSONLogger) == {"write_n_results": 0}
    assert set(gin.query_parameter("%TASK_FEATURE_LENGTHS")) == set(task.output_features)


def test_an_export_gives_its_shape_and_starts_a_fresh_optimizer(parse):
    gin = parse("finetune_export.gin")
    from t5x import utils
    from t5x.examples.t5 import network

    assert gin.get_configurable(network.T5Config)() == {
        "vocab_size": 128,
        "emb_dim": 32,
        "num_heads": 4,
        "num_encoder_layers": 2,
        "num_decoder_layers": 2,
        "head_dim": 6,
        "mlp_dim": 48,
        "mlp_activations": ("gelu", "linear"),
        "logits_via_embedding": False,
    }
    restore = gin.get_configurable(utils.RestoreCheckpointConfig)()
    assert restore["fallback_to_scratch"]
    assert [transform() for transform in restore["state_transformation_fns"]] == [[("state/param_states.*", None)]]
