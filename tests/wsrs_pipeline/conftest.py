import json
import socket
from random import Random

import pytest

from expander.dictionary.senses import Dictionary, Sense

SENSES = [
    Sense("pt", "patient", 5),
    Sense("CP", "chest pain", 5),
    Sense("w/", "with", 5),
    Sense("c", "with", 4, also_a_word=True),
    Sense("HTN", "hypertension", 5),
    Sense("TOF", "tetralogy of Fallot", 4),
    Sense("<b>", "never written", 1),
]


@pytest.fixture
def dictionary(monkeypatch):
    """A small dictionary in place of the bundled one, whose index takes half a second to build."""
    small = Dictionary(SENSES)
    monkeypatch.setattr("expander.dictionary.loading.bundled_dictionary", lambda: small)
    return small


@pytest.fixture(scope="session")
def documents():
    """600 documents with "patient", a fifth of them with chest pain, and one rare sense."""
    rng = Random(0)

    def name():
        return "".join(rng.choices("bdfgklmnprtvz", k=9))

    texts = [f"The patient {name()} came with {'cough' if n % 5 else 'chest pain'}." for n in range(600)]
    return [*texts, "This child has tetralogy of Fallot."]


@pytest.fixture
def corpus(tmp_path, documents):
    path = tmp_path / "corpus.jsonl"
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in documents))
    return str(path)


@pytest.fixture
def offline(monkeypatch):
    """Fail on any attempt to reach a host, even one whose error a library swallows."""
    attempts = []

    def refuse(*arguments, **options):
        attempts.append(arguments)
        pytest.fail("this test is offline")  # not an OSError, which libraries retry

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    yield
    assert not attempts
