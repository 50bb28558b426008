"""The names in an output folder. They are a stored format: add to them, and never change them.

Nothing under `_clozetag` ends in `.parquet`, so that even `**/*.parquet` finds the tables alone.
"""

FORMAT_VERSION = 1

# In the order of publishing: a reader who sees a document can already see its mentions.
TABLES = ("rejects", "events", "entities", "documents")
MENTION_TABLES = ("events", "entities")
ID_COLUMNS = ("source", "doc_id", "text_hash")

RUNS = "_runs"
VIEWS = "views.sql"
PRIVATE = "_clozetag"
STATE = f"{PRIVATE}/folder.json"
FORGOTTEN = f"{PRIVATE}/forgotten.json"
PARTS = f"{PRIVATE}/parts"
JOURNAL = f"{PRIVATE}/journal"
INDEX = f"{PRIVATE}/index"
STAGED = f"{PRIVATE}/staged"
LEASE = f"{PRIVATE}/lease"


def part_name(number: int) -> str:
    return f"part-{number:05d}"


def table_file(table: str, number: int) -> str:
    return f"{table}/{part_name(number)}.parquet"


def manifest_file(number: int) -> str:
    return f"{PARTS}/{part_name(number)}.json"


def staged_file(edition: str | None, what: str) -> str:
    return f"{STAGED}/{edition}.{what}"


def run_file(run_id: str) -> str:
    return f"{RUNS}/{run_id}.json"
