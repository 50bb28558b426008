"""`clozetag distill`."""

import hashlib
import random
import time
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path

import torch
from pydantic import BaseModel

from clozetag import storage
from clozetag.checking.corpus import Corpus
from clozetag.checking.findings import error_lines, warning_lines
from clozetag.cluster.paths import lasting_path
from clozetag.cluster.scratch import scratch_folder
from clozetag.cluster.session import ray_session
from clozetag.distillation.fitting import fit_student
from clozetag.distillation.labelling import teacher_on_ray
from clozetag.distillation.lessons import Lessons, gather_lessons
from clozetag.distillation.settings import DistillSettings
from clozetag.encoder.backbone import Backbone
from clozetag.errors import UsageError
from clozetag.evaluation.scores import score
from clozetag.examples.labelled import Example, load_examples, sentence_examples
from clozetag.model import folder as files
from clozetag.model.manifest import BACKBONE
from clozetag.model.references import ResolvedModel, resolve_model
from clozetag.model.student import StudentDesign
from clozetag.model.tagger import Tagger
from clozetag.reporting.terminal import err, warn
from clozetag.student.network import SIZES
from clozetag.student.spelling import Spelling, narrowed
from clozetag.tracking.runs import tracked_run
from clozetag.training.publishing import check_target, publish
from clozetag.training.resuming import fit_resumably, remove_checkpoints
from clozetag.training.team import Crew

_LEAST_SENTENCES = 10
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
    seconds: float
    mlflow_run_id: str | None = None
    mlflow_hint: str = ""


def distill(settings: DistillSettings) -> DistillSummary:
    began = time.monotonic()
    output = lasting_path(settings.output, "output").rstrip("/")
    check_target(output)
    teacher = _teacher(settings, output)
    ontology = files.read_design(teacher.folder).with_thresholds(lambda threshold: threshold).ontology
    design = StudentDesign(ontology=ontology, size=SIZES[settings.size])
    examples = load_examples(settings.examples, ontology) if settings.examples else []
    examples, sentences = (
        sentence_examples(examples, ontology.language),
        _sentences(settings, ontology.language),
    )
    with tracked_run("distill", settings) as run, scratch_folder() as scratch:
        run.log_params({"teacher": teacher.reference, "teacher_id": teacher.manifest.model_id})
        run.log_params({"version": version("clozetag")})
        folder = scratch / "model"
        with err.status("Labelling") as status, ray_session():
            design, spelling, lessons = _taught(teacher, design, sentences, examples, settings, status.update)
            status.update("Training the student")
            depends_on = hashlib.sha256(repr(lessons).encode()).hexdigest() + teacher.manifest.model_id
            depends_on += settings.model_dump_json(exclude={"workers", "actors"})
            work = partial(fit_student, settings, design, spelling, lessons)
            fit_resumably(work, depends_on, Crew(settings.workers, settings.device), output, folder)
        summary = _measured(folder, design, teacher, lessons, storage.public_name(output))
        publish(folder, output)
        remove_checkpoints(output)
        summary.seconds = time.monotonic() - began
        run.log_params({"model_id": summary.model_id})
        run.log_metrics(summary.model_dump(include={"sentences", "agreement", "words_per_second", "seconds"}))
        run.log_model(folder)
    summary.mlflow_run_id, summary.mlflow_hint = run.run_id, run.hint
    return summary


def _teacher(settings: DistillSettings, output: str) -> ResolvedModel:
    teacher = resolve_model(settings.model)
    if teacher.manifest.kind == "student":
        raise UsageError(
            f"{teacher.reference} is distilled already. Name the model that `clozetag train` wrote."
        )
    is_local = storage.scheme(output) == "file"
    if teacher.reference == (str(Path(output).resolve()) if is_local else storage.public_name(output)):
        raise UsageError("The output is the teacher's folder, which would be replaced. Name a new folder.")
    return teacher


def _sentences(settings: DistillSettings, language: str) -> list[str]:
    corpus = Corpus(settings.corpus, settings, language)
    if corpus.errors:
        raise UsageError("\n".join(error_lines(corpus.errors)))
    for line in warning_lines(corpus.warnings):
        warn(line)
    if len(corpus.sentences) < _LEAST_SENTENCES:
        raise UsageError(
            f"{corpus.name} has {len(corpus.sentences)} distinct sentences, and distilling needs at least "
            f"{_LEAST_SENTENCES}. Name the raw text that you will tag: 100,000 words or more is best."
        )
    random.Random(settings.seed).shuffle(corpus.sentences)
    return corpus.sentences


def _taught(
    teacher: ResolvedModel,
    design: StudentDesign,
    sentences: list[str],
    examples: list[Example],
    settings: DistillSettings,
    show: Callable[[str], None],
) -> tuple[StudentDesign, Spelling, Lessons]:
    done = 0

    def progress(words: int) -> None:
        nonlocal done
        done += words
        show(f"Labelling: {done:,} words of at most {settings.words:,}")

    with teacher_on_ray(teacher, settings, progress) as label:
        backbone = Backbone(teacher.folder / BACKBONE)
        lessons = gather_lessons(label, backbone, design, sentences, examples, settings.words, settings.seed)
    pieces = narrowed(backbone.vocabulary.embeddings, design.size.piece_width)
    size = design.size.model_copy(update={"piece_width": pieces.shape[1]})
    return design.model_copy(update={"size": size}), Spelling(backbone.vocabulary.tokenizer, pieces), lessons


def _measured(
    folder: Path, design: StudentDesign, teacher: ResolvedModel, lessons: Lessons, name: str
) -> DistillSummary:
    """Completes the folder, and tries the student as the nights will load it."""
    card = files.read_card(folder)
    manifest = files.write_design(folder, design, card)
    texts, threads = [one.text for one in lessons.held_back], torch.get_num_threads()
    student = Tagger.load(folder, threads=1, device="cpu")
    speeds = {
        "student": _speed(student, texts),
        "teacher": _speed(Tagger.load(teacher.folder, device="cpu"), texts[:_TIMED_TEACHER_SENTENCES]),
    }
    torch.set_num_threads(threads)
    figures = {"precision", "recall", "f1", "labelled", "found", "correct", "by_type"}
    agreement = score(lessons.held_back, student.tag(texts)).model_dump(
        include={"events": figures, "entities": figures}, exclude_none=True
    )
    sentences = {
        part: len(getattr(lessons, part)) for part in ("corpus", "variations", "examples", "held_back")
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
        seconds=0,
    )


def _speed(tagger: Tagger, texts: list[str]) -> float:
    list(tagger.tag(["The first call sets the runtime up."]))
    began = time.perf_counter()
    return sum(document.word_count for document in tagger.tag(texts)) / (time.perf_counter() - began)
