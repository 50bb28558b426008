"""`clozetag report`."""

from pydantic import BaseModel

from clozetag.errors import UsageError
from clozetag.pages.page import SIGNATURE, folder_page
from clozetag.services import storage
from clozetag.services.files import read_start, write_file
from clozetag.tables.flags import Flag, flags_by_run, recent_nights_with_flags
from clozetag.tables.folder import Folder
from clozetag.tables.overview import read_overview
from clozetag.tables.store import Store
from clozetag.tables.tables import open_tables


class Report(BaseModel):
    report: str
    documents: int
    flags: list[Flag]
    """Of the last run that tagged anything."""


def write_report(output: str, target: str) -> Report:
    """`target` is a file or, if it is a folder, `report.html` in it. Only an earlier report is replaced."""
    if target.endswith("/") or (storage.scheme(target) == "file" and _is_folder(target)):
        target = f"{target.rstrip('/')}/report.html"
    store = Store(output)
    store.refuse_among_tables(target)
    if (earlier := read_start(target)) and SIGNATURE.encode() not in earlier:
        raise UsageError(f"{storage.public_name(target)} exists, and is no report. Name another --output.")
    with store.explaining_errors():
        folder = Folder.existing(store)
        nights = recent_nights_with_flags(store)
        with open_tables(folder) as tables:
            overview = read_overview(tables)
    write_file(target, folder_page(store.name, folder.state, nights, overview))
    working = [night for night in nights if night.words]
    return Report(
        report=storage.public_name(target),
        documents=overview.documents,
        flags=flags_by_run(nights)[working[-1].run_id] if working else [],
    )


def _is_folder(path: str) -> bool:
    filesystem, inner = storage.filesystem(path)
    return bool(filesystem.isdir(inner))
