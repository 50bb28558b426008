"""Putting a finished model where the user asked, without ever leaving half of one there."""

import contextlib
import shutil
from pathlib import Path

from clozetag import storage
from clozetag.cluster.scratch import scratch_folder
from clozetag.errors import ClozetagError, UsageError
from clozetag.model.manifest import MANIFEST_FILE, MODEL_ENTRIES


def check_target(output: str) -> None:
    """Only a model is ever replaced."""
    filesystem, path = storage.filesystem(output)
    name = storage.public_name(output)
    try:
        entries = {Path(entry).name for entry in filesystem.ls(path, detail=False)}
    except FileNotFoundError:
        entries = set()
    except Exception as error:  # The stores' errors share no base class.
        raise ClozetagError(f"Cannot write the model to {name}: {storage.describe(error, output)}") from None
    if others := sorted(entry for entry in entries - MODEL_ENTRIES if not entry.startswith(".")):
        raise UsageError(
            f"{name} holds {others[0]}, which is no part of a model. Name a new folder as the output."
        )


def publish(folder: Path, output: str) -> None:
    check_target(output)
    if storage.scheme(output) == "file":
        _to_disk(folder, Path(output).resolve())
        return
    # A store cannot rename a folder. Without its manifest a model does not load, so that goes first and last.
    filesystem, path = storage.filesystem(output)
    with contextlib.suppress(FileNotFoundError):
        filesystem.rm(f"{path}/{MANIFEST_FILE}")
    names = {file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()}
    for stale in set(filesystem.find(path)) - {f"{path}/{name}" for name in names}:
        filesystem.rm(stale)
    for name in sorted(names, key=MANIFEST_FILE.__eq__):
        filesystem.put_file(str(folder / name), f"{path}/{name}")


def _to_disk(folder: Path, target: Path) -> None:
    with scratch_folder(target.parent) as aside:
        shutil.copytree(folder, aside / "new")
        if target.exists():
            for hidden in target.glob(".*"):
                hidden.rename(aside / "new" / hidden.name)
            target.rename(aside / "old")
        (aside / "new").rename(target)
