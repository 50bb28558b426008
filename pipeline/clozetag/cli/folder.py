"""The commands on an output folder: `status`, `verify`, `forget`, `report` and `review`."""

from typing import TYPE_CHECKING, Annotated

import typer

from clozetag.cli.arguments import Json, argument, option
from clozetag.cli.output import number_table, say, show
from clozetag.labels.problems import counted
from clozetag.services.terminal import err, out, plain

if TYPE_CHECKING:
    from clozetag.pages.report import ReportResult
    from clozetag.tables.forget import ForgetResult
    from clozetag.tables.status import Status
    from clozetag.tables.verify import VerifyResult
    from clozetag.train.review.run import Review

Output = Annotated[str, argument("OUT", "An output folder of `clozetag annotate`.")]


def status(output: Output, as_json: Json = False) -> None:
    """Show an output folder's counts, models and last runs.

    It also shows the work that is unfinished.

    \b
    Example:
      clozetag status out/news
    """
    from clozetag.tables.status import read_status

    show(read_status(output), as_json, print_status)


def verify(
    output: Output,
    sources: Annotated[bool, typer.Option(help="Read the sources again, to check texts and offsets.")] = True,
    as_json: Json = False,
) -> None:
    """Check an output folder's schemas, keys and offsets. Exit status 1 if it has a problem.

    \b
    Example:
      clozetag verify out/news
    """
    from clozetag.tables import verify as checks

    result = checks.verify(output, sources=sources)
    show(result, as_json, print_verify_result)
    raise typer.Exit(1 if result.problems else 0)


def forget(
    output: Output,
    ids: Annotated[list[str], argument("ID...", "Values of `doc_id`.")],
    source: Annotated[
        list[str] | None, option("SOURCE", "The ids are those of this source. May be repeated.", "--source")
    ] = None,
    all_sources: Annotated[
        bool, typer.Option("--all-sources", help="Even if an id names different texts in several sources.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would be removed, and stop.")] = False,
    as_json: Json = False,
) -> None:
    """Remove documents from an output folder for good.

    They leave every file, with all documents of the same text. Their ids and texts are never tagged again.
    Exit status 1 if an id matches nothing, and was not forgotten before.

    \b
    Examples:
      clozetag forget out/news article-17 article-40
      clozetag forget out/news 3 --source corpus/monday.csv --dry-run
    """
    from clozetag.tables.forget import forget as forget_documents

    result = forget_documents(output, ids, sources=source or (), all_sources=all_sources, dry_run=dry_run)
    show(result, as_json, print_forget_result)
    for doc_id in result.unmatched:
        say(f"No document has the id {doc_id!r}. Ids and sources are matched exactly.", "red", err)
    raise typer.Exit(1 if result.unmatched else 0)


def report(
    folder: Output,
    output: Annotated[str, option("FILE", "The page: a file or URL.")] = "report.html",
    as_json: Json = False,
) -> None:
    """Write an HTML page on an output folder.

    It has counts, trends, scores, rejects and samples.

    \b
    Example:
      clozetag report out/news --output news.html
    """
    from clozetag.pages.report import write_report

    show(write_report(folder, output), as_json, print_report)


def review(
    folder: Output,
    examples: Annotated[
        list[str] | None, option("FILE", "Examples that you have, to leave out. Repeatable.")
    ] = None,
    count: Annotated[int, typer.Option(metavar="N", min=1, max=10_000, help="How many sentences.")] = 100,
    output: Annotated[str, option("DIR", "Where to write them.")] = "review",
    as_json: Json = False,
) -> None:
    """Pick the sentences most worth labelling.

    They come with the model's tags, to correct.

    \b
    Example:
      clozetag review out/news --examples examples.jsonl --output round-1
    """
    from clozetag.train.review import run

    show(run.review(folder, output, count, examples or ()), as_json, lambda one: print_review(one, count))


def print_status(status: "Status") -> None:
    rows = ", ".join(f"{count:,} {table}" for table, count in status.rows.items())
    say(f"{status.output}: {rows}, from {counted(status.sources, 'source')}.")
    if status.departed:
        out.print(f"Left their source, and stay until --prune: {counted(status.departed, 'document')}.")
    if status.forgotten:
        out.print(f"Forgotten: {counted(status.forgotten, 'id')}.")
    for model_id, documents in status.models.items():
        current = status.model and status.model.model_id == model_id and f" ({status.model.reference})"
        say(f"Model {model_id}{current or ''}: {counted(documents, 'document')}.")
    if status.runs:
        headings = ("tagged", "unchanged", "removed", "rejected")
        table = number_table("Last runs", *headings, "seconds", "exit")
        for run in status.runs:
            counts = [f"{run['documents'][name]:,}" for name in headings]
            table.add_row(plain(run["run_id"]), *counts, f"{run['seconds']:,.0f}", str(run["exit_status"]))
        out.print("", table, "", sep="")
    if status.writer:
        say(f"Being written by {status.writer}.")
    out.print("Unfinished:" if status.unfinished else "Nothing is unfinished.")
    for line in status.unfinished:
        out.print(f"  {line}")


def print_verify_result(result: "VerifyResult") -> None:
    for problem in result.problems:
        say(f"Problem: {problem}.", "red")
    for note in result.notes:
        say(f"Note: {note}.")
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
    say(
        f"{result.output}: {outcome} in {counted(result.documents, 'document')}; "
        f"{counted(result.mentions_compared, 'mention')} compared with the sources."
    )


def print_forget_result(result: "ForgetResult") -> None:
    duplicates = len(result.documents) - sum(result.removed.values())
    verb = "Would remove" if result.dry_run else "Removed"
    also = f", {duplicates:,} of them for having the same text" if duplicates else ""
    out.print(f"{verb} {counted(len(result.documents), 'document')}{also}.")
    for document in result.documents if result.dry_run else ():
        say(f"  {document['source']}: {document['doc_id']}")
    if result.documents and not result.dry_run:
        out.print("These ids and texts will not be tagged again.")


def print_review(review: "Review", wanted: int) -> None:
    short = ", which is all that the folder offers" if review.sentences < wanted else ""
    lines = [f"Chose {counted(review.sentences, 'sentence')}{short}. The most useful come first."]
    if unseen := [name for types in review.by_type.values() for name, found in types.items() if not found]:
        lines.append(f"None is tagged with: {', '.join(unseen)}. Find or write examples of those yourself.")
    lines += [
        "Their labels are the model's guesses. Before you train on them, correct them in one of two ways:",
        f"  Edit {review.files['examples']}, and add its lines to your examples.",
        f"  Or give Label Studio {review.files['config']} as its labelling interface",
        f"  and {review.files['tasks']} as its tasks, and pass its JSON export to `clozetag import`.",
    ]
    say("\n".join(lines))


def print_report(report: "ReportResult") -> None:
    say(f"Wrote {report.report}, on {counted(report.documents, 'document')}.")
    for flag in report.flags:
        say(f"Unusual rate: {flag}", "yellow")
