import pytest

from clozetag.labels.ontology import EntityType
from clozetag.text.terms import Terms
from clozetag.train.entities.classes import assign_classes, own_words, usual_kinds


def words_of(*names):
    return own_words(dict.fromkeys(names, EntityType()), lambda word: word not in ("companie", "statu"), "en")


@pytest.mark.parametrize(
    ("name", "word"),
    [
        ("gene_name", "gene"),
        ("LiteraryGenres", "genre"),
        ("COMPANIES", "company"),
        ("PER", "person"),
        ("status", "status"),
        ("work_of_art", "work"),
    ],
)
def test_a_names_head(name, word):
    assert words_of(name) == {name: (word,)}


def test_names_that_end_alike_keep_their_other_words():
    assert words_of("home_team", "away_team") == {
        "home_team": ("team", "home"),
        "away_team": ("team", "away"),
    }


def test_the_narrower_type_takes_a_class_and_the_rest_means_none():
    words, none = assign_classes(words_of("person", "politician", "drug"), lambda word: True, "en")
    assert "senator" in words["politician"] and "poet" in words["person"] and "city" in none
    assert words["drug"] == ["drug"]
    everything = [*none, *(word for some in words.values() for word in some)]
    assert len(everything) == len(set(everything))


def test_kinds():
    assert usual_kinds("person", "en") == ("proper_nouns",)
    assert usual_kinds("date", "en") == ("dates",)
    assert "noun_phrases" in usual_kinds("enzyme", "en")


def test_terms_match_whole_words_longest_first():
    text = "Vitamin D, vitamin d3 and APPLE; an apple, pineapples, Apple Watch"
    found = Terms([["vitamin", "vitamin d"], ["Apple", "Apple Watch"]]).find(text)
    assert [(text[start:end], type_) for (start, end), type_ in found] == [
        ("Vitamin D", 0),
        ("vitamin", 0),
        ("APPLE", 1),
        ("Apple Watch", 1),
    ]
