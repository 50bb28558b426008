from clozetag.services.scratch import PREFIX, scratch_folder


def test_abandoned_scratch_folders_are_cleared_and_live_ones_kept(tmp_path):
    (tmp_path / f"{PREFIX}dead" / "spilled").mkdir(parents=True)
    (tmp_path / "other").mkdir()
    with scratch_folder(tmp_path) as first, scratch_folder(tmp_path) as second:
        assert set(tmp_path.iterdir()) == {first, second, tmp_path / "other"}
    assert list(tmp_path.iterdir()) == [tmp_path / "other"]
