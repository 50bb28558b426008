"""`--dry-run`: the survey of a real run, with its results counted instead of written."""

import dataclasses
import itertools
import tempfile
import time

from clozetag.annotate.plan import Plan, Task, prunable, prune_refusal
from clozetag.annotate.progress import Progress
from clozetag.annotate.readings import Readings
from clozetag.annotate.settings import AnnotateSettings
from clozetag.annotate.summary import Summary, summarise
from clozetag.annotate.survey import Survey, Surveyor
from clozetag.annotate.tally import Tally
from clozetag.corpus.listing import Listing
from clozetag.model.references import ResolvedModel
from clozetag.services.process import usable_cpus
from clozetag.services.scratch import scratch_folder
from clozetag.tables.fold import foresee
from clozetag.tables.folder import Folder
from clozetag.tables.nights import recent_nights

SAMPLE_CHARS = 12_000
USUAL_STARTUP_SECONDS = 15.0


def preview(
    folder: Folder,
    listing: Listing,
    settings: AnnotateSettings,
    readings: Readings,
    model: ResolvedModel,
    progress: Progress,
) -> Summary:
    plan, tally = Plan(folder, listing, settings, readings), Tally()
    folder.parts |= {part.number: part for part in plan.marked_for_retag()}
    entries, began = plan.entries(), time.monotonic()
    with scratch_folder() as scratch, tempfile.TemporaryFile() as spool_file:
        surveyor = Surveyor(folder, plan, scratch, spool_file, progress)
        surveys = surveyor.survey_all(
            _merged(plan.news(), plan.archive()), settings.retag_limit, dry_run=True
        )
        tally.moved = surveyor.moved
        for survey in surveys:
            tally.add(survey)
            tally.tagged += survey.wanted.rows
            tally.words += survey.words
        for number, found in surveyor.readings.items():
            foreseen = foresee(folder, folder.part(number), found, scratch)
            entries |= {name: entry for name, entry in foreseen.items() if name in plan.named}
        reading = time.monotonic() - began
        tagging = _tagging_seconds(folder, surveys, model, settings) if tally.tagged else 0.0

    tally.refusal = prune_refusal(entries, settings)
    if settings.prune and not tally.refusal:
        for name, count in prunable(entries).items():
            tally.removed += count
            entries[name] = dataclasses.replace(entries[name], departed=0)
    summary = summarise(folder, entries, listing, settings, tally)
    summary.estimated_seconds = round(reading + tagging, 1)
    return summary


def _merged(news: list[Task], archive: list[Task]) -> list[Task]:
    """One task for each part, as nothing is published between the two rounds here."""
    tasks = {task.number: task for task in archive}
    for task in news:
        earlier = tasks[task.number].sources if task.number in tasks else []
        sources = sorted({*task.sources, *earlier}, key=lambda source: source.name)
        tasks[task.number] = dataclasses.replace(task, sources=sources)
    return list(tasks.values())


def _tagging_seconds(
    folder: Folder, surveys: list[Survey], model: ResolvedModel, settings: AnnotateSettings
) -> float:
    """At the rate of this model's largest recent run here, else of a sample tagged in this process."""
    words = sum(survey.words for survey in surveys)
    runs = [run for run in recent_nights(folder.store) if run.model.model_id == model.manifest.model_id]
    largest = max(runs, key=lambda run: run.words, default=None)
    # A small run's rate is mostly overhead, and says little of a far larger one.
    if largest and largest.words_per_second and largest.words >= min(words / 10, 100_000):
        return largest.startup_seconds + words / largest.words_per_second

    from clozetag.model.tagger import Tagger

    sample, room = [], SAMPLE_CHARS
    for _, text in itertools.chain.from_iterable(survey.texts(survey.wanted) for survey in surveys):
        sample.append((text or "")[:room])
        if (room := room - len(sample[-1]) - 1) <= 0:
            break
    tagger = Tagger.load(model.folder, threads=1, runtime=settings.runtime, device="cpu")
    list(tagger.tag(["The first call is slower than the rest."]))
    began = time.monotonic()
    sampled = sum(document.word_count for document in tagger.tag(sample))
    seconds_a_word = (time.monotonic() - began) / max(sampled, 1)
    return USUAL_STARTUP_SECONDS + words * seconds_a_word / (settings.actors or usable_cpus())
