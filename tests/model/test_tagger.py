"""The Python interface and the model folder, on the tiny model."""

import itertools
import json
import os
import shutil
import subprocess
import sys
from unittest import mock

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from clozetag import Tagger
from clozetag.errors import ClozetagError, UsageError
from clozetag.model.config import Scale
from clozetag.model.encoder.backbone import Backbone
from clozetag.model.encoder.gpu_errors import is_gpu_error
from clozetag.model.folder import read_card, read_config, reading, write_config
from fake_cuda import fake_cuda

PARTS = [
    "Police arrested ",
    "Ana Ruiz",
    " in Lima",
    ". ",
    "\r\n",
    "\n\n",
    "🎉",
    "e\u0301",
    "\u200b",
    "<mask>",
    "\ud83d",
    "İ",
    " on Monday",
    "\x00",
    "x" * 300,
]
TEXTS = st.lists(st.sampled_from(PARTS), max_size=25).map("".join)


@pytest.fixture(scope="module")
def tagger(tiny_model):
    return Tagger.load(tiny_model)


def spans(document):
    return [(one.type, one.start_char, one.end_char) for one in (*document.events, *document.entities)]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(TEXTS)
def test_mentions_are_slices_within_sentences(tagger, text):
    (document,) = tagger.tag([text])
    for one in (*document.events, *document.entities):
        assert one.text == text[one.start_char : one.end_char] == one.text.strip()
        assert 0 <= one.score <= 1
        assert any(start <= one.start_char < one.end_char <= end for start, end in document.sentences)
    assert all(a.end_char <= b.start_char for a, b in itertools.pairwise(document.entities))


def test_a_result_does_not_depend_on_its_neighbours(tiny_model, tagger):
    texts = [f"Police arrested {n} people in Lima on Monday{', and more' * (n % 7)}." for n in range(40)]
    together = [spans(document) for document in Tagger.load(tiny_model).tag(texts)]
    assert all(together)
    assert together == [spans(next(tagger.tag([text]))) for text in texts]


def test_tagging_is_lazy_and_refuses_a_bare_string(tagger):
    assert next(tagger.tag(itertools.repeat("Ten people died."))).events[0].text == "died"
    with pytest.raises(TypeError, match=r"\[text\]"):
        tagger.tag("Ten people died.")
    with pytest.raises(TypeError, match="item 1"):
        list(tagger.tag(["Fine.", None]))


def test_the_folders_layout(tiny_model):
    names = {file.relative_to(tiny_model).as_posix() for file in tiny_model.rglob("*") if file.is_file()}
    assert {name for name in names if not name.startswith("pos/")} == {
        *("clozetag.json", "design.json", "card.json", "heads.safetensors"),
        *("backbone/config.json", "backbone/model.safetensors", "backbone/peaks.safetensors"),
        *("backbone/tokenizer.json", "backbone/tokenizer_config.json"),
    }
    assert len({(tiny_model / name).stat().st_mode for name in names}) == 1
    assert json.loads((tiny_model / "clozetag.json").read_text())["format_version"] == 3


def test_the_id_follows_the_thresholds_and_not_the_card(tiny_model, tagger, tmp_path):
    copy = shutil.copytree(tiny_model, tmp_path / "copy")
    config, card = read_config(copy), read_card(copy)
    assert write_config(copy, config, card.model_copy(update={"cpu_runtime": "fp32"})) == tagger.manifest
    assert (tagger.runtime, Tagger.load(copy).runtime) == ("int8", "fp32")
    config.ontology.events["death"] = config.ontology.events["death"].model_copy(update={"threshold": 1.0})
    assert write_config(copy, config, card).model_id != tagger.manifest.model_id
    assert next(Tagger.load(copy).tag(["Ten people died."])).events == []


def test_a_damaged_or_newer_model_is_refused(tiny_model, tmp_path):
    copy = shutil.copytree(tiny_model, tmp_path / "copy")
    os.truncate(copy / "heads.safetensors", 100)
    with pytest.raises(ClozetagError, match="damaged"):
        Tagger.load(copy)
    manifest = json.loads((copy / "clozetag.json").read_text())
    (copy / "clozetag.json").write_text(json.dumps(manifest | {"format_version": 99}))
    with pytest.raises(UsageError, match="Upgrade"):
        Tagger.load(copy)


def test_tagging_imports_neither_ray_nor_mlflow_nor_transformers(tiny_model):
    script = (
        "import sys, clozetag; next(clozetag.Tagger.load(sys.argv[1]).tag(['Ana.'])); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, tiny_model], text=True).split()
    assert not {"ray", "mlflow", "transformers"} & set(loaded)


def test_an_unknown_device_and_a_full_gpu_are_not_called_damage(tiny_model):
    with pytest.raises(UsageError, match="auto, cpu or cuda"):
        Tagger.load(tiny_model, device="gpu")
    with pytest.raises(ClozetagError, match="no room"), reading(tiny_model):
        raise torch.OutOfMemoryError


@pytest.mark.parametrize(
    "error",
    [
        torch.AcceleratorError("CUDA error: CUDA-capable device(s) is/are busy or unavailable"),
        RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
        RuntimeError("The NVIDIA driver on your system is too old (found version 11040)"),
        torch.cuda.DeferredCudaCallError("CUDA call failed lazily at initialization with error: device"),
    ],
)
def test_a_gpus_error_in_loading_is_not_called_damage(tiny_model, error, monkeypatch):
    monkeypatch.setattr(Backbone, "to", mock.Mock(side_effect=error))
    with fake_cuda(), pytest.raises(ClozetagError, match="The GPU failed") as failure:
        Tagger.load(tiny_model)
    assert str(error) in str(failure.value) and "damaged" not in str(failure.value)


def test_an_error_that_only_names_a_gpu_is_not_the_gpus():
    assert not is_gpu_error(RuntimeError("cannot read 'NVIDIA fixed a CUDA error'"))


def test_a_long_sentences_windows_give_each_mention_once(tagger):
    (document,) = tagger.tag(["two men were arrested and " * 200])
    assert len(document.sentences) == 1
    assert [one.start_char for one in document.events if one.text == "arrested"] == list(range(13, 5200, 26))


@pytest.mark.parametrize("threshold", [None, 0.2, 0.9])
def test_the_least_odds_score_exactly_the_threshold(threshold):
    scale = Scale(slope=0.5, shift=0.4, threshold=0.45)
    assert scale.score(scale.min_logit(threshold)) == pytest.approx(threshold or 0.45)
