"""`clozetag status`: a summary of an output folder, from its manifests alone."""

import json
from collections import Counter
from typing import Any

from pydantic import BaseModel

from clozetag.tables import layout
from clozetag.tables.folder import Folder
from clozetag.tables.lease import current_holder
from clozetag.tables.metadata import ModelInfo
from clozetag.tables.run_history import recent_records
from clozetag.tables.store import FileStore

RECENT_RUNS = 5


class Status(BaseModel):
    output: str
    rows: dict[str, int]
    sources: int
    departed: int
    forgotten: int
    model: ModelInfo | None
    models: dict[str, int]
    """Documents by `model_id`."""
    runs: list[dict[str, Any]]
    """The summaries of the last finished runs, newest first."""
    writer: str | None
    unfinished: list[str]


def read_status(output: str) -> Status:
    store = FileStore(output)
    with store.explaining_errors():
        folder = Folder.existing(store)
        parts, holder = folder.parts.values(), current_holder(store)
        return Status(
            output=store.name,
            rows={table: sum(part.rows.get(table, 0) for part in parts) for table in layout.TABLES[::-1]},
            sources=sum(not entry.gone for _, entry in folder.entries()),
            departed=sum(entry.departed for _, entry in folder.entries()),
            forgotten=len(folder.forgotten.digests),
            model=folder.state.model,
            models=sum((Counter(part.models) for part in parts), Counter()),
            runs=[json.loads(content) for _, content in reversed(recent_records(store, RECENT_RUNS))],
            writer=str(holder) if holder else None,
            unfinished=unfinished_work(folder),
        )


def unfinished_work(folder: Folder) -> list[str]:
    """What the next run that names these sources will resume."""
    entries = [entry for _, entry in folder.entries()]
    outdated = sum(entry.is_outdated(folder.state.model_id) for entry in entries if folder.state.model)
    counts = {
        "runs that have not finished": len(folder.unfinished_runs()),
        "sources not read and tagged to their end": sum(not entry.complete for entry in entries),
        "sources that hold an earlier model's tags, or wait for a retag": outdated,
        "journal files of tags not yet published": len(folder.journal_files()),
        "parts published in some tables only": sum(map(bool, map(folder.unpublished, folder.parts.values()))),
        "parts not yet checked for moved documents": len(folder.state.unmatched or ()),
        "`forget` commands cut short": int(not folder.forgotten.applied),
    }
    return [f"{what}: {count:,}" for what, count in counts.items() if count]
