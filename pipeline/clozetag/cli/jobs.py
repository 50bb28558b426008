"""Settings for the scripts in jobs/."""

import sys
from collections.abc import Sequence
from pathlib import Path

from clozetag.settings import SettingsT, load_settings


def job_settings(cls: type[SettingsT], default_config_name: str, argv: Sequence[str]) -> SettingsT:
    """Settings from conf/`default_config_name` ("train.yaml") or `config=FILE`, then `argv` (sys.argv[1:]).

    conf/ is the one beside the script's folder, wherever the job runs.
    """
    default = Path(sys.argv[0]).absolute().parent.parent / "conf" / default_config_name
    return load_settings(cls, default, argv)
