"""The model folder. It needs no network to load, and holds no pickle.

clozetag.json       format version, model_id and types
design.json         the config: ontology, settings and constants
heads.safetensors
backbone/           as transformers saves it, with the peaks that int8 needs
pos/                the spaCy pipeline, if there are entity types
hybrid/             the supervised tagger and the whole output layer, if it is a hybrid
student/            in a distilled model, in place of the four above
card.json           how it was trained, and its scores; no part of model_id
"""

import contextlib
import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel
from safetensors import SafetensorError

from clozetag.errors import ClozetagError
from clozetag.model.config import ModelConfig
from clozetag.model.encoder.backbone import PEAKS_FILE
from clozetag.model.encoder.gpu_errors import is_gpu_error
from clozetag.model.encoder.settings import RuntimeName
from clozetag.model.manifest import CARD, CONFIG, MANIFEST_FILE, Manifest
from clozetag.model.migrations import migrate_config
from clozetag.model.student.config import StudentConfig


class Card(BaseModel):
    cpu_runtime: RuntimeName = "auto"
    """What `auto` means on a CPU: fp32 if the fast runtime disagreed with it."""
    agreement: float | None = None
    """The F1 of the fast runtime's mentions against fp32's."""
    training: dict[str, Any] = {}
    scores: dict[str, Any] = {}
    plots: dict[str, Any] = {}
    """By section, the points of the reliability and precision-recall plots on the labelled sample."""


def write_config(folder: Path, config: ModelConfig | StudentConfig, card: Card) -> Manifest:
    """Completes a folder that has its weights."""
    (folder / CONFIG).write_text(config.model_dump_json(indent=1), encoding="utf-8")
    write_card(folder, card)
    for file in folder.rglob("*.safetensors"):  # They are written for their owner alone.
        file.chmod((folder / CONFIG).stat().st_mode)
    manifest = Manifest(
        kind="student" if isinstance(config, StudentConfig) else "cloze",
        model_id=_fingerprint(folder),
        language=config.ontology.language,
        event_types=list(config.ontology.events),
        entity_types=list(config.ontology.entities),
    )
    (folder / MANIFEST_FILE).write_text(manifest.model_dump_json(indent=1), encoding="utf-8")
    return manifest


def write_card(folder: Path, card: Card) -> None:
    (folder / CARD).write_text(card.model_dump_json(indent=1), encoding="utf-8")


def read_config(folder: Path) -> ModelConfig:
    return ModelConfig.model_validate(_stored_config(folder))


def read_student_config(folder: Path) -> StudentConfig:
    return StudentConfig.model_validate(_stored_config(folder))


def _stored_config(folder: Path) -> Any:
    return migrate_config(json.loads((folder / CONFIG).read_bytes()))


def read_card(folder: Path) -> Card:
    return Card.model_validate_json((folder / CARD).read_bytes())


@contextlib.contextmanager
def reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:  # A RuntimeError too.
        raise ClozetagError(
            f"The GPU has no room for the model at {folder}. Set fewer `actors`, or `device` to cpu."
        ) from error
    except (OSError, RuntimeError, ValueError, SafetensorError, torch.cuda.DeferredCudaCallError) as error:
        cause = str(error).partition("\n")[0]
        if is_gpu_error(error):
            raise ClozetagError(
                f"The GPU failed to load the model at {folder}: {cause}. "
                "Check it with nvidia-smi, or set `device` to cpu."
            ) from error
        raise ClozetagError(f"The model at {folder} is damaged: {cause}. Copy or train it again.") from error


def _fingerprint(folder: Path) -> str:
    digest = hashlib.sha256()
    for file in sorted(folder.rglob("*")):
        if file.is_file() and file.name not in (MANIFEST_FILE, CARD, PEAKS_FILE):
            with file.open("rb") as content:
                digest.update(file.relative_to(folder).as_posix().encode())
                digest.update(hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest()[:16]
