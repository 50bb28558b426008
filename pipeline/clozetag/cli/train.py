"""The commands that make and try models. Each imports its work late, to keep `--help` quick."""

import dataclasses
import json
import sys
from typing import Annotated

import typer

from clozetag.cli.arguments import Config, Json, Model, Runtime, at_most_one, split_arguments
from clozetag.cli.display.mentions import print_document
from clozetag.cli.display.models import print_evaluation, print_training
from clozetag.errors import UsageError
from clozetag.services.files import decode

MAX_TEXT_BYTES = 20_000_000
MAX_EXPLAINED_CHARS = 50_000


def train(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="ONTOLOGY [KEY=VALUE]...", help="The types, in YAML; then any settings."),
    ] = None,
    examples: Annotated[str | None, typer.Option(metavar="FILE", help="Labelled JSON Lines.")] = None,
    corpus: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="Raw text like what you will tag. Repeatable.")
    ] = None,
    dev: Annotated[
        str | None, typer.Option(metavar="FILE", help="Labelled running text, to set thresholds on.")
    ] = None,
    recipe: Annotated[str | None, typer.Option(metavar="NAME", help="default, best or paper.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="The random seed.")] = None,
    output: Annotated[str | None, typer.Option(metavar="DIR", help="Where to write the model.")] = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Train a model for the types of an ontology.

    \b
    Examples:
      clozetag train ontology.yaml --examples examples.jsonl --output models/news
      clozetag train ontology.yaml --corpus feed.csv --output models/news text_field=title,body
    """
    from clozetag.settings import load_settings
    from clozetag.train.settings import TrainSettings

    paths, overrides = split_arguments(arguments)
    files = {"ontology": at_most_one(paths, "ontology"), "examples": examples, "corpus": corpus or None}
    flags = {**files, "dev": dev, "recipe": recipe, "seed": seed, "output": output}
    settings = load_settings(TrainSettings, config, overrides, flags)

    from clozetag.train import run

    summary = run.train(settings)
    if as_json:
        print(summary.model_dump_json())
    else:
        print_training(summary.model_dump())


def evaluate(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="EXAMPLES [KEY=VALUE]...", help="Labelled JSON Lines; then any settings."),
    ] = None,
    model: Model = None,
    runtime: Runtime = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Score a model on labelled examples, by exact span and type.

    \b
    Example:
      clozetag evaluate held-out.jsonl --model models/news
    """
    from clozetag.evaluate.settings import EvaluateSettings
    from clozetag.settings import load_settings

    paths, overrides = split_arguments(arguments)
    flags = {"examples": at_most_one(paths, "file of examples"), "model": model, "runtime": runtime}
    settings = load_settings(EvaluateSettings, config, overrides, flags)

    from clozetag.evaluate import run

    evaluation = run.evaluate(settings)
    if as_json:
        print(json.dumps(evaluation.as_json()))
    else:
        print_evaluation(evaluation.as_json(), evaluation.mlflow_hint)


def tag(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[TEXT]", help="Left out, or `-`: standard input.")
    ] = None,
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
    if explain:
        _explain(text, model, runtime or "auto", as_json)
        return

    from clozetag.model.references import resolve_model

    resolved = resolve_model(model)  # A mistyped name need not wait for torch.

    from clozetag.model.tagger import Tagger

    (document,) = Tagger.load(resolved.folder, runtime=runtime or "auto").tag([text])
    if as_json:
        print(json.dumps(dataclasses.asdict(document)))
    else:
        print_document(document)


def _explain(text: str, model: str | None, runtime: str, as_json: bool) -> None:
    from clozetag.model.references import resolve_model

    if len(text) > MAX_EXPLAINED_CHARS:
        raise UsageError(
            f"--explain takes at most {MAX_EXPLAINED_CHARS:,} characters. Give it a few sentences."
        )
    resolved = resolve_model(model)
    if resolved.manifest.kind != "cloze":
        raise UsageError(
            f"{resolved.reference} is a distilled model. It asks no prompts and has no words for its types, "
            "so there is nothing to explain. Use --explain with the model that it was distilled from."
        )

    from clozetag.cli.display.explanations import print_explanation
    from clozetag.model.explainer import Explainer
    from clozetag.model.tagger import Tagger

    tagger = Tagger.load(resolved.folder, runtime=runtime)
    assert tagger.cloze
    (document,) = tagger.tag([text])
    explanations = Explainer(tagger.cloze, resolved.folder).explain(document)
    if as_json:
        print(
            json.dumps(
                dataclasses.asdict(document) | {"explanation": list(map(dataclasses.asdict, explanations))}
            )
        )
    else:
        print_explanation(document, explanations)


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
