"""`clozetag compare` for two runs of `annotate`."""

import re

from pydantic import BaseModel, ValidationError

from clozetag.errors import UsageError
from clozetag.model.manifest import MANIFEST_FILE
from clozetag.services import storage
from clozetag.services.files import read_file
from clozetag.tables import layout
from clozetag.tables.drift import flags
from clozetag.tables.folder import require_output
from clozetag.tables.run_history import RunRecord, recent_runs
from clozetag.tables.store import FileStore

_RUN_ID = re.compile(r"\d{8}T\d{9}Z-[0-9a-f]{6}")
_MLFLOW_RUN_ID = re.compile(r"[0-9a-f]{32}")
_MAX_RECORD_BYTES = 20_000_000


class TypeRate(BaseModel):
    mentions: int
    rate: float | None
    """In 10,000 words. None if the run tagged no word."""


class TypeComparison(BaseModel):
    """A side is None if its model lacks the type."""

    a: TypeRate | None
    b: TypeRate | None
    flag: str | None
    """`jumped`, `fell` or `vanished`, if B's rate is far from A's by more than chance explains."""


class RunComparison(BaseModel):
    a: RunRecord
    b: RunRecord
    events: dict[str, TypeComparison]
    entities: dict[str, TypeComparison]


def compare_runs(first: str, second: str | None, folder: str | None = None) -> RunComparison:
    """A folder stands for its last run that tagged anything; alone or named twice, for its last two."""
    if second is None or storage.public_name(first) == storage.public_name(second):
        if _is_one_run(first):
            raise UsageError("Name two different runs, or one output folder for its last two.")
        a, b = _last_runs(first, 2)
    else:
        a, b = (_run(name, folder) for name in (first, second))
    changes = {(flag.table, flag.type): flag.change for flag in flags(b, [a])}

    def side(run: RunRecord, table: str, name: str) -> TypeRate | None:
        known = run.knows(table, name)
        return TypeRate(mentions=run.count(table, name), rate=run.rate(table, name)) if known else None

    def section(table: str) -> dict[str, TypeComparison]:
        return {
            name: TypeComparison(
                a=side(a, table, name), b=side(b, table, name), flag=changes.get((table, name))
            )
            for name in a.by_type.get(table, {}) | b.by_type.get(table, {})
        }

    return RunComparison(a=a, b=b, events=section("events"), entities=section("entities"))


def _is_one_run(name: str) -> bool:
    return name.lower().endswith(".json") or any(id_.fullmatch(name) for id_ in (_RUN_ID, _MLFLOW_RUN_ID))


def _run(name: str, folder: str | None) -> RunRecord:
    if not _is_one_run(name):
        return _last_runs(name, 1)[0]
    if name.lower().endswith(".json"):
        name, content = read_file(name, _MAX_RECORD_BYTES)
    elif folder and _RUN_ID.fullmatch(name):
        store = FileStore(folder)
        with store.explaining_errors():
            require_output(store)
            if not (content := store.read(layout.run_file(name)) or b""):
                raise UsageError(
                    f"{store.name} has no finished run {name}. `clozetag status` lists the last."
                )
    else:
        from clozetag.services.tracking.client import run_summary

        content = run_summary(name, is_mlflow_id=not _RUN_ID.fullmatch(name))
    try:
        return RunRecord.model_validate_json(content.removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        first = error.errors()[0]
        cause = " ".join([*map(str, first["loc"][-1:]), first["msg"]])
        raise UsageError(
            f"{name} is not the record of a run ({cause}). Name a file in an output folder's {layout.RUNS}."
        ) from None


def _last_runs(folder: str, count: int) -> list[RunRecord]:
    if folder == "starter" or folder.startswith(("models:", "runs:")):
        raise _needs_examples(folder)
    store = FileStore(folder)
    with store.explaining_errors():
        if MANIFEST_FILE in store.names():
            raise _needs_examples(store.name)
        require_output(store)
        runs = recent_runs(store)
    working = [run for run in runs if run.words]
    chosen = (working if len(working) >= count else runs)[-count:]
    if len(chosen) < count:
        raise UsageError(f"{store.name} has {'only one' if chosen else 'no'} finished run. Name another too.")
    return chosen


def _needs_examples(model: str) -> UsageError:
    return UsageError(f"{model} is a model. Two models are compared on labelled text: add --examples FILE.")
