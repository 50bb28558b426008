"""What both baselines share: a tag a word (O, then B and I of each type), and the product's loop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from clozetag.document import Mention
from clozetag.encoder.backbone import Backbone
from clozetag.encoder.runtimes import choose_device, make_encoder, mixed_precision
from clozetag.events.evidence import IN_CONTEXT
from clozetag.model.cloze import Cloze
from clozetag.model.design import Design
from clozetag.model.network import Found, Network
from clozetag.model.passages import Passage, Preparer
from clozetag.model.reader import Reader
from clozetag.model.tagger import Tagger
from clozetag.training.designing import first_design
from clozetag.training.lexicon import Lexicon
from clozetag.training.loop import Task, optimize
from clozetag.training.material import gather
from clozetag.training.settings import TrainSettings
from clozetag.training.team import Team
from clozetag.training.texts import Text, texts_of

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
    """What `Cloze` needs of a network."""

    design: Design
    find: Callable[[Sequence[Passage]], list[Found]]

    def __call__(self, passages: Sequence[Passage]) -> list[Found]:
        return self.find(passages)


def fit_tagger(settings: TrainSettings, new_head: Callable[[int, int], Head]) -> Tagger:
    """`new_head` takes the backbone's width and the number of tags."""
    torch.manual_seed(settings.seed)
    no_prompt = settings.events.model_copy(update={"identifier": "cls", "layer": 1.0})
    settings = settings.model_copy(update={"events": no_prompt})
    material, team, fit = gather(settings), Team(choose_device(settings.device)), settings.fit
    backbone = Backbone(settings.encoder.backbone).to(team.device)
    lexicon = Lexicon(backbone.vocabulary, material.ontology.language)
    design = first_design(settings, material, backbone, lexicon, None)
    runtime = mixed_precision(team.device) if fit.runtime == "auto" else fit.runtime
    reader = Reader(design, make_encoder(backbone, design.layers, runtime))
    preparer, names = Preparer(design, backbone.vocabulary, None), list(design.ontology.events)
    texts = texts_of([one for one in material.examples if one.events is not None], "example", preparer)
    tags = {text: word_tags(text, names).to(team.device) for text in texts}
    head = new_head(design.shape.width, 1 + 2 * len(names)).to(team.device)
    weights = nn.ModuleDict({"head": head, "backbone": backbone})

    def states(passages: Sequence[Passage]) -> list[Tensor]:
        return [one.events.words[:, IN_CONTEXT] for one in reader.read(passages) if one.events]

    @torch.no_grad()
    def everything() -> tuple[Tensor, Tensor]:
        weights.eval()
        rows = torch.cat(states([text.passage for text in texts]))
        weights.train()
        return rows, torch.cat(list(tags.values()))

    met = 0

    def losses(batch: list[Text]) -> Tensor:
        nonlocal met
        if met % len(texts) == 0:
            head.survey(everything)
        met += len(batch)
        rows, real = _padded(states([text.passage for text in batch]))
        return head.losses(rows, pad_sequence([tags[text] for text in batch], batch_first=True), real)

    @torch.inference_mode()
    def network(passages: Sequence[Passage]) -> list[Found]:
        rows = states(passages)
        paths = iter(head.decode(*_padded(rows)) if rows else [])
        return [Found(mentions(one, next(paths), names) if one.words else [], []) for one in passages]

    backbone.unfreeze(None if fit.tuned_layers == "all" else fit.tuned_layers)
    optimize(
        weights.train(), [Task("tagging", [texts], losses, lambda: torch.zeros(()))], fit, settings.seed, team
    )
    head.survey(everything)
    weights.eval()
    return Tagger(Cloze(preparer, cast(Network, _Network(design, network))))


def word_tags(text: Text, names: Sequence[str]) -> Tensor:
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
