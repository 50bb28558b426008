import json
import shutil
import sys

import pytest

from clozetag.cli.main import main
from clozetag.model.starter import DATA


@pytest.fixture
def clozetag(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["clozetag", *map(str, arguments)])
        with pytest.raises(SystemExit) as caught:
            main()
        return caught.value.code, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def examples(tmp_path_factory):
    path = tmp_path_factory.mktemp("choosing") / "examples.jsonl"
    path.write_text("\n".join((DATA / "examples.jsonl").read_text("utf-8").splitlines()[::4]), "utf-8")
    return path


@pytest.fixture(scope="session")
def deaf_model(tiny_model, tmp_path_factory):
    """The tiny model with thresholds that no event reaches."""
    folder = shutil.copytree(tiny_model, tmp_path_factory.mktemp("deaf") / "model")
    design, manifest = (json.loads((folder / name).read_text()) for name in ("design.json", "clozetag.json"))
    for type_ in design["ontology"]["events"].values():
        type_["threshold"] = 1
    (folder / "design.json").write_text(json.dumps(design))
    (folder / "clozetag.json").write_text(json.dumps(manifest | {"model_id": "deaf"}))
    return folder
