import re
from itertools import pairwise
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clozetag.model.entities.candidates import Kind, find_candidates
from clozetag.text.pos import PosTagger, pos_model_folder

# «» mark every candidate of the kind.
CASES = {
    "proper_nouns": [
        "The «Bank of Japan» and the «University of New Mexico» honoured «Vincent van Gogh»'s nephew.",
        "Prof. «A. B. Lund» of «Tern Holdings, Inc.» saw Sen. «Diaz» in «St. Paul» on Friday, Feb. 2.",
        "«Kenya» Health Minister «Amina Otieno» thanked President «Ruiz» and the Prime Minister.",
        "«Stephen King» met King «Harald» at «Queen Mary University» and «General Motors».",
        "The «Food and Drug Administration» wrote to the «Department of Health and Social Care».",
        "«Ana Ruiz» of «Spain» beat «Mia Holm» and «Jon Lind».",
        "«Jean-Luc Morel» and «Ban Ki-moon» visited an «Oslo»-based firm and «Procter & Gamble».",
        "Its founder, «Ingeborg\nHalvorsen», lives near «Buenos\r\nAires».",
        "We toured «Oslo», «Bern», «Riga», «Cape Town» and «Lima».",
        "«Theresa May» told the «Sunday Times» in May that she would go on Monday.",
        "A Norwegian crew trained for «Apollo 11».",
        "Off to «Porto»🎉 with [b]«Rui Costa»[/b] and <Name> and [MASK]!",
        "«Andre\u0301 Noe\u0308l» left «Bogota\u0301».",
        "Officers closed the road.",
        "Journalist «Mia Holm» writes for «The Economist».",
        "The «US»-«Mexico» border is far from «Trinidad and Tobago».",
        "雨が降った。",
        "MINISTER LEAVES «LONDON» AFTER TALKS",
        "Heavy Snow Closes Schools In «Canada»",
        "She read «The Wind in the Willows» twice.",
    ],
    "dates": [
        "It opened on «Monday, March 5, 2021» and shut on «7 June».",
        "They met in «May», in «1998», on «2021-03-05» and on «3/4/2020».",
        "You may march with Theresa May «next week» or «tomorrow».",
        "It was built in the «12th century», restored in the «1970s» and sold «two years ago».",
        "They paid $2000 to 1846 people on «Jan. 5».",
        "The Sunday Times came out on «Sunday».",
        "It was paid on «07-Mar-19» and is due on «28-AUG-2026» or «5/Mar/2027».",
        "It is open «July 3–9, 2022», «15–19 January 2024» and «3rd–5th May», for 2–3 hours.",
        "we left on «14 feb 2020», «3 may 2021» and «dec 3», and 2 may follow jan",
        "It ran from «2018-12-01T00:00:00+01:00» to «2020-01-17T06:45:12Z».",
        "It lands at 1830 UTC or 2015 hrs, in «2030».",
    ],
    "numerals": [
        "They paid «$4.5 million» for «twenty-five» boats, up «12%», on 5 March.",
        "A «€7bn» loan, «£2.5m», «US$40bn», «$10k», «$1.2B» and «₹500cr» fund «$2-4m» or «$9m»-a-year.",
        "Of «20m» euros and «4bn» shares, «$6 bn» went, which leaves «$8M».",
        "It cost «$12m».",
    ],
    "ordinals": ["She came «third» in her «21st» race and «twenty-first» on the 5th of May."],
    "noun_phrases": [
        "The «patient» was given «metformin» for «chronic kidney disease».",
        "We trained a new «support vector machine» and a «Bayesian network».",
    ],
}


@pytest.fixture(scope="module")
def tagger():
    return PosTagger(pos_model_folder())


def found(tagger, sentence, kinds, **options):
    candidates = find_candidates(sentence, tagger.words([sentence])[0], kinds, "en", **options)
    return [sentence[start:end] for start, end, *_ in candidates]


@pytest.mark.parametrize(("kind", "marked"), [(kind, case) for kind in CASES for case in CASES[kind]])
def test_candidates(tagger, kind, marked):
    assert found(tagger, re.sub("[«»]", "", marked), [kind]) == re.findall("«([^»]*)»", marked)


def test_an_amount_is_no_name_and_german_has_amounts_too(tagger):
    assert found(tagger, "They paid $1.2B or EUR5m to Tern.", ["proper_nouns"]) == ["Tern"]
    sentence = "Sie zahlte €7bn, dann 4Mio Euro und zuletzt $9m."
    words = PosTagger(pos_model_folder("de_core_news_sm")).words([sentence])[0]
    amounts = find_candidates(sentence, words, ["numerals"], "de")
    assert [sentence[one.start : one.end] for one in amounts] == ["€7bn", "4Mio Euro", "$9m"]


def test_plain_runs_are_the_papers(tagger):
    sentence = "President Ana Ruiz visited the Bank of Japan on Monday."
    expected = ["President Ana Ruiz", "Bank", "Japan", "Monday"]
    assert found(tagger, sentence, ["proper_nouns"], plain_runs=True) == expected


def test_no_name_of_a_long_list_is_lost(tagger):
    names = ["Oslo", "Bern", "Riga", "Lima", "Cape Town"] * 60
    assert found(tagger, ", ".join(names), ["proper_nouns"]) == names


@pytest.mark.parametrize("unit", ["a-", "oak-of-", "one ", "1 ", "big ", "Bank of "])
def test_long_repeats_end(tagger, unit):
    """A pattern that backtracks would not."""
    assert all(len(text) < 200 for text in found(tagger, unit * 2000, get_args(Kind)))


PIECES = re.split(
    " ", "Bank of the and Oslo Dr. President van al - 's , . \" May 5 2020 first oak big The & I Inc. \n"
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, *(f"{piece} " for piece in PIECES * 3)]), max_size=20).map("".join))
def test_candidates_of_a_kind_never_overlap(tagger, sentence):
    candidates = find_candidates(sentence, tagger.words([sentence])[0], get_args(Kind), "en")
    assert all(sentence[start:end] == sentence[start:end].strip() != "" for start, end, *_ in candidates)
    for kinds in (*([kind] for kind in get_args(Kind)), ["proper_nouns", "dates"]):
        chosen = [candidate for candidate in candidates if candidate.kind in kinds]
        assert all(left.end <= right.start for left, right in pairwise(chosen))
