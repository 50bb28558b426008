import pytest

from clozetag.errors import UsageError
from clozetag.services.storage import persistent_path


def test_paths_in_a_jobs_working_dir_are_refused(tmp_path, monkeypatch):
    copy = tmp_path / "session_2025-01-02_03-04-05_678901_42/runtime_resources/working_dir_files/_ray_pkg_1"
    copy.mkdir(parents=True)
    monkeypatch.chdir(copy)
    for path in ("out", ".", f"file://{copy}/out"):
        with pytest.raises(UsageError, match="absolute path"):
            persistent_path(path, "output")
    assert persistent_path(tmp_path / "out", "output") == str(tmp_path / "out")
    assert persistent_path("s3://news/tags", "output") == "s3://news/tags"
