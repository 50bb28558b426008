import html
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clozetag.document import Document, Mention
from clozetag.text.cleaning import clean, tag_cleaned
from clozetag.text.cleaning.offsets import apply_edits
from clozetag.text.sentences import split_sentences
from clozetag.text.words import word_spans

seeded = settings(derandomize=True, deadline=None, max_examples=300)


def garbled(text):
    return text.encode().decode("sloppy-windows-1252")


CHANGED = {
    "Tern &amp; Co&#x2019;s M&uuml;ller&nbsp;AG &amp;#39;x&amp;y": "Tern & Co’s Müller AG 'x&y",
    "<A HREF='/x?a>b' class=big>Lima</A> is <b>f</b>ar": "Lima is far",
    "<td nowrap>Riga</td><td>Bern<br/>Rome": "\n\nRiga\n\n\n\nBern\nRome",
    "<script>if (a<b) Fire()</script>A<!-- Bern <p> -->n<style>p {}</style>end": " An end",
    "&lt;em&gt;Riga&lt;/em&gt; and the <script> tag": "Riga and the   tag",
    "<who>Mia</who><where><![CDATA[Riga]]></where>": "Mia\n\nRiga",
    '[Mia Holm](/wiki/Holm_(poet) "Her life") won![A cup](cup.png)': "Mia Holm won ",
    "**Mia Holm** read _Ulysses_": "Mia Holm read Ulysses",
    "Gri\ufb03n’s ＩＢＭ in Zu\u0308rich": "Griffin’s IBM in Zürich",
    "\ufeffDüs\xadsel\u200bdorf\u200e and Mia\u200bHolm": "Düsseldorf and Mia Holm",
    "in Stock-\r\nholm und Mün\xad\nchen": "in Stockholm und München",
    "Jean-\nLuc, Riga-\nbased, NATO-\nled, B-\n52": "Jean-Luc, Riga-based, NATO-led, B-52",
    "Mün¬\nchen, Stock-\n\nholm, Jean\u2212Luc, \u22125": "München, Stockholm, Jean-Luc, \u22125",
    "→Mia Holmᵃ\n\uf0b7Tern™ and Jon Lind§ left.”Then": "→ Mia Holm\n\uf0b7 Tern and Jon Lind left.” Then",
    "well-\nknown and well-known": "well-known and well-known",
    "Baden\u2010Baden, O´Neill, Mia`s, Jonas´ Hut": "Baden-Baden, O'Neill, Mia's, Jonas' Hut",
    "Chile³⁴, Mia Holm†‡ and Tern** fell.[3][4] So.[citation needed]": "Chile, Mia Holm and Tern fell. So.",
    garbled("Jürgen Weiß’ Café in Malmö – “Wałęsa”"): "Jürgen Weiß’ Café in Malmö – “Wałęsa”",
    garbled(garbled("José’s")) + " and â€œMiaâ€. Tern\x92s": "José’s and “Mia”. Tern’s",
    r"One.\r\nthe \"Caf\u00e9\"\tRiga_x000D_": 'One.\r\nthe "Café"\tRiga\r',
    r"In C:\new\table.\nNext": "In C:\\new\\table.\nNext",
    "It fell.Riga,Bern;Rome rose!NATO kam am 3.Mai": "It fell. Riga, Bern; Rome rose! NATO kam am 3. Mai",
    "▪Mia\n–Jon\n2)Rui\nin #Riga #Bern": "▪ Mia\n– Jon\n2) Rui\nin Riga , Bern",
    "(http://a.example/War_(film)), Mia.Holm@Tern.de, www.Tern.de or bit.ly/Fire.": "(~), ~, ~ or ~.",
}
UNCHANGED = [
    "If a < b and c<d or x<b and y>z, ask <Mia Holm>, <Mark Twain>, <Mark> or <unknown>.",
    "AT&T; R&D &notes; Q&A &copy=1",
    "Amazon.com, Node.js/React, ASP.NET, a Ph.D, the U.S., e.g., 1,200.50 at 10:30, C# and #1",
    "12 km², 10³ m³, E=mc², CO₂, an A* grade, 2*3*4, snake_case_name, ½ of § 3 [sic](2019)",
    "„Das ist groß“, sagten Lehrer*innen und Schüler:innen. »Gruß« – CAFÉ’S, Spaß…",
    "Ein-\nund Ausfuhr, pre-\nand post-war, a dash -\nthen @mia",
    "می\u200cرود 👩\u200d👧 東京！ Привет, мир",
]


@pytest.mark.parametrize(("stored", "expected"), CHANGED.items())
def test_what_a_reader_sees(stored, expected):
    assert clean(stored).text == expected


@pytest.mark.parametrize("text", UNCHANGED)
def test_clean_text_is_left_alone(text):
    assert (clean(text).text, clean(text).maps) == (text, [])


