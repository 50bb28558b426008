"""What both baselines share: a tag a word (O, then B and I of each type), and the product's loop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from clozetag.document import Mention
from clozetag.model.cloze import ClozeModel
from clozetag.model.config import ModelConfig
from clozetag.model.encoder.backbone import Backbone
from clozetag.model.encoder.runtimes import choose_device, make_encoder, mixed_precision
from clozetag.model.events.detector import IN_CONTEXT
from clozetag.model.features import FeatureExtractor
from clozetag.model.network import Network, PassageMentions
from clozetag.model.passages import Passage, Preprocessor
from clozetag.model.tagger import Tagger
from clozetag.train.configure import initial_config
from clozetag.train.dataset import LabelledPassage, labelled_passages
from clozetag.train.inputs import load_inputs
from clozetag.train.lexicon import Lexicon
from clozetag.train.loop import Objective, optimize
from clozetag.train.process_group import ProcessGroup
from clozetag.train.settings import TrainSettings

OUTSIDE = 0


class Head(nn.Module):
    """`states` are [sentences, words, width]; `tags`, and `real` (no padding), are [sentences, words]."""

    def losses(self, states: Tensor, tags: Tensor, real: Tensor) -> Tensor:
        raise NotImplementedError

    def decode(self, states: Tensor, real: Tensor) -> list[list[int]]:
        raise NotImplementedError

    def survey(self, everything: Callable[[], tuple[Tensor, Tensor]]) -> None:
        """Called before each epoch and after the last. `everything` gives all words' states and tags."""


@dataclass(frozen=True)
class _Network:
    """What `ClozeModel` needs of a network."""

    config: ModelConfig
    find: Callable[[Sequence[Passage]], list[PassageMentions]]

    def __call__(self, passages: Sequence[Passage]) -> list[PassageMentions]:
        return self.find(passages)


def fit_tagger(settings: TrainSettings, new_head: Callable[[int, int], Head]) -> Tagger:
    """`new_head` takes the backbone's width and the number of tags."""
    torch.manual_seed(settings.seed)
    no_prompt = settings.events.model_copy(update={"identifier": "cls", "layer": 1.0})
    settings = settings.model_copy(update={"events": no_prompt})
    inputs, group, fit = load_inputs(settings), ProcessGroup(choose_device(settings.device)), settings.fit
    backbone = Backbone(settings.encoder.backbone).to(group.device)
    lexicon = Lexicon(backbone.vocabulary, inputs.ontology.language)
    config = initial_config(settings, inputs, backbone, lexicon, None, {})
    runtime = mixed_precision(group.device) if fit.runtime == "auto" else fit.runtime
    extractor = FeatureExtractor(config, make_encoder(backbone, config.layers, runtime))
    preprocessor, names = Preprocessor(config, backbone.vocabulary, None), list(config.ontology.events)
    texts = labelled_passages(
        [one for one in inputs.examples if one.events is not None], "example", preprocessor
    )
    tags = {text: word_tags(text, names).to(group.device) for text in texts}
    head = new_head(config.shape.width, 1 + 2 * len(names)).to(group.device)
    weights = nn.ModuleDict({"head": head, "backbone": backbone})

    def states(passages: Sequence[Passage]) -> list[Tensor]:
        return [one.events.words[:, IN_CONTEXT] for one in extractor.extract(passages) if one.events]

    @torch.no_grad()
    def everything() -> tuple[Tensor, Tensor]:
        weights.eval()
        rows = torch.cat(states([text.passage for text in texts]))
        weights.train()
        return rows, torch.cat(list(tags.values()))

    met = 0

    def losses(batch: list[LabelledPassage]) -> Tensor:
        nonlocal met
        if met % len(texts) == 0:
            head.survey(everything)
        met += len(batch)
        rows, real = _padded(states([text.passage for text in batch]))
        return head.losses(rows, pad_sequence([tags[text] for text in batch], batch_first=True), real)

    @torch.inference_mode()
    def network(passages: Sequence[Passage]) -> list[PassageMentions]:
        rows = states(passages)
        paths = iter(head.decode(*_padded(rows)) if rows else [])
        return [
            PassageMentions(mentions(one, next(paths), names) if one.words else [], []) for one in passages
        ]

    backbone.unfreeze(None if fit.tuned_layers == "all" else fit.tuned_layers)
    optimize(
        weights.train(),
        [Objective("tagging", [texts], losses, lambda: torch.zeros(()))],
        fit,
        settings.seed,
        group,
    )
    head.survey(everything)
    weights.eval()
    return Tagger(ClozeModel(preprocessor, cast(Network, _Network(config, network))))


def word_tags(text: LabelledPassage, names: Sequence[str]) -> Tensor:
    """A word has one tag, so of triggers that overlap only the first is learned."""
    tags = torch.full([len(text.passage.words)], OUTSIDE)
    for label in text.events or ():
        inside = [
            n for n, (start, end) in enumerate(text.passage.words) if start < label.end and label.start < end
        ]
        if inside and not tags[inside].any():
            tags[inside] = 2 + 2 * names.index(label.type)
            tags[inside[0]] -= 1
    return tags


def mentions(passage: Passage, path: Sequence[int], names: Sequence[str]) -> list[Mention]:
    """An I that follows no tag of its type begins a mention."""
    found: list[Mention] = []
    for (start, end), before, tag in zip(passage.words, [OUTSIDE, *path], path, strict=False):
        if tag != OUTSIDE:
            if tag % 2 == 0 and before in (tag - 1, tag):
                start = found.pop().start_char
            found.append(Mention(names[(tag - 1) // 2], passage.text[start:end], start, end, 1.0))
    return found


def _padded(rows: list[Tensor]) -> tuple[Tensor, Tensor]:
    real = [torch.ones_like(one[:, 0], dtype=torch.bool) for one in rows]
    return pad_sequence(rows, batch_first=True), pad_sequence(real, batch_first=True)
