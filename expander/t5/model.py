"""A model as it is stored: a Transformers folder whose config.json also says what it was trained on."""

import hashlib
import json
import re
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path

import msgspec
import safetensors
import safetensors.numpy

from expander.errors import InputError
from expander.t5.config import T5Config
from expander.t5.vocabulary import END, PAD, Vocabulary
from expander.t5.weights import Weights, check_weights, quantize

BUNDLED = Path(__file__).parent.with_name("bundled_model")
FORMAT_VERSION = 1
T5X_RECORD = "expander.json"
"""An export's `Training`. It lies inside the checkpoint, so the ones that T5X trains from it have none."""
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")


class Format(StrEnum):
    MARKED = "marked"
    REWRITE = "rewrite"


class Training(msgspec.Struct):
    """The "expander" entry of config.json. A T5 from elsewhere has none, and counts as rewrite only."""

    format_version: int = FORMAT_VERSION
    formats: tuple[Format, ...] = (Format.REWRITE,)


@dataclass(frozen=True)
class Model:
    name: str
    config: T5Config
    weights: Weights
    vocabulary: Vocabulary
    formats: tuple[Format, ...]

    @property
    def is_int8(self) -> bool:
        return any(array.dtype == "int8" for array in self.weights.values())

    @cached_property
    def digest(self) -> str:
        """A short hash of the weights, for signatures."""
        digest = hashlib.sha256()
        for name in sorted(self.weights):
            digest.update(self.weights[name].tobytes())
        return digest.hexdigest()[:12]


def load_model(source: str | Path | None = None) -> Model:
    """The bundled model, a folder, T5X checkpoints, or a Hugging Face hub id such as "google-t5/t5-small"."""
    folder = BUNDLED if source is None else _locate(source)
    try:
        model = _read_folder(folder, "bundled" if source is None else str(source))
        check_weights(model.config, model.weights)
        # T5 pads its embedding to a multiple of 128 rows. A file cut short can still parse, as fewer pieces.
        if not 0 <= model.config.vocab_size - len(model.vocabulary) < 128:
            raise InputError(
                f"spiece.model is damaged or another model's: it gives {len(model.vocabulary):,} tokens, "
                f"and the network has {model.config.vocab_size:,}"
            )
    except (ValueError, msgspec.ValidationError) as error:
        raise InputError(f"{folder}: cannot load this model: {error}") from None
    return model


def save_model(model: Model, folder: Path, *, int8: bool = False) -> None:
    """Write a model with float weights into an existing folder."""
    config = {
        "architectures": ["T5ForConditionalGeneration"],
        "model_type": "t5",
        **msgspec.to_builtins(model.config),
        "pad_token_id": PAD,
        "eos_token_id": END,
        "decoder_start_token_id": PAD,
        "expander": msgspec.to_builtins(Training(formats=model.formats)),
    }
    (folder / "config.json").write_text(json.dumps(config, indent=2) + "\n")
    (folder / "spiece.model").write_bytes(model.vocabulary.sentencepiece_model)
    # Under the usual name, Transformers would load int8 weights without their scales and not complain.
    path = folder / ("model.int8.safetensors" if int8 else "model.safetensors")
    path.write_bytes(safetensors.numpy.save(quantize(model.weights) if int8 else model.weights, {"format": "pt"}))


def _locate(source: str | Path) -> Path:
    path = Path(source).expanduser()
    if path.is_dir():
        return path
    # A slip in the name of a local folder must not become a request to the hub.
    if isinstance(source, Path) or not _HUB_ID.fullmatch(source) or path.parent.exists():
        raise InputError(f"{source}: no such model folder, and not a hub id such as google-t5/t5-small")
    from huggingface_hub import snapshot_download

    try:
        wanted = ["config.json", "spiece.model", "tokenizer.json", "model*.safetensors"]
        return Path(snapshot_download(source, allow_patterns=wanted))
    except OSError as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(f"{source}: no such model folder, and the hub did not supply it: {cause}") from None


def _read_folder(folder: Path, name: str) -> Model:
    if not (folder / "config.json").is_file():
        return _read_t5x(folder, name)
    try:
        stored = msgspec.json.decode((folder / "config.json").read_bytes(), type=dict)
    except msgspec.DecodeError as error:
        raise InputError(f"config.json: {error}") from None
    if stored.get("model_type") != "t5":
        raise InputError(f'its model_type is {stored.get("model_type")!r}, not "t5"')
    formats = _formats(msgspec.convert(stored.get("expander", {}), dict))
    stored["num_decoder_layers"] = stored.get("num_decoder_layers") or stored.get("num_layers")
    # Transformers 5 always writes tie_word_embeddings=true, and keeps the old meaning under this name.
    stored["tie_word_embeddings"] = stored.get("scale_decoder_outputs", stored.get("tie_word_embeddings", True))
    config = msgspec.convert(stored, T5Config)
    return Model(name, config, _read_weights(folder), _read_vocabulary(folder), formats)


def _read_t5x(folder: Path, name: str) -> Model:
    from expander.t5x.checkpoints import find_checkpoint, read_parameters
    from expander.t5x.conversion import from_t5x, without_sentinels

    checkpoint = find_checkpoint(folder.resolve())
    if checkpoint is None:
        raise InputError("it has no config.json, and no T5X checkpoint")
    record = checkpoint / T5X_RECORD
    try:
        formats = _formats(msgspec.json.decode(record.read_bytes(), type=dict) if record.is_file() else {})
    except msgspec.DecodeError as error:
        raise InputError(f"{T5X_RECORD}: {error}") from None
    home = next((each for each in (checkpoint, checkpoint.parent) if (each / "spiece.model").is_file()), None)
    if home is None:
        raise InputError(
            "a T5X checkpoint holds no vocabulary; "
            f"copy the SentencePiece model that it was trained with to {checkpoint.parent / 'spiece.model'}"
        )
    vocabulary = without_sentinels(_read_vocabulary(home))
    return Model(name, *from_t5x(read_parameters(checkpoint)), vocabulary, formats)


def _formats(training: dict[str, object]) -> tuple[Format, ...]:
    version = training.get("format_version", FORMAT_VERSION)
    if version != FORMAT_VERSION:
        raise InputError(f"it has format version {version}, and this release reads {FORMAT_VERSION}")
    return msgspec.convert(training, Training).formats


def _read_weights(folder: Path) -> Weights:
    weights: Weights = {}
    for shard in sorted(folder.glob("model*.safetensors")):
        try:
            weights |= safetensors.numpy.load_file(shard)
        except safetensors.SafetensorError as error:
            raise InputError(f"{shard.name} is damaged: {error}") from None
    if not weights:
        raise InputError("it has no model.safetensors")
    return weights


def _read_vocabulary(folder: Path) -> Vocabulary:
    for name, read in (("spiece.model", Vocabulary), ("tokenizer.json", Vocabulary.from_tokenizer_json)):
        if (folder / name).is_file():
            try:
                return read((folder / name).read_bytes())
            except (RuntimeError, KeyError, ValueError):
                raise InputError(f"{name} is damaged") from None
    raise InputError("it has neither spiece.model nor tokenizer.json")
