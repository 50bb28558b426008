"""Real models, small enough to train in seconds: the product's own code on an untrained RoBERTa.

As a script: python tests/models.py FOLDER [--events-only]
"""

import sys
import tempfile
from pathlib import Path

import pytest
import yaml

from clozetag.model.starter import DATA


def write_backbone(folder, seed=0):
    import torch
    from transformers import RobertaConfig, RobertaForMaskedLM, RobertaTokenizer

    lines = [
        line
        for name in ("corpus.txt", "examples.jsonl", "ontology.yaml")
        for line in (DATA / name).read_text().splitlines()
    ]
    tokenizer = RobertaTokenizer().train_new_from_iterator(lines, vocab_size=5000, show_progress=False)
    torch.manual_seed(seed)
    config = RobertaConfig(
        vocab_size=len(tokenizer),
        hidden_size=64,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=128,
        max_position_embeddings=514,
        pad_token_id=tokenizer.pad_token_id,
    )
    RobertaForMaskedLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def tiny_settings(backbone, output, **changes):
    from clozetag.train.settings import TrainSettings

    values = {
        "ontology": str(DATA / "ontology.yaml"),
        "examples": str(DATA / "examples.jsonl"),
        "output": str(output),
        "teacher": {"enabled": False},
        "raw_text": {"background": False, "templates": []},
        **changes,
        "encoder": {"backbone": str(backbone), **changes.get("encoder", {})},
        "fit": {"rounds": 60, "epochs": 0, "head_rate": 0.1, **changes.get("fit", {})},
    }
    return TrainSettings(**values)


def write_model(backbone, folder, **changes):
    from clozetag.train.local import train_in_process

    train_in_process(tiny_settings(backbone, folder, **changes))
    return folder


@pytest.fixture(scope="session")
def tiny_backbone(tmp_path_factory):
    return write_backbone(tmp_path_factory.mktemp("backbone"))


@pytest.fixture(scope="session")
def tiny_model(tiny_backbone, tmp_path_factory):
    return write_model(tiny_backbone, tmp_path_factory.mktemp("tiny") / "model")


@pytest.fixture(scope="session")
def other_tiny_model(tiny_backbone, tmp_path_factory):
    return write_model(tiny_backbone, tmp_path_factory.mktemp("other") / "model", seed=1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        ontology = yaml.safe_load((DATA / "ontology.yaml").read_text())
        if "--events-only" in sys.argv:
            del ontology["entities"]
        Path(scratch, "ontology.yaml").write_text(yaml.safe_dump(ontology))
        write_model(
            write_backbone(Path(scratch, "backbone")), Path(sys.argv[1]), ontology=f"{scratch}/ontology.yaml"
        )
