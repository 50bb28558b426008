"""`clozetag compare` for two models."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from pydantic import BaseModel

from clozetag.document import Document, Mention
from clozetag.evaluate.paired import Paired, paired
from clozetag.evaluate.test_set import (
    load_test_set,
    spellings,
    warn_of_unknown_types,
    warn_of_unlabelled_types,
)
from clozetag.labels.examples import Example
from clozetag.labels.ontology import name_key
from clozetag.model.references import ResolvedModel, resolve_model

TYPES_OPTION = "--types first,second"


class ModelName(BaseModel):
    reference: str
    model_id: str


class ModelComparison(Paired):
    a: ModelName
    b: ModelName


def compare_models(a: str, b: str, examples: str, types: Iterable[str], runtime: str) -> ModelComparison:
    models = [resolve_model(a), resolve_model(b)]
    manifests = [model.manifest for model in models]
    labelled, chosen = load_test_set(examples, manifests, types)
    if not chosen:
        warn_of_unknown_types(labelled, manifests)
        warn_of_unlabelled_types(labelled, manifests, TYPES_OPTION)
    result = paired(labelled, *tag_by_each(models, labelled, runtime), types=chosen)
    first, second = (ModelName(reference=one.reference, model_id=one.manifest.model_id) for one in models)
    return ModelComparison(**dict(result), a=first, b=second)


def tag_by_each(
    models: Sequence[ResolvedModel], examples: Sequence[Example], runtime: str
) -> tuple[list[Document], list[Document]]:
    """By two models, one in memory at a time. Types that they spell differently take the first's spelling."""
    from clozetag.model.tagger import Tagger

    names = spellings([model.manifest for model in models])

    def respelled(mentions: list[Mention], section: str) -> list[Mention]:
        return [replace(one, type=names[section][name_key(one.type)]) for one in mentions]

    def tagged(model: ResolvedModel) -> list[Document]:
        return [
            replace(one, events=respelled(one.events, "events"), entities=respelled(one.entities, "entities"))
            for one in Tagger.load(model.folder, runtime=runtime).tag(example.text for example in examples)
        ]

    first, second = map(tagged, models)
    return first, second
