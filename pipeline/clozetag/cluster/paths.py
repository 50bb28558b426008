"""Paths that outlive a job."""

import os
import re
from pathlib import Path

from clozetag.errors import UsageError

# Where Ray unpacks `--working-dir`, whatever its temporary root is called.
_RAY_SESSION = re.compile(r"/session_(latest|\d{4}-\d\d-\d\d_[\d_-]+)/runtime_resources(/|$)")


def lasting_path(path: str | Path, what: str) -> str:
    """`path` made absolute, or a URL as it is. `what` names the setting, such as "output"."""
    local = str(path).removeprefix("file://")
    if "://" in local:
        return local
    absolute = os.path.abspath(os.path.expanduser(local))
    if _RAY_SESSION.search(os.path.realpath(absolute)):
        raise UsageError(
            f"{what} {path} lies in Ray's temporary copy of the job's --working-dir, which is deleted "
            "after the job. Name an absolute path that every node sees, or a URL such as s3://bucket/folder."
        )
    return absolute
