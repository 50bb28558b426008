"""The files in infra/ repeat a few facts of the package, and nothing else would notice them drifting."""

import re
import shlex
import tomllib
from pathlib import Path

import yaml

from clozetag.annotate.settings import AnnotateSettings
from clozetag.settings import load_settings

ROOT = Path(__file__).parents[2]


def test_the_ray_job_names_a_real_script_and_valid_settings():
    job = yaml.safe_load((ROOT / "infra/kubernetes/rayjob.yaml").read_text())
    _, script, *overrides = shlex.split(job["spec"]["entrypoint"])
    assert (ROOT / script.removeprefix("/app/")).is_file()
    settings = load_settings(AnnotateSettings, ROOT / "conf/annotate.yaml", overrides, {})
    assert settings.device == "cuda" and settings.output.startswith("s3://")


def test_every_image_tag_is_the_release():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    files = ["infra/Dockerfile", "infra/compose.yaml", "infra/kubernetes/rayjob.yaml", "docs/deployment.md"]
    tags = {tag for name in files for tag in re.findall(r"clozetag:(\d[\w.]*)", (ROOT / name).read_text())}
    assert tags == {version}
