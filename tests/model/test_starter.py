"""The starter's accuracy, and awkward text. The first run downloads the backbone and builds the model."""

import json
import re
from difflib import SequenceMatcher
from pathlib import Path

import pytest

from clozetag import Tagger
from clozetag.evaluate.scores import score
from clozetag.evaluate.test_set import load_test_set
from clozetag.model.manifest import read_manifest
from clozetag.model.starter import DATA, EXAMPLES, starter_folder
from clozetag.text.sentences import split_sentences

ROOT = Path(__file__).parents[2]
EVALUATION_SET = ROOT / "tests/model/starter_evaluation/examples.jsonl"

PERSON, PLACE, BODY = "person", "location", "organization"


@pytest.fixture(scope="module")
def tagger():
    return Tagger.load()


def test_accuracy_on_unseen_sentences(tagger):
    """F1 is 0.90 for events and 0.99 for entities. The margin is for other CPUs and harmless changes."""
    examples, _ = load_test_set(str(EVALUATION_SET), [read_manifest(starter_folder())])
    scores = score(examples, tagger.tag([example.text for example in examples]))
    assert scores.events.f1 >= 0.80
    assert scores.entities.f1 >= 0.88


def sentences_of(path):
    """Each as a list of lower-case words."""
    lines = path.read_text("utf-8").splitlines()
    texts = [json.loads(line)["text"] for line in lines] if path.suffix == ".jsonl" else lines
    return [
        re.findall(r"\w+", text[start:end].lower())
        for text in texts
        for start, end in split_sentences(text, "en")
    ]


def is_near_copy(first, second):
    """Half of their words match in order, or five in a row do."""
    matcher = SequenceMatcher(None, first, second, autojunk=False)
    return matcher.ratio() >= 0.5 or matcher.find_longest_match().size >= 5


@pytest.mark.parametrize(
    "path",
    [
        EVALUATION_SET,
        ROOT / "samples/news.jsonl",
        ROOT / "pipeline/clozetag/labels/sample_project/corpus/sample.jsonl",
    ],
    ids=["evaluation set", "demo", "sample project"],
)
def test_no_sentence_is_copied_from_the_starters_data(path):
    training = [one for source in (*EXAMPLES, DATA / "corpus.txt") for one in sentences_of(source)]
    sentences = sentences_of(path)
    copies = [" ".join(one) for one in sentences if any(is_near_copy(one, other) for other in training)]
    assert len(sentences) >= 60 and copies == []


def tagged(tagger, text):
    (document,) = tagger.tag([text])
    assert all(
        one.text == text[one.start_char : one.end_char] for one in (*document.events, *document.entities)
    )
    return document


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Accra is busy, and Accra is hot. We drove to Accra.", [("Accra", PLACE)] * 3),
        (
            "Lovely day 🌞👨‍👩‍👦 in Seville with Marta Oliveira!",
            [("Seville", PLACE), ("Marta Oliveira", PERSON)],
        ),
        (
            "Notes\r\n\r\nWe flew to Bergen.\r\nLars Holm stayed.\r\n",
            [("Bergen", PLACE), ("Lars Holm", PERSON)],
        ),
        (
            "Andre\u0301 Gagne\u0301 lives in Bogota\u0301.",
            [("Andre\u0301 Gagne\u0301", PERSON), ("Bogota\u0301", PLACE)],
        ),
        (
            "Its ﬂat in İstanbul cost ¾ more than Karl Groß paid.",
            [("İstanbul", PLACE), ("Karl Groß", PERSON)],
        ),
        (
            "Eva\u00a0Brandt   drove to\tLos\u2009Angeles\u200b alone.",
            [("Eva\u00a0Brandt", PERSON), ("Los\u2009Angeles", PLACE)],
        ),
        (
            "She typed <mask> and </s> and [MASK] to Pedro Alves in Porto.",
            [("Pedro Alves", PERSON), ("Porto", PLACE)],
        ),
        ("Mail {name} and [TOKEN] and %d to Irene Vogel.", [("Irene Vogel", PERSON)]),
        (
            "Prof. A. B. Mensah left Globex Corp. for St. Petersburg.",
            [("A. B. Mensah", PERSON), ("Globex Corp.", BODY), ("St. Petersburg", PLACE)],
        ),
        (
            "The letter says that its author, Beatrice\nAdeyemi, has lived for a long time in Buenos\nAires.",
            [("Beatrice\nAdeyemi", PERSON), ("Buenos\nAires", PLACE)],
        ),
        (
            "Present:\n* Samir Aziz\n* Clara Nowak\n* Mei Tanaka",
            [("Samir Aziz", PERSON), ("Clara Nowak", PERSON), ("Mei Tanaka", PERSON)],
        ),
        (
            "The Bank of Japan bought Vincent van Gogh's letters.",
            [("Bank of Japan", BODY), ("Vincent van Gogh", PERSON)],
        ),
        ("Cisco Buys Tarnwick Networks", [("Cisco", BODY), ("Tarnwick Networks", BODY)]),
        ("Text Monica Hale when you arrive.", [("Monica Hale", PERSON)]),
        (
            "Tell Sam that brian has moved to atlanta.",
            [("Sam", PERSON), ("brian", PERSON), ("atlanta", PLACE)],
        ),
        ("Queues grew at the Chile-Bolivia crossing.", [("Chile", PLACE), ("Bolivia", PLACE)]),
        ("Arby's is hiring cooks.", [("Arby's", BODY)]),
        ("Violinist Petra Halloran gave an encore.", [("Petra Halloran", PERSON)]),
        ("MINISTER RETURNS TO LONDON AFTER TALKS", [("LONDON", PLACE)]),
        (
            "<b>=A1</b> [red]Yusuf Demir[/red] \x1b[0m toured Athens.",
            [("Yusuf Demir", PERSON), ("Athens", PLACE)],
        ),
        (
            "so we walked on and on " * 300 + "until we saw Hannah Weiss in Toronto",
            [("Hannah Weiss", PERSON), ("Toronto", PLACE)],
        ),
        (
            "Key " + "Zq7" * 5000 + " came from Diego Marin in Chile.",
            [("Diego Marin", PERSON), ("Chile", PLACE)],
        ),
        (
            ", ".join(["Lisbon", "Warsaw", "Prague"] * 50) + ".",
            [("Lisbon", PLACE), ("Warsaw", PLACE), ("Prague", PLACE)] * 50,
        ),
    ],
    ids=lambda value: ascii(value[:20]) if isinstance(value, str) else "",
)
def test_names(tagger, text, names):
    assert [(one.text, one.type) for one in tagged(tagger, text).entities] == names


def test_each_trigger_has_its_row(tagger):
    document = tagged(tagger, "Gunmen attacked a market and later attacked a bus, wounding six.")
    assert [(one.text, one.type) for one in document.events] == [("attacked", "attack")] * 2 + [
        ("wounding", "injury")
    ]


@pytest.mark.parametrize(
    "text",
    [
        "",
        " \r\n",
        "\u200b\x00\u00ad",
        "The shelf is painted green and holds some jars.",
        "Passenger asks for a blanket.",
        "The gates shut at 1745 GMT.",
        "Luego compramos pan y queso.",
    ],
)
def test_nothing_to_find(tagger, text):
    document = tagged(tagger, text)
    assert document.events == document.entities == []


def test_other_scripts(tagger):
    assert len(tagged(tagger, "大阪で雨が降った。 ירד גשם בחיפה").sentences) == 2
