import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clozetag.errors import UsageError
from clozetag.labels.ontology_file import load_ontology
from clozetag.text.languages.identification import guess_language, language_name
from clozetag.text.sentences import split_sentences


def ontology(tmp_path, content):
    (tmp_path / "o.yaml").write_text(content, encoding="utf-8")
    return load_ontology(tmp_path / "o.yaml")


@pytest.mark.parametrize(
    ("written", "code"),
    [
        *((one, "de") for one in ("de", "DE", "German", "deutsch", "de-DE", "de_CH.UTF-8")),
        ("no", "no"),
        ("", "en"),
    ],
)
def test_a_language_as_people_write_it(tmp_path, written, code):
    assert ontology(tmp_path, f"Language: {written}\nentities: [language]").language == code


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("entities: [a]\nlanguage: Germn", "line 2: unknown language 'Germn'. Did you mean German"),
        ("language: [de, en]\nentities: [a]", "one language"),
        ("language: de", "names no type"),
    ],
)
def test_a_wrong_language(tmp_path, content, message):
    with pytest.raises(UsageError, match=message):
        ontology(tmp_path, content)


GERMAN, FRENCH = (
    "Der Gemeinderat hat gestern neue Radwege beschlossen.",
    "Le conseil a voté hier de nouvelles pistes.",
)


@pytest.mark.parametrize(
    ("texts", "code"),
    [
        ([GERMAN, GERMAN, FRENCH], "de"),
        ([FRENCH], "fr"),
        (["The council has voted for new cycle lanes, and the work will begin in May."], "en"),
        (["Городской совет вчера одобрил новые велодорожки."], "ru"),
        (GERMAN.split(), "de"),
        ([GERMAN, FRENCH], None),
        (["12 345", "ok", "\ud800"], None),
        ([], None),
    ],
)
def test_guessing(texts, code):
    assert guess_language(iter(texts)) == code


def test_names():
    assert [language_name(code) for code in ("de", "ja", "xx")] == ["German", "Japanese", "xx"]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Am 3. Mai kam z. B. Dr. Roth.", "Sie blieb bis zum 12.6. Mittags."],
        ["„Wir bleiben.“", "»Warum?«", "Er zahlte 3 Mio. Euro an den 1. FC Köln."],
        ["„Kommst du?“, fragte sie.", "Es endete 2:1.", "Roth traf."],
        [
            "Er wurde 3.",
            "Danach kam Heinrich IV. von Frankreich, d. h. der König usw.",
            "Das war 2021.",
            "Ulm lag vorn.",
        ],
        ["Es gilt § 5 Abs. 2 Nr. 3 bzw. Art. 7.", "Das ist seine Art.", "Kinder zahlen ca. 4 Euro."],
    ],
)
def test_german_sentences(sentences):
    text = " ".join(sentences)
    assert [text[start:end] for start, end in split_sentences(text, "de")] == sentences


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(st.sampled_from([*"„“»«.?! \n3", "Der", "z", "Mai", "IV"])).map("".join),
    st.sampled_from(["de", "fr"]),
)
def test_sentences_cover_the_text(text, language):
    joined = "".join(text[start:end] for start, end in split_sentences(text, language))
    assert "".join(joined.split()) == "".join(text.split())
