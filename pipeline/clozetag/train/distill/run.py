"""`clozetag distill`."""

import hashlib
import random
import time
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path

from clozetag.errors import UsageError
from clozetag.labels.checks.corpus_sample import CorpusSample
from clozetag.labels.checks.findings import error_lines, warning_lines
from clozetag.labels.cleaning import clean_example
from clozetag.labels.examples import Example, load_examples, sentence_examples
from clozetag.model import folder as files
from clozetag.model.encoder.backbone import Backbone
from clozetag.model.manifest import BACKBONE
from clozetag.model.references import ResolvedModel, resolve_model
from clozetag.model.student.config import StudentConfig
from clozetag.model.student.network import SIZES
from clozetag.model.student.word_features import WordFeatures, reduce_embeddings
from clozetag.services import storage
from clozetag.services.cluster.session import ray_session
from clozetag.services.scratch import scratch_folder
from clozetag.services.storage import persistent_path
from clozetag.services.terminal import warn, working
from clozetag.services.tracking.runs import tracked_run
from clozetag.train.checkpoints import fit_resumably, leased_output, remove_checkpoints
from clozetag.train.distill.dataset import DistillDataset, build_dataset
from clozetag.train.distill.fit import fit_student
from clozetag.train.distill.measure import DistillSummary, measure_student
from clozetag.train.distill.settings import DistillSettings
from clozetag.train.distill.teacher import teacher_on_ray
from clozetag.train.process_group import WorkerConfig
from clozetag.train.publish import check_target, publish

_MIN_SENTENCES = 10


def distill(settings: DistillSettings) -> DistillSummary:
    began = time.monotonic()
    output = persistent_path(settings.output, "output").rstrip("/")
    check_target(output)
    teacher = _teacher(settings, output)
    taught = files.read_config(teacher.folder).with_thresholds(lambda threshold: threshold)
    ontology, address_types = taught.ontology, taught.address_types
    config = StudentConfig(ontology=ontology, size=SIZES[settings.size], address_types=address_types)
    examples = load_examples(settings.examples, ontology) if settings.examples else []
    examples = sentence_examples(
        (clean_example(one, address_types)[0] for one in examples), ontology.language
    )
    sentences = _sentences(settings, config, {example.text for example in examples})
    with leased_output(output) as lease, tracked_run("distill", settings) as run, scratch_folder() as scratch:
        run.log_params({"teacher": teacher.reference, "teacher_id": teacher.manifest.model_id})
        run.log_params({"version": version("clozetag")})
        folder = scratch / "model"
        with working("Distilling") as show, ray_session():
            config, word_features, dataset = _label_corpus(
                teacher, config, sentences, examples, settings, show
            )
            show("Training the student")
            depends_on = hashlib.sha256(repr(dataset).encode()).hexdigest() + teacher.manifest.model_id
            depends_on += settings.model_dump_json(exclude={"workers", "actors"})
            work = partial(fit_student, settings, config, word_features, dataset)
            fit_resumably(work, depends_on, WorkerConfig(settings.workers, settings.device), output, folder)
        summary = measure_student(folder, config, teacher, dataset, storage.public_name(output))
        lease.check()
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


def _sentences(settings: DistillSettings, config: StudentConfig, labelled: set[str]) -> list[str]:
    """In random order, less the examples, whose true labels the teacher's would contradict."""
    corpus = CorpusSample(settings.corpus, settings, config.ontology.language, config.address_types)
    if corpus.errors:
        raise UsageError("\n".join(error_lines(corpus.errors)))
    for line in warning_lines(corpus.warnings):
        warn(line)
    sentences = [one for one in corpus.sentences if one not in labelled]
    if len(sentences) < _MIN_SENTENCES:
        raise UsageError(
            f"{corpus.name} has {len(sentences)} distinct sentences that are no examples, and distilling "
            f"needs at least {_MIN_SENTENCES}. Name the raw text that you will tag: the more, the better."
        )
    random.Random(settings.seed).shuffle(sentences)
    return sentences


def _label_corpus(
    teacher: ResolvedModel,
    config: StudentConfig,
    sentences: list[str],
    examples: list[Example],
    settings: DistillSettings,
    show: Callable[[str], None],
) -> tuple[StudentConfig, WordFeatures, DistillDataset]:
    done = 0

    def progress(words: int) -> None:
        nonlocal done
        done += words
        show(f"Labelling: {done:,} words of at most {settings.words:,}")

    with teacher_on_ray(teacher, settings, progress) as label:
        backbone = Backbone(teacher.folder / BACKBONE)
        dataset = build_dataset(label, backbone, config, sentences, examples, settings.words, settings.seed)
    pieces = reduce_embeddings(backbone.vocabulary.embeddings, config.size.piece_width)
    size = config.size.model_copy(update={"piece_width": pieces.shape[1]})
    return (
        config.model_copy(update={"size": size}),
        WordFeatures(backbone.vocabulary.tokenizer, pieces, config.constants),
        dataset,
    )
