"""Models as earlier releases wrote them. A seeded formula stands in for their weights, which are not kept.

To keep a new format: python tests/stored_models.py MODEL tests/model/stored/NAME
"""

import json
import shutil
import sys
import tempfile
import zlib
from dataclasses import astuple
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from clozetag import Tagger
from clozetag.text.pos_model import copy_pos_model, pos_model_folder

TEXT = "Ana Ruiz left Lima in May. Ten died."
SHAPES, MENTIONS = ".shapes.json", "mentions.json"


def freeze(model, target):
    shutil.copytree(model, target, ignore=shutil.ignore_patterns("pos", "*.safetensors"))
    for file in model.rglob("*.safetensors"):
        tensors = {
            name: [str(value.dtype), value.shape if value.dtype.kind == "f" else value.tolist()]
            for name, value in load_file(file).items()
        }
        (target / file.relative_to(model)).with_suffix(SHAPES).write_text(json.dumps(tensors) + "\n")
    with tempfile.TemporaryDirectory() as scratch:
        (target / MENTIONS).write_text(json.dumps(mentions(thaw(target, Path(scratch, "model")))) + "\n")


def thaw(stored, model):
    shutil.copytree(stored, model, ignore=shutil.ignore_patterns(MENTIONS, f"*{SHAPES}"))
    for file in stored.rglob(f"*{SHAPES}"):
        tensors = {name: _tensor(name, *rest) for name, rest in json.loads(file.read_text()).items()}
        name = file.name.removesuffix(SHAPES) + ".safetensors"
        save_file(tensors, (model / file.relative_to(stored)).with_name(name), {"format": "pt"})
    if (model / "backbone").exists():
        copy_pos_model(pos_model_folder(), model / "pos")
    return model


def _tensor(name, dtype, shape_or_values):
    if not dtype.startswith("float"):
        return np.array(shape_or_values, dtype)
    # Unlike a Generator's, RandomState's numbers never change.
    values = np.array(np.random.RandomState(zlib.crc32(name.encode())).normal(0, 0.3, shape_or_values))
    is_size = name.lower().endswith(("scale", "norm.weight", "peaks"))
    return np.array(np.exp(values) if is_size else values, dtype)


def mentions(model):
    (document,) = Tagger.load(model, runtime="fp32").tag([TEXT])
    return [astuple(one) for one in (*document.events, *document.entities)]


if __name__ == "__main__":
    freeze(*map(Path, sys.argv[1:]))
