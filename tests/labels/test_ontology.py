import pytest

from clozetag.errors import UsageError
from clozetag.labels.ontology import EntityType, EventType, Ontology, name_words
from clozetag.labels.ontology_file import load_ontology
from clozetag.services import storage


@pytest.fixture
def load(tmp_path):
    def load(content, encoding="utf-8"):
        (tmp_path / "types.yaml").write_bytes(content.encode(encoding))
        return load_ontology(tmp_path / "types.yaml")

    return load


def test_long_and_short_forms(load):
    ontology = load(
        """
        events:
          recall:
            words: [recall, withdrawal]
            description: A maker takes goods back.
            keywords: [recalled]
            threshold: 0.7
          layoff: [layoff, dismissal]
          Justice.Fine:
        entities:
          - drug: {terms: [aspirin, 007, no], candidates: [Noun phrases, proper_noun]}
          - gene_name
        """
    )
    assert ontology.events == {
        "recall": EventType(
            words=["recall", "withdrawal"],
            description="A maker takes goods back.",
            keywords=["recalled"],
            threshold=0.7,
        ),
        "layoff": EventType(words=["layoff", "dismissal"]),
        "Justice.Fine": EventType(),
    }
    assert ontology.entities == {
        "drug": EntityType(terms=["aspirin", "007", "no"], candidates=["noun_phrases", "proper_nouns"]),
        "gene_name": EntityType(),
    }
    assert Ontology.model_validate_json(ontology.model_dump_json()) == ontology


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffEvents:\r\n  fire:\r\n    Words: fire, blaze\r\n    Threshold: 70%\r\n",
        "events:\n- name: fire\n  words: [fire, blaze, fire]\n  threshold: 0,7\nentities:\n",
        '{"events": {"fire": {"words": ["fire", " blaze "], "threshold": ".7"}}}',
    ],
)
def test_as_people_type_it(load, content):
    assert load(content) == Ontology(events={"fire": EventType(words=["fire", "blaze"], threshold=0.7)})


def test_all_problems_come_at_once_with_their_lines(load):
    with pytest.raises(UsageError) as raised:
        load(
            "events:\n  fire:\n    word: [fire]\n    threshold: 7\n  Fire: [blaze]\n"
            "  flood: Water covers the land.\n"
            "  keywords: [flooded]\nentities:\n  drug: {candidates: [nounphrase, verbs]}\nentitys: [gene]\n"
        )
    expected = [
        ("line 3", "Did you mean 'words'"),
        ("line 4", "from 0 to 1"),
        ("line 5", "repeats 'fire'"),
        ("line 6", "description:"),
        ("line 7", "indentation"),
        ("line 9", "'verbs'"),
        ("line 10", "Did you mean 'entities'"),
    ]
    for message, (line, remedy) in zip(str(raised.value).splitlines(), expected, strict=True):
        assert f"types.yaml, {line}:" in message
        assert remedy in message


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "names no type"),
        ("events: []", "names no type"),
        ("[drug]", "`entities:`"),
        ("events: ['?']", "name"),
    ],
)
def test_no_usable_type(load, content, message):
    with pytest.raises(UsageError, match=message):
        load(content)


def test_a_missing_file(tmp_path):
    with pytest.raises(UsageError, match=r"Cannot read .*absent\.yaml"):
        load_ontology(tmp_path / "absent.yaml")


def test_from_a_url(s3):
    with storage.open_url(f"{s3}/types.yaml", "wb") as file:
        file.write(b"entities: [C, C++, C#]")
    assert list(load_ontology(f"{s3}/types.yaml").entities) == ["C", "C++", "C#"]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("Commerce_buy", "commerce buy"),
        ("DataBreach", "data breach"),
        ("Justice.Fine", "justice fine"),
        ("Life:BE-BORN", "life be born"),
        ("HTTPServer2", "http server 2"),
        ("IPOs", "ipos"),
        ("grèveGénérale", "grève générale"),
    ],
)
def test_name_words(name, words):
    assert name_words(name) == words.split()
