"""Runs without Ray or a model: the real planning, journal and merge, around a rule-based tagger."""

import contextlib
import json
import os
import random
import re
import threading
import time
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pyarrow.parquet as pq

from clozetag.annotate import plan
from clozetag.annotate.batches import TaggedBatch, journal_rows
from clozetag.annotate.run import annotate
from clozetag.annotate.settings import AnnotateSettings
from clozetag.document import Document, Mention
from clozetag.model.manifest import MANIFEST_FILE, Manifest, read_manifest
from clozetag.services import storage
from clozetag.services.tracking.runs import Run
from clozetag.tables.store import FileStore

TABLES = ("documents", "events", "entities", "rejects")


def tag_by_rule(model_id, text):
    """Capitalised words are names, and words in -ed are events. Scores differ between models."""
    score = len(model_id) / 100

    def find(kind, pattern):
        return [Mention(kind, m[0], m.start(), m.end(), score) for m in re.finditer(pattern, text)]

    sentences = [match.span() for match in re.finditer(r"[^\s.][^.]*\.?", text)]
    return Document(text, sentences, find("deed", r"\b[a-z]+ed\b"), find("name", r"\b[A-Z]\w+"))


def load_rules(folder, **_):
    """For a real actor. Some words are poison."""
    model_id = read_manifest(folder).model_id

    def tag(texts):
        for text in texts:
            if "CRASH" in text:
                os._exit(1)
            if "HANG" in text:
                time.sleep(1000)
            if "RAISE" in text:
                raise ValueError(text)
            yield tag_by_rule(model_id, text)

    return tag


def rule_model(parent, model_id="rules"):
    folder = Path(parent) / model_id
    folder.mkdir(parents=True, exist_ok=True)
    manifest = Manifest(model_id=model_id, event_types=["deed"], entity_types=["name", "unicorn"])
    (folder / MANIFEST_FILE).write_text(manifest.model_dump_json())
    return folder


class InlinePool(contextlib.AbstractContextManager):
    """Returns batches out of order, as actors do. `texts` is all that it has tagged."""

    size = 2
    startup_seconds = 0.0

    def __init__(self):
        self.texts, self._waiting, self._random = [], [], random.Random(0)

    def __call__(self, model, settings):
        self._model_id = model.manifest.model_id
        return self

    def __exit__(self, *_):
        self._waiting.clear()

    def expect(self, words):
        pass

    def submit(self, batch):
        self._waiting.append(batch)

    def take(self):
        batch = self._waiting.pop(self._random.randrange(len(self._waiting)))
        texts = batch.documents["text"].to_pylist()
        self.texts += texts
        outcomes = [
            "it is poison" if "CRASH" in text else tag_by_rule(self._model_id, text) for text in texts
        ]
        return TaggedBatch(batch.id, journal_rows(batch, outcomes))


def run_annotate(corpus, output, model=None, pool=None, **settings):
    settings = AnnotateSettings(input=corpus, output=output, model=model, **settings)
    # Sending a run to MLflow takes a second or two, and has tests of its own.
    untracked = mock.patch(
        "clozetag.annotate.run.tracked_run", lambda *_, **__: contextlib.nullcontext(Run())
    )
    with untracked, mock.patch("os.fsync"):  # It takes a quarter of the time, and only a power cut shows it.
        return annotate(settings, open_pool=pool or InlinePool())


def one_part_each(monkeypatch):
    """Every source gets a part of its own."""
    monkeypatch.setattr(plan, "PART_SOURCES", 1)


def write_jsonl(path, rows):
    """`rows` maps ids to texts, or is a list of objects and raw lines."""
    if isinstance(rows, dict):
        rows = [{"id": doc_id, "text": text} for doc_id, text in rows.items()]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join((row if isinstance(row, str) else json.dumps(row)) + "\n" for row in rows))
    now = time.time_ns()  # The file system's own clock is too coarse for edits in a row.
    os.utime(path, ns=(now, now))
    return path


def rows(output, table):
    """What a reader's glob finds, in a fixed order."""
    filesystem, path = storage.filesystem(str(output))
    found = []
    for name in filesystem.ls(f"{path}/{table}", detail=False):
        with filesystem.open(name) as file:
            found += pq.ParquetFile(file).read(use_threads=False).to_pylist()
    return sorted(found, key=repr)


def tables(output):
    """Every row, less the column that differs between equal folders."""
    return {
        table: [
            {name: value for name, value in row.items() if name != "run_id"} for row in rows(output, table)
        ]
        for table in TABLES
    }


def ids(output, table="documents", **equal):
    matching = (row for row in rows(output, table) if equal.items() <= row.items())
    return sorted({row["doc_id"] for row in matching}, key=str)


def everything(output):
    """The content of every file, with Parquet unpacked."""
    contents = []
    for path in filter(Path.is_file, Path(output).rglob("*")):
        content = path.read_bytes()
        contents.append(str(pq.read_table(path).to_pylist()) if content[:4] == b"PAR1" else content.decode())
    return "\n".join(contents)


class Crash(BaseException):
    pass


@contextlib.contextmanager
def crashing(after):
    """As if the process died at that write to the output: it is left half done, and no later one happens."""
    state = SimpleNamespace(writes=0, happened=False)
    real = {name: getattr(FileStore, name) for name in ("writing", "create", "move", "remove")}

    def is_due():
        if threading.current_thread() is not threading.main_thread():
            return False  # The lease's renewals come at no fixed place.
        if state.happened:
            raise Crash
        state.happened, state.writes = state.writes == after, state.writes + 1
        return state.happened

    def guarded(name):
        def operation(store, *arguments):
            if is_due():
                if name == "writing":
                    with real[name](store, *arguments) as file:
                        file.write(b"PAR1 and no more")
                raise Crash
            return real[name](store, *arguments)

        return operation

    with mock.patch.multiple(FileStore, **{name: guarded(name) for name in real}):
        yield state
