import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clozetag.text.sentences import split_sentences


def sentences(text):
    return [text[start:end] for start, end in split_sentences(text, "en")]


# Each ¦ marks where a sentence ends.
@pytest.mark.parametrize(
    "marked",
    [
        "It rained.¦ We stayed in!¦ Did you?¦ No.¦ Never.",
        "Prof. A. B. Lund of Tern Ltd. saw Sen. Diaz in the U.K. on Feb. 2.¦ She left at 6 a.m. for Mt. Ida.",
        "He moved to the U.S.¦ The rest stayed.",
        "The U.S. Senate sat.¦ Item no. 4 (see vol. 2, p. 17) passed, e.g. with Acme Corp. backing it.",
        "They sell nails, glue, etc.¦ Prices vary.",
        "It rose 3.5 percent, says www.example.org.¦ Few noticed.",
        '"Go home.¦ Now," she said.¦ "Why?" he asked.¦ “Because.”¦ (He went.)¦ So did I.',
        "Well... maybe.¦ Wait... I know.¦ Airplane! (1980) is a film.",
        "the shop was shut.¦ we went home.",
        'Mr . Lund came , too .¦ " We won . "¦ Then J . Diaz left .¦ " Good , " he said .',
        "Storm Closes Harbour¦\n\nBoats stayed in on Friday",
        "Agenda¦\r\nThe board met in Bern.¦\r\nIt adjourned.",
        "Council Votes To Close Three City Libraries¦\nThe council voted on Monday to close them all.",
        "Rates rise for a third time this year¦\nHarbour strike enters second week¦\nLocal team wins the cup",
        "Present:¦\n- Ana Ruiz¦\n- Jon Lind¦\n* Mia Holm¦\n1. Open the door.¦\n2) shut it",
        "Ana Ruiz¦\nJon Lind¦\nMia Holm",
        "aspirin¦\nmetformin¦\nwarfarin",
        "The harbour board said that its chair, Ingeborg\nHalvorsen, would soon open a shop in New\nDelhi.",
        "A long paragraph, " + "which goes on and on, " * 8 + "lacks its stop¦\nAnother begins here.",
        "雨が降った。¦風も吹いた。",
    ],
)
def test_boundaries(marked):
    assert sentences(marked.replace("¦", "")) == [part.strip() for part in marked.split("¦")]


@pytest.mark.parametrize("width", range(40, 101, 6))
def test_wrapping_changes_no_sentence(width):
    expected = [
        "The Harbour Board of Port Alma said on Friday that Ingeborg Halvorsen would lead its new office.",
        "Dr. Halvorsen, who studied in Cape Town and Buenos Aires, replaces Jon Lind.",
        "He left in March.",
    ]
    found = sentences(textwrap.fill(" ".join(expected), width))
    assert [" ".join(sentence.split()) for sentence in found] == expected


PIECES = [
    *".!?\"')[]-,:。 \n\r\t\x1c\x85\u2028\u200b\xa0",
    "Dr",
    "The",
    "word",
    "U.S",
    "1",
    " . ",
    ' "',
    "\n\n",
]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.characters(), max_size=40).map("".join))
def test_spans_cover_all_but_white_space_once(text):
    position = 0
    for start, end in split_sentences(text, "en"):
        assert position <= start < end
        assert not text[position:start].strip()
        assert text[start:end] == text[start:end].strip()
        position = end
    assert not text[position:].strip()


def test_a_sentence_has_no_greatest_length():
    text = "and so on " * 50_000 + "to the end"
    assert split_sentences(text, "en") == [(0, len(text))]
