import json
import random
from importlib.resources import files

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clozetag.errors import UsageError
from clozetag.text import pos, pos_network
from clozetag.text.pos import PosTagger
from clozetag.text.pos_model import copy_pos_model, pos_model_folder

SENTENCES = (files("clozetag.model") / "starter_data/corpus.txt").read_text("utf-8").splitlines()


@pytest.fixture(scope="module")
def tagger():
    return PosTagger(pos_model_folder())


def texts(tagger, sentence):
    return [word.text for word in tagger.words([sentence])[0]]


def test_tags_equal_spacys_own(tagger):
    import spacy

    nlp = spacy.load(pos_model_folder(), enable=["tok2vec", "tagger"])
    expected = [[(t.idx, t.text, t.tag_) for t in document] for document in nlp.pipe(SENTENCES)]
    assert [[(w.start, w.text, w.tag) for w in words] for words in tagger.words(SENTENCES)] == expected


def test_other_architectures_run_through_spacy(tagger, monkeypatch):
    monkeypatch.setattr(pos_network, "is_supported", lambda *_: False)
    sentences = [*SENTENCES[:20], "", "MAYOR VISITS\nOSLO"]
    assert PosTagger(pos_model_folder()).words(sentences) == tagger.words(sentences)


def test_batch_mates_change_nothing(tagger):
    shuffled = random.Random(0).sample([*SENTENCES, "", " "], len(SENTENCES) + 2)
    assert tagger.words(shuffled) == [tagger.words([sentence])[0] for sentence in shuffled]
    assert tagger.words([]) == []


def test_white_space_changes_no_tag(tagger):
    plain, odd = tagger.words(
        ["Ana Ruiz flew to Cape Town today.", " Ana\xa0Ruiz  flew\tto Cape\r\nTown\u200b today."]
    )
    assert [word[2:] for word in odd] == [word[2:] for word in plain]


def test_markup_and_accents_come_apart_from_words(tagger):
    assert {"Ana", "Ruiz", "Oslo", "Jose\u0301"} <= set(
        texts(tagger, "<b>Ana Ruiz</b> left Oslo.[2] So did Jose\u0301.")
    )


def test_long_runs(tagger):
    word, address = "Zq7" * 10_000, "https://example.org/" + "a/B" * 50
    assert texts(tagger, f"See {word} at {address} now") == ["See", word, "at", address, "now"]
    assert texts(tagger, "(" * 20_000) == ["("] * 20_000
    assert texts(tagger, "Oslo,Bern," * 100) == ["Oslo", ",", "Bern", ","] * 100


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(st.characters() | st.sampled_from(" .İßA[\u0301\ud800\n"), max_size=120))
def test_words_are_ordered_slices(tagger, sentence):
    position = 0
    for word in tagger.words([sentence])[0]:
        assert position <= word.start < word.end
        assert word.text == sentence[word.start : word.end] == word.text.strip()
        assert not any(map(str.isalnum, sentence[position : word.start]))
        position = word.end
    assert not any(map(str.isalnum, sentence[position:]))


def test_the_vocabulary_stays_bounded(monkeypatch):
    tagger = PosTagger(pos_model_folder())
    before = tagger.words(SENTENCES[:5])
    limit = len(tagger._nlp.vocab) + 100
    monkeypatch.setattr(pos, "_VOCABULARY_LIMIT", limit)
    tagger.words([f"word{number}" for number in range(1000)])
    assert tagger.words(SENTENCES[:5]) == before
    assert len(tagger._nlp.vocab) <= limit


def test_a_copy_holds_only_what_tagging_needs(tagger, tmp_path):
    copy_pos_model(pos_model_folder(), tmp_path)
    assert {path.name for path in tmp_path.iterdir() if path.is_dir()} == {"tok2vec", "tagger", "vocab"}
    assert json.loads((tmp_path / "meta.json").read_bytes())["name"] == "core_web_sm"
    assert PosTagger(pos_model_folder(tmp_path)).words(SENTENCES[:9]) == tagger.words(SENTENCES[:9])


def test_an_installed_package_comes_before_a_download(tmp_path, monkeypatch):
    pipeline = tmp_path / "en_core_web_md" / "en_core_web_md-3.8.0"
    copy_pos_model(pos_model_folder(), pipeline)
    (pipeline.parent / "__init__.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    assert pos_model_folder("en_core_web_md") == pipeline


def test_wrong_models_are_named(tmp_path):
    with pytest.raises(UsageError, match="neither a folder nor"):
        pos_model_folder("en_core_web_xs")
    with pytest.raises(UsageError, match="no spaCy pipeline"):
        pos_model_folder(tmp_path)
    with pytest.raises(UsageError, match="cannot be loaded"):
        PosTagger(tmp_path)
