"""Fitting the student to its dataset. Every worker runs this, with or without Ray."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from clozetag.document import Document
from clozetag.model import folder as files
from clozetag.model.encoder.runtimes import mixed_precision
from clozetag.model.student.config import StudentConfig
from clozetag.model.student.model import write_student
from clozetag.model.student.network import Logits
from clozetag.model.student.scores import probability_of
from clozetag.model.student.stream import WordStream
from clozetag.model.student.word_features import WordFeatures
from clozetag.train.distill.dataset import DistillDataset, as_document
from clozetag.train.distill.settings import DistillSettings
from clozetag.train.loop import Objective, no_penalty, optimize
from clozetag.train.process_group import ProcessGroup
from clozetag.train.settings import FitSettings

_BATCH, _RATE, _DECAY, _MIN_ROUNDS = 64, 4e-3, 0.1, 300
# How often a pass meets a sentence of the corpus and a true example, against once for a variation.
_CORPUS_REPEATS, _EXAMPLE_REPEATS = 2, 4
# A sentence with a type that has fewer mentions than this comes more often, up to so many times.
_ENOUGH_MENTIONS, _MAX_REPEATS = 400, 4


@dataclass(frozen=True)
class _Targets:
    """Of one section. Every tensor is [words]."""

    types: Tensor
    """1 + the type of the mention that a word is in, else 0."""
    probabilities: Tensor
    """That type's soft label. The rest is "none"."""
    joins: Tensor
    counted: Tensor
    """0 where an example is not annotated for the section."""

    def losses(self, logits: Logits, words: Tensor) -> Tensor:
        """[words], of the logits for these words."""
        logs, probabilities = logits.types.log_softmax(dim=1), self.probabilities[words]
        typing = (
            probabilities * logs.gather(1, self.types[words, None])[:, 0] + (1 - probabilities) * logs[:, 0]
        )
        joining = nn.functional.binary_cross_entropy_with_logits(
            logits.joins, self.joins[words], reduction="none"
        )
        return self.counted[words] * (probabilities * joining - typing)


def fit_student(
    settings: DistillSettings,
    config: StudentConfig,
    word_features: WordFeatures,
    dataset: DistillDataset,
    group: ProcessGroup,
) -> Callable[[Path], None]:
    """Returns what writes the model into a folder."""
    torch.manual_seed(settings.seed)
    network, device = config.new_network().to(group.device), group.device
    documents = [*map(as_document, dataset.examples), *dataset.corpus, *dataset.variations]
    stream = WordStream.of([document.text for document in documents])
    bounds = np.searchsorted(stream.sentences, np.arange(len(documents) + 1))
    rows = {word: row for row, word in enumerate(dict.fromkeys(stream.words))}
    distinct = list(rows)
    features = torch.cat(
        [word_features(distinct[n : n + 4096]).half() for n in range(0, len(rows), 4096)]
    ).to(device)
    word_rows = torch.tensor([rows[word] for word in stream.words], device=device)
    spacing = torch.from_numpy(stream.spacing).to(device)
    targets = [
        _targets(documents, stream, bounds, section, config, dataset, device) for section in config.thresholds
    ]
    in_bf16 = mixed_precision(device) == "bf16"

    def losses(batch: list[int]) -> Tensor:
        words = torch.from_numpy(np.concatenate([np.arange(bounds[n], bounds[n + 1]) for n in batch])).to(
            device
        )
        sentences = torch.from_numpy(np.repeat(np.arange(len(batch)), np.diff(bounds)[batch])).to(device)
        # A word is worked out once for the batch, as in tagging.
        used, places = word_rows[words].unique(return_inverse=True)
        with torch.autocast(device.type, torch.bfloat16, enabled=in_bf16):
            vectors = network.word(features[used].float()).float().index_select(0, places)
            logits = network(vectors, spacing[words], sentences)
        by_word = torch.stack([one.losses(some, words) for one, some in zip(targets, logits, strict=True)])
        return by_word.new_zeros(len(batch)).index_add(0, sentences, by_word.sum(dim=0))

    pool = [n for n, times in enumerate(_repeats(documents, dataset)) for _ in range(times)]
    objective = Objective("student", [pool], losses, no_penalty(network.output.bias))
    fit = FitSettings(
        rounds=_MIN_ROUNDS,
        epochs=settings.epochs,
        batch_size=_BATCH,
        head_rate=_RATE,
        checkpoint_rounds=1000,
    )
    history = optimize(network.train(), [objective], fit, settings.seed, group, decay=_DECAY)

    def save(folder: Path) -> None:
        write_student(folder, word_features, network)
        files.write_card(folder, files.Card(training={"history": history[:: 1 + len(history) // 100]}))

    return save


def _targets(
    documents: Sequence[Document],
    stream: WordStream,
    bounds: np.ndarray,
    section: str,
    config: StudentConfig,
    dataset: DistillDataset,
    device: torch.device,
) -> _Targets:
    thresholds = config.thresholds[section]
    classes = {name: 1 + index for index, name in enumerate(thresholds)}
    types, (probabilities, joins) = (
        np.zeros(len(stream.words), np.int64),
        np.zeros((2, len(stream.words)), np.float32),
    )
    for document, first, last in zip(documents, bounds, bounds[1:], strict=False):
        # Where mentions overlap, the likelier is written last.
        for one in sorted(getattr(document, section), key=lambda one: one.score):
            start = first + np.searchsorted(stream.ends[first:last], one.start_char, side="right")
            end = first + np.searchsorted(stream.starts[first:last], one.end_char)
            types[start:end], probabilities[start:end] = (
                classes[one.type],
                probability_of(one.score, thresholds[one.type], config.constants),
            )
            joins[start:end] = np.arange(start, end) > start
    annotated = np.ones(len(documents), np.float32)
    annotated[: len(dataset.examples)] = [getattr(one, section) is not None for one in dataset.examples]
    columns = types, probabilities, joins, annotated[stream.sentences]
    return _Targets(*(torch.from_numpy(column).to(device) for column in columns))


def _repeats(documents: Sequence[Document], dataset: DistillDataset) -> list[int]:
    types = [{one.type for one in (*document.events, *document.entities)} for document in documents]
    counts = Counter(name for some in types for name in some)
    by_origin = [_EXAMPLE_REPEATS] * len(dataset.examples) + [_CORPUS_REPEATS] * len(dataset.corpus)
    by_origin += [1] * len(dataset.variations)
    rarities = (max((_ENOUGH_MENTIONS / counts[name] for name in some), default=1) for some in types)
    return [
        times * min(math.ceil(rarity**0.5), _MAX_REPEATS)
        for times, rarity in zip(by_origin, rarities, strict=True)
    ]
