"""The teacher on Ray Data, with its thresholds lowered so that near misses become soft labels."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path

from clozetag.annotate.batches import DocumentBatch, Tag
from clozetag.annotate.pool import RayPool
from clozetag.annotate.settings import AnnotateSettings
from clozetag.document import Document, Mention
from clozetag.model.references import ResolvedModel
from clozetag.model.student.scores import lowered
from clozetag.model.tagger import Tagger
from clozetag.train.distill.settings import DistillSettings

Teacher = Callable[[Sequence[str]], list[Document]]
"""Labels sentences. One that it cannot tag is left out."""

_SENTENCES_PER_BATCH, _BATCHES_PER_ACTOR = 200, 4


def load_teacher(folder: Path, *, runtime: str, device: str) -> Tag:
    cloze = Tagger.load(folder, threads=1, runtime=runtime, device=device).cloze
    assert cloze
    return cloze.with_config(cloze.network.config.with_thresholds(lowered)).documents


@contextmanager
def teacher_on_ray(
    model: ResolvedModel, settings: DistillSettings, progress: Callable[[int], None]
) -> Iterator[Teacher]:
    """`progress` hears of each batch's words."""
    tagging = AnnotateSettings(
        input=settings.corpus, output=settings.output, actors=settings.actors, device=settings.device
    )

    with RayPool(model, tagging, load_teacher) as pool:
        pool.expect(settings.words)
        yield partial(_label, pool, progress)


def _label(pool: RayPool, progress: Callable[[int], None], sentences: Sequence[str]) -> list[Document]:
    documents: dict[int, Document] = {}
    batches, out = _batches(sentences), 0
    while True:
        for batch in islice(batches, max(_BATCHES_PER_ACTOR * pool.size - out, 0)):
            pool.submit(batch)
            out += 1
        if not out:
            return [documents[number] for number in sorted(documents)]
        if tagged := pool.take():
            out -= 1
            # A document's own row comes before its mentions'.
            for row in tagged.rows.to_pylist():
                number, kind = int(row["doc_id"]), row["kind"]
                if kind == "documents":
                    documents[number] = Document(sentences[number], [(0, len(sentences[number]))], [], [])
                elif kind != "rejects":
                    fields = (row[name] for name in ("type", "text", "start_char", "end_char", "score"))
                    getattr(documents[number], kind).append(Mention(*fields))
            progress(sum(tagged.rows["word_count"].drop_null().to_pylist()))


def _batches(sentences: Sequence[str]) -> Iterator[DocumentBatch]:
    rows = (("", str(number), "", sentence) for number, sentence in enumerate(sentences))
    while some := list(islice(rows, _SENTENCES_PER_BATCH)):
        yield DocumentBatch.of(some, sum(len(row[3]) for row in some), False)
