"""A new model's config: the settings, and the ontology with all that it leaves out filled in."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from clozetag.errors import UsageError
from clozetag.labels.ontology import Ontology
from clozetag.model.config import ModelConfig, Scale
from clozetag.model.encoder.backbone import Backbone
from clozetag.model.encoder.vocabulary import Vocabulary
from clozetag.model.entities.typer import KINDS
from clozetag.model.passages import Preprocessor
from clozetag.text.pos import PosTagger
from clozetag.text.words import word_spans
from clozetag.train.dataset import Dataset, labelled_passages
from clozetag.train.entities import verbalizers as entity_verbalizers
from clozetag.train.entities.classes import assign_classes, has_classes, own_words
from clozetag.train.events import verbalizers as event_verbalizers
from clozetag.train.features import FeatureCache
from clozetag.train.inputs import TrainingInputs
from clozetag.train.lexicon import Lexicon
from clozetag.train.settings import TrainSettings

# Raw text taken as "no event" shifts the log odds by about -1.5, and examples make it too sure.
_EVIDENCE_SCALE = Scale(slope=0.5, shift=0.75)
_ENTITY_THRESHOLD = 0.45


def initial_config(
    settings: TrainSettings,
    inputs: TrainingInputs,
    backbone: Backbone,
    lexicon: Lexicon,
    pos: PosTagger | None,
    predicates: Mapping[str, Sequence[str]],
) -> ModelConfig:
    """Complete but for the entity types' further words, which need the encoder's answers."""
    given, vocabulary = inputs.ontology, backbone.vocabulary
    _check_models(settings, given, vocabulary, pos)
    events = {
        name: event_verbalizers.with_default_words(
            name, t, inputs.examples, lexicon, settings.events.most_words, predicates.get(name, ())
        )
        for name, t in given.events.items()
    }
    words = own_words(given.entities, vocabulary.is_word, given.language)
    entities = {
        name: t.model_copy(update={"words": words[name], "candidates": KINDS})
        for name, t in given.entities.items()
    }
    config = ModelConfig(
        # A folder's path says nothing of the model, and would enter its id.
        encoder=settings.encoder.model_copy(update={"backbone": _public(settings.encoder.backbone)}),
        events=settings.events,
        entities=settings.entities.model_copy(update={"pos_model": _public(settings.entities.pos_model)}),
        shape=vocabulary.shape,
        address_types=inputs.address_types,
        ontology=Ontology(language=given.language, events=events, entities=entities),
        max_span_words=_max_span_words(settings, inputs),
        event_scale=_EVIDENCE_SCALE if settings.events.evidence else Scale(),
        entity_scale=Scale(threshold=_ENTITY_THRESHOLD if settings.entities.none else 0),
    )
    # The config takes every kind so far, which shows what kinds the examples are of.
    labelled = labelled_passages(
        [one for one in inputs.examples if one.entities], "example", Preprocessor(config, vocabulary, pos)
    )
    for name, type_ in given.entities.items():
        kinds = type_.candidates or entity_verbalizers.inferred_kinds(
            name, words[name][0], labelled, given.language
        )
        entities[name] = entities[name].model_copy(update={"candidates": kinds})
    return config.with_types(entities=entities)


def _max_span_words(settings: TrainSettings, inputs: TrainingInputs) -> int:
    if (
        not (inputs.ontology.entities and settings.spans.learn and settings.entities.none)
        or settings.hybrid.method
    ):
        return 0
    labelled = (one.text[label.start : label.end] for one in inputs.examples for label in one.entities or ())
    return max([settings.spans.max_words, *(len(word_spans(text)) for text in labelled)])


def _check_models(
    settings: TrainSettings, given: Ontology, vocabulary: Vocabulary, pos: PosTagger | None
) -> None:
    """Refuses a backbone or POS model that cannot serve the ontology."""
    if given.events and vocabulary.shape.mask is None:
        raise UsageError(
            "The backbone predicts the next word, which serves for entities only. "
            "Set `encoder.backbone` to a masked language model, or take the events out of the ontology."
        )
    if pos and given.language != "en" and not pos.finds_names:
        raise UsageError(
            f"The POS model {settings.entities.pos_model!r} has no tag for proper nouns that clozetag knows. "
            "Set `entities.pos_model` to a spaCy pipeline with a morphologizer."
        )
    for template in settings.entities.templates:
        vocabulary.prompt(template)  # It refuses what it cannot ask.
    types = (*given.events.values(), *given.entities.values())
    if blank := [word for type_ in types for word in type_.words if not vocabulary.ids(word)]:
        raise UsageError(f"The backbone has no piece for the word {blank[0]!r}. Take it out of the ontology.")


def _public(name: str) -> str:
    return Path(name).name if Path(name).is_dir() else name


def with_chosen_verbalizers(
    config: ModelConfig, dataset: Dataset, features: FeatureCache, backbone: Backbone, lexicon: Lexicon
) -> ModelConfig:
    """With the words that depend on the encoder's answers."""
    if config.ontology.entities:
        config = _with_entity_words(config, dataset, features, backbone, lexicon)
    if config.events.verbalizers == "automatic":
        limit = config.events.most_words
        events = event_verbalizers.automatic_words(config.ontology, dataset, features, backbone, limit)
        config = config.with_types(events=events)
    return config


def _with_entity_words(
    config: ModelConfig, dataset: Dataset, features: FeatureCache, backbone: Backbone, lexicon: Lexicon
) -> ModelConfig:
    types, language = config.ontology.entities, config.ontology.language
    own = {name: type_.words for name, type_ in types.items()}
    words = {name: list(words) for name, words in own.items()}
    none: list[str] = []
    if config.entities.none:
        words, none = assign_classes(own, backbone.vocabulary.is_word, language)
    taken = {*none, *(word for some in words.values() for word in some)}
    if config.entities.words != "auto":  # A word that was asked for is taken from "none".
        taken -= set(none)
    for name, more in _more_words(config, dataset, features, backbone, lexicon).items():
        words[name] += [word for word in more if word not in taken]
        taken.update(more)
        none = [word for word in none if word not in words[name]]
    if config.entities.none and not has_classes(language):
        # The usual fillers mean "none", but for the forms and neighbours of the types' words.
        related = {
            lexicon.stem(word) for some in words.values() for word in (*some, *lexicon.neighbours(some))
        }
        usual = entity_verbalizers.usual_fillers(dataset.passages, features, backbone, lexicon.words)
        none = [word for word in usual if lexicon.stem(word) not in related]
    entities = {name: type_.model_copy(update={"words": tuple(words[name])}) for name, type_ in types.items()}
    return config.with_types(entities=entities).model_copy(update={"none_words": tuple(none)})


def _more_words(
    config: ModelConfig, dataset: Dataset, features: FeatureCache, backbone: Backbone, lexicon: Lexicon
) -> Mapping[str, list[str]]:
    types, source, limit = config.ontology.entities, config.entities.words, config.entities.more_words
    if source == "given":
        return {}
    if source == "fillers":
        return entity_verbalizers.likeliest_fillers(
            dataset.passages, features, backbone, lexicon.words, limit
        )
    if source == "similar":
        return {name: lexicon.neighbours(type_.words)[:limit] for name, type_ in types.items()}
    fillers = entity_verbalizers.distinctive_fillers(dataset.passages, features, backbone, lexicon.words)
    return {name: words for name, words in fillers.items() if not dataset.ontology.entities[name].words}
