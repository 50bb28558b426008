"""Whatever happened before, and wherever runs crashed, a pruned folder equals a fresh one."""

import contextlib
import random
from collections import Counter

import pytest

from clozetag.annotation import flow, plan
from clozetag.output import journal
from clozetag.output.verify import verify
from nights import TABLES, Crash, crashing, night, rows, rule_model, tables, write_jsonl

NAMES = ["Ana", "Bo", "Lima", "Oslo", "Zoë"]
VERBS = ["waved", "left", "visited", "sang"]
FILES = ["a.jsonl", "b.jsonl", "dt=2026-01-05/c.jsonl", "dt=2026-01-06/d.jsonl"]


@pytest.fixture(autouse=True)
def _small_sizes(monkeypatch):
    """Several parts, batches and journal files, from a few documents."""
    monkeypatch.setattr(plan, "PART_SOURCES", 2)
    monkeypatch.setattr(plan, "OPEN_SHARE", 1)
    monkeypatch.setattr(flow, "SMALLEST_BATCH", 100)
    monkeypatch.setattr(flow, "USUAL_BATCH", 100)
    monkeypatch.setattr(journal, "MOST_BYTES", 1)


class World:
    def __init__(self, seed, folder):
        self.random = random.Random(seed)
        self.corpus = folder / "corpus"
        self.models = [rule_model(folder, name) for name in ("one", "three")]
        self.files = {}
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
        for step in self.random.choices([*steps, self.change_model, self.change_settings], k=3):
            step()
        self.save()

    def save(self):
        for name in FILES:
            path = self.corpus / name
            if name not in self.files:
                path.unlink(missing_ok=True)
                continue
            draft = write_jsonl(self.corpus / ".draft", self.files[name])
            if not path.exists() or path.read_bytes() != draft.read_bytes():
                write_jsonl(path, self.files[name])

    def _some_rows(self):
        lines = self.random.choice(list(self.files.values()))
        return [line for line in lines if isinstance(line, dict) and self.random.random() < 0.4]


def stored_keys(output):
    """Also checks what a reader is promised at any moment: each document once, from one version."""
    with contextlib.suppress(FileNotFoundError):  # The very first run may not have made the tables yet.
        for table in ("events", "entities"):
            found = rows(output, table)
            versions = {(row["source"], row["doc_id"], row["text_hash"], row["model_id"]) for row in found}
            assert len(versions) == len({version[:2] for version in versions})
            assert len(found) == len({(row["source"], row["doc_id"], row["start_char"]) for row in found})
        keys = Counter((row["source"], row["doc_id"]) for row in rows(output, "documents"))
        assert set(keys.values()) <= {1}
        return set(keys)
    return set()


def live_through(seed, folder, output, nights):
    world, known, pruning = World(seed, folder), set(), False
    for _ in range(nights):
        world.change()
        options = {"retag_limit": world.random.choice([None, None, 0, 2])}
        options |= {"prune": True, "force": True} if world.random.random() < 0.2 else {}
        crash_at = world.random.randrange(70) if world.random.random() < 0.6 else None
        with contextlib.suppress(Crash), crashing(crash_at) as crash:
            night(world.corpus, output, **world.settings, **options)
        before, known = known, stored_keys(output)
        pruning |= "prune" in options
        assert pruning or before <= known
        pruning &= crash.happened  # A prune that crashed after its commit is finished by a later run.

    night(world.corpus, output, **world.settings, prune=True, force=True)
    night(world.corpus, folder / "fresh", **world.settings)
    assert tables(output) == tables(folder / "fresh")
    verdict = verify(str(output))
    assert (verdict.problems, verdict.notes, verdict.documents_not_compared) == ([], [], 0)
    assert night(world.corpus, output, **world.settings).sources.read == 0


@pytest.mark.parametrize("seed", range(10))
def test_on_a_disk(seed, tmp_path):
    live_through(seed, tmp_path, tmp_path / "out", nights=7)


@pytest.mark.parametrize("seed", range(100, 102))
def test_on_s3(seed, tmp_path, s3):
    live_through(seed, tmp_path, f"{s3}/out", nights=5)


def test_a_crash_at_every_write_of_one_night(tmp_path):
    import shutil

    corpus, first, out = tmp_path / "corpus", tmp_path / "first", tmp_path / "out"
    model = rule_model(tmp_path)
    write_jsonl(corpus / "a.jsonl", {"kept": "Ana waved.", "edited": "Bo left.", "deleted": "Cy sang."})
    night(corpus, first, model)
    write_jsonl(
        corpus / "a.jsonl", {"kept": "Ana waved.", "edited": "Bo visited Oslo.", "added": "Di rested."}
    )
    night(corpus, tmp_path / "fresh", model)
    for crash_at in range(1000):
        shutil.rmtree(out, ignore_errors=True)
        shutil.copytree(first, out)
        with contextlib.suppress(Crash), crashing(crash_at) as crash:
            night(corpus, out, prune=True, force=True)
        if not crash.happened:
            break
        assert {"kept", "edited"} <= {doc_id for _, doc_id in stored_keys(out)}
        night(corpus, out, prune=True, force=True)
        assert tables(out) == tables(tmp_path / "fresh")
        assert {path.parent.name for path in out.rglob("*.parquet")} == set(TABLES)
        assert not [*out.glob("_clozetag/staged/*"), *out.glob("_clozetag/journal/*")]
    assert crash_at > 30
