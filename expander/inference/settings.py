"""How notes are expanded."""

from dataclasses import dataclass
from enum import StrEnum


class Method(StrEnum):
    STANDARD = "standard"
    ITERATIVE = "iterative"
    ELICITIVE = "elicitive"


@dataclass(frozen=True)
class Settings:
    min_confidence: float = 0.7
