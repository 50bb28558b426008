"""The two papers as one would first write them: the baseline of our speed figures.

Stock transformers, bert-base-cased in fp32 with its whole output layer, and spaCy's tagger and parser. There
is a pass for each sentence's event prompt, one for each run of proper nouns, and one for localization in a
fifth of the sentences, in batches of 16 in document order. The model is not fine-tuned, which costs the same
time, so its answers mean little and the fifth is fixed.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby

import spacy
import torch
from spacy.tokens import Span
from torchcrf import CRF
from transformers import AutoModelForMaskedLM, AutoTokenizer, BatchEncoding

from clozetag.text.pos import pos_model_folder

BACKBONE = "google-bert/bert-base-cased"
BATCH = 16
LOCALIZED_EVERY = 5
EVENT_WORDS = ["none", "attack", "death", "injury", "arrest", "election", "protest", "acquisition", "meeting"]
ENTITY_WORDS = ["person", "man", "woman", "location", "city", "country", "organization", "company", "team"]


class DirectTagger:
    def __init__(self) -> None:
        self.nlp = spacy.load(pos_model_folder(), exclude=["ner", "lemmatizer", "senter"])
        self.tokenizer = AutoTokenizer.from_pretrained(BACKBONE)
        self.model = AutoModelForMaskedLM.from_pretrained(BACKBONE, dtype=torch.float32).eval()
        self.emissions = torch.nn.Linear(self.model.config.hidden_size, 3)
        self.crf = CRF(3, batch_first=True)

    @torch.inference_mode()
    def tag(self, texts: Sequence[str]) -> tuple[list[str], list[list[int]], list[str]]:
        """Each sentence's event word, the BIO tags of the localized ones, and each name's word."""
        mask = self.tokenizer.mask_token
        sentences = [s for document in self.nlp.pipe(texts) for s in document.sents if s.text.strip()]
        events = self._cloze(
            [(s.text, f"This text describes a {mask} event.") for s in sentences], EVENT_WORDS
        )
        with_type = [(s.text, event) for s, event in zip(sentences, events, strict=True)]
        triggers = self._localize(with_type[::LOCALIZED_EVERY])
        prompts = [(s.text, f"{name} is a {mask}.") for s in sentences for name in _proper_noun_runs(s)]
        return events, triggers, self._cloze(prompts, ENTITY_WORDS)

    def _batches(self, pairs: list[tuple[str, str]]) -> Iterator[BatchEncoding]:
        for start in range(0, len(pairs), BATCH):
            yield self.tokenizer(
                pairs[start : start + BATCH], padding=True, truncation=True, return_tensors="pt"
            )

    def _cloze(self, pairs: list[tuple[str, str]], words: list[str]) -> list[str]:
        word_ids = self.tokenizer.convert_tokens_to_ids(words)
        answers = []
        for batch in self._batches(pairs):
            # The last mask is the prompt's, whatever the sentence holds.
            masks = (batch.input_ids == self.tokenizer.mask_token_id).cumsum(dim=1).argmax(dim=1)
            logits = self.model(**batch).logits[torch.arange(len(masks)), masks]
            answers += [words[index] for index in logits[:, word_ids].argmax(dim=1)]
        return answers

    def _localize(self, pairs: list[tuple[str, str]]) -> list[list[int]]:
        tags = []
        for batch in self._batches(pairs):
            states = self.model.base_model(**batch).last_hidden_state
            tags += self.crf.decode(self.emissions(states), mask=batch.attention_mask.bool())
        return tags


def _proper_noun_runs(sentence: Span) -> list[str]:
    groups = groupby(sentence, key=lambda token: token.pos_ == "PROPN")
    return [" ".join(token.text for token in run) for is_proper, run in groups if is_proper]