def test_joining_a_word_keeps_a_wrapped_sentence_whole():
    text = (
        "The committee that was appointed last winter to look into the harbour has recom-\n"
        "mended that the whole of the northern pier be rebuilt, and it has asked Ingeborg\n"
        "Halvorsen to lead the work."
    )
    assert len(split_sentences(clean(text).text, "en")) == 1


def every_word(texts):
    """Tags each word, with its clean text as the type."""
    return [
        Document(
            text,
            split_sentences(text, "en"),
            [],
            [Mention(text[start:end], text[start:end], start, end, 1.0) for start, end in word_spans(text)],
        )
        for text in texts
    ]


@pytest.mark.parametrize(("types", "expected"), [((), ["Ask", "now"]), (["tern"], ["Ask", "tern", "now"])])
def test_only_the_given_types_have_mentions_in_addresses(types, expected):
    (document,) = tag_cleaned(every_word, ["Ask mia@tern.example now"], types)
    assert [one.text for one in document.entities] == expected


@seeded
@given(st.lists(st.tuples(st.text("ab", max_size=3), st.text("x", max_size=2), st.text("Y", max_size=3))))
def test_the_map_agrees_with_an_alignment_of_every_character(parts):
    source, edits, origins = "", [], []
    for kept, removed, added in parts:
        origins += [(len(source) + n, len(source) + n + 1) for n in range(len(kept))]
        source += kept + removed
        edits.append((len(source) - len(removed), len(source), added))
        origins += [edits[-1][:2]] * len(added)
    target, offsets = apply_edits(source, edits)
    assert target == "".join(kept + added for kept, _, added in parts)
    for start, end in [(a, b) for b in range(len(target) + 1) for a in range(b)] if offsets else ():
        assert offsets.backward(start, end) == (origins[start][0], origins[end - 1][1])
        if target[start] in "ab" and target[end - 1] in "ab":
            assert offsets.forward(*offsets.backward(start, end)) == (start, end)


DAMAGES = [
    str,
    garbled,
    lambda word: "".join(f"&#{ord(character)};" for character in word),
    lambda word: word[:2] + "\xad" + word[2:],
    lambda word: word[:3] + "-\n" + word[3:],
    lambda word: f"{word[0]}<i class='x'>{word[1:-1]}</i>{word[-1]}",
    lambda word: word.replace("ff", "\ufb00").replace("ü", "u\u0308"),
]
WRAPPERS = ["{}", "<b>{}</b>", "[{}](http://x.example/a)", "{}¹", "{}<!-- x -->", html.escape("<em>{}</em>")]
WORDS = ["Müller", "Cardiff", "offered", "Bogotá", "Straße"]


@seeded
@given(st.lists(st.tuples(*map(st.sampled_from, (WORDS, DAMAGES, WRAPPERS))), max_size=8))
def test_damaged_words_are_found_where_they_are_stored(parts):
    stored, spans = "", []
    for word, damage, wrapper in parts:
        start = len(stored) + wrapper.index("{")
        spans.append((start, start + len(damage(word))))
        stored += wrapper.format(damage(word)) + " "
    cleaned = clean(stored)
    assert cleaned.text.split() == [word for word, _, _ in parts]
    assert [cleaned.to_stored(*span) for span in word_spans(cleaned.text)] == spans
    assert [cleaned.to_clean(*span) for span in spans] == word_spans(cleaned.text)


FRAGMENTS = [
    *"<>&;[]()*_#-.,!\\\"' \n\r\xa0\xad\u200b\u0301\ud800\ufb01Ãâ€™©¹•`",
    *("<p>", "</p>", "<b>", "<!--", "-->", "<script>", "</script>", "&amp;", "&#10;", "&#0;", "](/a)", "\\n"),
    *(
        "Mia",
        "Mia",
        "went",
        "went",
        ". ",
        "-\n",
        "12",
        "http://",
        "a@b.de",
        "_x000D_",
        "Ã©",
        "â€™",
        "\\u00e9",
    ),
]


@settings(seeded, max_examples=1000)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join))
def test_sentences_cover_the_stored_text_and_mentions_lie_in_them(stored):
    (document,) = tag_cleaned(every_word, [stored], ())
    assert document.text == stored
    sentences = [stored[start:end] for start, end in document.sentences]
    assert all(one == one.strip() != "" for one in sentences)
    assert "".join("".join(sentences).split()) == "".join(stored.split())
    assert all(a.start_char <= b.start_char for a, b in pairwise(document.entities))
    for one in document.entities:
        assert one.text == stored[one.start_char : one.end_char] == one.text.strip() != ""
        assert any(start <= one.start_char and one.end_char <= end for start, end in document.sentences)


@pytest.mark.parametrize(
    "unit", ["<!--", "<script>", '<a b="', "<a b ", "[a](/", "[", "*a ", "a.", "a@", "-a"]
)
def test_unclosed_repeats_end(unit):
    """A search from each of them to the end of the text would not."""
    assert clean(unit * 100_000 + "]( Riga").text.endswith(" Riga")
