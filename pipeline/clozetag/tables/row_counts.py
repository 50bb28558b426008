"""Counting a part's rows for its manifest, while they stream to its files."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import pyarrow as pa

from clozetag.corpus.causes import Cause, cause_code
from clozetag.tables.metadata import MAX_BAD_ROWS, SourceEntry


class RowCounter:
    def __init__(self) -> None:
        self.models: Counter[str] = Counter()
        self.source_models: defaultdict[str, set[str]] = defaultdict(set)
        self.oldest_runs: dict[str, str] = {}
        self._documents: Counter[tuple[str, bool]] = Counter()
        self._rejects: Counter[str] = Counter()
        self._undecodable: Counter[str] = Counter()
        self._first_rejects: dict[str, str] = {}

    def documents(self, chunks: Iterable[pa.Table]) -> Iterator[pa.Table]:
        for chunk in chunks:
            groups = chunk.group_by(["source", "in_source", "model_id"], use_threads=False)
            for group in groups.aggregate([([], "count_all")]).to_pylist():
                self._documents[group["source"], group["in_source"]] += group["count_all"]
                self.models[group["model_id"]] += group["count_all"]
            yield chunk

    def tags(self, chunks: Iterable[pa.Table]) -> Iterator[pa.Table]:
        """Of the documents just read, which alone can be tagged again."""
        for chunk in chunks:
            groups = chunk.group_by(["source", "model_id"], use_threads=False)
            for group in groups.aggregate([("run_id", "min")]).to_pylist():
                source, run_id = group["source"], group["run_id_min"]
                self.source_models[source].add(group["model_id"])
                self.oldest_runs[source] = min(run_id, self.oldest_runs.get(source, run_id))
            yield chunk

    def rejects(self, chunks: Iterable[pa.Table]) -> Iterator[pa.Table]:
        for chunk in chunks:
            for row in chunk.select(["source", "position", "reason"]).to_pylist():
                source, reason = row["source"], row["reason"]
                self._rejects[source] += 1
                self._undecodable[source] += cause_code(reason) == Cause.UNDECODABLE.code
                place = "" if row["position"] is None else f"position {row['position']}: "
                self._first_rejects.setdefault(source, place + reason)
            yield chunk

    def applied_to(self, entries: dict[str, SourceEntry]) -> dict[str, SourceEntry]:
        """Copies of `entries`, with these counts."""
        entries = {source: dataclasses.replace(entry) for source, entry in entries.items()}
        for source, entry in entries.items():
            entry.documents, entry.departed = self._documents[source, True], self._documents[source, False]
            entry.rejects, entry.undecodable = self._rejects[source], self._undecodable[source]
            entry.first_reject = self._first_rejects.get(source)
            if entry.complete and not entry.departed:
                entry.mixed_ids = False
                entry.bad_rows, entry.suspect_rows = (*entry.bad_rows, *entry.suspect_rows)[:MAX_BAD_ROWS], ()
        return entries
