"""docs/tutorial.md's commands, in order, in an empty folder. Only the backbone is another: a tiny one."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from clozetag.cli.main import main

PAGE = (Path(__file__).parents[1] / "docs/tutorial.md").read_text()
BLOCK = re.compile(r"^```sh\n(.*?)^```$", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"^[^\n]*<<'END'\n.*?^END$|^[^\n]+$", re.DOTALL | re.MULTILINE)


def test_the_tutorial_runs_as_written(ray_cluster, tiny_backbone, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    tiny = [
        f"encoder.backbone={tiny_backbone}",
        *("raw_text.background=false", "fit.rounds=60", "fit.epochs=0", "fit.head_rate=0.1"),
        "teacher.enabled=false",
    ]
    # Which of two models on an untrained backbone scores better is chance.
    added = {"train": tiny, "promote": ["--force"]}
    printed = []
    for command in (one for block in BLOCK.findall(PAGE) for one in COMMAND.findall(block)):
        if command.startswith("cd "):
            monkeypatch.chdir(command.removeprefix("cd "))
        elif command.startswith("clozetag "):  # In this process, which has the libraries and a Ray.
            words = shlex.split(command)
            monkeypatch.setattr(sys, "argv", words + added.get(words[1], []))
            with pytest.raises(SystemExit) as caught:
                main()
            printed.append("".join(capsys.readouterr()))
            has_broken_row = words[1] == "annotate" and Path("corpus/tuesday.csv").exists()
            assert caught.value.code == (3 if has_broken_row else 0), f"{command}\n{printed[-1]}"
        else:
            done = subprocess.run(["bash", "-ec", command], capture_output=True, text=True, check=False)
            assert done.returncode == 0, f"{command}\n{done.stderr}"
            printed.append(done.stdout)

    nights = [json.loads(file.read_text()) for file in sorted(Path("out/football/_runs").glob("*.json"))]
    models = [json.loads(Path("models", name, "clozetag.json").read_text()) for name in ("first", "second")]
    assert [one["model"]["model_id"] for one in nights] == [one["model_id"] for one in models]
    assert [(one["documents"]["tagged"], one["documents"]["rejected"]) for one in nights] == [(8, 0), (11, 1)]
    assert "2027-03-02" in printed[-1]
