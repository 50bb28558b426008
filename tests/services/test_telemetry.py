import pytest

from clozetag.services.telemetry import on_ec2


@pytest.mark.parametrize(
    ("file", "content", "expected"),
    [
        ("class/dmi/id/sys_vendor", "Amazon EC2\n", True),
        ("hypervisor/uuid", "ec2e1916-9099\n", True),
        ("class/dmi/id/sys_vendor", "LENOVO\n", False),
    ],
)
def test_ec2_is_recognised_without_the_network(tmp_path, file, content, expected):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(content)
    assert on_ec2(tmp_path) is expected
