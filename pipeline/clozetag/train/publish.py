"""Putting a finished model where the user asked, without ever leaving half of one there."""

import contextlib
import os
import shutil
from pathlib import Path

from clozetag.errors import ClozetagError, UsageError
from clozetag.model.manifest import CONFIG, MANIFEST_FILE, MODEL_ENTRIES
from clozetag.services import storage
from clozetag.services.scratch import scratch_folder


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
    visible = {entry for entry in entries if not entry.startswith(".")}
    # An upload that was cut short has its config, and no manifest yet.
    if others := sorted(visible - MODEL_ENTRIES if visible & {MANIFEST_FILE, CONFIG} else visible):
        raise UsageError(
            f"{name} holds {others[0]}, and is not just a model. Name a new folder as the output."
        )
    if storage.scheme(output) == "file" and os.path.ismount(os.path.realpath(path)):
        raise UsageError(
            f"{name} is a mount point, which cannot be replaced in one step. Name a folder within it."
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
    for name in (key.removeprefix(f"{path}/") for key in filesystem.find(path)):
        if name not in names and name.partition("/")[0] in MODEL_ENTRIES:
            filesystem.rm(f"{path}/{name}")
    for name in sorted(names, key=lambda name: (name == MANIFEST_FILE, name != CONFIG)):
        filesystem.put_file(str(folder / name), f"{path}/{name}")


def _to_disk(folder: Path, target: Path) -> None:
    # Not in the scratch folder, which a kill between the two renames would take away.
    replaced = target.with_name(f".{target.name}.replaced")
    with scratch_folder(target.parent) as aside:
        shutil.copytree(folder, aside / "new")
        if target.exists():
            _retire(replaced, target)
            target.rename(replaced)
        (aside / "new").rename(target)
    _retire(replaced, target)


def _retire(replaced: Path, target: Path) -> None:
    """Hidden files, such as `.git`, are the user's. They move on to the new model before the old one goes."""
    for hidden in replaced.glob(".*"):
        hidden.rename(target / hidden.name)
    shutil.rmtree(replaced, ignore_errors=True)
