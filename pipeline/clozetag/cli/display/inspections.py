"""What `report` and `review` print."""

from typing import TYPE_CHECKING

from clozetag.labels.problems import counted
from clozetag.services.terminal import out, plain

if TYPE_CHECKING:
    from clozetag.pages.report import ReportResult
    from clozetag.train.review.run import Review


def print_report(report: "ReportResult") -> None:
    out.print(plain(f"Wrote {report.report}, on {counted(report.documents, 'document')}."))
    for flag in report.flags:
        out.print(plain(f"Unusual rate: {flag}"), style="yellow")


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
    out.print(plain("\n".join(lines)))
