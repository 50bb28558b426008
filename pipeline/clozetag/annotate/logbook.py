"""What a night tells MLflow, and how it stands against earlier nights. Neither opens a table."""

import contextlib
from collections.abc import Iterator

from clozetag.annotate.summary import RunSummary
from clozetag.pages.render import run_page
from clozetag.services.terminal import warn
from clozetag.services.tracking.runs import Run
from clozetag.tables.drift import flags, recent_nights_with_flags
from clozetag.tables.run_history import RunRecord, rate
from clozetag.tables.store import FileStore


def set_flags(summary: RunSummary, store: FileStore) -> list[RunRecord]:
    """Returns the earlier runs that it was compared with."""
    with _dispensable("This run is not compared with earlier ones"):
        earlier = recent_nights_with_flags(store)
        summary.flags = flags(summary, earlier)
        return earlier
    return []


def log_run(tracked: Run, summary: RunSummary, earlier: list[RunRecord]) -> None:
    """The names are public: see docs/deployment.md."""
    values = summary.as_json()
    counts = {name: value for name, value in values.items() if type(value) in (int, float)}
    del counts["format_version"]
    groups = {name: values[name] for name in ("documents", "sources", "by_type")}
    # Counts follow the night's size, so it is the rates that compare across runs.
    rates = {
        table: {name: rate(mentions, summary.words) for name, mentions in types.items()}
        for table, types in summary.by_type.items()
    }
    tracked.log_metrics(counts | groups | {"rate": rates, "flags": len(summary.flags)})
    # A reason may quote a source's field names, which in a file with no header are the corpus's text.
    tracked.log_dict(
        {name: value for name, value in values.items() if name != "first_rejects"}, "summary.json"
    )
    with _dispensable("This run has no report in MLflow"):
        tracked.log_text(run_page([*earlier, summary]), "report.html")


@contextlib.contextmanager
def _dispensable(consequence: str) -> Iterator[None]:
    """The tables are published by now, and no fault in telling of them may fail the night."""
    try:
        yield
    except Exception as error:
        warn(f"{consequence}: {type(error).__name__}. `clozetag report` shows the cause.")
