"""Which documents `forget` takes, and what keeps them out."""

import sys

import pytest

from annotate_helpers import everything, ids, rows, rule_model, run_annotate, write_jsonl
from clozetag.cli.main import main
from clozetag.corpus.rows import text_hash
from clozetag.tables.forget import forget


@pytest.fixture
def corpus(tmp_path):
    write_jsonl(tmp_path / "in" / "a.jsonl", {"1": "Ana waved.", "3": "Quokka waved."})
    write_jsonl(tmp_path / "in" / "b.jsonl", {"1": "Ana waved.", "3": "Bo waved."})
    return tmp_path / "in"


@pytest.fixture
def out(corpus, tmp_path):
    run_annotate(corpus, tmp_path / "out", rule_model(tmp_path))
    return tmp_path / "out"


@pytest.fixture
def command(out, monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["clozetag", "forget", str(out), *map(str, arguments)])
        with pytest.raises(SystemExit) as caught:
            main()
        return caught.value.code, "".join(capsys.readouterr())

    return run


def names(out):
    return sorted(row["text"] for row in rows(out, "entities"))


def test_an_id_of_several_texts_is_refused_unless_settled(corpus, out, command):
    before = everything(out / "documents")
    status, printed = command("1", "3")
    assert status == 2 and "a.jsonl" in printed and "b.jsonl" in printed
    status, printed = command("3", "--all-sources", "--dry-run")
    assert status == 0 and "Would remove 2 documents" in printed
    assert everything(out / "documents") == before and not (out / "_clozetag" / "forgotten.json").exists()

    assert [command("3", "--source", corpus / "a.jsonl")[0] for _ in range(2)] == [0, 0]
    assert command("1")[0] == 0
    write_jsonl(corpus / "c.jsonl", {"3": "Cy waved.", "1": "Ana edited."})
    (corpus / "a.jsonl").rename(corpus / "d.jsonl")
    run_annotate(corpus, out)
    write_jsonl(corpus / "d.jsonl", {"3": "Quokka edited."})
    run_annotate(corpus, out)
    assert names(out) == ["Bo", "Cy"]


def test_an_id_that_matches_nothing_fails_and_blocks_nothing(corpus, out, command):
    assert [command("1", "typo")[0], command("typo")[0], command("1")[0]] == [1, 1, 0]
    assert command("3", "--source", "elsewhere.jsonl")[0] == 1
    assert command("future", "--all-sources")[0] == 1
    write_jsonl(corpus / "c.jsonl", {"typo": "Cy waved.", "future": "Di waved."})
    run_annotate(corpus, out)
    assert names(out) == ["Bo", "Cy", "Quokka"]


@pytest.mark.parametrize("secret", ["Wombat waved.", "Wombat waved. " * 30], ids=["short", "long"])
def test_a_forgotten_text_goes_under_every_id(corpus, out, secret):
    lines = [{"text": secret}, {"text": secret}, {"id": "x", "text": secret}, {"id": "x", "text": "Eve."}]
    write_jsonl(corpus / "c.jsonl", [*lines, {"id": "blank", "text": ""}, {"id": "void", "text": ""}])
    run_annotate(corpus, out)
    assert len(forget(str(out), [text_hash(secret), "blank"]).documents) == 3
    assert "Wombat" not in everything(out)
    assert forget(str(out), [f"{text_hash(secret)}-2"]).unmatched == []
    write_jsonl(corpus / "d.jsonl", {"new": secret})
    run_annotate(corpus, out, reread=True)
    assert "Wombat" not in everything(out) and ids(out) == ["1", "3", "void", "x"]


def test_a_forgotten_text_file_leaves_no_name(corpus, out):
    for name in ("jane-doe.txt", "jane-doe-copy.txt"):
        (corpus / name).write_text("Wombat waved.")
    run_annotate(corpus, out)
    forget(str(out), [str(corpus / "jane-doe.txt")])
    assert "jane-doe" not in everything(out)
    assert run_annotate(corpus, out).sources.read == 0
    (corpus / "jane-doe-copy.txt").rename(corpus / "jane-doe-old.txt")
    (corpus / "jane-doe.txt").write_text("Wombat edited.")
    assert [run_annotate(corpus, out).sources.read for _ in range(2)] == [2, 0]
    assert "jane-doe" not in everything(out) and "Wombat" not in everything(out)


@pytest.mark.parametrize("rooted", [False, True])
def test_a_forgotten_text_file_leaves_the_run_records(corpus, out, rooted):
    good, bad = corpus / "jane doe.txt", corpus / "jane roe.txt"
    good.write_text("Wombat waved.")
    bad.write_bytes(b"caf\xe9")
    roots, inputs = {"news": str(corpus)} if rooted else {}, [str(good), str(bad), str(corpus / "a.jsonl")]
    assert run_annotate(inputs, out, roots=roots).first_rejects
    forget(str(out), [f"{'news' if rooted else corpus}/{path.name}" for path in (good, bad)])
    assert "jane" not in everything(out)
    good.unlink()
    assert "jane" in run_annotate(inputs, out).problems[0]
    assert "jane" not in everything(out) and everything(out / "_runs").count("a.jsonl") == 2
