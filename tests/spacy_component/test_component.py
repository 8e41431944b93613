import pickle

import pytest
import spacy
from spacy.tokens import DocBin


@pytest.fixture(scope="module")
def nlp():
    """Found through the entry point: nothing here imports the component."""
    nlp = spacy.blank("en")
    nlp.add_pipe("expander", config={"min_confidence": 0})
    return nlp


def test_expansions_are_on_spans(nlp):
    doc = nlp("pt referred to pt for lbp")
    assert doc._.expanded_text == "patient referred to physical therapy for low back pain"
    spans = doc.spans["expansions"]
    assert [(span.start, span._.expansion) for span in spans] == [
        (0, "patient"),
        (3, "physical therapy"),
        (5, "low back pain"),
    ]
    assert 0.5 < spans[2]._.expansion_confidence <= 1


def test_any_span_can_be_read_expanded(nlp):
    doc = nlp("took 400mg for lbp today")
    assert doc[1:-1]._.expansion == "400 milligrams for low back pain"
    assert doc[:]._.expansion == doc._.expanded_text
    assert doc[:1]._.expansion is None


def test_uncertain_sites_have_candidates(nlp):
    doc = nlp("gave MSO4 for pain")
    [span] = doc.spans["uncertain"]
    assert span.text == "MSO4"
    assert "morphine sulfate" in [candidate["expansion"] for candidate in span._.candidates]


def test_piped_docs_keep_their_order_and_can_be_stored(nlp):
    stored = DocBin(docs=nlp.pipe(["has lbp", "", "well"]), store_user_data=True).to_bytes()
    docs = list(DocBin().from_bytes(stored).get_docs(nlp.vocab))
    assert [doc._.expanded_text for doc in docs] == ["has low back pain", "", "well"]
    assert docs[0].spans["expansions"][0]._.expansion == "low back pain"


def test_a_pipeline_can_be_saved_and_pickled_after_use(nlp, tmp_path):
    nlp("has lbp")
    nlp.to_disk(tmp_path)
    assert spacy.load(tmp_path).get_pipe_config("expander")["min_confidence"] == 0
    assert pickle.loads(pickle.dumps(nlp.get_pipe("expander")))(nlp.make_doc("has lbp"))._.expansions
