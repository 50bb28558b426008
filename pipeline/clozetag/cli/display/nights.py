"""What `annotate`, `status`, `verify` and `forget` print."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rich.table import Table
from rich.text import Text

from clozetag.labels.problems import counted
from clozetag.services.terminal import duration, err, out, plain

if TYPE_CHECKING:
    from clozetag.annotate.summary import RunSummary
    from clozetag.tables.forget import ForgetResult
    from clozetag.tables.status import Status
    from clozetag.tables.verify import VerifyResult

SHOWN_TYPES = 8


def print_summary(summary: "RunSummary") -> None:
    for line in _plan_lines(summary) if summary.dry_run else _result_lines(summary):
        out.print(plain(line))
    print_warnings(summary)


def print_warnings(summary: "RunSummary") -> None:
    """To standard error, so that they are seen beside `--json` too."""
    for line in _warning_lines(summary):
        err.print(Text(plain(line), "yellow"))
    for failure in summary.failures:
        err.print(Text(plain(f"Exit status {summary.exit_status}: {failure}"), "red"))


def print_status(status: "Status") -> None:
    rows = ", ".join(f"{count:,} {table}" for table, count in status.rows.items())
    out.print(plain(f"{status.output}: {rows}, from {counted(status.sources, 'source')}."))
    if status.departed:
        out.print(f"Left their source, and stay until --prune: {counted(status.departed, 'document')}.")
    if status.forgotten:
        out.print(f"Forgotten: {counted(status.forgotten, 'id')}.")
    for model_id, documents in status.models.items():
        current = status.model and status.model.model_id == model_id and f" ({status.model.reference})"
        out.print(plain(f"Model {model_id}{current or ''}: {counted(documents, 'document')}."))
    if status.runs:
        table = Table("Last runs", box=None, pad_edge=False)
        for heading in ("tagged", "unchanged", "removed", "rejected", "seconds", "exit"):
            table.add_column(heading, justify="right")
        for run in status.runs:
            counts = [
                f"{run['documents'][name]:,}" for name in ("tagged", "unchanged", "removed", "rejected")
            ]
            table.add_row(plain(run["run_id"]), *counts, f"{run['seconds']:,.0f}", str(run["exit_status"]))
        out.print("", table, "", sep="")
    if status.writer:
        out.print(plain(f"Being written by {status.writer}."))
    out.print("Unfinished:" if status.unfinished else "Nothing is unfinished.")
    for line in status.unfinished:
        out.print(f"  {line}")


def print_verify_result(result: "VerifyResult") -> None:
    for problem in result.problems:
        out.print(Text(plain(f"Problem: {problem}."), "red"))
    for note in result.notes:
        out.print(plain(f"Note: {note}."))
    if result.shared_ids:
        out.print(
            f"Note: ids that several sources share: {result.shared_ids:,}. "
            "The view latest_documents in views.sql has each once."
        )
    if result.documents_not_compared:
        out.print(
            f"Note: offsets were not compared for {counted(result.documents_not_compared, 'document')} "
            "whose source has changed since, or cannot be read from here."
        )
    outcome = counted(len(result.problems), "problem") if result.problems else "no problem"
    out.print(
        plain(
            f"{result.output}: {outcome} in {counted(result.documents, 'document')}; "
            f"{counted(result.mentions_compared, 'mention')} compared with the sources."
        )
    )


def print_removal(removal: "ForgetResult") -> None:
    duplicates = len(removal.documents) - sum(removal.removed.values())
    verb = "Would remove" if removal.dry_run else "Removed"
    also = f", {duplicates:,} of them for having the same text" if duplicates else ""
    out.print(f"{verb} {counted(len(removal.documents), 'document')}{also}.")
    for document in removal.documents if removal.dry_run else ():
        out.print(plain(f"  {document['source']}: {document['doc_id']}"))
    if removal.documents and not removal.dry_run:
        out.print("These ids and texts will not be tagged again.")


def print_unmatched(removal: "ForgetResult") -> None:
    for doc_id in removal.unmatched:
        err.print(
            Text(plain(f"No document has the id {doc_id!r}. Ids and sources are matched exactly."), "red")
        )


def _plan_lines(summary: "RunSummary") -> Iterator[str]:
    documents = summary.documents
    yield f"Dry run: nothing was written to {summary.output}."
    yield f"Would read {summary.sources.read:,} of {counted(summary.sources.listed, 'source')}."
    retagged = f", {summary.retagged:,} of them unchanged" if summary.retagged else ""
    yield f"Would tag {counted(documents.tagged, 'document')} ({counted(summary.words, 'word')}){retagged}."
    yield f"Would remove {documents.removed:,}, and leave {documents.unchanged:,} unchanged."
    if summary.moved:
        yield f"Would keep the tags of {counted(summary.moved, 'moved document')}."
    yield f"It would take roughly {duration(summary.estimated_seconds or 0)}."


def _result_lines(summary: "RunSummary") -> Iterator[str]:
    documents = summary.documents
    yield (
        f"Tagged {counted(documents.tagged, 'document')} in {duration(summary.seconds)}: "
        f"{documents.unchanged:,} unchanged, {documents.removed:,} removed, {documents.rejected:,} rejected."
    )
    if summary.words_per_second is not None:
        yield (
            f"Speed: {counted(summary.words, 'word')} at {summary.words_per_second:,.0f} a second, after "
            f"{duration(summary.startup_seconds)} of start-up; {counted(summary.actors, 'actor')}, "
            f"at most {summary.actor_peak_memory / 1e9:.2f} GB each."
        )
    for table, types in summary.by_type.items():
        if documents.tagged and types:
            found = sorted((name for name in types if types[name]), key=lambda name: -types[name])
            shown = [f"{name} {types[name]:,}" for name in found[:SHOWN_TYPES]]
            shown += [f"and {len(found) - SHOWN_TYPES} more types"] if len(found) > SHOWN_TYPES else []
            yield f"{table.capitalize()}: {sum(types.values()):,}" + (
                f" ({', '.join(shown)})." if shown else "."
            )
            if unseen := [name for name in types if not types[name]]:
                yield f"  No mention of: {', '.join(unseen)}."
    if summary.moved:
        yield f"Moved to another source or id, with their tags: {counted(summary.moved, 'document')}."
    if summary.resumed:
        yield f"Taken over from a run that was cut short: {counted(summary.resumed, 'document')}."
    if summary.sources.outdated:
        yield f"Still to be tagged again with this model: {counted(summary.sources.outdated, 'source')}."
    yield f"Tables: {summary.output}"
    if summary.mlflow_hint:
        yield summary.mlflow_hint


def _warning_lines(summary: "RunSummary") -> Iterator[str]:
    yield from summary.problems
    yield from (f"Unusual rate: {flag}" for flag in summary.flags)
    if summary.skipped_files:
        kinds = ", ".join(f"{files:,} {suffix}" for suffix, files in sorted(summary.skipped_files.items()))
        yield f"Skipped files of other kinds: {kinds}."
    if summary.departed:
        yield f"Left their source, and stay until --prune: {counted(summary.departed, 'document')}."
    if summary.spared:
        yield (
            f"--prune spares {summary.spared:,} of those: their source has rejected rows whose id "
            "could not be read. Mend or delete those rows."
        )
    if summary.forgotten:
        yield f"Passed over for a forgotten id or text: {counted(summary.forgotten, 'row')}."
    if summary.documents.rejected:
        yield f"Rejected: {counted(summary.documents.rejected, 'row')}, all in {summary.output}/rejects."
        yield from (f"  {source}: {reason}" for source, reason in summary.first_rejects.items())
    if summary.undecodable:
        yield (
            f"{summary.undecodable:,} of the rejects did not decode. If the files are in another encoding, "
            "name it, as in encoding=cp1252."
        )
