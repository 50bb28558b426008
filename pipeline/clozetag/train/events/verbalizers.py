"""The words of each event type: its verbalizers, and the triggers that stand in for missing examples."""

from collections import Counter
from collections.abc import Sequence

import torch
from torch import Tensor

from clozetag.labels.examples import Example, Label
from clozetag.labels.ontology import EventType, Ontology, name_words
from clozetag.model.encoder.backbone import Backbone
from clozetag.text.languages.rules import Language, rules_of
from clozetag.train.dataset import Dataset
from clozetag.train.features import FeatureCache
from clozetag.train.lexicon import Lexicon

_ENOUGH_EXAMPLES = 3


def content_words(name: str, language: str) -> list[str]:
    """A name may be in English, whatever the language."""
    words, small = name_words(name), rules_of("en").words.small | rules_of(language).words.small
    return [word for word in words if word not in small] or words or [name]


def action_words(name: str, lexicon: Lexicon) -> list[str]:
    """The words of a name that could be its trigger: `buy` of Commerce_buy, `hiding` of Hiding_objects."""
    rules = lexicon.language.words
    if whole := rules.translations.get(" ".join(name_words(name))):
        return [whole]
    return [rules.native(word, lexicon.is_word) for word in _action_words(name, lexicon)]


def _action_words(name: str, lexicon: Lexicon) -> list[str]:
    words = content_words(name, lexicon.language.code)
    if "and" in name_words(name):
        return words
    if words[0].endswith("ing") and len(words) > 1 and words[0] == name_words(name)[0]:
        return words[:1]
    return [word for word in words if lexicon.is_verb(word) and not word.endswith("s")] or words[-1:]


def _as_word(trigger: str, language: Language) -> str:
    return trigger if language.words.capital_nouns else trigger.lower()


def with_default_words(
    name: str,
    type_: EventType,
    examples: Sequence[Example],
    lexicon: Lexicon,
    limit: int,
    predicates: Sequence[str],
) -> EventType:
    """Words and keywords that the ontology left out: the predicates or name, and the commonest triggers."""
    triggers = Counter(
        _as_word(one.text[label.start : label.end], lexicon.language)
        for one in examples
        for label in one.events or ()
        if label.type == name
    )
    commonest = [trigger for trigger, _ in triggers.most_common()]
    words = (
        type_.words
        or tuple(dict.fromkeys([*(predicates or action_words(name, lexicon)), *commonest]))[:limit]
    )
    return type_.model_copy(update={"words": words, "keywords": type_.keywords or tuple(commonest)})


def seed_triggers(name: str, type_: EventType, examples: Sequence[Example], lexicon: Lexicon) -> list[str]:
    """Triggers to learn unseen: the keywords or, with few examples, the words' forms and neighbours."""
    count = sum(label.type == name for one in examples for label in one.events or ())
    if type_.keywords or count >= _ENOUGH_EXAMPLES:
        return list(type_.keywords)
    words = type_.words or action_words(name, lexicon)
    forms = [form for word in words for form in lexicon.forms(word)]
    return list(dict.fromkeys([*forms, *lexicon.neighbours(forms)]))


def frame(name: str, trigger: str, language: str) -> Example:
    """A sentence around a trigger that the raw text does not hold."""
    suited = next(one for one in rules_of(language).words.frames if one.trigger.search(trigger.split()[0]))
    before, after = suited.before, suited.after
    return Example(before + trigger + after, events=(Label(name, len(before), len(before) + len(trigger)),))


def reciprocal_rank_scores(logits: Tensor, present: Tensor) -> Tensor:
    """P4E's equation 5 [types, words], from the frozen backbone's `logits` [sentences, words] at the mask.

    `present` is a boolean [sentences, types].
    """
    ranks = 1 + logits.argsort(dim=1, descending=True).argsort(dim=1)
    return present.float().T @ (1 / ranks)


def automatic_words(
    ontology: Ontology, dataset: Dataset, features: FeatureCache, backbone: Backbone, limit: int
) -> dict[str, EventType]:
    """The event types, with verbalizers chosen from the examples' triggers. One with none keeps its words."""
    examples = [one for one in dataset.passages if one.origin == "example" and one.passage.words]
    rules, types = rules_of(ontology.language), ontology.events
    triggers = (one.passage.text[label.start : label.end] for one in examples for label in one.events or ())
    if not (words := sorted({_as_word(trigger, rules) for trigger in triggers})):
        return dict(types)
    masks = torch.stack([one.mask.cpu() for one in features.events(one.passage for one in examples)])
    logits = torch.nn.functional.linear(masks, *backbone.output_rows(words))
    present = [[any(label.type == name for label in one.events or ()) for name in types] for one in examples]
    scores = reciprocal_rank_scores(logits, torch.tensor(present)).topk(min(limit, len(words)), dim=1)
    return {
        name: type_.model_copy(update={"words": tuple(words[n] for n in best)}) if score.any() else type_
        for (name, type_), score, best in zip(types.items(), *scores, strict=True)
    }
