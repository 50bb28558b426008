"""Folders that earlier releases wrote. Never write them again.

format_1/ is of 0.1.0, whose last run there failed. Those in faulty/ hold what each release did wrong.
"""

import json
import shutil
from pathlib import Path

from annotate_helpers import InlinePool, everything, ids, rows, rule_model, run_annotate, write_jsonl
from clozetag.corpus import file_info
from clozetag.tables.status import read_status
from clozetag.tables.verify import verify


def test_a_folder_of_format_1_is_taken_up_without_tagging_anything(tmp_path):
    copy = shutil.copytree(Path(__file__).parent / "format_1", tmp_path / "copy")
    corpus, out = copy / "corpus", copy / "tags"
    assert read_status(str(out)).rows == {"documents": 2, "entities": 2, "events": 2, "rejects": 1}
    (corpus / "a.jsonl").touch()
    summary = run_annotate(
        corpus, out, rule_model(tmp_path), pool := InlinePool(), roots={"news": str(corpus)}
    )
    assert (pool.texts, summary.resumed, summary.forgotten) == ([], 1, 1)
    assert (ids(out, in_source=True), ids(out, in_source=False)) == (["journalled", "kept"], ["left"])
    result = verify(str(out))
    assert (result.problems, result.mentions_compared) == ([], 4)


def faulty(release, tmp_path):
    copy = shutil.copytree(Path(__file__).parent / "faulty" / release, tmp_path / "copy")
    return (
        copy / "corpus",
        copy / "tags",
        {"model": rule_model(tmp_path), "roots": {"news": str(copy / "corpus")}},
    )


def starts(out):
    return sorted((row["text"], row["start_char"]) for row in rows(out, "entities"))


def test_the_excerpts_and_offsets_of_0_1_0_are_repaired(tmp_path, monkeypatch):
    """It read `"Bo waved."` in a TSV file without the quotes, and was told to forget Quokka and Wombat."""
    corpus, out, settings = faulty("0.1.0", tmp_path)
    assert "Quokka" in everything(out) and ("Bo", 0) in starts(out)
    manifest = json.loads((out / "_clozetag" / "parts" / "part-00000.json").read_text())["sources"]
    monkeypatch.setattr(  # As on S3, where no version differs from the stored one.
        file_info,
        "_local_info",
        lambda path, _: file_info.FileInfo(path, 1, manifest[f"news/{path}"]["version"]),
    )
    assert run_annotate(corpus, out, **settings).documents.tagged == 2
    assert "Quokka" not in everything(out) and "Wombat" not in everything(out)
    assert starts(out) == [("Ana", 0), ("Bo", 1), ("Cy", 0), ("Di", 1), ("Eve", 0)]
    assert (verify(str(out)).problems, run_annotate(corpus, out).sources.read) == ([], 0)


def test_what_0_2_0_doubled_and_brought_back_is_repaired(tmp_path):
    """It forgot Quokka by its url and jane-doe.txt. Then b.jsonl was renamed, and a.jsonl read with no id."""
    corpus, out, settings = faulty("0.2.0", tmp_path)
    assert [name for name, _ in starts(out)] == ["Ana", "Ana", "Bo", "Bo", "Quokka"]
    assert run_annotate(corpus, out, **settings).documents.tagged == 0
    assert starts(out) == [("Ana", 0), ("Bo", 0)] and ids(out, source="news/c.jsonl") == ["u3"]
    write_jsonl(
        corpus / "d.jsonl", [{"url": "u4", "text": f"{name} waved."} for name in ("Quokka", "Wombat")]
    )
    run_annotate(corpus, out)
    assert not any(word in everything(out) for word in ("Quokka", "Wombat", "jane-doe"))
