"""Words with their parts of speech, from spaCy's tokenizer and tagger."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import regex
from numpy.typing import NDArray

from clozetag.text import pos_network
from clozetag.text.headlines import is_headline, truecase
from clozetag.text.pos_model import known_words, load_pos_model, pos_component, pos_model_folder
from clozetag.text.words import INVISIBLE, Word, word_spans

if TYPE_CHECKING:
    from spacy.tokens import Doc

__all__ = ["PosTagger", "pos_model_folder"]

# spaCy's attribute ruler does this with a matcher, and needs the parser to tell AUX and SCONJ apart.
_UNIVERSAL = {
    tag: pos
    for pos, tags in {
        "PROPN": "NNP NNPS",
        "NOUN": "NN NNS",
        "ADJ": "JJ JJR JJS AFX",
        "VERB": "VB VBD VBG VBN VBP VBZ",
        "AUX": "MD",
        "ADV": "RB RBR RBS WRB",
        "ADP": "IN RP",
        "DET": "DT PDT WDT",
        "PRON": "PRP PRP$ WP WP$ EX",
        "NUM": "CD",
        "CCONJ": "CC",
        "PART": "POS TO",
        "INTJ": "UH",
        "SYM": "$ SYM",
        "PUNCT": "'' `` , . : -LRB- -RRB- HYPH NFP",
    }.items()
    for tag in tags.split()
}

_COLUMNS: list[int | str] = [*pos_network.FEATURES, "IDX", "LENGTH"]
_SPACE_AFTER, _IS_SPACE, _START, _LENGTH = map(_COLUMNS.index, ("SPACY", "IS_SPACE", "IDX", "LENGTH"))

# Invisible characters count as spaces, except a joiner within a word.
_AS_SPACE = regex.compile(rf"(?! )(?!(?<=\w)[\u200c\u200d]\w)[{INVISIBLE}]")
_EXTRA_SPLIT = re.compile(
    r"""
      (?<!\S) (?P<long>\S{80,}+)             # spaCy's tokenizer is quadratic in the length of these
    | (?<=\S) (?=[\[<{(|])                   # it leaves brackets and bars attached: Oslo|Bern
    | (?<=[\]>})|]) (?=\w)
    | (?<=[\u0300-\u036f]) (?=[.,-])         # and punctuation after an accent that NFC cannot compose
    """,
    re.VERBOSE,
)
# Where a capital is no evidence, the tagger misses many names, but narrowly. A capitalised word counts as a
# proper noun if NNP's logit is within this of the best. Where all nouns have capitals, it misses by more.
_PROPN_MARGIN, _UNIVERSAL_PROPN_MARGIN = 4.0, 6.0
# spaCy remembers every distinct word, so it is reloaded after this many.
_VOCABULARY_LIMIT = 150_000


class PosTagger:
    """Tags on one thread, in time linear in the text. A sentence's words never depend on the others."""

    def __init__(self, folder: Path) -> None:
        self._nlp = load_pos_model(folder)
        self._component = component = pos_component(folder)
        self._labels: Sequence[str] = self._nlp.pipe_labels[component]
        self._label_to_pos: NDArray[np.float32] | None = None
        if component == "morphologizer":
            self._labels, self._label_to_pos = _parts_of_speech(self._labels)
        self._proper = [index for index, tag in enumerate(self._labels) if tag in ("NNP", "PROPN")]
        is_supported = pos_network.is_supported(self._nlp, component)
        self._network = pos_network.PosNetwork(self._nlp, component) if is_supported else None
        self._propn_margin = _PROPN_MARGIN if self._label_to_pos is None else _UNIVERSAL_PROPN_MARGIN
        self._known_words = known_words(folder)
        self._folder = folder

    @property
    def finds_names(self) -> bool:
        return bool(self._proper)

    def words(self, sentences: Sequence[str]) -> list[list[Word]]:
        """Each sentence's words, with offsets into it as given. White space is no word."""
        if len(self._nlp.vocab) > _VOCABULARY_LIMIT:
            self._nlp = load_pos_model(self._folder)
        normalised = [self._normalised(sentence) for sentence in sentences]
        tables = [self._tokenize(sentence) for sentence in normalised]
        lengths = [len(table) for table in tables]
        if not any(lengths):
            return [[] for _ in sentences]
        table = np.concatenate(tables)
        if self._network:
            blocks = self._network.scores(table[:, : len(pos_network.FEATURES)], lengths)
        else:
            blocks = (
                self._spacy_scores(text, rows)
                for text, rows in zip(normalised, tables, strict=True)
                if len(rows)
            )
        tags: list[str] = []
        within_margin: list[bool] = []
        for scores in blocks:
            if self._label_to_pos is not None:
                weights = np.exp(scores - scores.max(axis=1, keepdims=True))
                scores = np.log(np.einsum("wl,pl->wp", weights, self._label_to_pos) + 1e-30)
            tags += [self._labels[index] for index in scores.argmax(axis=1).tolist()]
            proper = scores[:, self._proper].max(axis=1, initial=-np.inf)
            within_margin += (proper > scores.max(axis=1) - self._propn_margin).tolist()
        starts, ends = table[:, _START].tolist(), (table[:, _START] + table[:, _LENGTH]).tolist()
        rows = zip(starts, ends, tags, within_margin, strict=True)
        return [
            [self._word(sentence, *row) for row in islice(rows, length)]
            for sentence, length in zip(sentences, lengths, strict=True)
        ]

    def _word(self, sentence: str, start: int, end: int, tag: str, within_margin: bool) -> Word:
        text = sentence[start:end]
        # A common plural is within the margin whenever it opens a sentence: "Officers said".
        if within_margin and text[0].isupper() and not (tag == "NNS" and text.lower() in self._known_words):
            return Word(start, end, text, "PROPN", tag)
        return Word(start, end, text, _UNIVERSAL.get(tag, "X") if self._label_to_pos is None else tag, tag)

    def _normalised(self, sentence: str) -> str:
        """The sentence as the tagger should read it, at the same offsets."""
        if not sentence.isprintable() or "\ufffd" in sentence:
            sentence = _AS_SPACE.sub(" ", sentence)
        # Title Case is English. It would be any German line that is mostly nouns.
        recased = is_headline(sentence) and (self._label_to_pos is None or sentence.isupper())
        return truecase(sentence, self._known_words) if recased else sentence

    def _tokenize(self, sentence: str) -> NDArray[np.uint64]:
        """A row of _COLUMNS for each word, as if one space stood wherever any white space does."""
        tables = []
        for offset, segment in self._segments(sentence):
            tables.append(segment.to_array(_COLUMNS))
            if offset:
                tables[-1][:, _START] += offset
        table = np.concatenate(tables)
        return table[table[:, _IS_SPACE] == 0]

    def _segments(self, sentence: str) -> Iterator[tuple[int, "Doc"]]:
        from spacy.tokens import Doc

        start = 0
        for split in _EXTRA_SPLIT.finditer(sentence):
            yield start, self._nlp.tokenizer(sentence[start : split.start()])
            if run := split["long"]:
                edges = sorted({0, len(run), *(edge for span in word_spans(run) for edge in span)})
                words = [run] if run.startswith(("http", "www.")) else [run[a:b] for a, b in pairwise(edges)]
                yield split.start(), Doc(self._nlp.vocab, words, [False] * len(words))
            start = split.end()
        yield start, self._nlp.tokenizer(sentence[start:])

    def _spacy_scores(self, sentence: str, table: NDArray[np.uint64]) -> NDArray[np.float32]:
        """For a pipeline of any other architecture."""
        from spacy.tokens import Doc

        words = [sentence[start : start + length] for start, length in table[:, [_START, _LENGTH]].tolist()]
        document = Doc(self._nlp.vocab, words, table[:, _SPACE_AFTER].astype(bool).tolist())
        tagger: Any = self._nlp.get_pipe(self._component)
        return tagger.model.predict([self._nlp(document, disable=[self._component])])[0]


def _parts_of_speech(labels: Sequence[str]) -> tuple[list[str], NDArray[np.float32]]:
    """The POS tags in labels such as Case=Gen|POS=NOUN, and their indicator matrix: [tags, labels]."""
    of_label = [found[1] if (found := re.search(r"\bPOS=([^|]*)", label)) else "X" for label in labels]
    parts = sorted(set(of_label))
    return parts, np.array([[own == part for own in of_label] for part in parts], np.float32)
