"""The report, and a notebook's view of a document, in a real browser."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from annotate_helpers import rule_model, run_annotate, tag_by_rule, write_jsonl
from clozetag.pages.report import write_report

expect.set_options(timeout=30_000)

URL = "https://news.example/" + "history/middle-east/" * 10
ENGLISH = "محمد visited the harbour at noon."
ARABIC = "BBC قالت إن الوزير وصل إلى الميناء."
TEXTS = {
    "english": ENGLISH,
    "arabic": ARABIC,
    "isolate": "the \u2067שלום!\u2069 sign glowed at run.",
    "override": "it \u202ejumped over the gate.",
    "markup": 'it <script>document.title="x"</script> zapped a+b & 50% </li>.',
    f"{URL}first-story": "it rained all day.",
    f"{URL}second-story": "it snowed all day.",
    **{f"walk-{n}": f"Ana walked {n} miles." for n in range(3)},
}
EVENTS, SAMPLES = 9, 13


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """The address of a report on two runs, so that it has every column."""
    parent = tmp_path_factory.mktemp("browser")
    rows = [{"id": doc_id, "text": text, "day": "2026-02-17"} for doc_id, text in TEXTS.items()]
    for name, content in {"1": rows, "2": [{"id": "quiet", "text": "all is quiet."}, "{oops"]}.items():
        write_jsonl(parent / f"corpus/{name}.jsonl", content)
        run_annotate(parent / "corpus", parent / "out", rule_model(parent), date_field="day")
    return Path(write_report(str(parent / "out"), str(parent)).report).as_uri()


def marks(page):
    return page.locator("#samples li:visible mark")


def sample(page, mention):
    return page.locator("#samples li", has=page.locator("mark", has_text=mention))


def left_edges(element, *texts):
    """Where the browser drew the first character of each text."""
    return element.evaluate(
        """(element, texts) => texts.map((text) => {
            const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
            while (!walker.nextNode().data.includes(text));
            const range = new Range(), start = walker.currentNode.data.indexOf(text);
            range.setStart(walker.currentNode, start);
            range.setEnd(walker.currentNode, start + 1);
            return range.getBoundingClientRect().left;
        })""",
        list(texts),
    )


def assert_left_to_right(element, *texts):
    edges = left_edges(element, *texts)
    assert edges == sorted(edges), texts


def test_a_copied_address_shows_the_same_samples(page, report):
    page.goto(report)
    expect(marks(page)).to_have_count(SAMPLES)
    page.get_by_label("Type").select_option("events/deed")
    page.get_by_label("Score from").fill("0.05")
    page.locator("[name=most]").fill("0.1")
    page.get_by_label("Text").fill("a+b & 50%")
    expect(marks(page)).to_have_text(["zapped"])
    other = page.context.new_page()
    other.goto(page.evaluate("location.href"))
    assert marks(other).all_inner_texts() == ["zapped"]
    expect(other.locator("#filters")).to_be_in_viewport()
    assert other.title() == "out · clozetag report"


def test_a_new_link_in_an_open_tab_replaces_the_filters(page, report):
    page.goto(f"{report}#type=events/deed&text=rained")
    expect(marks(page)).to_have_text(["rained"])
    page.goto(f"{report}#type=entities&least=0.05")
    expect(marks(page)).to_have_count(SAMPLES - EVENTS)
    page.go_back()
    expect(marks(page)).to_have_text(["rained"])
    page.goto(f"{report}#least=0.06")
    expect(marks(page)).to_have_count(0)


def test_a_types_name_is_a_link_to_its_samples(page, report):
    page.goto(report)
    link = page.get_by_role("link", name="deed")
    assert link.get_attribute("href") == "#type=events/deed"
    page.set_viewport_size({"width": 390, "height": 400})
    for _ in range(2):  # The second click leaves the address as it is.
        page.evaluate("scrollTo(0, 0)")
        link.click()
        expect(marks(page)).to_have_count(EVENTS)
        expect(page.locator("#filters")).to_be_in_viewport()


@pytest.mark.parametrize(
    ("link", "message"),
    [
        ("type=events/<b>dead", "has no type “events/<b>dead”"),
        ("type=entities/unicorn", "No sample matches"),
        ("least=high", "“high” is not a score"),
    ],
)
def test_a_link_that_matches_nothing_says_why_and_can_be_cleared(page, report, link, message):
    page.goto(f"{report}#{link}")
    assert marks(page).count() == 0
    page.get_by_label("Text").fill("walked")
    assert marks(page).count() == 0
    expect(page.locator("#samples")).to_contain_text(message)
    page.get_by_role("button", name="Clear filters").click()
    expect(marks(page)).to_have_count(SAMPLES)
    expect(page.get_by_label("Text")).to_have_value("")
    assert "=" not in page.evaluate("location.hash")


def test_direction_marks_act_unseen_and_reverse_no_word(page, report):
    page.goto(report)
    assert "\\u20" not in page.inner_text("body")
    assert_left_to_right(sample(page, "glowed"), "the", "!", "שלום", "sign")
    assert_left_to_right(sample(page, "jumped"), "jumped", "over", "gate")
    page.get_by_label("Text").fill("the שלום! sign")
    expect(marks(page)).to_have_text(["glowed"])


@pytest.mark.parametrize(
    ("text", "mention", "order"),
    [(ENGLISH, "visited", ("محمد", "visited", "noon", ".")), (ARABIC, "BBC", (".", "قالت", "BBC"))],
    ids=["english", "arabic"],
)
@pytest.mark.parametrize("view", ["report", "notebook"])
def test_a_sentence_runs_as_most_of_its_letters_do(page, report, view, text, mention, order):
    if view == "report":
        page.goto(report)
        assert_left_to_right(sample(page, mention).locator("p").first, *order)
    else:
        page.set_content(tag_by_rule("rules", text)._repr_html_())
        assert_left_to_right(page.locator("div"), *order)


@pytest.mark.parametrize("width", [320, 390, 768, 1024, 1280])
def test_a_type_and_its_triggers_are_on_screen_together(page, report, width):
    page.set_viewport_size({"width": width, "height": 700})
    page.goto(report)
    for row in page.locator("#events tbody tr, #entities tbody tr, #rejects tbody tr").all():
        for cell in row.locator("th:visible, td:visible").all():
            box = cell.bounding_box()
            assert box["x"] >= 0 and box["x"] + box["width"] <= width, cell.inner_text()
    expect(page.locator("#events").get_by_text("walked")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize("width", [390, 1280])
def test_a_sample_shows_its_date_and_its_document(page, report, width):
    page.set_viewport_size({"width": width, "height": 700})
    page.goto(report)
    for mention, story in {"rained": "first-story", "snowed": "second-story"}.items():
        row = sample(page, mention)
        assert all(part in row.inner_text() for part in ("2026-02-17", URL + story, "1.jsonl"))
        box = row.bounding_box()
        assert box["x"] < left_edges(row, story)[0] < box["x"] + box["width"] <= width
