"""`clozetag report`."""

import os

from pydantic import BaseModel

from clozetag.errors import UsageError
from clozetag.pages.overview import read_overview
from clozetag.pages.render import SIGNATURE, folder_page
from clozetag.services import storage
from clozetag.services.files import read_start, write_file
from clozetag.tables.database import open_tables
from clozetag.tables.drift import flags_by_run
from clozetag.tables.folder import Folder
from clozetag.tables.run_history import Flag, recent_runs
from clozetag.tables.store import FileStore


class ReportResult(BaseModel):
    report: str
    documents: int
    flags: list[Flag]
    """Of the last run that tagged anything."""


def write_report(output: str, target: str) -> ReportResult:
    """`target` is a file or, if it is a folder, `report.html` in it. Only an earlier report is replaced."""
    if target.endswith("/") or (storage.scheme(target) == "file" and os.path.isdir(storage.absolute(target))):
        target = f"{target.rstrip('/')}/report.html"
    store = FileStore(output)
    store.refuse_among_tables(target)
    if (earlier := read_start(target)) and SIGNATURE.encode() not in earlier:
        raise UsageError(f"{storage.public_name(target)} exists, and is no report. Name another --output.")
    with store.explaining_errors():
        folder = Folder.existing(store)
        runs = recent_runs(store)
        with open_tables(folder) as tables:
            overview = read_overview(tables)
    write_file(target, folder_page(store.name, folder.state, runs, overview))
    nonempty = [run for run in runs if run.words]
    return ReportResult(
        report=storage.public_name(target),
        documents=overview.documents,
        flags=flags_by_run(runs)[nonempty[-1].run_id] if nonempty else [],
    )
