"""A distilled model: one pass over the words finds events and entities together."""

from bisect import bisect_right
from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor

from clozetag.document import Document, Mention
from clozetag.errors import UsageError
from clozetag.model.encoder.runtimes import mixed_precision
from clozetag.model.encoder.settings import RuntimeName
from clozetag.model.folder import read_student_config
from clozetag.model.manifest import STUDENT
from clozetag.model.student.config import StudentConfig
from clozetag.model.student.decoding import Marked, Spans, decode
from clozetag.model.student.network import StudentNetwork
from clozetag.model.student.scores import score_of
from clozetag.model.student.stream import WordStream
from clozetag.model.student.word_features import WordCache, WordFeatures
from clozetag.text.cleaning import tag_cleaned
from clozetag.text.sentences import split_sentences
from clozetag.text.terms import Terms

_WEIGHTS, _TOKENIZER, _PIECES = "model.safetensors", "tokenizer.json", "pieces"
# On a CPU, a layer's activations for this many words stay in the cache.
_WORDS_AT_ONCE = {"cpu": 2048, "cuda": 65_536}
_CACHED_WORDS = 250_000
# oneDNN keeps a kernel for each shape that it meets, which comes to 400 MB unless the shapes are few.
_ROUND_ROWS = 64


def write_student(folder: Path, word_features: WordFeatures, network: StudentNetwork) -> None:
    (folder / STUDENT).mkdir(parents=True)
    word_features.tokenizer.save(str(folder / STUDENT / _TOKENIZER))
    save_file({_PIECES: word_features.pieces, **network.cpu().state_dict()}, folder / STUDENT / _WEIGHTS)


class Student:
    def __init__(
        self,
        config: StudentConfig,
        word_features: WordFeatures,
        network: StudentNetwork,
        runtime: RuntimeName,
    ) -> None:
        self.config, self.runtime = config, runtime
        self._device = network.output.weight.device
        self._network = network.to(torch.bfloat16 if runtime == "bf16" else torch.float32).eval()
        buffer = network.output.weight.new_empty(_CACHED_WORDS, config.size.width)
        self._vectors = WordCache(
            lambda words: network.word(_rounded(word_features(words).to(buffer)))[: len(words)], buffer
        )
        terms = [type_.terms for type_ in config.ontology.entities.values()]
        self._terms = Terms(terms) if any(terms) else None

    @classmethod
    def load(cls, folder: Path, runtime: RuntimeName, device: torch.device) -> "Student":
        if runtime == "int8":
            raise UsageError("A distilled model has no int8 form. Set `runtime` to auto, bf16 or fp32.")
        config = read_student_config(folder)
        weights, network = load_file(folder / STUDENT / _WEIGHTS), config.new_network()
        tokenizer = Tokenizer.from_buffer((folder / STUDENT / _TOKENIZER).read_bytes())
        # A copy lets go of the mapped file, which may be replaced while the model lives.
        word_features = WordFeatures(tokenizer, weights.pop(_PIECES).clone(), config.constants)
        network.load_state_dict(weights)
        return cls(
            config,
            word_features,
            network.to(device),
            mixed_precision(device) if runtime == "auto" else runtime,
        )

    def documents(self, texts: Sequence[str]) -> list[Document]:
        return tag_cleaned(self._tag_clean, texts, self.config.address_types)

    def _tag_clean(self, texts: Sequence[str]) -> list[Document]:
        language = self.config.ontology.language
        documents = [Document(text, split_sentences(text, language), [], []) for text in texts]
        owners = [(one, start) for one in documents for start, _ in one.sentences]
        stream = WordStream.of([one.text[start:end] for one in documents for start, end in one.sentences])
        for (section, thresholds), spans in zip(
            self.config.thresholds.items(), self._spans(stream), strict=False
        ):
            names = list(thresholds)
            scores = score_of(
                spans.probabilities, np.array(list(thresholds.values()))[spans.types], self.config.constants
            )
            columns = stream.sentences[spans.firsts], stream.starts[spans.firsts], stream.ends[spans.lasts]
            rows = zip(*(column.tolist() for column in (*columns, spans.types, scores)), strict=True)
            for sentence, start, end, type_, score in rows:
                document, offset = owners[sentence]
                start, end = offset + start, offset + end
                getattr(document, section).append(
                    Mention(names[type_], document.text[start:end], start, end, score)
                )
        if self._terms:
            for document in documents:
                document.entities[:] = self._with_terms(document, self._terms)
        return documents

    @torch.inference_mode()
    def _spans(self, stream: WordStream) -> list[Spans]:
        """For each section. A stream with no word gives an empty list."""
        step, context, parts = (
            _WORDS_AT_ONCE.get(self._device.type, _WORDS_AT_ONCE["cpu"]),
            self._network.context,
            [],
        )
        spacing, sentences = (
            torch.from_numpy(a).to(self._device) for a in (stream.spacing, stream.sentences)
        )
        for start in range(0, len(stream.words), step):
            read = slice(max(start - context, 0), start + step + context)
            core = slice(start - read.start, min(start + step, len(stream.words)) - read.start)
            words = _rounded(self._vectors(stream.words[read]))
            logits = self._network(words, _rounded(spacing[read]), _rounded(sentences[read], -1))
            parts.append([Marked.of(section, core, start) for section in logits])
        return [decode(section, stream.spacing) for section in zip(*parts, strict=True)]

    def _with_terms(self, document: Document, terms: Terms) -> list[Mention]:
        """A listed term is certain, as it is to the teacher, and displaces what overlaps it."""
        names = list(self.config.ontology.entities)
        listed = [
            Mention(
                names[type_], document.text[offset + start : offset + end], offset + start, offset + end, 1.0
            )
            for offset, stop in document.sentences
            for (start, end), type_ in terms.find(document.text[offset:stop])
        ]

        def is_free(mention: Mention) -> bool:
            after = bisect_right(listed, mention.start_char, key=attrgetter("end_char"))
            return after == len(listed) or mention.end_char <= listed[after].start_char

        return sorted([*listed, *filter(is_free, document.entities)], key=attrgetter("start_char"))


def _rounded(rows: Tensor, filler: int = 0) -> Tensor:
    return torch.cat([rows, rows.new_full((-len(rows) % _ROUND_ROWS, *rows.shape[1:]), filler)])
