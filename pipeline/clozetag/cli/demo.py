"""For `make demo`: some of an output folder's tagged sentences, read back from its tables."""

import sys
from collections import defaultdict
from dataclasses import fields
from pathlib import Path

import pyarrow.parquet

from clozetag.cli.exits import run_command
from clozetag.cli.mentions import marked
from clozetag.document import Mention
from clozetag.services.terminal import out

SHOWN = 10


def show_sentences(output: Path) -> None:
    """Those with an event come first."""
    events, entities = (_by_sentence(output / table) for table in ("events", "entities"))
    out.print("\nSome of the tagged sentences:\n")
    for key in [*sorted(events), *sorted(entities.keys() - events.keys())][:SHOWN]:
        _, start, sentence = key
        out.print(" ", marked(sentence, start, events.get(key, []), entities.get(key, [])))
    out.print('\nNext: .venv/bin/clozetag tag "Any text of your own."')


def _by_sentence(table: Path) -> dict[tuple[str, int, str], list[Mention]]:
    mentions = defaultdict(list)
    for row in pyarrow.parquet.read_table(table).to_pylist():
        mention = Mention(*(row[field.name] for field in fields(Mention)))
        mentions[row["doc_id"], row["sentence_start"], row["sentence"]].append(mention)
    return mentions


if __name__ == "__main__":
    run_command(lambda: show_sentences(Path(sys.argv[1])))
