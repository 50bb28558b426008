import re
from pathlib import Path

import pytest

from clozetag.annotate.settings import AnnotateSettings
from clozetag.evaluate.settings import EvaluateSettings
from clozetag.settings import setting_names
from clozetag.train.distill.settings import DistillSettings
from clozetag.train.settings import TrainSettings

PAGE = Path(__file__).parents[1] / "docs/settings.md"


@pytest.mark.parametrize(
    ("command", "cls"),
    [
        ("distill", DistillSettings),
        ("train", TrainSettings),
        ("evaluate", EvaluateSettings),
        ("annotate", AnnotateSettings),
    ],
)
def test_the_page_lists_every_setting_and_no_other(command, cls):
    sections = dict(part.split("\n", 1) for part in PAGE.read_text().split("\n## "))
    section = sections[f"`{command}`"]
    if "#reading-a-corpus" in section:
        section += sections["Reading a corpus"]
    assert set(re.findall(r"^\| `([\w.]+)` \|", section, re.MULTILINE)) == set(setting_names(cls))
