"""`clozetag tag --explain`: under each sentence, what was asked of it and what came back."""

from collections.abc import Iterable, Sequence

from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from clozetag.cli.display.mentions import ENTITY_STYLE, EVENT_STYLE, marked_sentences, one_line
from clozetag.document import Document
from clozetag.model.explanation import Explanation, Filler, TypeScore
from clozetag.services.terminal import err, out


def print_explanation(document: Document, explanations: Sequence[Explanation]) -> None:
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


def _print_one(explanation: Explanation) -> None:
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


def _outcome(explanation: Explanation) -> str:
    if tagged := [one for one in explanation.types if one.tagged]:
        return "tagged " + ", ".join(f"{one.type} ({one.score:.2f})" for one in tagged)
    best = explanation.types[0]
    if best.score < best.threshold:
        return f"none. The best is {best.type}, at {best.score:.2f} of the {best.threshold:.2f} needed"
    cause = "no trigger was found" if explanation.kind == "events" else "a likelier mention overlaps it"
    return f"none. {best.type} has {best.score:.2f}, but {cause}"


def _filler(filler: Filler) -> str:
    return f"{filler.word} {filler.probability:.0%}" + (
        f" ({filler.counts_for})" if filler.counts_for else ""
    )


def _type_score(one: TypeScore) -> str:
    figure = f"{one.score:.2f}" if one.margin is None else f"{one.margin:+.1f}"
    return f"{one.type} {figure}" + (f' "{one.trigger}"' if one.trigger else "")


def _listed(items: Iterable[str]) -> Text:
    return Text(one_line(", ".join(items)))
