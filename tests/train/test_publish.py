import itertools
from pathlib import Path

import pytest

from clozetag import Tagger
from clozetag.errors import UsageError
from clozetag.model.manifest import read_manifest
from clozetag.train.publish import check_target, publish


def test_a_model_replaces_a_model(tiny_model, other_tiny_model, tmp_path):
    target = tmp_path / "models" / "news"
    publish(tiny_model, str(target))
    (target / ".gitignore").write_text("*")
    publish(other_tiny_model, str(target))
    assert read_manifest(target) == read_manifest(other_tiny_model) != read_manifest(tiny_model)
    assert (target / ".gitignore").read_text() == "*"
    assert list(target.parent.iterdir()) == [target]


@pytest.mark.parametrize("name", ["notes.txt", "backbone/config.json"])
def test_nothing_else_is_replaced(name, tiny_model, tmp_path):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(UsageError, match="new folder"):
        publish(tiny_model, str(tmp_path))
    with pytest.raises(UsageError, match="new folder"):
        check_target(str(tmp_path / name))
    assert (tmp_path / name).read_text() == "mine"


def test_to_an_object_store(tiny_model, other_tiny_model, s3):
    for model in (tiny_model, other_tiny_model):
        publish(model, f"{s3}/news")
        assert Tagger.load(f"{s3}/news").manifest == read_manifest(model)


@pytest.mark.parametrize("failing", range(3))
def test_hidden_files_outlive_a_failure_at_any_rename(failing, tmp_path, monkeypatch):
    new, target = tmp_path / "new", tmp_path / "news"
    for file in (new / "clozetag.json", target / "clozetag.json", target / ".git" / "HEAD"):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(file.parent.name)
    rename, calls = Path.rename, itertools.count()

    def unreliable(path, to):
        if next(calls) == failing:
            raise KeyboardInterrupt
        return rename(path, to)

    monkeypatch.setattr(Path, "rename", unreliable)
    with pytest.raises(KeyboardInterrupt):
        publish(new, str(target))
    publish(new, str(target))
    assert [(target / name).read_text() for name in ("clozetag.json", ".git/HEAD")] == ["new", ".git"]
    assert sorted(tmp_path.iterdir()) == [new, target]


def test_a_mount_point_is_refused_before_training(tmp_path, monkeypatch):
    monkeypatch.setattr("os.path.ismount", lambda path: Path(path) == tmp_path.resolve())
    with pytest.raises(UsageError, match="mount point"):
        check_target(str(tmp_path))
    check_target(str(tmp_path / "news"))
