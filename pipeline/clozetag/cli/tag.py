"""The `tag` command, and its `--explain`."""

import json
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from clozetag.cli.arguments import Json, Model, Runtime, argument
from clozetag.cli.mentions import ENTITY_STYLE, EVENT_STYLE, marked_sentences, one_line, print_document
from clozetag.document import Document
from clozetag.errors import UsageError
from clozetag.services.files import decode
from clozetag.services.terminal import err, out

if TYPE_CHECKING:
    from clozetag.model.explanation import Explanation, Filler, TypeScore


MAX_TEXT_BYTES = 20_000_000
MAX_EXPLAINED_CHARS = 50_000


def tag(
    words: Annotated[list[str] | None, argument("[TEXT]", "Left out, or `-`: standard input.")] = None,
    model: Model = None,
    runtime: Runtime = None,
    explain: Annotated[
        bool,
        typer.Option(
            "--explain", help='Show the words that fill each blank, and each type\'s margin over "none".'
        ),
    ] = False,
    as_json: Json = False,
) -> None:
    """Tag one text and show its events and entities.

    \b
    Examples:
      clozetag tag "Siemens bought Altair on Monday."
      clozetag tag --model models/news --explain "The strike was called off."
      clozetag tag --model models/news --json < article.txt
    """
    text = " ".join(words) if words and words != ["-"] else _standard_input()
    if explain and len(text) > MAX_EXPLAINED_CHARS:
        raise UsageError(
            f"--explain takes at most {MAX_EXPLAINED_CHARS:,} characters. Give it a few sentences."
        )
    from clozetag.model.references import resolve_model

    resolved = resolve_model(model)  # Before importing torch, so that a mistyped name fails at once.
    if explain and resolved.manifest.kind != "cloze":
        raise UsageError(
            f"{resolved.reference} is a distilled model. It asks no prompts and has no words for its types, "
            "so there is nothing to explain. Use --explain with the model that it was distilled from."
        )
    from clozetag.model.tagger import Tagger

    tagger = Tagger.load(resolved.folder, runtime=runtime or "auto")
    (document,) = tagger.tag([text])
    if explain:
        from clozetag.model.explainer import Explainer

        assert tagger.cloze
        explanations = Explainer(tagger.cloze, resolved.folder).explain(document)
        if as_json:
            print(json.dumps(asdict(document) | {"explanation": list(map(asdict, explanations))}))
        else:
            _print_explanations(document, explanations)
    elif as_json:
        print(json.dumps(asdict(document)))
    else:
        print_document(document)


def _standard_input() -> str:
    if sys.stdin.isatty():
        raise UsageError('Give the text, as in `clozetag tag "Siemens bought Altair."`, or pipe it in.')
    content = sys.stdin.buffer.read(MAX_TEXT_BYTES + 1)
    if len(content) > MAX_TEXT_BYTES:
        raise UsageError(
            f"The text is over {MAX_TEXT_BYTES // 10**6} MB. Use `clozetag annotate` for a corpus."
        )
    try:
        return decode(content)
    except UnicodeDecodeError as error:
        raise UsageError(f"Standard input is not UTF-8 (at byte {error.start}). Convert it first.") from None


def _print_explanations(document: Document, explanations: Sequence["Explanation"]) -> None:
    for (start, end), line in zip(document.sentences, marked_sentences(document), strict=True):
        out.print(line)
        for explanation in explanations:
            if start <= explanation.start_char < end:
                _print_one(explanation)
        out.print()
    err.print(
        'A margin is a type\'s logit less that of "none". A filler counts for the type in brackets after it. '
        "Add others that suit a type to its `words`, and train again.",
        style="dim",
    )


def _print_one(explanation: "Explanation") -> None:
    if explanation.kind == "events":
        heading = Text("events", f"bold {EVENT_STYLE}")
    else:
        kind = explanation.kind.replace("_", " ").removesuffix("s")
        heading = Text.assemble((one_line(explanation.text), f"bold {ENTITY_STYLE}"), f" ({kind})")
    out.print(Text.assemble("  ", heading, ": ", one_line(_outcome(explanation))))
    rows = Table.grid(padding=(0, 2))
    rows.add_column(style="dim", no_wrap=True)
    rows.add_column(overflow="fold")
    for blank in explanation.prompts:
        rows.add_row("prompt", _listed([blank.prompt]))
        rows.add_row("fillers", _listed(map(_filler, blank.fillers)))
    has_margins = all(one.margin is not None for one in explanation.types)
    rows.add_row("margins" if has_margins else "scores", _listed(map(_type_score, explanation.types)))
    out.print(Padding(rows, (0, 0, 0, 4), expand=False), soft_wrap=False)


def _outcome(explanation: "Explanation") -> str:
    if tagged := [one for one in explanation.types if one.tagged]:
        return "tagged " + ", ".join(f"{one.type} ({one.score:.2f})" for one in tagged)
    best = explanation.types[0]
    if best.score < best.threshold:
        return f"none. The best is {best.type}, at {best.score:.2f} of the {best.threshold:.2f} needed"
    cause = "no trigger was found" if explanation.kind == "events" else "a likelier mention overlaps it"
    return f"none. {best.type} has {best.score:.2f}, but {cause}"


def _filler(filler: "Filler") -> str:
    return f"{filler.word} {filler.probability:.0%}" + (
        f" ({filler.counts_for})" if filler.counts_for else ""
    )


def _type_score(one: "TypeScore") -> str:
    figure = f"{one.score:.2f}" if one.margin is None else f"{one.margin:+.1f}"
    return f"{one.type} {figure}" + (f' "{one.trigger}"' if one.trigger else "")


def _listed(items: Iterable[str]) -> Text:
    return Text(one_line(", ".join(items)))
