import json
import shutil

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from clozetag import Tagger
from clozetag.model.constants import StudentConstants
from clozetag.model.starter import DATA
from clozetag.model.student import model
from clozetag.model.student.decoding import Marked, decode
from clozetag.model.student.network import Logits
from clozetag.model.student.scores import lowered, probability_of, score_of
from clozetag.model.student.stream import ATTACHED, FIRST, SPACED, WordStream
from clozetag.text.words import word_spans

SENTENCES = [json.loads(line)["text"] for line in (DATA / "examples.jsonl").read_text().splitlines()]
PARTS = [
    "Oslo",
    "died",
    " ",
    "\n",
    ". ",
    "'s",
    "-",
    "1,200.5",
    "é",
    "e\u0301",
    "\u200b",
    "\ud800",
    "東京",
    "😀",
    "x" * 99,
]
TEXTS = st.lists(st.sampled_from(PARTS), max_size=20).map("".join)
QUICK = settings(max_examples=60, derandomize=True, deadline=None)


@pytest.fixture(scope="module")
def tagger(distilled):
    return Tagger.load(distilled.model, runtime="fp32")


def spans(document):
    return [(one.type, one.start_char, one.end_char) for one in (*document.events, *document.entities)]


@QUICK
@given(st.lists(TEXTS, max_size=4))
def test_a_stream_has_each_sentences_own_words(sentences):
    stream = WordStream.of(sentences)
    expected = [(n, *span) for n, sentence in enumerate(sentences) for span in word_spans(sentence)]
    assert list(zip(stream.sentences, stream.starts, stream.ends, strict=True)) == expected
    assert stream.words == [sentences[n][start:end] for n, start, end in expected]


def test_spacing():
    assert WordStream.of(["Ana's dog", "!"]).spacing.tolist() == [FIRST, ATTACHED, SPACED, FIRST]


@QUICK
@given(
    st.lists(st.tuples(st.integers(0, 2), st.booleans(), st.booleans()), min_size=1, max_size=12), st.data()
)
def test_decoding_against_a_loop(words, data):
    types, joins, firsts = map(list, zip(*words, strict=True))
    logits = Logits(50.0 * torch.eye(3)[types], torch.tensor(joins).float() - 0.5)
    cut = data.draw(st.integers(0, len(words)))
    parts = [Marked.of(logits, slice(0, cut), 0), Marked.of(logits, slice(cut, None), cut)]
    runs = []
    for n, (type_, joined, first) in enumerate(words):
        if type_ and joined and not first and runs and runs[-1][-1] == n - 1:
            runs[-1].append(n)
        elif type_:
            runs.append([n])
    votes = [[types[n] for n in run] for run in runs]
    expected = [
        (run[0], run[-1], type_ - 1)
        for run, some in zip(runs, votes, strict=True)
        for type_ in (1, 2)
        if 2 * some.count(type_) > len(some)
    ]
    found = decode(parts, np.where(firsts, FIRST, SPACED))
    assert list(zip(found.firsts, found.lasts, found.types, strict=True)) == expected


def test_a_half_share_is_the_threshold():
    constants = StudentConstants()
    assert probability_of(0.8, 0.8, constants) == pytest.approx(0.5)
    assert score_of(probability_of(0.9, 0.3, constants), 0.3, constants) == pytest.approx(0.9)
    assert (lowered(0), probability_of(0.2, 0, constants)) == (0, pytest.approx(1))
    assert score_of(0.99, 0, constants) == 0.99
    assert probability_of(lowered(0.45), 0.45, constants) < 0.05


@QUICK
@given(TEXTS)
def test_any_text_gives_slices_of_itself(tagger, text):
    (document,) = tagger.tag([text])
    for one in (*document.events, *document.entities):
        assert one.text == text[one.start_char : one.end_char] != ""
        assert any(start <= one.start_char and one.end_char <= end for start, end in document.sentences)
        assert 0.45 <= one.score <= 1


def test_neither_batch_mates_nor_cuts_nor_forgetting_change_an_answer(tagger, distilled, monkeypatch):
    alone = [spans(document) for text in SENTENCES for document in tagger.tag([text])]
    assert sum(map(len, alone)) > 100
    monkeypatch.setitem(model._WORDS_AT_ONCE, "cpu", 7)
    monkeypatch.setattr(model, "_CACHED_WORDS", 40)
    assert list(map(spans, Tagger.load(distilled.model, runtime="fp32").tag(SENTENCES[::-1]))) == alone[::-1]


def test_a_listed_term_is_certain(tagger, distilled, tmp_path):
    text = next(d for d in tagger.tag(SENTENCES) if len(d.entities) > 1 and " " in d.entities[0].text).text
    first, *others = next(tagger.tag([text])).entities
    copy = shutil.copytree(distilled.model, tmp_path / "copy")
    config = json.loads((copy / "design.json").read_text())
    config["ontology"]["entities"]["ordinal"]["terms"] = [term := first.text.split()[0]]
    (copy / "design.json").write_text(json.dumps(config))
    listed, *rest = next(Tagger.load(copy, runtime="fp32").tag([text])).entities
    assert (listed.type, listed.text, listed.score) == ("ordinal", term, 1)
    assert [one.text for one in rest] == [one.text for one in others]
