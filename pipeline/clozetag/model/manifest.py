"""A model folder's identity, readable without loading the model."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from clozetag.errors import UsageError

MANIFEST_FILE = "clozetag.json"
CONFIG, HEADS, BACKBONE, POS, CARD = "design.json", "heads.safetensors", "backbone", "pos", "card.json"
HYBRID, STUDENT = "hybrid", "student"
MODEL_ENTRIES = {MANIFEST_FILE, CONFIG, HEADS, BACKBONE, POS, CARD, HYBRID, STUDENT}
FORMAT_VERSION = 3


class Manifest(BaseModel):
    """`model_id` hashes the weights, ontology, decoding settings and POS model."""

    format_version: int = FORMAT_VERSION
    kind: Literal["cloze", "student"] = "cloze"
    model_id: str
    language: str = "en"
    event_types: list[str]
    entity_types: list[str]


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST_FILE
    if not path.is_file():
        raise UsageError(
            f"{folder} is not a clozetag model: it has no {MANIFEST_FILE}. "
            "Name the folder that `clozetag train --output` wrote."
        )
    try:
        manifest = Manifest.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise UsageError(f"{path} is damaged: {error.errors()[0]['msg']}. Copy the model again.") from None
    if manifest.format_version > FORMAT_VERSION:
        raise UsageError(
            f"{folder} has model format {manifest.format_version}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade clozetag."
        )
    return manifest
