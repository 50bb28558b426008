"""Switches off the libraries' telemetry. They read these variables on import, so this runs first."""

import contextlib
import os
from pathlib import Path

SWITCHES = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    # Given a model without safetensors, transformers asks a hosted service to convert it.
    "DISABLE_SAFETENSORS_CONVERSION": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "ORT_DISABLE_TELEMETRY": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
}


def switch_off_telemetry() -> None:
    """A variable that the user has set is left alone. For Ray's probes, see cluster.ray_internals."""
    for name, value in SWITCHES.items():
        os.environ.setdefault(name, value)
    if on_ec2(Path("/sys")):
        # Elsewhere `storage` forbids the metadata address. Here it is how a role opens the S3 that the
        # user names, and boto asks it only then.
        os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "false")


def on_ec2(sys_folder: Path) -> bool:
    """From what the firmware (Nitro) or hypervisor (Xen) says, without the network."""
    for file, start in (("class/dmi/id/sys_vendor", b"amazon ec2"), ("hypervisor/uuid", b"ec2")):
        with contextlib.suppress(OSError):
            if (sys_folder / file).read_bytes().lower().startswith(start):
                return True
    return False
