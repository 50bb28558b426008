"""`clozetag evaluate`: tag labelled examples as a night would, and score the result."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import Field

from clozetag import storage
from clozetag.errors import ClozetagError, UsageError
from clozetag.evaluation.mistakes import mistakes
from clozetag.evaluation.scores import Scores, score
from clozetag.evaluation.settings import EvaluateSettings
from clozetag.examples.labelled import SECTIONS, Example, load_examples, sentence_examples
from clozetag.examples.ontology import Ontology, name_key
from clozetag.examples.problems import quoted, suggestion
from clozetag.model.references import resolve_model
from clozetag.reporting.terminal import warn
from clozetag.tracking.runs import tracked_run


class Evaluation(Scores):
    model_id: str
    mlflow_hint: str = Field("", exclude=True)

    def as_json(self) -> dict[str, Any]:
        """A section that was not scored is left out."""
        return self.model_dump(mode="json", exclude_none=True)


def evaluate(settings: EvaluateSettings) -> Evaluation:
    if settings.errors and _is_same_file(settings.errors, settings.examples):
        raise UsageError("`errors` names the file of examples, which would be overwritten. Name another.")
    model = resolve_model(settings.model)
    names = {"events": model.manifest.event_types, "entities": model.manifest.entity_types}
    types = _chosen_types(settings.types, [*names["events"], *names["entities"]])
    ontology = Ontology.model_validate(
        {section: {name: {} for name in names[section] if not types or name in types} for section in SECTIONS}
    )
    examples = load_examples(settings.examples, ontology, keep_unknown=True)
    if settings.gold_types:
        if model.manifest.kind == "student":
            raise UsageError("`gold_types` skips identification, a stage that a distilled model lacks.")
        examples = sentence_examples(examples)
    if not types:
        _check_types(ontology, examples)

    from clozetag.model.tagger import Tagger

    with tracked_run("evaluate", settings) as run:
        run.log_params({"model": model.reference, "model_id": model.manifest.model_id})
        tagger = Tagger.load(model.folder, runtime=settings.runtime)
        cloze, texts = tagger.cloze, [example.text for example in examples]
        if cloze and settings.gold_types:
            documents = [
                cloze.localize(one.text, {label.type for label in one.events or ()}) for one in examples
            ]
        else:
            documents = list(tagger.tag(texts))
        candidates = cloze.candidates(texts) if cloze and any(one.entities for one in examples) else None
        scores = score(examples, documents, candidates=candidates, types=types, seed=settings.seed)
        evaluation = Evaluation(**dict(scores), model_id=model.manifest.model_id)
        run.log_metrics(_metrics(scores))
        run.log_dict(evaluation.as_json(), "scores.json")
        if settings.errors:
            _write_rows(settings.errors, mistakes(examples, documents, types))
    evaluation.mlflow_hint = run.hint
    return evaluation


def _is_same_file(first: str, second: str) -> bool:
    paths = [Path(storage.absolute(name)) for name in (first, second)]
    if all(storage.scheme(name) == "file" for name in (first, second)) and all(map(Path.exists, paths)):
        return paths[0].samefile(paths[1])
    return storage.public_name(first) == storage.public_name(second)


def _chosen_types(asked: Iterable[str], known: list[str]) -> set[str]:
    for name in asked:
        if name_key(name) not in map(name_key, known):
            raise UsageError(f"`types`: the model has no type {quoted(name)}. {suggestion(name, known)}")
    return {name for name in known if name_key(name) in map(name_key, asked)}


def _check_types(ontology: Ontology, examples: list[Example]) -> None:
    """Types that only one side knows lower the scores, so the user hears of them."""
    for section in SECTIONS:
        known = getattr(ontology, section)
        lines: dict[str, int] = {}
        for example in examples:
            for label in getattr(example, section) or ():
                lines.setdefault(label.type, example.line)
        for name in sorted(lines.keys() - known):
            warn(
                f"The model has no type {quoted(name)} among its {section} (line {lines[name]}), "
                f"so those labels count as missed. {suggestion(name, known)}"
            )
        if lines and (unlabelled := [name for name in known if name not in lines]):
            warn(
                f"No example has {', '.join(map(quoted, unlabelled))}, so all such mentions count as wrong. "
                "If they were not labelled, name the types to score: types=[first,second]."
            )


def _metrics(scores: Scores) -> dict[str, Any]:
    metrics = scores.model_dump(exclude_none=True)
    for section in metrics.values():
        section["f1_low"], section["f1_high"] = section.pop("f1_interval")
    return metrics


def _write_rows(url: str, rows: Iterable[dict[str, Any]]) -> None:
    content = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()
    try:
        if storage.scheme(url) == "file":
            Path(storage.absolute(url)).parent.mkdir(parents=True, exist_ok=True)
        with storage.open_url(url, "wb") as file:
            file.write(content)
    except Exception as error:  # Each store has its own errors.
        cause = storage.describe(error, url)
        raise ClozetagError(f"Cannot write the errors to {storage.public_name(url)}: {cause}.") from None
