"""Whatever happened before, and wherever runs crashed, a pruned folder equals a fresh one."""

import contextlib
import gzip
import random

import pytest

from annotate_helpers import (
    TABLES,
    Crash,
    InlinePool,
    crashing,
    rows,
    rule_model,
    run_annotate,
    tables,
    write_jsonl,
)
from clozetag.annotate import plan, scheduler
from clozetag.tables import journal
from clozetag.tables.verify import verify

NAMES = ["Ana", "Bo", "Lima", "Oslo", "Zoë"]
VERBS = ["waved", "left", "visited", "sang"]
FILES = ["a.jsonl", "b.jsonl", "b.jsonl.gz", "dt=2026-01-05/c.jsonl", "dt=2026-01-06/d.jsonl"]
NOTES = ["x.txt", "y.txt", "dt=2026-01-05/z.txt"]


@pytest.fixture(autouse=True)
def _small_sizes(monkeypatch):
    """Several parts, batches and journal files, from a few documents."""
    monkeypatch.setattr(plan, "PART_SOURCES", 2)
    monkeypatch.setattr(plan, "TOP_UP_FRACTION", 1)
    monkeypatch.setattr(scheduler, "MIN_BATCH_CHARS", 100)
    monkeypatch.setattr(scheduler, "DEFAULT_BATCH_CHARS", 100)
    monkeypatch.setattr(journal, "MAX_BUFFER_BYTES", 1)


