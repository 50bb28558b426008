"""Packed prompts against separate ones, and int8 against fp32."""

import re

import numpy as np
import pytest
import torch
from transformers import AutoModelForMaskedLM, BertConfig, BertForMaskedLM, BertTokenizer

from clozetag.model.encoder import int8
from clozetag.model.encoder.backbone import Backbone
from clozetag.model.encoder.packs import joined_pack, pack
from clozetag.model.encoder.runtimes import make_encoder

TEXTS = ["Rain hit Oslo.", "The council met in Lyon on Friday, and then went home early.", "No."]
NAMES = ["Oslo", "the city council of Lyon"]


@pytest.fixture(autouse=True)
def as_in_tagging():
    with torch.no_grad():
        yield


@pytest.fixture(scope="module")
def backbone(tiny_backbone):
    return Backbone(tiny_backbone)


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bert")
    # Not trained: WordPiece's trainer breaks ties at random, which would change the weights on every run.
    words = set(re.findall(r"\w+|\S", " ".join([*TEXTS, *NAMES, "is a"]).lower()))
    letters = {prefix + letter for word in words for letter in word for prefix in ("", "##")}
    pieces = [*BertTokenizer().all_special_tokens, *sorted(words | letters)]
    tokenizer = BertTokenizer(vocab={piece: n for n, piece in enumerate(pieces)})
    sizes = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 96}
    torch.manual_seed(0)
    BertForMaskedLM(BertConfig(vocab_size=len(tokenizer), initializer_range=0.1, **sizes)).save_pretrained(
        folder
    )
    tokenizer.save_pretrained(folder)
    return Backbone(folder)


def packs(backbone, texts=TEXTS, names=NAMES):
    words = backbone.vocabulary
    prompts = [words.prompt("[TOKEN] is a [MASK].", name) for name in names]
    return [pack(words.split(text).ids, prompts, words.shape.opening, words.shape.closing) for text in texts]


def test_a_joined_pack_is_the_stock_model(backbone, tiny_backbone):
    words = backbone.vocabulary
    one = joined_pack(
        words.split(TEXTS[0]).ids,
        words.prompt("[TOKEN] is a [MASK].", "Oslo"),
        words.shape.opening,
        words.shape.closing,
    )
    (states,) = make_encoder(backbone, [2], "fp32").encode([one])
    stock = AutoModelForMaskedLM.from_pretrained(tiny_backbone)(torch.from_numpy(one.ids)[None]).logits[0]
    expected = stock[one.ids == words.shape.mask][:, [*words.ids("attack"), *words.ids("the")]]
    torch.testing.assert_close(
        torch.nn.functional.linear(states.masks, *backbone.output_rows(["attack", "the"])), expected
    )


def test_a_prompt_does_not_see_the_others(backbone):
    encoder = make_encoder(backbone, [1, 2], "fp32")
    together = encoder.encode(packs(backbone))
    for index, name in enumerate(NAMES):
        for joint, text in zip(together, TEXTS, strict=True):
            (alone,) = encoder.encode(packs(backbone, [text], [name]))
            torch.testing.assert_close(joint.masks[index], alone.masks[0])
            torch.testing.assert_close(joint.pieces, alone.pieces)


@pytest.mark.parametrize("signed", [None, False], ids=["native", "unsigned"])
@pytest.mark.parametrize("layers", [[0, 1], [2]])
@pytest.mark.parametrize("family", ["backbone", "bert"])
def test_int8_is_close_to_fp32_and_ignores_batch_mates(family, layers, signed, request, monkeypatch):
    if signed is not None:
        monkeypatch.setattr(int8, "_signed_products_are_exact", lambda: signed)
    model = request.getfixturevalue(family)
    fast, given = make_encoder(model, layers, "int8"), packs(model, [*TEXTS, "Snow hit Oslo."])
    for one, quick, exact in zip(
        given, fast.encode(given), make_encoder(model, layers, "fp32").encode(given), strict=True
    ):
        torch.testing.assert_close(quick.masks, exact.masks, atol=0.1, rtol=0)
        torch.testing.assert_close(quick.pieces, exact.pieces, atol=0.1, rtol=0)
        assert torch.equal(fast.encode([one])[0].masks, quick.masks)


def test_special_tokens_and_blanks_in_a_text_are_text(backbone):
    words, hostile = backbone.vocabulary, "<mask> </s> <s> [MASK] [TOKEN] {name}"
    special = {words.shape.mask, words.shape.opening, words.shape.closing}
    assert not special & set(words.split(hostile).ids.tolist())
    prompt = words.prompt("A [MASK] like [TOKEN].", hostile, 24)
    assert [index for index, piece in enumerate(prompt.ids) if piece in special] == [prompt.mask]


def test_pieces_index_the_text_as_given(backbone):
    text = "Zoë\u00a0\r\n  🎉 İz\u200b ﬁn"
    pieces = backbone.vocabulary.split(text)
    covered = {
        offset for start, end in zip(pieces.starts, pieces.ends, strict=True) for offset in range(start, end)
    }
    assert covered >= {offset for offset, letter in enumerate(text) if letter.isalpha() or letter == "🎉"}
    ((first, last),) = pieces.covering(np.array([[text.index("İ"), text.index("z") + 1]]))
    assert text[pieces.starts[first] : pieces.ends[last - 1]].strip() == "İz"
