import pytest

from clozetag.errors import UsageError
from clozetag.model.manifest import MANIFEST_FILE, Manifest
from clozetag.model.references import resolve_model

MANIFEST = Manifest(model_id="one", event_types=["strike"], entity_types=[])


def test_a_folder_is_pinned_through_links(tmp_path, monkeypatch):
    (tmp_path / "v1").mkdir()
    (tmp_path / "v1" / MANIFEST_FILE).write_text(MANIFEST.model_dump_json())
    (tmp_path / "current").symlink_to("v1")
    monkeypatch.chdir(tmp_path)
    resolved = resolve_model("current/")
    assert (resolved.reference, resolved.manifest) == (str(tmp_path / "v1"), MANIFEST)
    with pytest.raises(UsageError, match="no model at"):
        resolve_model("v2")
    with pytest.raises(UsageError, match="not a clozetag model"):
        resolve_model(tmp_path)


def test_a_model_on_s3_is_cached_by_content(s3, s3_client, s3_environment, tmp_path, monkeypatch):
    def put(key, content):
        s3_client.put_object(Bucket=s3.removeprefix("s3://"), Key=key, Body=content)

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    put(f"news/{MANIFEST_FILE}", MANIFEST.model_dump_json())
    put("news/pos/weights", "old")
    put("news-2/weights", "another model's")
    key = f"{s3_environment['AWS_ACCESS_KEY_ID']}:{s3_environment['AWS_SECRET_ACCESS_KEY']}"
    first = resolve_model(s3.replace("//", f"//{key}@") + "/news/")
    assert (first.reference, first.manifest) == (f"{s3}/news", MANIFEST)
    assert sorted(path.name for path in first.folder.rglob("*")) == [MANIFEST_FILE, "pos", "weights"]

    (first.folder / "seen").touch()
    assert (resolve_model(first.reference).folder / "seen").exists()
    put("news/pos/weights", "new")
    assert (resolve_model(first.reference).folder / "pos/weights").read_text() == "new"
    with pytest.raises(UsageError, match="no model at"):
        resolve_model(f"{s3}/absent")
