"""The tagger as a spaCy component. spaCy imports this for every pipeline, so the model's code comes late."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from spacy.language import Language
from spacy.tokens import Doc, SpanGroup
from spacy.util import filter_spans, minibatch

from clozetag.document import Document, Mention

if TYPE_CHECKING:
    from clozetag.model.tagger import Tagger

_SAVED_MODEL = "model"


@Language.factory(
    "clozetag",
    default_config={"model": None, "runtime": "auto", "device": "auto", "set_ents": True, "prefix": ""},
    assigns=["doc.ents", "doc.spans", "token.ent_iob", "token.ent_type"],
)
def make_component(
    nlp: Language, name: str, model: str | None, runtime: str, device: str, set_ents: bool, prefix: str
) -> "Component":
    return Component(model, runtime, device, set_ents, prefix)


class Component:
    """It loads its model on first use: a saved pipeline has its own copy, and the named one may be gone."""

    def __init__(self, model: str | None, runtime: str, device: str, set_ents: bool, prefix: str) -> None:
        self._model, self._runtime, self._device = model, runtime, device
        self._set_ents, self._prefix = set_ents, prefix

    @cached_property
    def _folder(self) -> Path:
        from clozetag.model.references import resolve_model

        return resolve_model(self._model).folder

    @cached_property
    def tagger(self) -> "Tagger":
        from clozetag.model.tagger import Tagger

        return Tagger.load(self._folder, runtime=self._runtime, device=self._device)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 256) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            yield from map(self._annotated, batch, self.tagger.tag(doc.text for doc in batch))

    def _annotated(self, doc: Doc, document: Document) -> Doc:
        doc.spans[self._prefix + "events"] = _group(doc, self._prefix + "events", document.events)
        entities = _group(doc, self._prefix + "entities", document.entities)
        doc.spans[self._prefix + "entities"] = entities
        if self._set_ents:
            own = filter_spans(entities)  # Two mentions may share a token.
            taken = {token.i for span in own for token in span}
            doc.set_ents(
                [*own, *(span for span in doc.ents if taken.isdisjoint(range(span.start, span.end)))]
            )
        return doc

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        target = Path(path, _SAVED_MODEL).resolve()
        if target != self._folder.resolve():
            shutil.rmtree(target, ignore_errors=True)  # Of an earlier save, whose model may be another.
            shutil.copytree(self._folder, target)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        self._folder = Path(path, _SAVED_MODEL).resolve()
        vars(self).pop("tagger", None)
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "tagger"}


def _group(doc: Doc, name: str, mentions: Sequence[Mention]) -> SpanGroup:
    """A mention grows to the edges of spaCy's tokens. Its own offsets stay in the group's `attrs`."""
    spans = [
        doc.char_span(one.start_char, one.end_char, one.type, alignment_mode="expand") for one in mentions
    ]
    kept = [(one, span) for one, span in zip(mentions, spans, strict=True) if span]
    attrs = {
        "scores": [one.score for one, _ in kept],
        "offsets": [(one.start_char, one.end_char) for one, _ in kept],
    }
    return SpanGroup(doc, name=name, attrs=attrs, spans=[span for _, span in kept])
