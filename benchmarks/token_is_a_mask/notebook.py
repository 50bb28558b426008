"""Zero-shot tagging with the steps that the authors' notebook takes and their paper does not mention."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

import torch
from torch import Tensor

from clozetag.document import Document, Mention, Span
from clozetag.labels.ontology_file import load_ontology
from clozetag.model.encoder.backbone import Backbone
from clozetag.model.encoder.packs import Prompt, joined_pack
from clozetag.model.encoder.runtimes import make_encoder
from clozetag.text.pos import PosTagger, pos_model_folder
from clozetag.train.settings import TrainSettings

_MORE_WORDS = {"LOC": ("downtown",), "ORG": ("council", "union", "group", "firm")}


class Notebook:
    """Its `steps` are any of:

    tokens      a proper noun is a whole token of the data set, such as Jean-Pierre, of two or more letters
    capitals    proper nouns and the first word are written like This, in the sentence and in the prompt
    separator   the sentence ends in a stop and [SEP]
    words       five more representative words
    an          the template is also asked with "an", and the likeliest word of either counts
    """

    def __init__(self, settings: TrainSettings) -> None:
        self._backbone = Backbone(settings.encoder.backbone)
        self._encoder = make_encoder(self._backbone, [0], "auto")
        self._pos = PosTagger(pos_model_folder(settings.entities.pos_model))
        types = load_ontology(settings.ontology).entities
        self._words = {
            name: type_.words for name, type_ in types.items() if "proper_nouns" in type_.candidates
        }
        self._template = settings.entities.templates[0]
        self._masks: dict[tuple[str, str, str, bool], Tensor] = {}

    @torch.inference_mode()
    def tag(self, texts: Sequence[str], steps: Collection[str] = ()) -> Iterator[Document]:
        more = _MORE_WORDS if "words" in steps else {}
        words = [(name, word) for name, own in self._words.items() for word in (*own, *more.get(name, ()))]
        templates = [self._template]
        if "an" in steps:
            templates.append(re.sub(r"\b([Aa]) \[MASK]", r"\1n [MASK]", self._template))
        weight, bias = self._backbone.output_layer()
        for text in texts:
            shown = text + " ." if "separator" in steps and not text.endswith(" .") else text
            runs = self._runs(shown, "tokens" in steps)
            names = [(run[0][0], run[-1][1]) for run in runs]
            if "capitals" in steps:
                for start, end in ((0, len(text.split()[0])), *(span for run in runs for span in run)):
                    shown = shown[:start] + shown[start:end].capitalize()[: end - start] + shown[end:]
            mentions = []
            for start, end in names:
                masks = [self._mask(shown, shown[start:end], one, "separator" in steps) for one in templates]
                shares = (torch.cat(masks) @ weight.T + bias).log_softmax(dim=1).amax(dim=0)
                by_word = self._backbone.vocabulary.word_vectors([word for _, word in words], shares[:, None])
                name = words[int(by_word.argmax())][0]
                mentions.append(Mention(name, text[start:end], start, end, by_word.max().exp().item()))
            yield Document(text, [(0, len(text))], [], mentions)

    def _runs(self, text: str, whole_tokens: bool) -> list[list[Span]]:
        (words,) = self._pos.words([text])
        units = [(word.start, word.end) for word in words]
        proper = [unit for unit, word in zip(units, words, strict=True) if word.tag in ("NNP", "NNPS")]
        if whole_tokens:
            units = [match.span() for match in re.finditer(r"\S+", text)]
            starts = [start for start, end in proper if end - start > 1]
            proper = [(start, end) for start, end in units if any(start <= at < end for at in starts)]
        return [list(run) for is_proper, run in groupby(units, key=proper.__contains__) if is_proper]

    def _mask(self, text: str, name: str, template: str, separator: bool) -> Tensor:
        if (key := (text, name, template, separator)) not in self._masks:
            words = self._backbone.vocabulary
            prompt, shape = words.prompt(template, name), words.shape
            if separator:
                prompt = Prompt([shape.closing, *prompt.ids], prompt.blank(1))
            one = joined_pack(words.split(text).ids, prompt, shape.opening, shape.closing)
            self._masks[key] = self._encoder.encode([one])[0].masks
        return self._masks[key]
