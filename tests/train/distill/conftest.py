import json

import pytest

from clozetag.model.starter import DATA
from clozetag.train.distill.run import distill
from clozetag.train.distill.settings import DistillSettings


@pytest.fixture(scope="session")
def distilled(tiny_model, ray_cluster, tmp_path_factory):
    """The summary of one real `distill`, on Ray Data and Ray Train."""
    folder = tmp_path_factory.mktemp("distilled")
    texts = [json.loads(line)["text"] for line in (DATA / "examples.jsonl").read_text().splitlines()]
    texts = [f"Then, {text}" for text in texts] + (DATA / "corpus.txt").read_text().splitlines()
    (folder / "corpus.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    settings = DistillSettings(
        model=str(tiny_model),
        corpus=(str(folder / "corpus.jsonl"),),
        examples=str(DATA / "examples.jsonl"),
        output=str(folder / "student"),
        words=15_000,
        size="small",
    )
    return distill(settings)
