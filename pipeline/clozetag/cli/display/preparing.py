"""What `init`, `import` and `check` print."""

import shlex
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from rich.text import Text

from clozetag.services.terminal import err, out, plain, warn

if TYPE_CHECKING:
    from clozetag.labels.checks.run import CheckReport
    from clozetag.labels.importers.run import ImportSummary

NEXT_COMMANDS = (
    "clozetag check --config conf/train.yaml",
    "clozetag train --config conf/train.yaml",
    "clozetag evaluate held-out.jsonl --model models/business",
    "clozetag annotate --config conf/annotate.yaml",
)
_SKIPPED_SHOWN = 10


def print_project(folder: str, files: Sequence[str]) -> None:
    out.print(plain(f"Wrote a project that runs as it is, in {folder}:"))
    for file in files:
        out.print(f"  {file}")
    out.print("\nNext:")
    for command in (*([f"cd {shlex.quote(folder)}"] if folder != "." else []), *NEXT_COMMANDS):
        out.print(plain(f"  {command}"))
    out.print("\nThen put your own types in ontology.yaml, and your own text in corpus/.")
    out.print("With no labels of your own, delete the `examples` line of conf/train.yaml.")


def print_import(summary: "ImportSummary", ontology: str | None) -> None:
    from clozetag.labels.problems import counted
    from clozetag.services.files import display_name

    console = out if summary.output else err  # Standard output may hold the examples.
    for file in summary.files:
        console.print(plain(f"{file.file} ({file.format}): {counted(file.examples, 'example')}"))
        for reason, count in file.left_out.items():
            console.print(plain(f"  Left out, texts {reason}: {count:,}"))
        for note, count in file.notes.items():
            console.print(plain(f"  {note}: {count:,}"))
        if file.problems:
            console.print(f"  Mistakes whose texts were left out: {len(file.problems):,}")
        for problem in file.problems[:_SKIPPED_SHOWN]:
            console.print(plain(f"    {problem}"))
    for heading, counts in (("Events", summary.events), ("Entities", summary.entities)):
        console.print(plain(f"{heading}: {'not annotated' if counts is None else _by_type(counts)}"))
    if summary.output:
        console.print(plain(f"Wrote {summary.output}."))
        types = display_name(ontology) if ontology else "ONTOLOGY"
        console.print(plain(f"Next: clozetag check {shlex.join([types, '--examples', summary.output])}"))
    for warning in summary.warnings:
        warn(warning)


def print_check(checked: "CheckReport") -> None:
    from clozetag.labels.checks.findings import error_lines, warning_lines
    from clozetag.labels.problems import counted

    for heading, counts in (("Events", checked.events), ("Entities", checked.entities)):
        if counts:
            out.print(plain(f"{heading}: {_by_type(counts) if checked.examples else ', '.join(counts)}"))
    corpus = f"{counted(checked.documents, 'document')}, {counted(checked.words, 'word')}"
    none = "none read" if checked.errors else "none"
    out.print(f"Examples: {checked.examples or none}. Corpus: {corpus if checked.documents else none}.")
    if checked.suggestions:
        out.print("\nWords to consider, with how often each was seen:")
    for one in checked.suggestions:
        out.print(plain(f"  {one.type}, `{one.key}`, from the {one.source}: {_by_type(one.words)}"))
    out.print()
    for line in warning_lines(checked.warnings):
        out.print(Text.assemble(("Warning: ", "yellow"), plain(line)))
    for line in error_lines(checked.errors):
        out.print(Text.assemble(("Error: ", "bold red"), plain(line)))
    verdict = f"{counted(len(checked.errors), 'error')}, {counted(len(checked.warnings), 'warning')}."
    out.print(verdict, "Mend the errors before training." if checked.errors else "Ready to train.")


def _by_type(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items()) or "none"
