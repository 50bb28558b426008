import pytest

from clozetag.services.process import cgroup_quotas


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/a/b", {"cpu.max": "max 100", "a/cpu.max": "250 100", "a/b/cpu.max": "max 100"}),
        (
            "3:memory:/docker/x\n2:cpu,cpuacct:/docker/x",
            {"cpu,cpuacct/cpu.cfs_quota_us": "250\n", "cpu,cpuacct/cpu.cfs_period_us": "100\n"},
        ),
    ],
)
def test_cgroup_quotas(tmp_path, groups, files):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()} | {"proc/self/cgroup": groups}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert list(cgroup_quotas(tmp_path)) == [2.5]
