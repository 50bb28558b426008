"""How well and how fast a fitted student tags, beside its teacher."""

import time
from pathlib import Path

import torch
from pydantic import BaseModel

from clozetag.document import Document
from clozetag.evaluate.scores import score
from clozetag.model import folder as files
from clozetag.model.references import ResolvedModel
from clozetag.model.student.config import StudentConfig
from clozetag.model.tagger import Tagger
from clozetag.train.distill.dataset import DistillDataset

_TIMED_TEACHER_SENTENCES = 100


class DistillSummary(BaseModel):
    model: str
    model_id: str
    teacher: str
    teacher_id: str
    sentences: dict[str, int]
    """Those of the corpus, variations and examples that the student learned from, and those held back."""
    agreement: dict[str, dict[str, object]]
    """As `evaluate` scores the student on the held-back sentences, with the teacher's mentions for labels."""
    words_per_second: dict[str, float]
    """Of the student and of the teacher, on those sentences, with one core of the machine that asked."""
    seconds: float = 0
    mlflow_run_id: str | None = None
    mlflow_hint: str = ""


def measure_student(
    folder: Path, config: StudentConfig, teacher: ResolvedModel, dataset: DistillDataset, name: str
) -> DistillSummary:
    """Completes the folder, and tries the student as `annotate` will load it."""
    card = files.read_card(folder)
    manifest = files.write_config(folder, config, card)
    texts, threads = [one.text for one in dataset.held_back], torch.get_num_threads()
    student = Tagger.load(folder, threads=1, device="cpu")
    teacher_tagger = Tagger.load(teacher.folder, device="cpu")
    documents, speed = _timed(student, texts)
    speeds = {"student": speed, "teacher": _timed(teacher_tagger, texts[:_TIMED_TEACHER_SENTENCES])[1]}
    torch.set_num_threads(threads)
    figures = {"precision", "recall", "f1", "labelled", "found", "correct", "by_type"}
    agreement = score(dataset.held_back, documents).model_dump(
        include={"events": figures, "entities": figures}, exclude_none=True
    )
    sentences = {
        part: len(getattr(dataset, part)) for part in ("corpus", "variations", "examples", "held_back")
    }
    card.training |= {"teacher_id": teacher.manifest.model_id, "sentences": sentences}
    card.scores["agreement"] = agreement
    files.write_card(folder, card)
    return DistillSummary(
        model=name,
        model_id=manifest.model_id,
        teacher=teacher.reference,
        teacher_id=teacher.manifest.model_id,
        sentences=sentences,
        agreement=agreement,
        words_per_second=speeds,
    )


def _timed(tagger: Tagger, texts: list[str]) -> tuple[list[Document], float]:
    """The tagged texts, and the words a second."""
    list(tagger.tag(["The first call sets the runtime up."]))
    began = time.perf_counter()
    documents = list(tagger.tag(texts))
    return documents, sum(document.word_count for document in documents) / (time.perf_counter() - began)