class History:
    def __init__(self, seed, folder):
        self.random = random.Random(seed)
        self.corpus = folder / "corpus"
        self.models = [rule_model(folder, name) for name in ("one", "three")]
        self.files, self.notes = {}, {NOTES[0]: self.text()}
        self.settings = {"model": self.models[0], "store_text": True}
        write_jsonl(self.corpus / "anchor.jsonl", {"anchor": "Ana waved."})
        for _ in range(3):
            self.add()

    def text(self):
        pick = self.random.choice
        sentences = [f"{pick(NAMES)} {pick(VERBS)} {pick(NAMES)}." for _ in range(self.random.randrange(4))]
        return " ".join(sentences) + " CRASH" * (self.random.random() < 0.05)

    def row(self):
        # Ids are few, so that they repeat within a file and across files.
        return {"id": str(self.random.randrange(12)), "text": self.text(), "by": self.random.choice(NAMES)}

    def add(self):
        lines = self.files.setdefault(self.random.choice(FILES), [self.row()])
        for _ in range(self.random.randint(1, 4)):
            row = self.random.choices([self.row(), {"text": self.text()}, "{broken"], [8, 1, 1])[0]
            lines.insert(self.random.randint(0, len(lines)), row)

    def edit(self):
        for row in self._some_rows():
            row.update(self.random.choice([{"text": self.text()}, {"by": "Cy"}]))

    def delete_row(self):
        lines = self.random.choice(list(self.files.values()))
        if sum(isinstance(line, dict) for line in lines) > 1:  # An emptied file is taken for damage.
            return lines.pop(self.random.randrange(len(lines)))
        return None

    def move_row(self):
        if row := self.delete_row():
            self.random.choice(list(self.files.values())).append(row)

    def move_file(self):
        self.files[self.random.choice(FILES)] = self.files.pop(self.random.choice(list(self.files)))

    def split_file(self):
        lines = self.random.choice(list(self.files.values()))
        for _ in range(len(lines) // 2):
            if sum(isinstance(line, dict) for line in lines) > 1:
                self.files.setdefault(self.random.choice(FILES), [self.row()]).append(lines.pop())

    def merge_files(self):
        if len(self.files) > 1:
            first, second = self.random.sample(list(self.files), 2)
            self.files[first] += self.files.pop(second)

    def copy_rows(self):
        self.random.choice(list(self.files.values())).extend([dict(row) for row in self._some_rows()])

    def move_note(self):
        self.notes[self.random.choice(NOTES)] = self.notes.pop(self.random.choice(list(self.notes)))

    def write_note(self):
        self.notes[self.random.choice(NOTES)] = self.text()

    def mend(self):
        self.files = {name: [x for x in lines if x != "{broken"] for name, lines in self.files.items()}
        self.save()

    def delete_file(self):
        if len(self.files) > 1:
            del self.files[self.random.choice(list(self.files))]

    def change_model(self):
        self.settings["model"] = self.random.choice(self.models)

    def change_settings(self):
        self.settings |= self.random.choice(
            [{"keep_fields": ["by"]}, {"keep_fields": []}, {"store_text": False}, {"store_text": True}]
        )

    def change(self):
        steps = [self.add, self.edit, self.delete_row, self.move_row, self.move_file, self.delete_file]
        steps += [self.split_file, self.merge_files, self.copy_rows, self.move_note, self.write_note]
        for step in self.random.choices([*steps, self.change_model, self.change_settings], k=4):
            step()
        self.save()

    def save(self):
        for name in FILES + NOTES:
            path = self.corpus / name
            if name in self.files:
                content = write_jsonl(self.corpus / ".draft", self.files[name]).read_bytes()
                content = gzip.compress(content, mtime=0) if name.endswith(".gz") else content
            elif name in self.notes:
                content = self.notes[name].encode()
            else:
                path.unlink(missing_ok=True)
                continue
            if not path.exists() or path.read_bytes() != content:
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(content)

    def _some_rows(self):
        lines = self.random.choice(list(self.files.values()))
        return [line for line in lines if isinstance(line, dict) and self.random.random() < 0.4]


def stored_keys(output):
    """With each, its identity. Also checks what a reader is promised: each document once, in one version."""
    with contextlib.suppress(FileNotFoundError):  # The very first run may not have made the tables yet.
        for table in ("events", "entities"):
            found = rows(output, table)
            versions = {(row["source"], row["doc_id"], row["text_hash"], row["model_id"]) for row in found}
            assert len(versions) == len({version[:2] for version in versions})
            assert len(found) == len({(row["source"], row["doc_id"], row["start_char"]) for row in found})
        documents = rows(output, "documents")
        keys = {(row["source"], row["doc_id"]): identity(row) for row in documents}
        assert len(keys) == len(documents)
        return keys
    return {}


def identity(row):
    has_id = row["doc_id"] != row["source"] and not row["doc_id"].startswith(row["text_hash"])
    return row["doc_id"] if has_id else None, row["text_hash"]


def check_moves(output, before, summary):
    """After a run that finished: no moved document has two sets of rows, or was tagged as if it were new."""
    documents = rows(output, "documents")
    present = {(row["source"], row["doc_id"]): identity(row) for row in documents if row["in_source"]}
    for row in documents:
        elsewhere = {one for (source, _), one in present.items() if source != row["source"]}
        assert row["in_source"] or identity(row) not in elsewhere
    left = {one for key, one in before.items() if present.get(key) != one}
    new = [key for key, one in present.items() if before.get(key) != one and one not in left]
    return summary.documents.tagged - summary.retagged <= len(new)


def check_history(seed, folder, output, runs):
    history, known, pruning, bare = History(seed, folder), {}, False, False
    for _ in range(runs):
        history.change()
        options = {"retag_limit": history.random.choice([None, None, 0, 2])}
        options |= {"retag": True} if history.random.random() < 0.1 else {}
        options |= {"prune": True, "force": True} if history.random.random() < 0.2 else {}
        crash_at = history.random.randrange(90) if history.random.random() < 0.5 else None
        with contextlib.suppress(Crash), crashing(crash_at) as crash:
            summary = run_annotate(history.corpus, output, **history.settings, **options)
        before, known = known, stored_keys(output)
        pruning |= "prune" in options
        bare |= not history.settings["store_text"]  # Such documents are tagged again for their sentences.
        assert pruning or all(key in known or one in known.values() for key, one in before.items())
        if not crash.happened:
            assert check_moves(output, before, summary) or bare or pruning
        pruning &= crash.happened  # A prune that crashed after its commit is finished by a later run.

    history.mend()  # Else --prune spares what a broken row might be.
    run_annotate(history.corpus, output, **history.settings, prune=True, force=True)
    run_annotate(history.corpus, folder / "fresh", **history.settings)
    assert tables(output) == tables(folder / "fresh")
    result = verify(str(output))
    assert (result.problems, result.notes, result.documents_not_compared) == ([], [], 0)
    assert run_annotate(history.corpus, output, **history.settings).sources.read == 0


@pytest.mark.parametrize("seed", range(8))
def test_on_a_disk(seed, tmp_path):
    check_history(seed, tmp_path, tmp_path / "out", runs=7)


@pytest.mark.parametrize("seed", range(100, 102))
def test_on_s3(seed, tmp_path, s3):
    check_history(seed, tmp_path, f"{s3}/out", runs=5)


def test_a_file_that_comes_back_for_a_killed_run_and_goes_again_is_pruned(corpus, out, model):
    class Killed(InlinePool):
        def take(self):
            raise Crash

    write_jsonl(corpus / "a.jsonl", {"a": "Ana waved."})
    run_annotate(corpus, out, model)
    (corpus / "a.jsonl").unlink()
    run_annotate(write_jsonl(corpus / "b.jsonl", {"b": "Bo waved."}).parent, out)
    write_jsonl(corpus / "a.jsonl", {"a": "Ana is back."})
    with pytest.raises(Crash):
        run_annotate(corpus, out, pool=Killed())
    (corpus / "a.jsonl").unlink()
    summary = run_annotate(corpus, out, prune=True, force=True)
    assert (summary.documents.removed, summary.exit_status) == (1, 0)


def test_a_crash_at_every_write_of_one_run(tmp_path):
    import shutil

    corpus, first, out = tmp_path / "corpus", tmp_path / "first", tmp_path / "out"
    model = rule_model(tmp_path)
    write_jsonl(corpus / "a.jsonl", {"kept": "Ana waved.", "edited": "Bo left.", "deleted": "Cy sang."})
    run_annotate(corpus, first, model)
    write_jsonl(
        corpus / "a.jsonl", {"kept": "Ana waved.", "edited": "Bo visited Oslo.", "added": "Di rested."}
    )
    run_annotate(corpus, tmp_path / "fresh", model)
    for crash_at in range(1000):
        shutil.rmtree(out, ignore_errors=True)
        shutil.copytree(first, out)
        with contextlib.suppress(Crash), crashing(crash_at) as crash:
            run_annotate(corpus, out, prune=True, force=True)
        if not crash.happened:
            break
        assert {"kept", "edited"} <= {doc_id for _, doc_id in stored_keys(out)}
        run_annotate(corpus, out, prune=True, force=True)
        assert tables(out) == tables(tmp_path / "fresh")
        assert {path.parent.name for path in out.rglob("*.parquet")} == set(TABLES)
        assert not [*out.glob("_clozetag/staged/*"), *out.glob("_clozetag/journal/*")]
    assert crash_at > 30
