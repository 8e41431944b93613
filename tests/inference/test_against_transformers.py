"""The packed, cached decoder and both searches, against stock Transformers on the bundled weights."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers

from expander.dictionary.senses import Entry, Sense
from expander.dictionary.sites import Site
from expander.inference.batching import Query
from expander.inference.beam_search import beam_search, plan_for
from expander.inference.decoding import run_searches
from expander.inference.marking import Marker
from expander.inference.runtime import Runtime
from expander.inference.sense_search import PLAN, search_senses, sense_tree
from expander.t5.model import Model, load_model, save_model
from expander.t5.weights import build_network, weights_of

EXAMPLES = [json.loads(line) for line in Path(__file__).with_name("marked_inputs.jsonl").read_text().splitlines()]
TEXTS = [
    "pt referred to pt for lbp",
    "45 yo m c/o sob and cp x 2 days, h/o htn and dm, on asa; will f/u w/ pcp in 1 wk after cxr and ekg",
    "no complaints today.",
    "l cva tenderness, ua pos, start abx bid",
    "k",
]


@pytest.fixture(scope="module")
def model():
    return load_model()


@pytest.fixture(scope="module")
def runtime(model):
    return Runtime(model, float32=True)


@pytest.fixture(scope="module")
def stock(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("float")
    weights = weights_of(build_network(model.config, model.weights))
    save_model(Model("float", model.config, weights, model.vocabulary, model.formats), folder)
    return transformers.T5ForConditionalGeneration.from_pretrained(folder).eval()


def results_of(jobs, runtime, plan):
    """Run (input, search) pairs together, and give what each search returns."""
    results = {}

    def keep(index, search):
        results[index] = yield from search

    run_searches([Query(tokens, [keep(i, search)]) for i, (tokens, search) in enumerate(jobs)], runtime, plan)
    return [results[index] for index in range(len(jobs))]


@pytest.mark.parametrize("example", EXAMPLES)
def test_input_ids_are_those_the_model_was_trained_on(model, example):
    marker, text = Marker(model.vocabulary), example["text"]
    sites = []
    for site in example["sites"]:
        form = text[site["start"] : site["end"]]
        entry = Entry.of([Sense(form, "any", also_a_word="" in site["senses"])])
        sites.append(Site(site["start"], site["end"], form, entry))
    assert marker.number(marker.mark(text, sites).tokens) == example["input_ids"]


def test_log_likelihoods_of_senses(model, runtime, stock):
    def log_likelihood(sentinel, target):
        states = yield [(sentinel, *target[:length]) for length in range(len(target))]
        scores = torch.tensor(np.array(states) @ runtime.output_embedding.T).log_softmax(-1)
        return float(scores[range(len(target)), target].sum())

    jobs, expected = [], []
    for example in EXAMPLES:
        inputs = example["input_ids"]
        for site in example["sites"]:
            for target in map(Marker(model.vocabulary).plain, site["senses"][:3]):
                jobs.append((inputs, log_likelihood(site["sentinel_id"], target)))
                prompt = torch.tensor([[site["sentinel_id"], *target[:-1]]])
                with torch.no_grad():
                    loss = stock(torch.tensor([inputs]), decoder_input_ids=prompt, labels=torch.tensor([target])).loss
                expected.append(-float(loss) * len(target))
    np.testing.assert_allclose(results_of(jobs, runtime, PLAN), expected, atol=1e-3)


def test_senses_are_weighed_over_the_allowed_tokens_at_each_fork(model, runtime, stock):
    inputs, sentinel = EXAMPLES[0]["input_ids"], model.vocabulary.sentinel(1)
    targets = {
        sense: Marker(model.vocabulary).plain(sense) for sense in ("physical therapy", "physical exam", "", "point")
    }
    expected = dict.fromkeys(targets, 1.0)
    for sense, target in targets.items():
        with torch.no_grad():
            logits = stock(torch.tensor([inputs]), decoder_input_ids=torch.tensor([[sentinel, *target]])).logits[0]
        for step, token in enumerate(target):
            allowed = sorted({other[step] for other in targets.values() if other[:step] == target[:step]})
            expected[sense] *= float(logits[step, allowed].softmax(-1)[allowed.index(token)])

    search = search_senses(sense_tree(list(targets.items())), sentinel, 4, runtime.output_embedding)
    [candidates] = results_of([(inputs, search)], runtime, PLAN)
    assert {each.expansion: each.confidence for each in candidates} == pytest.approx(expected, rel=1e-2)


# The texts share a row, whose cache fills up several times. The short limit cuts outputs off.
@pytest.mark.parametrize(("beams", "longest"), [(2, 56), (4, 56), (2, 6)])
def test_beam_search_gives_the_sequences_and_scores_of_generate(model, runtime, stock, beams, longest):
    sources = [Marker(model.vocabulary).plain(text) for text in TEXTS]
    jobs = [(source, beam_search(source, beams, longest)) for source in sources]
    for source, outputs in zip(sources, results_of(jobs, runtime, plan_for(beams, longest)), strict=True):
        expected = stock.generate(
            torch.tensor([source]),
            num_beams=beams,
            num_return_sequences=beams,
            length_penalty=0.0,
            max_new_tokens=longest,
            return_dict_in_generate=True,
            output_scores=True,
        )
        sequences = [row[: row.index(1) + 1] if 1 in row else row for row in expected.sequences.tolist()]
        assert [list(output.prefix) for output in outputs] == sequences
        np.testing.assert_allclose([output.score for output in outputs], expected.sequences_scores, atol=1e-3)
