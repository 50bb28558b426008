import pytest

from clozetag.text.word_forms import WordForms, singular


@pytest.mark.parametrize(
    ("language", "word", "forms", "others"),
    [
        ("en", "ratify", ["ratified", "ratification"], ["rate", "ration"]),
        ("de", "Kauf", ["kaufen", "Käufe"], ["Kauz", "laufen"]),
    ],
)
def test_forms(language, word, forms, others):
    assert WordForms([*others, *forms], language)(word) == forms


def test_singular():
    known = {"city", "movie", "virus", "drug", "new", "glas"}.__contains__
    words = ["cities", "movies", "viruses", "drugs", "news", "glass", "firms"]
    assert [singular(word, known) for word in words] == ["city", "movie", "virus", "drug", None, None, None]
