"""Which drafts become examples: one for each text, and none that nobody has looked at."""

from itertools import groupby

from clozetag.errors import UsageError
from clozetag.labels.importers.drafts import Draft, Export
from clozetag.labels.problems import listed, quoted

# People label in order, so this many texts in a row without a label were probably never reached.
_LONGEST_EMPTY_RUN = 10


def chosen_drafts(export: Export) -> list[Draft]:
    drafts = [draft for draft in export.drafts if draft.text.strip()]
    export.left_out["that are blank"] += len(export.drafts) - len(drafts)
    return _without_unread(_one_each(drafts, export), export)


def _one_each(drafts: list[Draft], export: Export) -> list[Draft]:
    wanted, annotators = export.options.annotator, sorted({draft.annotator for draft in drafts} - {""})
    if wanted and annotators and wanted not in annotators:
        raise UsageError(f"{export.name} has no annotator {quoted(wanted)}. It has {listed(annotators)}.")
    tasks: dict[object, list[Draft]] = {}
    for draft in drafts:
        tasks.setdefault(id(draft) if draft.task is None else draft.task, []).append(draft)
    disputed = f"Texts whose annotations differ, where one was kept (--annotator: {listed(annotators)})"
    chosen = []
    for rivals in tasks.values():
        rivals = [draft for draft in rivals if not wanted or draft.annotator in (wanted, "")]
        if not rivals:
            export.left_out["of other annotators"] += 1
            continue
        chosen.append(max(reversed(rivals), key=lambda draft: draft.rank))
        export.notes[disputed] += len({frozenset(one.marks) for one in rivals if not one.is_doubtful}) > 1
    return chosen


def _without_unread(drafts: list[Draft], export: Export) -> list[Draft]:
    runs = [len(list(run)) for is_doubtful, run in groupby(d.is_doubtful for d in drafts) if is_doubtful]
    if export.options.empty == "skip":
        export.left_out["without a label"] += sum(runs)
        return [draft for draft in drafts if not draft.is_doubtful]
    if runs and not export.options.empty:
        if 2 * sum(runs) > len(drafts) or max(runs) >= _LONGEST_EMPTY_RUN:
            raise UsageError(
                f"{export.name} has no label in {sum(runs):,} of its {len(drafts):,} texts, and does not say "
                "whether anybody has read them. Add `--empty none` if they hold no mention, or "
                "`--empty skip` to leave them out."
            )
        note = "Texts without a label, taken to hold no mention (--empty skip leaves them out)"
        export.notes[note] += sum(runs)
    return drafts
