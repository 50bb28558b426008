import os

import pytest

from clozetag.corpus.listing import Roots, list_sources
from clozetag.corpus.settings import ReadSettings

FILES = ["a.jsonl", "b.CSV.gz", "[x]/c.txt", "dt=1/d.txt", "dt=1/deep/e.txt", "dt=2/f.tsv"]


@pytest.fixture
def corpus(tmp_path):
    for name in [*FILES, "g.pdf", "h.pdf", "_SUCCESS", "._a.jsonl", "_temporary/i.jsonl"]:
        path = tmp_path / "news" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("text\nHi.\n")
    return tmp_path / "news"


def listed(*inputs, exclude=(), **options):
    return list_sources([str(given) for given in inputs], ReadSettings(**options), exclude=exclude)


def names(listing, folder):
    return [source.name.removeprefix(f"{folder}/") for source in listing.sources]


def test_overlapping_inputs_give_each_file_once(corpus, monkeypatch):
    monkeypatch.chdir(corpus)
    (corpus / "dt=1/loop").symlink_to(corpus)
    listing = listed(".", "dt=2/../a.jsonl", (corpus / "dt=2").as_uri())
    assert (names(listing, corpus), listing.problems) == (sorted(FILES), [])
    assert listing.skipped == {".pdf": 2, "(no suffix)": 1, "(hidden)": 1}


@pytest.mark.parametrize(
    ("pattern", "expected", "gone", "elsewhere"),
    [
        ("*.jsonl", ["a.jsonl"], "z.jsonl", "dt=1/z.jsonl"),
        ("*/*.txt", ["[x]/c.txt", "dt=1/d.txt"], "dt=9/z.txt", "z.txt"),
        ("dt=1/**/*.txt", ["dt=1/d.txt", "dt=1/deep/e.txt"], "dt=1/y/z.txt", "dt=1/z.csv"),
        ("dt=[2-3]", ["dt=2/f.tsv"], "dt=3/y/z.csv", "dt=1/z.csv"),
        ("[x]", ["[x]/c.txt"], "[x]/z.txt", "[x]y/z.txt"),
        ("a.jsonl", ["a.jsonl"], "a.jsonl", "a.jsonl.gz"),
    ],
)
def test_an_input_covers_only_what_it_names(corpus, pattern, expected, gone, elsewhere):
    listing = listed(corpus / pattern)
    assert names(listing, corpus) == expected
    assert listing.covers(f"{corpus}/{gone}") and not listing.covers(f"{corpus}/{elsewhere}")


@pytest.mark.parametrize(
    ("name", "cause"),
    [("gone", "does not exist"), ("empty", "holds no"), ("*.parquet", "matches no"), ("g.pdf", "`format`")],
)
def test_a_missing_or_empty_input_covers_nothing(corpus, name, cause):
    (corpus / "empty").mkdir()
    listing = listed(corpus, corpus / name)
    assert len(listing.problems) == 1 and cause in listing.problems[0]
    assert not listing.covers(f"{corpus}/{name}/z.txt")
    assert listing.covers(f"{corpus}/z.txt")


def test_a_link_to_an_absent_disk_covers_nothing(corpus):
    (corpus / "archive").symlink_to(corpus / "unmounted")
    listing = listed(corpus)
    assert names(listing, corpus) == sorted(FILES)
    assert "archive" in listing.problems[0] and not listing.covers(f"{corpus}/archive/z.txt")


def test_an_empty_string_is_not_the_working_folder(corpus, monkeypatch):
    monkeypatch.chdir(corpus)
    listing = listed("")
    assert listing.problems and not listing.sources


def test_an_excluded_folder_and_a_named_format(corpus):
    assert "dt=1/d.txt" not in names(listed(corpus, exclude=[str(corpus / "dt=1")]), corpus)
    assert names(listed(corpus / "*.pdf", format="csv"), corpus) == ["g.pdf", "h.pdf"]


def test_the_version_follows_the_file(corpus):
    def version():
        return listed(corpus / "a.jsonl").sources[0].version

    before = version()
    assert version() == before
    os.utime(corpus / "a.jsonl", ns=(1, 1))
    assert version() != before


def test_a_root_keeps_names_when_the_corpus_moves(corpus):
    before = listed(corpus, roots={"wire": str(corpus)})
    moved = corpus.rename(corpus.with_name("moved"))
    after = listed(moved, roots=f"wire={moved}/")
    assert names(before, "") == names(after, "") == [f"wire/{name}" for name in sorted(FILES)]
    assert after.covers("wire/z.txt") and not after.covers("other/z.txt")
    assert Roots({"wire": str(moved)}).url("wire/a.jsonl") == str(moved / "a.jsonl")
