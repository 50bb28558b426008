"""`--dry-run`: the survey of a real run, with its results counted instead of written."""

import dataclasses
import itertools
import tempfile
import time

from clozetag.annotate.changes import ChangeDetector, PartChanges
from clozetag.annotate.plan import PartPlan, RunPlan, prunable, prune_refusal
from clozetag.annotate.progress import Progress
from clozetag.annotate.readings import SourceSettings
from clozetag.annotate.settings import AnnotateSettings
from clozetag.annotate.summary import RunSummary, summarise
from clozetag.annotate.tally import RunStats
from clozetag.corpus.listing import Listing
from clozetag.model.references import ResolvedModel
from clozetag.services.process import usable_cpus
from clozetag.services.scratch import scratch_folder
from clozetag.tables.folder import Folder
from clozetag.tables.merge import simulate_merge
from clozetag.tables.run_history import recent_runs

SAMPLE_CHARS = 12_000
TYPICAL_STARTUP_SECONDS = 15.0


def preview(
    folder: Folder,
    listing: Listing,
    settings: AnnotateSettings,
    readings: SourceSettings,
    model: ResolvedModel,
    progress: Progress,
) -> RunSummary:
    plan, stats = RunPlan(folder, listing, settings, readings), RunStats()
    folder.parts |= {part.number: part for part in plan.marked_for_retag()}
    entries, began = plan.entries(), time.monotonic()
    with scratch_folder() as scratch, tempfile.TemporaryFile() as spill_file:
        surveyor = ChangeDetector(folder, plan, scratch, spill_file, progress)
        surveys = surveyor.survey_all(
            _merged(plan.changed_parts(), plan.outdated_parts()), settings.retag_limit, dry_run=True
        )
        stats.moved = surveyor.moved
        for survey in surveys:
            stats.add(survey)
            stats.tagged += survey.wanted.rows
            stats.words += survey.words
        for number, found in surveyor.readings.items():
            simulated = simulate_merge(folder, folder.part(number), found, scratch)
            entries |= {name: entry for name, entry in simulated.items() if name in plan.named}
        reading = time.monotonic() - began
        tagging = _tagging_seconds(folder, surveys, model, settings) if stats.tagged else 0.0

    stats.refusal = prune_refusal(entries, settings)
    if settings.prune and not stats.refusal:
        for name, count in prunable(entries).items():
            stats.removed += count
            entries[name] = dataclasses.replace(entries[name], departed=0)
    summary = summarise(folder, entries, listing, settings, stats)
    summary.estimated_seconds = round(reading + tagging, 1)
    return summary


def _merged(changed_parts: list[PartPlan], outdated_parts: list[PartPlan]) -> list[PartPlan]:
    """One task for each part, as nothing is published between the two rounds here."""
    tasks = {task.number: task for task in outdated_parts}
    for task in changed_parts:
        earlier = tasks[task.number].sources if task.number in tasks else []
        sources = sorted({*task.sources, *earlier}, key=lambda source: source.name)
        tasks[task.number] = dataclasses.replace(task, sources=sources)
    return list(tasks.values())


def _tagging_seconds(
    folder: Folder, surveys: list[PartChanges], model: ResolvedModel, settings: AnnotateSettings
) -> float:
    """At the rate of this model's largest recent run here, else of a sample tagged in this process."""
    words = sum(survey.words for survey in surveys)
    runs = [run for run in recent_runs(folder.store) if run.model.model_id == model.manifest.model_id]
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
    return TYPICAL_STARTUP_SECONDS + words * seconds_a_word / (settings.actors or usable_cpus())
