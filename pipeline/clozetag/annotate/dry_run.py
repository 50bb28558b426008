"""`--dry-run`: the change detection of a real run, with the results counted instead of written."""

import dataclasses
import itertools
import tempfile
import time

from clozetag.annotate.changes import ChangeDetector, PartChanges
from clozetag.annotate.plan import PartPlan, RunPlan, plan_prune
from clozetag.annotate.progress import Progress
from clozetag.annotate.summary import RunStats, RunSummary, summarise
from clozetag.model.references import ResolvedModel
from clozetag.services.process import usable_cpus
from clozetag.services.scratch import scratch_folder
from clozetag.tables.merge import simulate_merge
from clozetag.tables.run_history import recent_runs

SAMPLE_CHARS = 12_000
TYPICAL_STARTUP_SECONDS = 15.0


def dry_run(plan: RunPlan, model: ResolvedModel, progress: Progress) -> RunSummary:
    folder, settings, stats = plan.folder, plan.settings, RunStats()
    folder.parts |= {part.number: part for part in plan.marked_for_retag()}
    entries, began = plan.entries(), time.monotonic()
    with scratch_folder() as scratch, tempfile.TemporaryFile() as spill_file:
        detector = ChangeDetector(plan, stats, scratch, spill_file, progress)
        changes = detector.detect(_combined_parts(plan), settings.retag_limit)
        stats.tagged = sum(part.to_tag.rows for part in changes)
        stats.words = sum(part.words for part in changes)
        for number, update in detector.updates.items():
            simulated = simulate_merge(folder, folder.part(number), update, scratch)
            entries |= {name: entry for name, entry in simulated.items() if name in plan.named}
        reading = time.monotonic() - began
        tagging = _tagging_seconds(plan, changes, model, stats.words) if stats.tagged else 0.0

    leaving, stats.refusal = plan_prune(entries, settings)
    stats.removed = sum(leaving.values())
    entries |= {name: dataclasses.replace(entries[name], departed=0) for name in leaving}
    summary = summarise(plan, entries, stats)
    summary.estimated_seconds = round(reading + tagging, 1)
    return summary


def _combined_parts(plan: RunPlan) -> list[PartPlan]:
    """Each part once, as a dry run publishes nothing between the changed and the outdated parts."""
    parts = {part.number: part for part in plan.outdated_parts()}
    for part in plan.changed_parts():
        outdated = parts[part.number].sources if part.number in parts else []
        sources = sorted({*part.sources, *outdated}, key=lambda source: source.name)
        parts[part.number] = dataclasses.replace(part, sources=sources)
    return list(parts.values())


def _tagging_seconds(plan: RunPlan, changes: list[PartChanges], model: ResolvedModel, words: int) -> float:
    """At the rate of this model's largest recent run here, else of a sample tagged in this process."""
    settings, runs = plan.settings, recent_runs(plan.folder.store)
    runs = [run for run in runs if run.model.model_id == model.manifest.model_id]
    largest = max(runs, key=lambda run: run.words, default=None)
    # A small run's rate is mostly overhead, and says little of a far larger one.
    if largest and largest.words_per_second and largest.words >= min(words / 10, 100_000):
        return largest.startup_seconds + words / largest.words_per_second

    from clozetag.model.tagger import Tagger

    sample, room = [], SAMPLE_CHARS
    for _, text in itertools.chain.from_iterable(part.texts(part.to_tag) for part in changes):
        sample.append((text or "")[:room])
        if (room := room - len(sample[-1]) - 1) <= 0:
            break
    tagger = Tagger.load(model.folder, threads=1, runtime=settings.runtime, device="cpu")
    list(tagger.tag(["The first call is slower than the rest."]))
    began = time.monotonic()
    sampled = sum(document.word_count for document in tagger.tag(sample))
    seconds_per_word = (time.monotonic() - began) / max(sampled, 1)
    return TYPICAL_STARTUP_SECONDS + words * seconds_per_word / (settings.actors or usable_cpus())
