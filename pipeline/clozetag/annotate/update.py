"""The steps of a run, from the plan to the published tables.

Modules that need Arrow or DuckDB are imported where they are used, so that an idle run loads neither.
"""

import tempfile

from clozetag.annotate.plan import PartPlan, RunPlan, plan_prune
from clozetag.annotate.pool import RayPool
from clozetag.annotate.progress import Progress
from clozetag.annotate.summary import RunStats
from clozetag.tables import layout
from clozetag.tables.writer import Writer


def update_folder(writer: Writer, plan: RunPlan, pool: RayPool, progress: Progress) -> RunStats:
    """`writer.state` is already this run's."""
    stats, settings = RunStats(), plan.settings

    def process(parts: list[PartPlan], retag_limit: int | None) -> None:
        if parts:
            from clozetag.annotate.changes import ChangeDetector
            from clozetag.annotate.scheduler import Scheduler

            with tempfile.TemporaryFile() as spill_file:
                detector = ChangeDetector(plan, stats, writer.scratch, spill_file, progress)
                changes = detector.detect(parts, retag_limit)
                if detector.blocklist.has_changed:
                    writer.put(layout.FORGOTTEN, writer.forgotten)
                writer.state.unmatched = sorted({*writer.unmatched_parts(), *detector.updates})
                writer.put(layout.STATE, writer.state)
                # A moved document's old key may be reused for another text, so publish its new key first.
                changes.sort(key=lambda part: not part.update.moved_in)
                Scheduler(writer, pool, stats, progress).run(changes)
            _finish_forget(writer)
        if writer.state.unmatched:
            from clozetag.tables.moves import finish_moves

            stats.moved = max(stats.moved, finish_moves(writer, writer.state.unmatched, plan.named))
            writer.state.unmatched = []
            writer.put(layout.STATE, writer.state)

    writer.put(layout.STATE, writer.state)
    _finish_forget(writer)
    writer.drop_stale_journals()
    for part in plan.marked_for_retag():
        writer.drop_journal(part.number)  # Its tags predate the request too.
        writer.write_manifest(part)
    # Publish new and changed documents before retagging any stored ones.
    process(plan.changed_parts(), retag_limit=0)
    if settings.retag_limit != 0:
        process(plan.outdated_parts(), settings.retag_limit)

    leaving, stats.refusal = plan_prune(plan.entries(), settings)
    if leaving := plan.confirmed(leaving):
        from clozetag.tables.removal import prune

        prune(writer, leaving)
        stats.removed = sum(leaving.values())
    for part in list(writer.parts.values()):
        if not writer.state.store_text and any(entry.store_text for entry in part.sources.values()):
            from clozetag.tables.merge import merge_part

            merge_part(writer, part)  # Blanks the sentences and excerpts that earlier runs stored.
    return stats


def _finish_forget(writer: Writer) -> None:
    if writer.forgotten.needs_applying:
        from clozetag.tables.removal import apply_blocklist

        apply_blocklist(writer)
