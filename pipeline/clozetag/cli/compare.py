"""The `compare` and `promote` commands."""

from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from clozetag.cli.arguments import Json, Runtime, argument, comma_separated, option
from clozetag.cli.output import number_table, say, show
from clozetag.errors import UsageError
from clozetag.labels.problems import counted
from clozetag.services.terminal import duration, out, plain

if TYPE_CHECKING:
    from clozetag.evaluate.compare_models import Change, Difference, ModelComparison, PairedScores
    from clozetag.evaluate.compare_runs import RunComparison, TypeRate
    from clozetag.evaluate.promote import Promotion
    from clozetag.evaluate.scores import Counts
    from clozetag.tables.run_history import RunRecord

HeldOut = Annotated[str | None, option("FILE", "Labelled JSON Lines that neither model was trained on.")]
Types = Annotated[str, option("TYPE,...", "Score only these types.", show_default=False)]

SHOWN_CHANGES = 8
# Resampling fewer gives an interval that is too narrow.
MIN_EXAMPLES = 20
CHANGES = {
    "lost": "Right in A, missed by B",
    "new_mistake": "Wrong in B alone",
    "gained": "Right in B, missed by A",
    "mistake_gone": "Wrong in A alone",
}
FIGURES: dict[str, Callable[["RunRecord"], str]] = {
    "documents tagged": lambda run: f"{run.documents.tagged:,}",
    "unchanged": lambda run: f"{run.documents.unchanged:,}",
    "removed": lambda run: f"{run.documents.removed:,}",
    "rejected": lambda run: f"{run.documents.rejected:,}",
    "words": lambda run: f"{run.words:,}",
    "events": lambda run: f"{run.events:,}",
    "entities": lambda run: f"{run.entities:,}",
    "time": lambda run: duration(run.seconds),
    "start-up": lambda run: duration(run.startup_seconds),
    "words a second": lambda run: f"{run.words_per_second:,.0f}" if run.words_per_second else "-",
    "actors": lambda run: f"{run.actors:,}",
    "GB an actor": lambda run: f"{run.actor_peak_memory / 1e9:.2f}" if run.actor_peak_memory else "-",
    "exit status": lambda run: str(run.exit_status),
}


def compare(
    a: Annotated[str, argument("A", "A model; or a run's id, its file in _runs, or an output folder.")],
    b: Annotated[
        str | None, argument("[B]", "Another. Left out: A is a folder, for its last two runs.")
    ] = None,
    examples: HeldOut = None,
    types: Types = "",
    folder: Annotated[
        str | None, option("OUT", "Look up run ids in this output folder, not in MLflow.")
    ] = None,
    runtime: Runtime = None,
    as_json: Json = False,
) -> None:
    """Compare two models on examples, or two runs of `annotate`.

    \b
    Examples:
      clozetag compare models:/news@champion models/new --examples held-out.jsonl
      clozetag compare out/news
    """
    if examples:
        if b is None or folder:
            raise UsageError("With --examples, name two models and no --folder: compare A B --examples FILE.")
        from clozetag.evaluate.compare_models import compare_models

        models = compare_models(a, b, examples, comma_separated([types]), runtime or "auto")
        show(models, as_json, print_models, exclude_none=True)
        return
    if types or runtime:
        raise UsageError("--types and --runtime are for two models, which need --examples FILE too.")
    from clozetag.evaluate.compare_runs import compare_runs

    show(compare_runs(a, b, folder), as_json, print_runs)


def promote(
    name: Annotated[str, option("NAME", "The name in MLflow's registry.", "--name")],
    model: Annotated[str | None, argument("[MODEL]", "A folder, URL or MLflow URI.")] = None,
    examples: HeldOut = None,
    types: Types = "",
    force: Annotated[bool, typer.Option("--force", help="Promote it even if it is worse.")] = False,
    rollback: Annotated[bool, typer.Option("--rollback", help="Undo the last promotion.")] = False,
    runtime: Runtime = None,
    as_json: Json = False,
) -> None:
    """Register a model, and make it the champion if it is no worse.

    Exit status 0 if models:/NAME@champion is that model afterwards, and 4 if it was refused.

    \b
    Examples:
      clozetag promote models/news --name news --examples held-out.jsonl
      clozetag promote --rollback --name news
    """
    if rollback == bool(model) or (rollback and (examples or types or force)):
        raise UsageError("Give either a MODEL to promote, or --rollback and --name alone.")
    from clozetag.evaluate import promote

    if model:
        settings = promote.PromoteSettings(
            model=model,
            name=name,
            examples=examples,
            types=comma_separated([types]),
            runtime=runtime or "auto",
            force=force,
        )
        result = promote.promote(settings)
    else:
        result = promote.roll_back(name)
    show(result, as_json, print_promotion, exclude={"scores": {"changes"}})
    raise typer.Exit(result.exit_status)


