"""What one run did."""

from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from clozetag.tables.layout import MENTION_TABLES
from clozetag.tables.run_history import SCORE_BINS

if TYPE_CHECKING:
    import pyarrow as pa

    from clozetag.annotate.changes import PartChanges


@dataclass
class RunStats:
    read: set[str] = field(default_factory=set)
    """The names of the sources read."""
    tagged: int = 0
    retagged: int = 0
    resumed: int = 0
    forgotten: int = 0
    removed: int = 0
    moved: int = 0
    words: int = 0
    types: dict[str, Counter[str]] = field(default_factory=lambda: {t: Counter() for t in MENTION_TABLES})
    score_counts: dict[str, dict[str, list[int]]] = field(default_factory=dict)
    squares: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By table and type, the sum over the documents of the square of their mentions."""
    peak_memory: int = 0
    refusal: str | None = None

    def add(self, survey: "PartChanges") -> None:
        self.read.update(source.name for source in survey.task.sources)
        self.retagged += survey.retagged
        self.resumed += survey.resumed
        self.forgotten += 0 if survey.task.retag_only else survey.forgotten

    def count_mentions(self, rows: "pa.Table") -> None:
        """By type, by score and by document. `rows` are a batch's, in the journal's schema."""
        import pyarrow.compute as pc

        mentions = rows.select(["kind", "type", "score", "source", "doc_id"]).drop_null()

        def groups(table: "pa.Table", *keys: str) -> "pa.Table":
            return table.group_by(["kind", "type", *keys], use_threads=False).aggregate([([], "count_all")])

        bins = pc.min_element_wise(pc.floor(pc.multiply(mentions["score"], SCORE_BINS)), SCORE_BINS - 1)
        for group in groups(mentions.append_column("bin", bins), "bin").to_pylist():
            counts = self.score_counts.setdefault(group["kind"], {})
            counts.setdefault(group["type"], [0] * SCORE_BINS)[int(group["bin"])] += group["count_all"]
            self.types[group["kind"]][group["type"]] += group["count_all"]
        by_document = groups(mentions, "source", "doc_id").rename_columns({"count_all": "size"})
        for group in groups(by_document, "size").to_pylist():
            self.squares[group["kind"], group["type"]] += group["count_all"] * group["size"] ** 2

    def clumping(self) -> dict[str, dict[str, float]]:
        return {
            table: {name: round(self.squares[table, name] / found, 2) for name, found in types.items()}
            for table, types in self.types.items()
        }
