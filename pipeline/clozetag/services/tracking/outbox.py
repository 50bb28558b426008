"""A run's log: a folder that holds what was logged until MLflow has all of it.

    entries.jsonl   appended to by the run, which holds a lock on it while it lives
    model/          the logged model
    receipt.json    MLflow's ids and the number of entries sent, written by whoever holds the folder's lock

The first entry is `start`. Keys are only ever added, so that a later release can send an earlier one's.
"""

import contextlib
import json
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from clozetag.services.process import locked
from clozetag.services.tracking.store import TrackingStore, experiment_name

LogEntry = dict[str, Any]


def outbox_folder(store: TrackingStore) -> Path:
    return user_data_path("clozetag") / "outbox" / store.key


def pending_logs(folder: Path) -> list["RunLog"]:
    """Oldest first."""
    return [RunLog(path) for path in sorted(folder.glob("run-*"))]


@dataclass(frozen=True)
class RunLog:
    folder: Path

    @classmethod
    @contextlib.contextmanager
    def begin(
        cls, parent: Path, kind: str, subject: str = "", scope: str | None = None
    ) -> Iterator["RunLog"]:
        """A log that counts as live for the length of the block."""
        name = f"run-{time.time_ns()}-{uuid.uuid4().hex[:8]}"
        # Out of sight until it is locked, or another run would close it as killed.
        hidden = cls(parent / f".{name}")
        hidden.folder.mkdir(parents=True, mode=0o700)
        hidden.append(
            "start", format=1, kind=kind, subject=subject, scope=scope, experiment=experiment_name()
        )
        with locked(hidden.journal):
            yield cls(hidden.folder.rename(parent / name))

    @property
    def journal(self) -> Path:
        return self.folder / "entries.jsonl"

    @property
    def model(self) -> Path:
        return self.folder / "model"

    def append(self, entry: str, **values: Any) -> None:
        with self.journal.open("a") as file:
            file.write(json.dumps({"entry": entry, "time": time.time_ns() // 10**6, **values}) + "\n")

    def entries(self) -> list[LogEntry]:
        """Up to the first line that is unfinished, or was torn by a kill or a full disk."""
        entries = []
        with contextlib.suppress(ValueError):
            for line in self.journal.read_bytes().splitlines():
                entries.append(json.loads(line))
        return entries

    def keep_model(self, folder: Path) -> None:
        """The caller may replace or delete its folder before the model is sent. Links cost no space."""
        shutil.rmtree(self.model, ignore_errors=True)
        shutil.copytree(folder, self.model, copy_function=_link_or_copy)

    def receipt(self) -> dict[str, Any]:
        try:
            return json.loads((self.folder / "receipt.json").read_bytes())
        except (FileNotFoundError, ValueError):
            return {}  # The run is found again by its tag, and sending an entry twice does no harm.

    def save_receipt(self, receipt: dict[str, Any]) -> None:
        (self.folder / "receipt.json").write_text(json.dumps(receipt))

    def discard(self) -> None:
        shutil.rmtree(self.folder.rename(self.folder.with_name(f".{self.folder.name}")))


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(os.path.realpath(source), target)
    except OSError:
        shutil.copy(source, target)
