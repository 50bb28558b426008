from clozetag.cli.mentions import marked, print_document
from clozetag.document import Document, Mention


def mention(text, words, kind):
    return Mention(kind, words, text.index(words), text.index(words) + len(words), 0.9)


def test_each_sentence_is_a_line_with_its_own_mentions(capsys):
    text = "Acme bought\nBolt. Nobody minded. Oslo did."
    entities = [mention(text, name, kind) for name, kind in [("Acme", "firm"), ("Oslo", "city")]]
    print_document(Document(text, [(0, 17), (18, 32), (33, 42)], [mention(text, "bought", "deal")], entities))
    assert capsys.readouterr().out.splitlines() == [
        "[Acme: firm] [bought: deal] Bolt.",
        "Nobody minded.",
        "[Oslo: city] did.",
    ]


def test_an_event_within_an_entity():
    text = "The Gulf War ended."
    line = marked(text, 0, [mention(text, "War", "attack")], [mention(text, "Gulf War", "name")])
    assert line.plain == "The [Gulf [War: attack]: name] ended."


def test_users_text_stays_text(capsys):
    text = "[bold]Acme[/oops] :smile: \x1b[2J\x9b \u202e \ud800"
    print_document(Document(text, [(0, len(text))], [], [mention(text, "Acme", "[red]")]))
    assert capsys.readouterr().out == "[bold][Acme: [red]][/oops] :smile: \\x1b[2J\\x9b \\u202e \\ud800\n"
