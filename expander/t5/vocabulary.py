"""T5's SentencePiece vocabulary, followed by its 100 sentinels."""

import base64
import json
from collections.abc import Iterable

from sentencepiece import SentencePieceProcessor

PAD, END, UNKNOWN = 0, 1, 2
SENTINELS = 100


class Vocabulary:
    def __init__(self, sentencepiece_model: bytes) -> None:
        self.sentencepiece_model = sentencepiece_model
        self.pieces = SentencePieceProcessor(model_proto=sentencepiece_model)
        self.piece_count: int = self.pieces.get_piece_size()

    def __len__(self) -> int:
        return self.piece_count + SENTINELS

    def sentinel(self, number: int) -> int:
        return self.piece_count + SENTINELS - 1 - number

    def encode(self, text: str) -> list[int]:
        # A Python string may hold half a surrogate pair, which SentencePiece would refuse.
        tokens: list[int] = self.pieces.encode(text.encode(errors="replace"))
        return tokens

    def decode(self, tokens: Iterable[int]) -> str:
        """The text of some tokens, less padding, sentinels and characters that the vocabulary lacks."""
        text: str = self.pieces.decode([token for token in tokens if UNKNOWN < token < self.piece_count])
        return text

    @classmethod
    def from_tokenizer_json(cls, content: bytes) -> "Vocabulary":
        """Read tokenizer.json, the only form in which Transformers 5 saves a T5 vocabulary."""
        from sentencepiece.sentencepiece_model_pb2 import ModelProto

        tokenizer = json.loads(content)
        model = ModelProto()
        kinds = ModelProto.SentencePiece
        special = {PAD: kinds.CONTROL, END: kinds.CONTROL, UNKNOWN: kinds.UNKNOWN}
        for token, (piece, score) in enumerate(tokenizer["model"]["vocab"]):
            if not piece.startswith("<extra_id_"):
                model.pieces.add(piece=piece, score=score, type=special.get(token, kinds.NORMAL))
        normalizer = tokenizer["normalizer"] or {}
        for step in normalizer.get("normalizers", [normalizer]):
            if "precompiled_charsmap" in step:
                model.normalizer_spec.precompiled_charsmap = base64.b64decode(step["precompiled_charsmap"])
        return cls(model.SerializeToString())
