"""Paths that outlive a job."""

import os
import re
from pathlib import Path

from clozetag.errors import UsageError
from clozetag.services import storage

# Where Ray unpacks `--working-dir`, whatever its temporary root is called.
_RAY_SESSION = re.compile(r"/session_(latest|\d{4}-\d\d-\d\d_[\d_-]+)/runtime_resources(/|$)")


def lasting_path(path: str | Path, what: str) -> str:
    """`path` made absolute, if it is not a URL. `what` names the setting, such as "output"."""
    absolute = storage.absolute(path)
    if storage.scheme(absolute) == "file" and _RAY_SESSION.search(os.path.realpath(absolute)):
        raise UsageError(
            f"{what} {path} lies in Ray's temporary copy of the job's --working-dir, which is deleted "
            "after the job. Name an absolute path that every node sees, or a URL such as s3://bucket/folder."
        )
    return absolute
