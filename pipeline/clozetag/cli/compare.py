"""The commands that choose between models. Each imports its work late."""

from typing import Annotated

import typer

from clozetag.cli.arguments import Json, Runtime, comma_separated
from clozetag.cli.display import comparisons
from clozetag.errors import UsageError

Examples = Annotated[
    str | None, typer.Option(metavar="FILE", help="Labelled JSON Lines that neither model was trained on.")
]
Types = Annotated[str, typer.Option(metavar="TYPE,...", help="Score only these types.", show_default=False)]


def compare(
    a: Annotated[
        str,
        typer.Argument(metavar="A", help="A model; or a run's id, its file in _runs, or an output folder."),
    ],
    b: Annotated[
        str | None,
        typer.Argument(metavar="[B]", help="Another. Left out: A is a folder, for its last two runs."),
    ] = None,
    examples: Examples = None,
    types: Types = "",
    folder: Annotated[
        str | None, typer.Option(metavar="OUT", help="Look up run ids in this output folder, not in MLflow.")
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
        if as_json:
            print(models.model_dump_json(exclude_none=True))
        else:
            comparisons.print_models(models)
        return
    if types or runtime:
        raise UsageError("--types and --runtime are for two models, which need --examples FILE too.")
    from clozetag.evaluate.compare_runs import compare_runs

    runs = compare_runs(a, b, folder)
    if as_json:
        print(runs.model_dump_json())
    else:
        comparisons.print_runs(runs)


def promote(
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="The name in MLflow's registry.")],
    model: Annotated[
        str | None, typer.Argument(metavar="[MODEL]", help="A folder, URL or MLflow URI.")
    ] = None,
    examples: Examples = None,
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
    if as_json:
        print(result.model_dump_json(exclude={"scores": {"changes"}}))
    else:
        comparisons.print_promotion(result)
    raise typer.Exit(result.exit_status)
