"""Switches off the libraries' telemetry. They read these variables on import, so this runs first."""

import os

SWITCHES = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    # Given a model without safetensors, transformers asks a hosted service to convert it.
    "DISABLE_SAFETENSORS_CONVERSION": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "ORT_DISABLE_TELEMETRY": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
}


def switch_off_telemetry() -> None:
    """A variable that the user has set is left alone. Ray's probes have no switch: see cluster.embedded."""
    for name, value in SWITCHES.items():
        os.environ.setdefault(name, value)
