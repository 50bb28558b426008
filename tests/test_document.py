from xml.etree import ElementTree

from hypothesis import given, settings
from hypothesis import strategies as st

from clozetag import Document, Mention

TEXT = "<b>A&amp;B</b> \"paid\" $4 to 'C'"
SPANS = st.lists(
    st.lists(st.integers(0, len(TEXT)), min_size=2, max_size=2, unique=True).map(sorted), max_size=4
)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(SPANS, SPANS)
def test_each_mention_marks_its_own_text_however_they_overlap(events, entities):
    mentions = [Mention(f'"><i>{n}', TEXT[a:b], a, b, 0.5) for n, (a, b) in enumerate(events + entities)]
    page = ElementTree.fromstring(
        Document(TEXT, [], mentions[: len(events)], mentions[len(events) :])._repr_html_()
    )
    assert {element.tag for element in page.iter()} <= {"div", "mark", "sup"}
    assert sorted(label.text for label in page.iter("sup")) == [one.type for one in mentions]
    for one in mentions:
        marks = [mark for mark in page.iter("mark") if mark.get("title") == f"{one.type} 0.50"]
        assert "".join(text for mark in marks for text in mark.itertext()) == one.text
    for label in page.iter("sup"):
        label.text = ""
    assert "".join(page.itertext()) == TEXT


def test_a_long_text_is_cut_and_can_be_saved():
    html = Document("\ud800" + "a" * 60_000, [], [Mention("x", "aa", 49_999, 50_001, 1)], [])._repr_html_()
    assert len(html.encode()) < 51_000 and "10,001 more characters" in html
