import pytest

from clozetag.text.headlines import is_headline, truecase
from clozetag.text.words import word_spans


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Ana's re-election, at last.", "Ana 's re - election , at last ."),
        ("It’s 1,200.50 or 3. Go", "It ’s 1,200.50 or 3 . Go"),
        ("cafe\u0301s de\u0301ja\u0300.", "cafe\u0301s de\u0301ja\u0300 ."),
        ("\u200b a\xa0b\x00\ufffd\ud800 می\u200cرود\u200b", "a b می\u200cرود"),
        ("'sold' 東京", "' sold ' 東 京"),
    ],
)
def test_word_spans(sentence, expected):
    assert [sentence[start:end] for start, end in word_spans(sentence)] == expected.split(" ")


def test_headlines_are_told_from_names():
    assert is_headline("MAYOR OPENS BRIDGE")
    assert is_headline("Mayor Opens Bridge over the Rhine")
    assert not is_headline("Ana Ruiz met Jon Lind.")
    assert not is_headline("Oslo, Bern, Riga, Rome, Kyiv")
    assert not is_headline("Ana Ruiz")


def test_truecase_keeps_offsets_acronyms_and_unknown_names():
    known = {"mayor", "visit", "us"}
    assert truecase("US MAYOR VISITS İZMIR, U.K.", known) == "US mayor visits İzmir, U.K."
    assert truecase("Mayor Visits GitHub Straße", known) == "mayor visits GitHub Straße"
