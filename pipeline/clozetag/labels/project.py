"""`clozetag init`: a copy of the sample project."""

import os
from pathlib import Path

from clozetag.errors import UsageError
from clozetag.services import storage

SAMPLE = Path(__file__).with_name("sample_project")
FILES = (
    "ontology.yaml",
    "examples.jsonl",
    "held-out.jsonl",
    "corpus/sample.jsonl",
    "conf/train.yaml",
    "conf/annotate.yaml",
)


def write_project(folder: str) -> tuple[str, ...]:
    """Writes nothing unless every file is missing or is the sample's already."""
    if storage.scheme(folder) != "file" or not folder.strip():
        raise UsageError("A project is a folder on this machine. Give a path, such as my-project.")
    root = Path(storage.absolute(folder))
    contents = {root / name: (SAMPLE / name).read_bytes() for name in FILES}
    missing = [path for path in contents if not os.path.lexists(path)]
    taken = [
        path
        for path, content in contents.items()
        if path not in missing and not (path.is_file() and path.read_bytes() == content)
    ]
    taken += sorted(
        {at for path in missing for at in path.parents if os.path.lexists(at) and not at.is_dir()}
    )
    if taken:
        names = ", ".join(os.path.normpath(os.path.join(folder, os.path.relpath(p, root))) for p in taken)
        raise UsageError(f"Nothing was written, as it would replace {names}. Name another folder.")
    for path in missing:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(contents[path])
    return FILES
