"""`clozetag evaluate`: tag labelled examples as `annotate` would, and score the result."""

from typing import Any

from pydantic import Field

from clozetag.errors import UsageError
from clozetag.evaluate.mistakes import mistakes
from clozetag.evaluate.scores import Scores, score
from clozetag.evaluate.settings import EvaluateSettings
from clozetag.evaluate.test_set import examples_id, load_test_set, predict
from clozetag.labels.examples import sentence_examples
from clozetag.model.references import resolve_model
from clozetag.services.files import is_same_file, json_line, write_file
from clozetag.services.tracking.runs import tracked_run


class Evaluation(Scores):
    model_id: str
    mlflow_hint: str = Field("", exclude=True)

    def as_json(self) -> dict[str, Any]:
        """A section that was not scored is left out."""
        return self.model_dump(mode="json", exclude_none=True)


def evaluate(settings: EvaluateSettings) -> Evaluation:
    if settings.errors and is_same_file(settings.errors, settings.examples):
        raise UsageError("`errors` names the file of examples, which would be overwritten. Name another.")
    model = resolve_model(settings.model)
    option = "types=[first,second]"
    examples, types = load_test_set(settings.examples, [model.manifest], settings.types, warn_with=option)
    if settings.gold_types:
        if model.manifest.kind == "student":
            raise UsageError("`gold_types` skips identification, a stage that a distilled model lacks.")
        examples = sentence_examples(examples, model.manifest.language)

    from clozetag.model.tagger import Tagger

    with tracked_run("evaluate", settings) as run:
        run.log_params({"model": model.reference, "model_reference": model.reference})
        run.log_params({"model_id": model.manifest.model_id, "examples_id": examples_id(examples)})
        tagger = Tagger.load(model.folder, runtime=settings.runtime)
        documents, candidates = predict(tagger, examples, settings.gold_types)
        scores = score(examples, documents, candidates=candidates, types=types, seed=settings.seed)
        evaluation = Evaluation(**dict(scores), model_id=model.manifest.model_id)
        run.log_metrics(_metrics(scores))
        run.log_dict(evaluation.as_json(), "scores.json")
        if settings.errors:
            rows = mistakes(examples, documents, types)
            write_file(settings.errors, "".join(map(json_line, rows)))
    evaluation.mlflow_hint = run.hint
    return evaluation


def _metrics(scores: Scores) -> dict[str, Any]:
    metrics = scores.model_dump(exclude_none=True)
    for section in metrics.values():
        section["f1_low"], section["f1_high"] = section.pop("f1_interval")
    # MLflow's comparison sorts by name, and would bury these under six metrics for each type.
    headlines = ("precision", "recall", "f1")
    return metrics | {"all": {name: {key: one[key] for key in headlines} for name, one in metrics.items()}}
