"""The teacher's two models: a sentence encoder that retrieves, and an entailment model that judges."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from clozetag.errors import UsageError
from clozetag.model.encoder.families import load_pretrained
from clozetag.model.encoder.packs import batches_by_length
from clozetag.model.encoder.runtimes import mixed_precision
from clozetag.train.process_group import ProcessGroup
from clozetag.train.settings import TeacherSettings

_MAX_PIECES = 64
_BATCH_PIECES = {"cpu": 1024, "cuda": 16_384}
# The judge's logits reach 8 either way. Past these they say no more of whether it is right.
_LOGIT_RANGE = (-6.0, 4.0)


class Teacher:
    """Each model loads on first use. Every worker must ask the same, as they share the work."""

    def __init__(self, settings: TeacherSettings, group: ProcessGroup) -> None:
        self.settings, self._group = settings, group

    def embed(self, texts: Sequence[str]) -> Tensor:
        """Unit vectors [texts, width], on the CPU."""

        def summed(output: Any, mask: Tensor) -> Tensor:
            return (output.last_hidden_state.float() * mask[..., None]).sum(dim=1)

        return nn.functional.normalize(self._run(self._retriever, [(text,) for text in texts], summed), dim=1)

    def entails(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        """[pairs]: the log odds that each premise entails its hypothesis."""
        if not pairs:
            return np.zeros(0, np.float32)
        labels = {name.lower(): index for index, name in self._judge[0].config.id2label.items()}
        if "entailment" not in labels:
            raise UsageError(f"{self.settings.judge!r} has no label `entailment`. Check `teacher.judge`.")
        logits = self._run(self._judge, pairs, lambda output, _: output.logits.float())
        return logits.softmax(dim=1)[:, labels["entailment"]].logit().clamp(*_LOGIT_RANGE).numpy()

    @cached_property
    def _retriever(self) -> tuple[Any, Any]:
        return self._load(self.settings.retriever, "teacher.retriever", "AutoModel")

    @cached_property
    def _judge(self) -> tuple[Any, Any]:
        model, tokenizer = self._load(
            self.settings.judge, "teacher.judge", "AutoModelForSequenceClassification"
        )
        if model.config.model_type == "deberta-v2":
            _drop_far_positions(model.deberta.encoder)
        return model, tokenizer

    def _load(self, name: str, setting: str, model_class: str) -> tuple[Any, Any]:
        import transformers

        try:
            model, tokenizer, _ = load_pretrained(name, setting, lambda _: getattr(transformers, model_class))
        except UsageError as error:
            raise UsageError(f"{error} `--recipe quick` trains without a teacher.") from None
        device = self._group.device
        return model.to(
            device, torch.bfloat16 if mixed_precision(device) == "bf16" else torch.float32
        ).eval(), tokenizer

    def _run(
        self, loaded: tuple[Any, Any], items: Sequence[tuple[str, ...]], read: Callable[[Any, Tensor], Tensor]
    ) -> Tensor:
        model, tokenizer = loaded

        @torch.no_grad()
        def work(some: Sequence[tuple[str, ...]]) -> list[Tensor]:
            if not some:
                return []
            columns = map(list, zip(*some, strict=True))
            encoded = tokenizer(*columns, truncation=True, max_length=_MAX_PIECES, split_special_tokens=True)
            rows: dict[int, Tensor] = {}
            budget = _BATCH_PIECES.get(model.device.type, _BATCH_PIECES["cpu"])
            for batch, _ in batches_by_length(list(map(len, encoded["input_ids"])), budget):
                inputs = {
                    key: torch.tensor([values[n] for n in batch], device=model.device)
                    for key, values in encoded.items()
                }
                rows.update(zip(batch, read(model(**inputs), inputs["attention_mask"]), strict=True))
            return [rows[n] for n in range(len(some))]

        distinct = list(dict.fromkeys(items))
        results = dict(zip(distinct, self._group.map(work, distinct), strict=True))
        return torch.stack([results[item] for item in items]).cpu()


def _drop_far_positions(encoder: Any) -> None:
    """DeBERTa scores each piece against 512 relative positions, which is half its time on short texts."""
    if not encoder.relative_attention or encoder.position_buckets < 2 * _MAX_PIECES:
        return  # Nearer positions would share buckets, whose size must stay.
    middle = encoder.position_buckets
    rows = encoder.rel_embeddings.weight[middle - _MAX_PIECES : middle + _MAX_PIECES]
    encoder.rel_embeddings = nn.Embedding.from_pretrained(rows)
    for layer in encoder.layer:
        layer.attention.self.pos_ebd_size = _MAX_PIECES


class Similarity:
    """Cosines to a corpus's words or phrases, with the direction that they all share removed."""

    def __init__(self, teacher: Teacher, texts: Sequence[str]) -> None:
        self._teacher, vectors = teacher, teacher.embed(texts)
        self._mean = vectors.mean(dim=0)
        self._vectors = nn.functional.normalize(vectors - self._mean, dim=1)

    def vectors(self, texts: Sequence[str]) -> Tensor:
        return nn.functional.normalize(self._teacher.embed(texts) - self._mean, dim=1)

    def __call__(self, queries: Sequence[str]) -> NDArray[np.float32]:
        """[texts]: each one's cosine to the queries' centroid."""
        return (self._vectors @ nn.functional.normalize(self.vectors(queries).mean(dim=0), dim=0)).numpy()


def standardized(values: NDArray[np.float32]) -> NDArray[np.float32]:
    return (values - values.mean()) / max(float(values.std()), 1e-6)


def context(text: str, words: Sequence[tuple[Any, ...]], first: int, last: int, reach: int) -> str:
    """The words from `first` to `last`, both included, and `reach` more on each side."""
    return text[words[max(first - reach, 0)][0] : words[min(last + reach, len(words) - 1)][1]]
