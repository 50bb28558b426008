import random

import numpy as np
import pytest
from seqeval.metrics import classification_report
from seqeval.metrics.sequence_labeling import get_entities

from clozetag.document import Document, Mention
from clozetag.evaluate.mistakes import mistakes
from clozetag.evaluate.scores import score
from clozetag.labels.examples import Example, Label
from clozetag.text.sentences import split_sentences


def tagged(text, events=(), entities=()):
    def mentions(labels):
        return [Mention(x.type, text[x.start : x.end], x.start, x.end, 0.5) for x in labels]

    return Document(text, split_sentences(text, "en"), mentions(events), mentions(entities))


def random_tagging(seed):
    rng = random.Random(seed)
    tags = ["O", "O", "O", "B-a", "I-a", "B-b", "I-b", "B-c"]
    truth = [rng.choices(tags, k=8) for _ in range(80)]
    guess = [[tag if rng.random() < 0.7 else rng.choice(tags) for tag in row] for row in truth]

    def labels(row):
        return tuple(Label(name, 2 * first, 2 * last + 1) for name, first, last in get_entities(row))

    examples = [Example("w " * 8, entities=labels(row)) for row in truth]
    return truth, guess, examples, [tagged("w " * 8, entities=labels(row)) for row in guess]


@pytest.mark.parametrize("seed", range(3))
def test_scores_equal_seqevals(seed):
    truth, guess, examples, documents = random_tagging(seed)
    report = classification_report(truth, guess, output_dict=True)
    scores = score(examples, documents).entities
    for name, ours in {"micro avg": scores, **scores.by_type}.items():
        expected = [report[name][key] for key in ("precision", "recall", "f1-score", "support")]
        assert [ours.precision, ours.recall, ours.f1, ours.labelled] == pytest.approx(expected)


def test_the_interval_is_a_seeded_bootstrap():
    _, _, examples, documents = random_tagging(0)
    interval = score(examples, documents).entities.f1_interval
    assert interval == score(examples, documents).entities.f1_interval
    assert interval != score(examples, documents, seed=1).entities.f1_interval
    rows = [
        score([example], [document]).entities for example, document in zip(examples, documents, strict=True)
    ]
    rng = random.Random(0)
    resamples = [rng.choices(rows, k=len(rows)) for _ in range(1000)]
    f1s = [2 * sum(r.correct for r in rs) / sum(r.labelled + r.found for r in rs) for rs in resamples]
    assert interval == pytest.approx(np.percentile(f1s, [2.5, 97.5]), abs=0.015)


def test_what_is_not_annotated_is_not_scored():
    found = tagged("Oslo burned.", [Label("fire", 5, 11)], [Label("city", 0, 4)])
    scores = score([Example(found.text, events=()), Example(found.text)], [found, found])
    assert scores.entities is None
    assert (scores.events.examples, scores.events.found, scores.events.f1) == (1, 1, 0)


def test_nothing_labelled_and_nothing_found():
    scores = score([Example("", (), ())], [tagged("")], candidates=[[]])
    assert (scores.events.f1, scores.events.f1_interval, scores.entities.candidate_recall) == (
        0,
        (0, 0),
        None,
    )


def test_the_stages_are_scored_apart():
    text = "Fire razed Oslo. Ana took aspirin."
    city, person, drug = Label("city", 11, 15), Label("person", 17, 20), Label("drug", 26, 33)
    examples = [Example("Bern."), Example(text, (Label("fire", 0, 4),), (city, person, drug))]
    documents = [tagged("Bern."), tagged(text, [Label("fire", 5, 10), Label("fire", 21, 25)], [city, person])]
    scores = score(examples, documents, candidates=[[(0, 4)], [(11, 15), (17, 20)]])
    assert (scores.events.f1, scores.events.identification.recall) == (0, 1)
    assert scores.events.identification.precision == 0.5
    assert scores.entities.candidate_recall == pytest.approx(2 / 3)
    assert (scores.entities.lower_case.labelled, scores.entities.lower_case.recall) == (1, 0)
    assert score(examples, documents, types=["city", "person"]).entities.f1 == 1


def test_each_mistake_is_one_row():
    text = "Ana Ruiz left Oslo for Bern via Riga and Rome."
    labels = (Label("person", 0, 8), Label("city", 14, 18), Label("city", 23, 27), Label("city", 41, 45))
    found = [Label("person", 0, 3), Label("person", 14, 18), Label("city", 32, 36), Label("city", 41, 45)]
    rows = list(mistakes([Example(text, entities=labels, line=7)], [tagged(text, entities=found)]))
    assert [row["error"] for row in rows] == ["wrong_span", "wrong_type", "missed", "spurious"]
    assert rows[2] == {
        "line": 7,
        "section": "entities",
        "error": "missed",
        "labelled": {"type": "city", "text": "Bern", "start": 23, "end": 27},
        "found": None,
        "context": text,
    }