def print_models(comparison: "ModelComparison") -> None:
    for letter, model in (("A", comparison.a), ("B", comparison.b)):
        say(f"{letter}: {model.reference} ({model.model_id})")
    _print_scores(comparison, "A", "B")
    totals: Counter[str] = Counter(one.change for one in comparison.changes)
    for change, heading in CHANGES.items():
        if totals[change]:
            out.print(f"\n{heading}: {totals[change]:,}", style="bold")
            for one in [one for one in comparison.changes if one.change == change][:SHOWN_CHANGES]:
                say(f"  line {one.line}: {_in_context(one)}")
    if not totals:
        out.print("\nThe two tag these examples alike.")
    elif max(totals.values()) > SHOWN_CHANGES:
        out.print("\n--json lists every change.")


def print_runs(comparison: "RunComparison") -> None:
    for letter, run in (("A", comparison.a), ("B", comparison.b)):
        say(f"{letter}: {run.run_id} in {run.output}, by {run.model.reference} ({run.model.model_id})")
    table = number_table("", "A", "B")
    for name, figure in FIGURES.items():
        table.add_row(name, figure(comparison.a), figure(comparison.b))
    out.print("", table, sep="")
    for section in ("events", "entities"):
        if types := getattr(comparison, section):
            table = number_table(section.capitalize(), "A", "B", "Rate A", "Rate B", "Change", "")
            for name, row in types.items():
                mentions = (f"{side.mentions:,}" if side else "-" for side in (row.a, row.b))
                table.add_row(
                    plain(name), *mentions, *_rates(row.a, row.b), row.flag, style=row.flag and "yellow"
                )
            out.print("", table, sep="")
    out.print("\nA rate is the mentions in 10,000 words.")


def print_promotion(promotion: "Promotion") -> None:
    name, version = promotion.name, promotion.version
    if promotion.scores:
        out.print(f"Version {version} against the champion, version {promotion.previous}:")
        _print_scores(promotion.scores, "champion", "candidate")
        out.print()
    if promotion.new_types:
        out.print("Only the candidate has these types, and the decision leaves them out:")
        for new in promotion.new_types:
            say(f"  {new.type} ({new.section}): {_new_type_scores(new.scores)}")
        out.print()
    alias = f"models:/{name}@champion"
    messages = {
        "promoted": f"Promoted: {alias} is now version {version}.",
        "refused": f"Refused: version {version} is registered, and {alias} "
        + (f"stays version {promotion.champion}." if promotion.champion else "stays unset."),
        "unchanged": f"Nothing to do: {alias} is version {version} already.",
        "rolled_back": f"Rolled back: {alias} is version {promotion.champion} again, and not {version}.",
    }
    say(messages[promotion.outcome])
    for reason in promotion.reasons:
        say(f"  {'Because' if promotion.outcome == 'refused' else 'Although'} {reason}.")
    if promotion.outcome == "refused":
        out.print("--force promotes it all the same.")
    elif promotion.outcome == "promoted" and promotion.previous:
        say(f"To undo: clozetag promote --rollback --name {name}")


def _new_type_scores(scores: "Counts | None") -> str:
    if scores is None:
        return "no example is annotated for that section"
    found = f"{counted(scores.found, 'mention')} found"
    if not scores.labelled:
        return f"{found}, and no label to score them by"
    return f"F1 {100 * scores.f1:.1f} on {counted(scores.labelled, 'label')}, {found}"


def _print_scores(scores: "PairedScores", a: str, b: str) -> None:
    for name, section in scores.sections().items():
        table = number_table(name.capitalize(), "Labels", f"F1 {a}", f"F1 {b}", "Change", "95% interval")
        for type_, row in section.by_type.items():
            table.add_row(plain(type_), *_cells(row))
        table.add_row("all types", *_cells(section), style="bold")
        out.print("", table, sep="")
        low, high = section.interval
        outcome = "better" if low > 0 else "worse" if high < 0 else "not clearly better or worse"
        verdict = f"{b if b == 'B' else f'the {b}'} is {outcome}"
        if section.examples < MIN_EXAMPLES:
            verdict = "the intervals say little"
        out.print(
            f"Precision {100 * section.a.precision:.1f} to {100 * section.b.precision:.1f}, recall "
            f"{100 * section.a.recall:.1f} to {100 * section.b.recall:.1f}. "
            f"On {counted(section.examples, 'example')}, {verdict}."
        )


def _cells(row: "Difference") -> list[str]:
    low, high = row.interval
    scores = (f"{100 * side.f1:.1f}" for side in (row.a, row.b))
    interval = f"{100 * low:+.1f} to {100 * high:+.1f}"
    return [f"{row.a.labelled:,}", *scores, f"{100 * row.difference:+.1f}", interval]


def _rates(a: "TypeRate | None", b: "TypeRate | None") -> list[str]:
    before, after = (side.rate if side else None for side in (a, b))
    change = f"{after / before - 1:+,.0%}" if before and after is not None else "-"
    return [*("-" if rate is None else f"{rate:,.1f}" for rate in (before, after)), change]


def _in_context(change: "Change") -> str:
    from clozetag.evaluate.mistakes import CONTEXT_CHARS

    start = min(change.start, CONTEXT_CHARS)
    before, after = change.context[:start][-35:], change.context[start + len(change.text) :][:35]
    return " ".join(f"{before}[{change.text}: {change.type}]{after}".split())
